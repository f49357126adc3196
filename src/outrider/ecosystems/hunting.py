"""What an ecosystem gives to a hunt. Commands are for the shell, and are run in the project's folder."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

CLEAN = "CLEAN"  # the variable that names an empty folder outside the source tree
SEEDS = (1, 2, 3)
UNORDERABLE = "its test runner can't be given another order"


class Unsupported(Exception):
    """There may be something to look at, but Outrider can't. The message is a clause that says why."""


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


class Crash(NamedTuple):
    """A failure at the start that is the package's own."""

    cause: str  # the same on every machine
    path: str = ""  # where it was raised, from the project's folder
    line: int = 1
    unless_after: str = ""  # installs what is optional; if the crash is gone then, it was meant


class Start(NamedTuple):
    """An import or a command of an installed package. It is run in $CLEAN."""

    title: str
    command: str
    crash: Callable[[str], Crash | None]  # from its output
    must_succeed: bool = False  # so that a failure with no known cause is worth a note


class Release(NamedTuple):
    """A package as it would be published."""

    name: str
    manifest: str
    needs: Collection[str]  # the names of the packages that it depends on
    prepare: str  # its failure says nothing about the package
    build: str = ""  # into $CLEAN
    control: str = ""  # if this works and `build` does not, what is published can't be built
    install: str = ""  # it is run in $CLEAN
    listing: str = ""  # so is this, without the network
    starts: Callable[[str], Iterable[Start]] = lambda listed: ()
    unset: tuple[str, ...] = ()  # variables that lead to the source tree


class Upgrade(NamedTuple):
    """To the newest dependencies that the manifest allows, in a worktree that is set up."""

    manifest: str
    command: str
    versions: Callable[[], Mapping[str, str]]  # as they are now, by name
    test: str = ""  # if the project's own command would not do


class Reordering(NamedTuple):
    usual: str  # a test command
    others: tuple[str, ...]  # the same, each with another order that is the same in every run


class Mismatch(NamedTuple):
    """An example in the docs that does not give what it states."""

    path: str
    line: int
    source: str
    stated: str
    got: str
    command: str  # runs this example alone, and prints `got` last


class Examples(NamedTuple):
    command: str
    read: Callable[[str], Iterable[Mismatch]]  # from its output; raises Unsupported for what could not be run


def with_seeds(test: str, runner: str, option: str) -> Reordering:
    """The option, with its `{seed}`, is put after each match of the pattern `runner`."""
    if not re.search(runner, test):
        raise Unsupported(UNORDERABLE)
    return Reordering(test, tuple(re.sub(runner, rf"\g<0> {option.format(seed=seed)}", test) for seed in SEEDS))


def diagnostics_in(output: str, line: re.Pattern[str]) -> Iterator[Diagnostic]:
    """The pattern's groups are the path, the line's number and the message."""
    for found in filter(None, map(line.fullmatch, output.split("\n"))):
        yield Diagnostic(found[1], int(found[2]), found[3])
