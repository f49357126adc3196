"""What a hunt is asked, what a hunter answers, and what comes of it."""

import math
from typing import NamedTuple

from msgspec import Struct

from outrider.discover.records import Dropped, Expectation, Filed, Proposal, Research

SOURCE = "hunt"


class Quest(NamedTuple):
    prompt: str = ""
    globs: tuple[str, ...] = ()
    since: str | None = None
    areas: int | None = None  # at most
    jobs: int = 2
    deadline: float = math.inf  # by the monotonic clock; no hunter starts after it
    again: bool = False  # what has been hunted is hunted once more, through another lens
    internet: bool = True


class Edit(Struct, frozen=True):
    old: str
    new: str


class Claim(Struct, frozen=True):
    """Nothing in it has been checked."""

    title: str
    path: str
    line: int
    test_file: str
    expectation: Expectation
    severity: str = ""
    expected: str = ""
    actual: str = ""
    test: str = ""  # its name
    mend: Edit | tuple[Edit, ...] = ()  # of `path`


class Claims(Struct):
    findings: tuple[Claim, ...]


class Unproven(Exception):
    """A claim did not pass a check."""

    def __init__(self, check: str, reason: str) -> None:
        super().__init__(reason)
        self.check = check


class Hunted(Struct, frozen=True, kw_only=True):
    """One hunt. Its JSON is what `outrider hunt --json` prints."""

    findings: tuple[Proposal, ...] = ()  # ranked; with those of earlier hunts that still fail
    new: tuple[str, ...] = ()  # the fingerprints of those that this hunt found
    waiting: tuple[Proposal, ...] = ()  # reproduced, but no skeptic has ruled on them
    dropped: tuple[Dropped, ...] = ()
    hunters: Research = Research("skipped")  # its count is of their claims
    checks: dict[str, Research] = {}  # those that need no agent
    areas: int = 0  # that were hunted now
    definitions: int = 0  # in scope
    definitions_left: int = 0  # that have yet to be hunted
    calls: int = 0
    tokens: int = 0
    cost_usd: float | None = None  # of the calls whose cost is known
    filed: tuple[Filed, ...] = ()

    @property
    def new_findings(self) -> list[Proposal]:
        return [finding for finding in self.findings if finding.fingerprint in self.new]

    @property
    def failed(self) -> list[str]:
        return [name for name, report in {"hunters": self.hunters, **self.checks}.items() if report.status == "failed"]

    @property
    def all_failed(self) -> bool:
        """A check may pass with nothing to look at, so none makes up for hunters that have all failed."""
        if self.findings or self.areas:
            return False
        has_looked = any(report.status == "ok" for report in self.checks.values())
        return self.hunters.status == "failed" or (bool(self.failed) and not has_looked)
