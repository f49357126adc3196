"""What the loop keeps in `state.db`. Fields may be added, with a default; none may go or change its meaning."""

from typing import Any, Literal

from msgspec import Struct

from outrider.discover.order import Reach
from outrider.discover.records import Proposal
from outrider.ecosystems.records import Commands
from outrider.loop.statuses import RoundPhase, SandboxState, Status, Verdict, WorkState
from outrider.proof.records import Evidence, Progress
from outrider.tracker.kinds import WorkKind


class Options(Struct, frozen=True, kw_only=True):
    command: Literal["loop", "run", "fix"] = "loop"
    prompt: str = ""  # for `fix`, the report or the issue's number
    max_iterations: int | None = None
    jobs: int = 2
    most: int | None = None  # issues in a round; None leaves it to the config
    budget_tokens: int = 10_000_000
    budget_hours: float = 24
    budget_usd: float | None = None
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
    state: SandboxState = SandboxState.OPEN
    qa: Qa | None = None
    tracker: str = "local"
    earlier_branches: tuple[str, ...] = ()  # that were promoted as copies
    opened_at: str = ""  # when it last started afresh, after a promotion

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
    status: Status = Status.RUNNING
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
    phase: RoundPhase
    status: Status = Status.UNFINISHED
    seconds: float = 0
    tokens: int = 0
    cycle: int = 0  # the ledger's number for it
    counters: dict[str, Any] = {}  # the cycle's JSON, less its proposals
    proposals: tuple[Proposal, ...] = ()  # until they are filed
    spec: str = ""
    issues: tuple[int, ...] = ()
    faults: tuple[str, ...] = ()


class Entry(Struct, frozen=True):
    at: str
    phase: WorkState
    verdict: Verdict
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
    state: WorkState = WorkState.TEST
    task: str = ""  # the one under way
    tasks: int = 0  # that have been started
    attempts: dict[WorkState, int] = {}
    crashes: int = 0  # in a row
    crashed_agent: str = ""
    faults: int = 0
    feedback: str = ""
    turn: str = ""  # the round, or the run without rounds, in which it was last worked on
    set_aside_in: str = ""  # a turn
    merged_in: str = ""  # the run; older records have only the turn
    commit: str = ""  # is set before the branch moves, so that a crash in between is noticed
    proof: Evidence | None = None
    pr: int = 0  # with GitHub; it too is set before the merge
    is_promoted: bool = False  # by `promote`; git is asked as long as it has the commit
    passed_over_after: str = ""  # the run after which the user promoted other changes, and not this
    account: str = ""  # what its calls are charged to; unlike its key, this never changes
    log: tuple[Entry, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.state in (WorkState.TEST, WorkState.IMPLEMENT, WorkState.MERGE)

    @property
    def was_merged(self) -> bool:
        """Also if it was reverted later."""
        return self.state in (WorkState.MERGED, WorkState.REJECTED)

    @property
    def stopped_at_a_question(self) -> bool:
        """Also if that has been answered since."""
        return not self.task and bool(self.log) and self.log[-1].verdict == Verdict.ASKED

    def is_active_in(self, turn: str) -> bool:
        return self.is_open and self.turn == turn and self.set_aside_in != turn and not self.stopped_at_a_question
