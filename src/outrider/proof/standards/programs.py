"""Where a tool's program is: with the project, in the user's checkout, in Outrider's package cache, or on PATH."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from posixpath import join, relpath
from typing import NamedTuple

from outrider.ecosystems.paths import folders_above
from outrider.ecosystems.protocol import Site
from outrider.proof.standards.choosing import Duty


class Program(NamedTuple):
    start: str  # shell words
    shown: str  # those that an agent would type
    lent: tuple[Path, ...] = ()  # what it must read of the user's
    install: str = ""  # if it is not there yet


def program_for(duty: Duty, site: Site, tracked: set[str]) -> Program:
    """A tracked file is none, since a change could have brought it."""
    tool, name = duty.tool, duty.tool.command[0]
    for path in _places(duty):
        if path not in tracked and (site.places.worktree / path).is_file():
            return Program(shlex.quote(relpath(path, duty.part.folder or ".")), name)
    for path in _places(duty):
        if path not in tracked and (users := site.places.checkout / path).is_file():
            return Program(shlex.quote(str(users)), name, (users, users.parent.parent))
    if tool.pinned:
        pinned = tool.pinned(site)
        return Program(pinned.start, pinned.start, install="" if pinned.program.is_file() else pinned.install)
    return on_the_path(duty)


def on_the_path(duty: Duty) -> Program:
    return Program(duty.tool.command[0], duty.tool.command[0])


def _places(duty: Duty) -> Iterator[str]:
    for folder in (duty.part.folder, *folders_above(duty.part.folder)):
        yield from (join(folder, home, duty.tool.command[0]) for home in duty.tool.homes)
