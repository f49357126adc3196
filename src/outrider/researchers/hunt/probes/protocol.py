"""A check that needs no agent. Its reproduction is a command."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from outrider.discover.ground import Ground
from outrider.discover.records import Severity
from outrider.index.locations import Location


class Fault(NamedTuple):
    key: str  # tells it from its probe's other faults, and is the same in the next run
    title: str
    severity: Severity
    place: Location  # lines of a tracked file
    expected: str  # what should happen, and why, in a sentence
    command: str  # as a person would type it at the root of a fresh clone
    output: str  # what came of it


class Probe(NamedTuple):
    name: str
    run: Callable[[Ground], Iterable[Fault]]  # raises `Skipped`, with the reason, if it could not look
    needs_internet: bool = False
    runs_the_suite: bool = False  # so it is left out of a hunt in a few files
