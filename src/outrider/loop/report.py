"""All that there is to say of a sandbox. It is `explore-loop.json`, and what `status --json` prints."""

from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.spending import spent_by
from outrider.base.repository import Repository
from outrider.loop.backlog import Backlog
from outrider.loop.qa import DETAILS_FILE
from outrider.loop.records import Round, Run, Sandbox, Work
from outrider.loop.refs import Refs, work_ref
from outrider.loop.signing import Signer
from outrider.loop.statuses import SandboxState, Status, Verdict, WorkState
from outrider.loop.stopping import is_running
from outrider.loop.store import Store
from outrider.proof.records import Evidence
from outrider.tracker.base import Tracker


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


class Report(Struct, frozen=True, kw_only=True):
    running: bool = False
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
    handoff_issues: tuple[int, ...] = ()
    rounds: list[dict[str, Any]] = []
    issues: list[IssueReport] = []
    # Only if the gate was asked for.
    qa_gate: bool | msgspec.UnsetType = msgspec.UNSET
    qa_gate_verdict: str | msgspec.UnsetType = msgspec.UNSET
    qa_gate_promote: bool | msgspec.UnsetType = msgspec.UNSET
    qa_gate_stale: bool | msgspec.UnsetType = msgspec.UNSET
    qa_blocking_findings: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET
    qa_verdict_path: str | msgspec.UnsetType = msgspec.UNSET


@dataclass(frozen=True)
class Reporter:
    repository: Repository
    store: Store
    refs: Refs
    tracker: Tracker
    signer: Signer

    def report(self, sandbox: Sandbox | None, is_own: bool = False) -> Report:
        """`is_own` says that the caller holds the loop's lock, so that only the run's record tells whether it runs."""
        running = not is_own and is_running(self.repository)
        if not sandbox:
            return Report(running=running, status=Status.STARTING if running else Status.NOT_STARTED)
        run, works = self.store.last(Run, sandbox), self.store.all(Work, sandbox)
        running |= bool(is_own and run and run.status == Status.RUNNING)
        head, tip = self.refs.branch(sandbox.branch), self.refs.base_tip(sandbox.base)
        backlog = Backlog(self.tracker, self.store, self.refs, sandbox)
        return Report(
            running=running,
            sandbox=sandbox.branch,
            sandbox_state=sandbox.state,
            base=sandbox.base,
            head_sha=head or None,
            base_ahead=len(self.refs.objects.between(head, tip)) if head and tip else 0,
            unsigned=bool(head)
            and sandbox.state == SandboxState.OPEN
            and self.signer.lacks_signatures(sandbox.base, head),
            rounds=[_round(done, works, backlog.admitted) for done in self.store.all(Round, sandbox)],
            issues=self._issues(backlog, works, running, run),
            **(self._run(run, running) if run else {}),
            **self._qa(sandbox, run, head),
        )

    def _run(self, run: Run, running: bool) -> dict[str, Any]:
        status = run.status
        if status == Status.RUNNING and not running:
            status = Status.CRASHED
        elif status == Status.RUNNING and run.resume_at:
            status = Status.WAITING
        same = ("detail", "started_at", "heartbeat", "resume_at", "waiting_for", "seconds")
        return (
            {name: getattr(run, name) for name in same}
            | {name: getattr(run.options, name) for name in ("command", "prompt", "budget_hours", "budget_tokens")}
            | {"status": status, "tokens": spent_by(self.repository, run.key), "handoff_issues": run.first_issues}
        )

    def _issues(self, backlog: Backlog, works: list[Work], running: bool, run: Run | None) -> list[IssueReport]:
        found: list[IssueReport] = []
        for work in sorted(works, key=lambda work: -len(work.key)):  # an issue's earlier commits come first
            issue, is_shipped = backlog.issues[work.issue], work.was_merged
            entry = IssueReport(
                work.issue,
                work.title,
                work.state,
                (work.is_open and backlog.obstacle(issue)) or work.feedback or _fault(work),
                running and bool(work.task),
                work.attempts,
                work.commit if is_shipped else None,
                work.is_promoted,
                work.proof if is_shipped else None,
                work_ref(work.issue) if self.refs.objects.commit_of(work_ref(work.issue)) else None,
                work.pr or None,
                question=(None if is_shipped else issue.open_question or None),
                subject=(work.progress.subject or None if is_shipped else None),
            )
            found.append(entry)
        known, asking = {work.issue for work in works}, {entry.issue for entry in found if entry.question}
        for issue in backlog.open:
            is_to_do = issue.number not in known and (not run or run.issue in (0, issue.number))
            if is_to_do or (issue.question and issue.number not in asking):
                waiting = IssueReport(issue.number, issue.title, WorkState.WAITING, backlog.obstacle(issue))
                found.append(replace(waiting, question=issue.open_question or None))
        return sorted(found, key=lambda entry: entry.issue)

    def _qa(self, sandbox: Sandbox, run: Run | None, head: str) -> dict[str, Any]:
        qa = sandbox.qa
        if qa and qa.run == (run.key if run else ""):
            verdict = {"qa_gate_verdict": qa.verdict, "qa_gate_promote": qa.promotes, "qa_gate_stale": qa.head != head}
            return verdict | {
                "qa_gate": True,
                "qa_blocking_findings": qa.blocking,
                "qa_verdict_path": str(self.repository.named(DETAILS_FILE)),
            }
        return {"qa_gate": True, "qa_gate_promote": False} if run and run.options.qa_gate else {}


def _round(done: Round, works: list[Work], admitted: set[int]) -> dict[str, Any]:
    merged = [work.issue for work in works if work.turn == done.key and work.was_merged]
    return done.counters | {
        "round": done.number,
        "status": done.status,
        "phase": done.phase,
        "started_at": done.started_at,
        "seconds": done.seconds,
        "tokens": done.tokens,
        "spec": done.spec or None,
        "issues": done.issues,
        "issues_filed": len(admitted.intersection(done.issues)),
        "merges": merged,
        "prs_merged": len(merged),
        "faults": done.faults,
    }


def _fault(work: Work) -> str:
    return work.log[-1].reason if work.log and work.log[-1].verdict == Verdict.FAULT else ""
