"""The ways in which a check of a change ends early."""

from collections.abc import Sequence
from typing import NamedTuple

from outrider.base.text import printable

_NAMES_SHOWN, _BREACHES_SHOWN = 8, 20


class Refusal(Exception):
    """A change did not pass. The message is for its author."""


class Unloadable(Refusal):
    """Some tests could not even be loaded or built."""


class NoFailure(Refusal):
    """The new tests have run, and none fails."""


class RefusalOfTheTest(Refusal):
    """The fault lies in the frozen test, which the change's author may not touch."""


class Breach(NamedTuple):
    path: str
    reason: str


class Breached(Refusal):
    def __init__(self, breaches: list[Breach]) -> None:
        lines = [f"- {printable(breach.path)}: {breach.reason}" for breach in breaches[:_BREACHES_SHOWN]]
        super().__init__("\n".join(["These files may not be changed so:", *lines]))
        self.paths = {breach.path for breach in breaches}


class NothingToProve(Exception):
    """What the issue asks for is so already."""


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_NAMES_SHOWN])
    return f"{shown} and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else shown
