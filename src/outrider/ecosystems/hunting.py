"""What an ecosystem gives to a hunt. Commands are for the shell, and are run in the project's folder."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple


class Supply(NamedTuple):
    """A tool that the project may lack."""

    name: str
    check: str = ""  # succeeds if it is there
    install: str = ""  # it has the network, and writes only the package cache


class Explorer(NamedTuple):
    """A library with which a hunter tries many inputs."""

    supply: Supply
    advice: str
    preamble: str = ""  # makes it available to the commands that follow, behind the project's own packages


class Diagnostic(NamedTuple):
    path: str  # from the project's folder
    line: int
    message: str


class TypeChecker(NamedTuple):
    supply: Supply
    command: str
    read: Callable[[str], Iterable[Diagnostic]]  # from its output, only the kinds that can be bugs
    statuses: tuple[int, ...] = (0, 1)  # with which it ends if it could look


def diagnostics_in(output: str, line: re.Pattern[str]) -> Iterator[Diagnostic]:
    """The pattern's groups are the path, the line's number and the message."""
    for found in filter(None, map(line.fullmatch, output.split("\n"))):
        yield Diagnostic(found[1], int(found[2]), found[3])
