"""A class of finding that a built-in researcher knows, and the proposals made from it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from outrider.base.text import shorten
from outrider.discover.records import Complexity, Proposal, Severity
from outrider.index.gaps import GapCheck
from outrider.index.locations import Location


class Rule(NamedTuple):
    name: str
    severity: Severity
    confidence: float
    consumer: str  # who benefits from the fix
    why: str  # why it matters, in a sentence that fits every instance
    guard: str  # the one check that would catch them all
    complexity: Complexity = "small"

    def finding(
        self,
        title: str,
        where: Location | Sequence[Location],
        detail: str,
        next_step: str,
        gap_check: GapCheck | None = None,
        subjects: Iterable[str] = (),
    ) -> Proposal:
        """The title must tell this instance from all others, without a line number. The first place is the main one."""
        locations = (where,) if isinstance(where, Location) else tuple(where)
        return Proposal(
            title=shorten(title, 200),
            evidence=f"{locations[0].path}:{locations[0].start}: {shorten(detail, 2000)}",
            estimated_complexity=self.complexity,
            confidence=self.confidence,
            severity=self.severity,
            named_consumer=self.consumer,
            gap_check=msgspec.to_builtins(gap_check),
            rule=self.name,
            why=self.why,
            next_step=next_step,
            guard=self.guard,
            subjects=tuple(subjects),
            locations=locations,
        )
