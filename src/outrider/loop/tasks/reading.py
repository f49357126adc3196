"""What an agent is handed with its work: a reading list, and the project's conventions."""

from outrider.base.text import first_bytes
from outrider.find.answer import answer
from outrider.find.render import text_lines
from outrider.find.request import Request
from outrider.index.scan import Scan
from outrider.workbench.bench import Workbench
from outrider.workbench.objects import Objects

_LONGEST_QUERY, _MOST_CONVENTIONS = 20_000, 200_000
_CONVENTIONS = ("agents.md", "claude.md", ".claude/claude.md")


def reading_list(bench: Workbench, commit: str, text: str) -> str:
    with bench.view(commit) as root:
        found = answer(Request(text[:_LONGEST_QUERY], root, "medium", research_log=False), Scan(root))
    return "\n".join(text_lines(found)) if found.files else ""


def conventions_at(objects: Objects, commit: str) -> str:
    """Each text once. A file may be a link to another, or only name it as `@AGENTS.md` does."""
    paths, texts = objects.paths(commit), {}
    for path in sorted(path for path in paths if path.lower() in _CONVENTIONS):
        text = objects.read(commit, path).strip()
        named = text.removeprefix("@").removeprefix("./").removeprefix("../")
        texts[objects.read(commit, named).strip() if named in paths else text] = path
    whole = "\n\n".join(texts)
    given = first_bytes(whole, _MOST_CONVENTIONS)
    return given if given == whole else f"{given}\n\n(Read the rest in {', '.join(texts.values())}.)"
