"""All that there is to say of a sandbox. It is `explore-loop.json`, and what `status --json` prints."""

from typing import Any

import msgspec
from msgspec import Struct

from outrider.loop.costs import Cost
from outrider.loop.statuses import SandboxState, Status, WorkState
from outrider.proof.records import Evidence


class IssueReport(Struct, frozen=True):
    issue: int
    title: str
    state: WorkState
    reason: str = ""
    active: bool = False  # a task is under way
    attempts: dict[WorkState, int] = {}
    commit: str | None = None
    promoted: bool = False
    proof: Evidence | None = None
    kept_at: str | None = None  # the ref with its unmerged work
    pr: int | None = None
    question: str | None = None  # that waits for the operator's answer
    subject: str | None = None  # of its commit, if the agent wrote one
    run: str | None = None  # that merged it, or last worked on it
    taken: bool = False  # in a review, for the next promotion
    left_out: bool = False
    proven_commit: str | None = None  # differs from `commit` once the user has amended or rebased that
    cost: Cost | None = None

    @property
    def waits(self) -> bool:
        """For the user's review."""
        return self.state == WorkState.MERGED and not self.promoted


class RunReport(Struct, frozen=True, kw_only=True):
    run: str
    night: str  # the run that began its night
    command: str
    prompt: str
    status: Status
    detail: str
    started_at: str
    seconds: float
    tokens: int
    cost: Cost
    budget_hours: float
    budget_tokens: int
    budget_usd: float | None


class OtherSandbox(Struct, frozen=True):
    sandbox: str
    waiting: int


class Report(Struct, frozen=True, kw_only=True):
    running: bool = False
    busy_with: str | None = None  # a command that is no loop, such as `qa`
    status: Status = Status.NOT_STARTED
    detail: str = ""
    sandbox: str | None = None
    sandbox_state: SandboxState | None = None
    base: str | None = None
    head_sha: str | None = None  # None if the branch is gone
    base_ahead: int = 0
    unsigned: bool = False  # the user signs, and some of its commits are not signed yet
    command: str | None = None
    prompt: str = ""
    started_at: str | None = None
    heartbeat: str | None = None
    resume_at: str | None = None
    waiting_for: str = ""
    seconds: float = 0
    tokens: int = 0
    budget_hours: float | None = None
    budget_tokens: int | None = None
    cost: Cost = Cost()
    budget_usd: float | None = None
    handoff_issues: tuple[int, ...] = ()
    rounds: list[dict[str, Any]] = []
    issues: list[IssueReport] = []
    runs: list[RunReport] = []
    is_older: bool = False  # another sandbox was used since
    base_is_gone: bool = False
    own_commits: int = 0  # that people made on it, and the base lacks
    qa_obstacle: str | msgspec.UnsetType = msgspec.UNSET  # only if there is one
    other_sandboxes: list[OtherSandbox] = []  # on which changes wait
    # Only if the gate was asked for.
    qa_gate: bool | msgspec.UnsetType = msgspec.UNSET
    qa_gate_verdict: str | msgspec.UnsetType = msgspec.UNSET
    qa_gate_promote: bool | msgspec.UnsetType = msgspec.UNSET
    qa_gate_stale: bool | msgspec.UnsetType = msgspec.UNSET
    qa_blocking_findings: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET
    qa_verdict_path: str | msgspec.UnsetType = msgspec.UNSET

    def runs_of(self, night: str = "") -> list[RunReport]:
        """The one that began the night comes first. By default it is the night of the run that went on last."""
        if not night and self.runs:
            night = next((run for run in self.runs if run.started_at == self.started_at), self.runs[-1]).night
        return [run for run in self.runs if run.night == night]
