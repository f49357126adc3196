"""What a kind of proof must answer at each step of an issue: test, implement, merge."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

from outrider.proof.gate import Gate, Subject
from outrider.proof.records import Evidence, Progress

# What such work does to what the code does. It decides which stages of the gate apply.
Behaviour = Literal["changed", "kept", "untouched"]


class Opening(NamedTuple):
    """How things stand before the change."""

    progress: Progress
    reason: str = ""  # why the change may be made now; "" while a test is still needed


class Proof(Protocol):
    """A check raises a Refusal, or NothingToProve."""

    @property
    def name(self) -> str:
        """Kept with work under way."""

    @property
    def evidence_kind(self) -> str:
        """Kept with a merged change, and written in its trailer."""

    @property
    def needs_a_failing_test(self) -> bool: ...

    @property
    def behaviour(self) -> Behaviour: ...

    def begin(self, gate: Gate, progress: Progress) -> Opening:
        """Before any agent writes."""

    def check_test(self, gate: Gate, progress: Progress) -> Opening:
        """The draft is what the agent wrote when it was asked for a test."""

    def inspect_change(self, gate: Gate, progress: Progress) -> None:
        """By its diff alone."""

    def check_change(self, gate: Gate, progress: Progress) -> Progress:
        """By the tests that are near it, once it is inspected. The whole suite is left to the merge gate."""

    def check_opening_again(self, gate: Gate, progress: Progress, has_moved: bool) -> Progress:
        """Before the merge. If it `has_moved`, its base is another than before."""

    def for_the_tester(self, subject: Subject) -> str:
        """Lines of its prompt."""

    def for_the_implementer(self, subject: Subject, progress: Progress) -> str: ...

    def for_the_reviewer(self, subject: Subject) -> str: ...

    def describe(self, evidence: Evidence) -> Iterable[str]:
        """The first lines of the commit's proof."""
