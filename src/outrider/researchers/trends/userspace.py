"""Signals from the user's own machine. Nothing here writes, and no variable's value or shell history is read."""

import os
import re
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from outrider.base.errors import OutriderError
from outrider.base.folders import cache_folder
from outrider.base.repository import Repository
from outrider.base.text import decode
from outrider.discover.evidence import digest
from outrider.explore.session import read_session
from outrider.explore.store import Store
from outrider.index.files import is_secret
from outrider.researchers.trends.signals import Signal
from outrider.researchers.trends.tools import TOOLS, names, setup_of

_MOST_NOTES, _LARGEST_NOTE, _MOST_POINTS = 2000, 200_000, 50
_POINT = re.compile(r"(?m)^(?:#{1,3}|[-*+]|\d+[.)]) +(?:\[ \] +)?(?!\[[xX]\])(.+)")


def known_repositories() -> list[Repository]:
    """Those that Outrider has indexed."""
    roots = (Path(os.fsdecode(path.read_bytes())) for path in cache_folder().glob("index/*/*/root"))
    return [Repository(root, root) for root in sorted(set(roots)) if (root / ".git").is_dir()]


def usage_kind(repository: Repository) -> str:
    """What was asked of one repository is proposed to no other."""
    return f"question:{digest(repository.primary)[:8]}"


def usage_signals(repository: Repository, problems: list[str]) -> Iterator[Signal]:
    for place in Store(repository).places():
        try:
            found = read_session(repository.inside(place.folder))
        except OutriderError as error:
            problems.append(str(error))
            continue
        if not found.follows:  # a follow-up is the same need, and no new one
            item, where = f"{repository.primary} {found.id}", f"{repository.primary.name} {found.id}"
            yield Signal("userspace-usage", usage_kind(repository), found.goal, item, where)


def tool_signals(repository: Repository) -> Iterator[Signal]:
    """A tool recurs with each repository in which it is set up, if the user has it installed."""
    setup, name = setup_of(repository.root), repository.root.name
    for tool in TOOLS:
        if shutil.which(tool) and names(setup, tool):
            yield Signal("userspace-env", "tool", tool, f"{repository.root} {tool}", name, key=tool)


def corpus_signals(folder: Path, problems: list[str]) -> Iterator[Signal]:
    """The headings and open points of each note. One note counts once for a trend, however it is edited."""
    if not folder.is_dir():
        problems.append(f"{folder} is no folder: correct discovery.userspace.corpus.")
    notes = (path for path in folder.rglob("*") if path.suffix.lower() in (".md", ".txt", ".rst") and path.is_file())
    for path in sorted(islice(notes, _MOST_NOTES)):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink() or "/." in f"/{name}" or path.stat().st_size > _LARGEST_NOTE:
            continue
        try:
            data = path.read_bytes()
        except OSError as error:
            problems.append(f"{path} can't be read ({error.strerror}).")
            continue
        text = "" if is_secret(name, data) else decode(data).strip()
        for point in _POINT.findall(text)[:_MOST_POINTS] or text.split("\n")[:1]:
            yield Signal("userspace-corpus", "note", point, str(path), name)
