"""The reading list that an agent is handed with its work."""

from outrider.find.answer import answer
from outrider.find.render import text_lines
from outrider.find.request import Request
from outrider.index.scan import Scan
from outrider.workbench.bench import Workbench

_LONGEST_QUERY = 20_000


def reading_list(bench: Workbench, commit: str, text: str) -> str:
    with bench.view(commit) as root:
        found = answer(Request(text[:_LONGEST_QUERY], root, "medium", research_log=False), Scan(root))
    return "\n".join(text_lines(found)) if found.files else ""
