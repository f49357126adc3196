"""All that there is to say of a sandbox. It is `explore-loop.json`, and what `status --json` prints."""

from typing import Any

import msgspec
from msgspec import Struct

from outrider.agents.spending import spent_by
from outrider.loop.backlog import Backlog
from outrider.loop.qa import DETAILS_FILE
from outrider.loop.records import Proof, Round, Run, Sandbox, Work
from outrider.loop.refs import work_ref
from outrider.loop.signing import lacks_signatures
from outrider.loop.site import Site
from outrider.loop.stopping import is_running
from outrider.loop.taken import base_tip


class IssueReport(Struct, frozen=True):
    issue: int
    title: str
    state: str  # a work's, or "waiting"
    reason: str = ""
    active: bool = False  # a task is under way
    attempts: dict[str, int] = {}
    commit: str | None = None
    promoted: bool = False
    proof: Proof | None = None
    kept_at: str | None = None  # the ref with its unmerged work
    pr: int | None = None


class Report(Struct, frozen=True, kw_only=True):
    running: bool = False
    status: str = "not_started"
    detail: str = ""
    sandbox: str | None = None
    sandbox_state: str | None = None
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


def report(site: Site, sandbox: Sandbox | None, is_own: bool = False) -> Report:
    """`is_own` says that the caller holds the loop's lock, so that only the run's record tells whether it runs."""
    running = not is_own and is_running(site.repository)
    if not sandbox:
        return Report(running=running, status="starting" if running else "not_started")
    run, works = site.store.last(Run, sandbox), site.store.all(Work, sandbox)
    running |= bool(is_own and run and run.status == "running")
    head, tip = site.refs.branch(sandbox.branch), base_tip(site, sandbox.base)
    backlog = Backlog(site, sandbox)
    return Report(
        running=running,
        sandbox=sandbox.branch,
        sandbox_state=sandbox.state,
        base=sandbox.base,
        head_sha=head or None,
        base_ahead=len(site.objects.between(head, tip)) if head and tip else 0,
        unsigned=bool(head) and sandbox.state == "open" and lacks_signatures(site, sandbox.base, head),
        rounds=[_round(each, works, backlog.admitted) for each in site.store.all(Round, sandbox)],
        issues=_issues(site, backlog, works, running, run),
        **(_run(site, run, running) if run else {}),
        **_qa(site, sandbox, run, head),
    )


def _run(site: Site, run: Run, running: bool) -> dict[str, Any]:
    status = run.status
    if status == "running":
        status = "crashed" if not running else "waiting" if run.resume_at else "running"
    same = ("detail", "started_at", "heartbeat", "resume_at", "waiting_for", "seconds")
    return (
        {name: getattr(run, name) for name in same}
        | {name: getattr(run.options, name) for name in ("command", "prompt", "budget_hours", "budget_tokens")}
        | {"status": status, "tokens": spent_by(site.repository, run.key), "handoff_issues": run.first_issues}
    )


def _round(each: Round, works: list[Work], admitted: set[int]) -> dict[str, Any]:
    merged = [work.issue for work in works if work.turn == each.key and work.state in ("merged", "rejected")]
    return each.counters | {
        "round": each.number,
        "status": each.status,
        "phase": each.phase,
        "started_at": each.started_at,
        "seconds": each.seconds,
        "tokens": each.tokens,
        "spec": each.spec or None,
        "issues": each.issues,
        "issues_filed": len(admitted.intersection(each.issues)),
        "merges": merged,
        "prs_merged": len(merged),
        "faults": each.faults,
    }


def _issues(site: Site, backlog: Backlog, works: list[Work], running: bool, run: Run | None) -> list[IssueReport]:
    kept, found = set(site.refs.names("refs/outrider/work")), list[IssueReport]()
    for work in sorted(works, key=lambda each: -len(each.key)):  # an issue's earlier commits come first
        issue, is_shipped = backlog.issues[work.issue], work.state in ("merged", "rejected")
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
            work_ref(work.issue) if work_ref(work.issue) in kept else None,
            work.pr or None,
        )
        found.append(entry)
    known = {each.issue for each in works}
    for issue in backlog.open:
        if issue.number not in known and (not run or run.issue in (0, issue.number)):
            found.append(IssueReport(issue.number, issue.title, "waiting", backlog.obstacle(issue)))
    return sorted(found, key=lambda each: each.issue)


def _fault(work: Work) -> str:
    return work.log[-1].reason if work.log and work.log[-1].verdict == "fault" else ""


def _qa(site: Site, sandbox: Sandbox, run: Run | None, head: str) -> dict[str, Any]:
    qa = sandbox.qa
    if qa and qa.run == (run.key if run else ""):
        verdict = {"qa_gate_verdict": qa.verdict, "qa_gate_promote": qa.promotes, "qa_gate_stale": qa.head != head}
        return verdict | {
            "qa_gate": True,
            "qa_blocking_findings": qa.blocking,
            "qa_verdict_path": str(site.repository.named(DETAILS_FILE)),
        }
    return {"qa_gate": True, "qa_gate_promote": False} if run and run.options.qa_gate else {}
