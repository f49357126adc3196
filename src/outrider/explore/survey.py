"""What the index knows about a goal, before any agent starts."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from outrider.explore.sources import Sources, mapped
from outrider.find.answer import answer_from
from outrider.find.guide import Guide
from outrider.find.records import Entry, ReadingList
from outrider.find.request import Request
from outrider.find.scope import EmptyScope
from outrider.index.roles import Role
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index

VIEWPOINTS = ("architecture", "data-flow", "security-surface")


class Survey(NamedTuple):
    found: ReadingList  # at the exploration's level; coverage is measured on it
    entries: list[Entry]  # its entries, then the callers, tests and config that a higher level adds
    roles: dict[str, Role]  # of every indexed file
    glob: str  # the focus, as one or the other
    viewpoint: str
    sources: Sources
    request: Request

    @property
    def required(self) -> list[Entry]:
        return [entry for entry in self.found.files if entry.priority != "reference"]


def survey(
    goal: str,
    folder: Path,
    focus: str,
    level: str | None,
    progress: Callable[[int, int], None] | None,
    guide: Guide | None = None,
) -> Survey:
    def look(index: Snapshot) -> Survey:
        glob = focus if _is_glob(focus, index) else ""
        request = Request(goal, folder, level, (glob,) if glob else (), code=True, research_log=False)
        try:
            found = answer_from(index, request, guide)
        except EmptyScope:
            raise EmptyScope("--focus", request.scope) from None
        if found.match == "weak" and not level:  # with a level, even a weak list has what lies around the matches
            found = answer_from(index, request._replace(level=found.level), guide)
        entries = {entry.path: entry for entry in found.files}
        if found.level in ("quick", "medium") and found.files:
            for entry in answer_from(index, request._replace(level="thorough"), guide).files:
                if entry.priority != "reference":
                    entries.setdefault(entry.path, entry)
        roles = {path: file.role for path, file in index.files.items()}
        sources = mapped(index, found.files)
        return Survey(found, list(entries.values()), roles, glob, "" if glob else focus, sources, request)

    return read_index(folder, look, progress)


def _is_glob(focus: str, index: Snapshot) -> bool:
    """`I/O` and `node.js` are viewpoints, unless the repository has such a path."""
    first = focus.removeprefix("./").partition("/")[0]
    if not focus or focus.lower() in VIEWPOINTS:
        return False
    if "*" in focus or focus.startswith(f"{index.root}/"):
        return True
    is_name = bool(re.search(r"[./]", focus))
    return any(
        path.partition("/")[0] == first or (is_name and f"/{focus.strip('/')}/" in f"/{path}/") for path in index.files
    )
