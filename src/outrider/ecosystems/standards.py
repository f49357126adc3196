"""A linter, formatter or type checker, as an ecosystem describes it to the gate."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from outrider.ecosystems.protocol import Project, Site

UNFORMATTED = "It is not formatted."


class Complaint(NamedTuple):
    path: str
    line: int  # 0 if it is about the whole file
    message: str
    diff: str = ""  # that would mend it


Reader = Callable[[str], Iterable[Complaint]]


class Pinned(NamedTuple):
    """The project's version of a tool, in Outrider's package cache."""

    program: Path
    start: str  # shell words in place of the program's name
    install: str  # it has the network, and writes only the package cache


def the_files(project: Project, files: Sequence[str]) -> list[str]:
    """With `./`, no name can be taken for an option."""
    return [f"./{file}" for file in files]


def no_files(project: Project, files: Sequence[str]) -> list[str]:
    return []


class Tool(NamedTuple):
    """One that the project has configured. It is run in the project's folder, from which all paths are."""

    name: str
    covers: Callable[[str], bool]  # whether a change to this file concerns it
    command: tuple[str, ...] = ()  # it changes no file
    read: Reader = lambda output: ()
    # What follows the command, given the changed files that it covers. With None there is nothing to look at.
    targets: Callable[[Project, Sequence[str]], list[str] | None] = the_files
    statuses: Sequence[int] = (0, 1)  # with which it ends if it could look
    mend: tuple[str, ...] = ()  # a formatter's command that rewrites the files which follow

    is_whole: bool = False  # it looks at the whole project, so a deleted file concerns it too
    needs_types: bool = False  # it can't judge a test of code that is still to be written
    is_premature: Callable[[Complaint, Project], bool] = lambda complaint, project: False  # about such a test

    blanket: str = ""  # text that turns it off for more than a line
    blinded_by: str = ""  # paths of unprotected files that could hide others from it

    homes: tuple[str, ...] = ()  # folders of the project that may have its program
    pinned: Callable[[Site], Pinned] | None = None
    options_at: Callable[[Site], list[str]] = lambda site: []  # those that depend on what is installed
    cache_variable: str = ""  # names a folder that it may keep from run to run
    why_not_run: str = ""  # a clause, if Outrider only recognises it


def lines_like(pattern: str) -> Reader:
    """The pattern's groups are the path, the line's number and the message."""

    def read(output: str) -> Iterator[Complaint]:
        for line in output.split("\n"):
            if found := re.fullmatch(pattern, line):
                yield Complaint(found[1], int(found[2]), found[3])

    return read


def files_like(pattern: str) -> Reader:
    """For a formatter that names files. The pattern's group is the path."""
    return lambda output: [
        Complaint(path, 0, UNFORMATTED) for path in dict.fromkeys(re.findall(f"(?m)^{pattern}$", output))
    ]


def diffs(output: str) -> Iterator[Complaint]:
    """For a formatter that prints unified diffs."""
    parts = re.split(r"(?m)^--- .*\n\+\+\+ ([^\t\n]+?)(?::after)?(?:\t.*)?\n(?=@@)", output)
    for path, rest in zip(parts[1::2], parts[2::2], strict=True):
        diff = re.split(r"\n(?![-+@ \\\n])", rest)[0]
        yield Complaint(path, 0, UNFORMATTED, diff.rstrip())


placed_lines = lines_like(r"\s*(\S.*?):(\d+)(?::\d+)?[: ] *(.+)")
