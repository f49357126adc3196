"""`source-analysis`: an agent reads source, and proposes any defect that it can show."""

from functools import partial

from outrider.discover.researcher import Researcher
from outrider.researchers.reading import Focus, read

RESEARCHER = Researcher(
    "source-analysis", partial(read, focus=Focus()), prior=0.5, asks_agents=True, needs_gap_check=True, kind="defect"
)
