"""What is kept of a proof in `state.db`. Fields may be added, with a default; none may go or change its meaning."""

from typing import Any, Literal

from msgspec import Struct

from outrider.ecosystems.records import Selection


class HookRun(Struct, frozen=True):
    """What one of the user's git hooks made of a change."""

    name: str
    outcome: Literal["passed", "refused", "not_run"]
    reason: str = ""


class Evidence(Struct, frozen=True, kw_only=True):
    """What Outrider saw of a merged change."""

    kind: str  # its proof's `evidence_kind`
    before: str  # the commit without the change
    command: str
    tests: tuple[str, ...] = ()  # that failed there, and pass with it; none if the runner names none
    failure: str = ""  # how they failed
    gap_checks: tuple[Any, ...] = ()
    added: tuple[str, ...] = ()  # all tests that came with it
    counts: dict[str, int] = {}  # of the whole suite's outcomes
    flaky: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()  # tests that the issue retires, and that are gone or skipped
    already_failing: tuple[str, ...] = ()
    reviewer: str = ""
    review: str = ""
    hooks: tuple[HookRun, ...] = ()
    gated_with: tuple[int, ...] = ()  # the other issues whose changes were in that run of the whole suite


class Progress(Struct, frozen=True, kw_only=True):
    """How far the work on an issue has come. Each commit descends from the one before it."""

    kind: str  # the `name` of the proof in use
    base: str = ""
    frozen: str = ""  # with the tests
    draft: str = ""  # as the agent last left it
    is_unchecked: bool = False  # the draft is an answer that is still to be checked
    tests: tuple[str, ...] = ()
    failure: str = ""
    gap_checks: tuple[Any, ...] = ()
    author: str = ""
    reviewer: str = ""
    review: str = ""
    flaky: tuple[str, ...] = ()
    selection: Selection | None = None  # in which the frozen tests were seen to fail, twice
    loaded: tuple[str, ...] = ()  # frozen tests that pass with the change, and can't be loaded without it

    @property
    def proving(self) -> tuple[str, ...]:
        return self.tests or self.loaded

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.base, self.frozen, self.draft))))

    def afresh(self) -> "Progress":
        return Progress(kind=self.kind, gap_checks=self.gap_checks)
