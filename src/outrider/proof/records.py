"""What is kept of a proof in `state.db`. Fields may be added, with a default; none may go or change its meaning."""

from typing import Any, Literal

from msgspec import Struct

from outrider.ecosystems.records import Selection


class HookRun(Struct, frozen=True):
    """What one of the user's git hooks made of a change."""

    name: str
    outcome: Literal["passed", "refused", "not_run"]
    reason: str = ""


class Check(Struct, frozen=True):
    """What one stage of the gate found."""

    name: str
    outcome: Literal["passed", "not_run"]
    found: str  # sentences for people
    seconds: float = 0  # of the commands that it ran
    unnoticed: int = 0  # pieces and mutants of the change that no test noticed


class Expectation(Struct, frozen=True):
    """An old test that the author of the new one has changed."""

    test: str  # as it is written in its file
    reason: str


class Answer(Struct, frozen=True):
    """What an editing agent may end with."""

    status: Literal["done", "needs-decision", "cannot-reproduce", "disputed"]
    note: str = ""
    subject: str = ""  # for the commit
    kind: str = ""  # of work, if the agent takes the issue for another
    expectations: tuple[Expectation, ...] = ()


DONE = Answer("done")


class Challenge(Struct, frozen=True, kw_only=True):
    """The tests that another agent wrote to break a change. They are in the draft, and its author can't alter them."""

    agent: str
    code: str  # the tree that was last challenged, with the tests of the base
    files: dict[str, bytes] = {}  # the test code of each
    earlier: dict[str, bytes] = {}  # those of them that the change's author had begun, as they were then
    tests: dict[str, str] = {}  # the ids that must pass, each with its file
    unfit: tuple[str, ...] = ()  # files that can't be kept, as a case in them is wrong
    failing: tuple[str, ...] = ()  # when the change was last sent back
    failing_before: tuple[str, ...] = ()  # without the change
    seconds: float = 0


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
    shown: tuple[str, ...] = ()  # by a proof that has no failing test, in sentences
    checks: tuple[Check, ...] = ()
    expectations: tuple[Expectation, ...] = ()
    notes: dict[str, str] = {}  # of the agents, by their roles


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
    answer: Answer = DONE  # that came with the draft
    notes: dict[str, str] = {}
    subject: str = ""
    expectations: tuple[Expectation, ...] = ()
    guards: tuple[str, ...] = ()  # frozen tests that pass without the change, and must with it
    benchmark: str = ""  # one of those
    benchmark_seconds: float = 0
    waiting_change: bytes = b""  # a patch that is tried again once the tests are mended
    waiting_author: str = ""
    challenge: Challenge | None = None
    shown: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()

    @property
    def proving(self) -> tuple[str, ...]:
        return self.tests or self.loaded

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.base, self.frozen, self.draft))))

    def afresh(self) -> "Progress":
        return Progress(kind=self.kind, gap_checks=self.gap_checks)
