"""What an agent is handed with its work: a reading list, and the project's conventions."""

from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from outrider.base.text import first_bytes, shorten
from outrider.explore.ask import ask_if_weak
from outrider.find.answer import answer_from
from outrider.find.render import place
from outrider.find.request import Request
from outrider.index.roles import role
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_own_index
from outrider.loop.crew import Crew
from outrider.proof.choosing import tests_near
from outrider.workbench.bench import Workbench
from outrider.workbench.objects import Objects

T = TypeVar("T")

_LONGEST_QUERY, _MOST_CONVENTIONS = 20_000, 200_000
_CLOSEST_FILES, _TESTS_NAMED, _SUBJECTS_SHOWN = 1, 3, 10
_CONVENTIONS = ("agents.md", "claude.md", ".claude/claude.md")


def reading_list(bench: Workbench, crew: Crew, commit: str, text: str) -> str:
    def read(work: Callable[[Snapshot], T]) -> T:
        with bench.view(commit) as root:
            return read_own_index(root, work)

    request = Request(text[:_LONGEST_QUERY], bench.checkout, "medium", research_log=False)
    found = read(lambda index: answer_from(index, request))
    if found.match != "strong":
        with crew.panel(bench.checkout) as panel:
            if guide := ask_if_weak(found, request, panel, read):
                found = read(lambda index: answer_from(index, request, guide))
    closest = [entry.path for entry in found.files if role(entry.path) == "source"][:_CLOSEST_FILES]
    tests = read(lambda index: _tests_of(closest, index)) if closest else []
    lines = [*filter(None, [found.doubt]), *(f"- {place(entry)} - {entry.reason}" for entry in found.files)]
    return "\n".join([*lines, *(f"- {path} - Tests near that code" for path in tests)])


def _tests_of(paths: list[str], index: Snapshot) -> list[str]:
    names = {
        path: [definition.name for definition in index.outline(path).definitions]
        for path in paths
        if path in index.files
    }
    return [path for path, _ in Counter(tests_near(index, names)).most_common(_TESTS_NAMED)]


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


def usual_subjects(objects: Objects, commit: str) -> list[str]:
    """Of the latest commits that are not Outrider's own, as examples of the project's style."""
    asked = ("log", f"-{_SUBJECTS_SHOWN}", "--no-merges", "--format=%s", "--invert-grep", "--grep=^Outrider-", commit)
    return [shorten(subject, 120) for subject in objects.word(*asked).split("\n") if subject]
