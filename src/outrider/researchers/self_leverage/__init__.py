"""`self-leverage`: low-stakes steps that people take by hand and a script could take."""

from outrider.discover.inquiry import Inquiry
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.researchers.self_leverage.automation import Automation
from outrider.researchers.self_leverage.runbooks import manual_steps


def research(inquiry: Inquiry) -> list[Proposal]:
    return inquiry.reading(lambda code: manual_steps(code.index, Automation(code.index)))


RESEARCHER = Researcher(
    "self-leverage",
    research,
    prior=0.6,
    cap=50,
    needs_gap_check=True,
    needs_consumer=True,
    kind="feature",  # it cites a document, but asks for a script
)
