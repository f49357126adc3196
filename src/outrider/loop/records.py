"""What the loop keeps in `state.db`. Fields may be added, with a default; none may go or change its meaning."""

from typing import Any, Literal

from msgspec import Struct

from outrider.checks.records import Commands
from outrider.discover.order import Reach
from outrider.discover.records import Proposal
from outrider.tracker.kinds import WorkKind

Kind = Literal["defect", "feature", "gap"]  # which proof an issue needs
Phase = Literal["test", "implement", "merge"]
PHASES: tuple[Phase, ...] = ("test", "implement", "merge")
ATTEMPTS = 3  # at the test, and as many at the change

# A run that ended so can be resumed.
PAUSED = ("operator_stop", "researchers_failed", "agents_unavailable", "guard", "sandbox_missing", "error")
IN_FLEET = "in_fleet"  # the status of a run that only its fleet can go on with


class Options(Struct, frozen=True, kw_only=True):
    command: Literal["loop", "run", "fix"] = "loop"
    prompt: str = ""  # for `fix`, the report or the issue's number
    max_iterations: int | None = None
    jobs: int = 2
    most: int | None = None  # issues in a round; None leaves it to the config
    budget_tokens: int = 10_000_000
    budget_hours: float = 24
    slug: str = ""
    base: str = ""
    qa_gate: bool = False
    pass_on_partial: bool = False
    handoff: bool = True
    handoff_seconds: float = 900
    sources: tuple[str, ...] = ()
    internet: bool = True
    since: str | None = None
    unconfined: bool = False
    reach: Reach = Reach()
    kind: WorkKind | None = None  # of the work that the prompt itself asks for


class Qa(Struct, frozen=True):
    verdict: Literal["PASS", "PARTIAL", "FAIL", "skipped", "error"]
    head: str
    ran_at: str
    run: str  # the one whose summary shows it
    promotes: bool
    blocking: tuple[str, ...] = ()


class Sandbox(Struct, frozen=True, kw_only=True):
    key: str  # a branch's name may come again after a discard
    branch: str
    slug: str
    base: str
    created_at: str
    used_at: str
    head: str  # as last seen, so that a deleted branch can be restored
    state: Literal["open", "promoted", "discarded"] = "open"
    qa: Qa | None = None
    tracker: str = "local"

    @property
    def sandbox(self) -> str:
        return self.key


class Run(Struct, frozen=True, kw_only=True):
    key: str
    sandbox: str
    options: Options
    commands: Commands
    started_at: str
    heartbeat: str
    status: str = "running"
    detail: str = ""
    issue: int = 0  # the only one that it works on
    goal: str = ""  # the prompt as refined
    is_handed_off: bool = False
    first_issues: tuple[int, ...] = ()  # from the handoff
    seconds: float = 0
    workflows: int = 0  # that have ended
    crashes: int = 0
    resume_at: str | None = None
    waiting_for: str = ""


class Round(Struct, frozen=True, kw_only=True):
    key: str
    sandbox: str
    run: str
    number: int  # within its sandbox
    visit: int  # among all rounds of the repository
    started_at: str
    seconds_before: float  # of the run's
    tokens_before: int
    dry_before: int  # dry rounds in a row
    phase: Literal["research", "spec", "define", "drain", "done"]
    status: str = "unfinished"
    seconds: float = 0
    tokens: int = 0
    cycle: int = 0  # the ledger's number for it
    counters: dict[str, Any] = {}  # the cycle's JSON, less its proposals
    proposals: tuple[Proposal, ...] = ()  # until they are filed
    spec: str = ""
    issues: tuple[int, ...] = ()
    faults: tuple[str, ...] = ()


class HookRun(Struct, frozen=True):
    """What one of the user's git hooks made of a change."""

    name: str
    outcome: Literal["passed", "refused", "not_run"]
    reason: str = ""


class Proof(Struct, frozen=True, kw_only=True):
    kind: Literal["test", "gap-check"]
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


class Progress(Struct, frozen=True, kw_only=True):
    """How far the work on an issue has come. Each commit descends from the one before it."""

    kind: Kind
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


class Entry(Struct, frozen=True):
    at: str
    phase: Phase
    verdict: str
    reason: str = ""
    agent: str = ""
    said: str = ""  # the agent's own words, which decide nothing


class Work(Struct, frozen=True, kw_only=True):
    key: str
    sandbox: str
    issue: int
    title: str
    text_hash: str
    progress: Progress
    kind: WorkKind | None = None  # older records have none
    state: Literal["test", "implement", "merge", "merged", "failed", "abandoned", "rejected"] = "test"
    task: str = ""  # the one under way
    tasks: int = 0  # that have been started
    attempts: dict[str, int] = {}
    crashes: int = 0  # in a row
    crashed_agent: str = ""
    faults: int = 0
    feedback: str = ""
    turn: str = ""  # the round, or the run without rounds, in which it was last worked on
    set_aside_in: str = ""  # a turn
    commit: str = ""  # is set before the branch moves, so that a crash in between is noticed
    proof: Proof | None = None
    pr: int = 0  # with GitHub; it too is set before the merge
    is_promoted: bool = False
    log: tuple[Entry, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.state in PHASES
