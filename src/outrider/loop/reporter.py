"""Making a sandbox's report from its records, the tracker and git."""

from dataclasses import dataclass
from typing import Any

from msgspec import UNSET
from msgspec.structs import asdict, replace

from outrider.base.repository import Repository
from outrider.loop.backlog import Backlog
from outrider.loop.costs import Costs
from outrider.loop.nights import Night, Runs
from outrider.loop.qa import DETAILS_FILE, qa_obstacle
from outrider.loop.records import Round, Run, Sandbox, Work
from outrider.loop.refs import Refs, work_ref
from outrider.loop.report import IssueReport, OtherSandbox, Report, RunReport
from outrider.loop.signing import Signer
from outrider.loop.statuses import RoundPhase, SandboxState, Status, Verdict, WorkState
from outrider.loop.stopping import busy_with, is_running
from outrider.loop.store import Store
from outrider.loop.waiting import Shipped, peoples_commits, shipped, shipped_on, state_of, waiting_among
from outrider.tracker.base import Tracker
from outrider.workbench.fates import Fate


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
        busy = None if is_own else busy_with(self.repository) or None
        if not sandbox:
            return Report(running=running, busy_with=busy, status=Status.STARTING if running else Status.NOT_STARTED)
        store, refs = self.store, self.refs
        run, works, runs = store.last(Run, sandbox), store.all(Work, sandbox), Runs(store, sandbox)
        running |= bool(is_own and run and run.status == Status.RUNNING and not busy_with(self.repository))
        going_on = run.key if running and run and run.status in (Status.RUNNING, Status.IN_FLEET) else ""
        head, tip = refs.branch(sandbox.branch), refs.base_tip(sandbox.base)
        backlog, changes = Backlog(self.tracker, store, refs, sandbox), shipped(store, refs, sandbox)
        state = state_of(store, refs, sandbox, changes)
        is_open = bool(head) and state == SandboxState.OPEN
        costs = Costs(self.repository)
        reports = [_of_a_run(own, night, going_on, costs) for night in runs.nights() for own in night.runs]
        taken = store.taken()
        begun = [_of_a_change(change, runs, costs, taken) for change in changes]
        begun += [self._of_other_work(own, backlog, runs, costs, bool(going_on)) for own in works if not own.was_merged]
        others = [other for other in store.sandboxes() if other.key != sandbox.key]
        statuses = {own.run: own.status for own in reports}
        return Report(
            running=running,
            busy_with=busy,
            sandbox=sandbox.branch,
            sandbox_state=state,
            base=sandbox.base,
            head_sha=head or None,
            base_ahead=len(refs.objects.between(head, tip)) if head and tip else 0,
            unsigned=is_open and self.signer.lacks_signatures(sandbox.base, head),
            rounds=[_round(done, works, backlog.admitted, statuses) for done in store.all(Round, sandbox)],
            issues=_with_those_not_begun(begun, backlog, run),
            runs=reports,
            is_older=any(other.used_at > sandbox.used_at for other in others),
            base_is_gone=not tip,
            own_commits=len(peoples_commits(store, refs, sandbox)) if is_open and not running else 0,
            qa_obstacle=(is_open and qa_obstacle(sandbox, run, head)) or UNSET,
            other_sandboxes=[] if running else self._with_waiting_changes(others),
            **(_of_the_last_run(run, reports) if run else {}),
            **self._qa(sandbox, run, head),
        )

    def _of_other_work(self, work: Work, backlog: Backlog, runs: Runs, costs: Costs, running: bool) -> IssueReport:
        issue = backlog.issues[work.issue]
        return IssueReport(
            work.issue,
            work.title,
            work.state,
            (work.is_open and backlog.obstacle(issue)) or work.feedback or _fault(work),
            active=running and bool(work.task),
            attempts=work.attempts,
            kept_at=work_ref(work.issue) if self.refs.objects.commit_of(work_ref(work.issue)) else None,
            pr=work.pr or None,
            question=issue.open_question or None,
            run=runs.of(work) or None,
            cost=costs.of_work(work),
        )

    def _with_waiting_changes(self, sandboxes: list[Sandbox]) -> list[OtherSandbox]:
        """Newest first."""
        present = [own for own in sandboxes if own.state != SandboxState.DISCARDED and self.refs.branch(own.branch)]
        changes = shipped_on(self.store, self.refs, present)
        present.sort(key=lambda own: own.used_at, reverse=True)
        found = (OtherSandbox(own.branch, len(waiting_among(changes[own.key]))) for own in present)
        return [other for other in found if other.waiting]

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


def _of_a_run(run: Run, night: Night, going_on: str, costs: Costs) -> RunReport:
    status, options, cost = run.status, run.options, costs.of_run(run.key)
    if status == Status.RUNNING and run.key != going_on:
        status = Status.CRASHED
    elif status == Status.RUNNING and run.resume_at:
        status = Status.WAITING
    return RunReport(
        run=run.key,
        night=night.lead.key,
        command=options.command,
        prompt=options.prompt,
        status=status,
        detail=run.detail,
        started_at=run.started_at,
        seconds=run.seconds,
        tokens=cost.tokens,
        cost=cost,
        budget_hours=options.budget_hours,
        budget_tokens=options.budget_tokens,
        budget_usd=options.budget_usd,
    )


def _of_the_last_run(run: Run, reports: list[RunReport]) -> dict[str, Any]:
    facts = asdict(next(report for report in reports if report.run == run.key))
    del facts["run"], facts["night"]
    waiting = {"heartbeat": run.heartbeat, "resume_at": run.resume_at, "waiting_for": run.waiting_for}
    return facts | waiting | {"handoff_issues": run.first_issues}


def _with_those_not_begun(begun: list[IssueReport], backlog: Backlog, run: Run | None) -> list[IssueReport]:
    """By issue, and an issue's earlier commits first."""
    found, known = list(begun), {entry.issue for entry in begun}
    asking = {entry.issue for entry in begun if entry.question}
    for issue in backlog.open:
        is_to_do = issue.number not in known and (not run or run.issue in (0, issue.number))
        if is_to_do or (issue.question and issue.number not in asking):
            waiting = IssueReport(issue.number, issue.title, WorkState.WAITING, backlog.obstacle(issue))
            found.append(replace(waiting, question=issue.open_question or None))
    return sorted(found, key=lambda entry: entry.issue)


def _of_a_change(change: Shipped, runs: Runs, costs: Costs, taken: set[str]) -> IssueReport:
    work = change.work
    return IssueReport(
        work.issue,
        work.title,
        change.state,
        _why_it_is_out(change),
        attempts=work.attempts,
        commit=work.commit,
        promoted=change.fate == Fate.PROMOTED,
        proof=work.proof,
        pr=work.pr or None,
        subject=work.progress.subject or None,
        run=runs.of(work) or None,
        cost=costs.of_work(work),
        taken=change.fate == Fate.WAITING and work.commit in taken,
        left_out=change.is_left_out,
        proven_commit=change.proven_commit,
    )


def _why_it_is_out(change: Shipped) -> str:
    if change.state == WorkState.REVERTED:
        where = "the base" if change.standing.is_on_base else "the sandbox"
        again = f"to have it tried again, say why with `outrider reject {change.work.issue} --reason TEXT`"
        return f"the commit {change.standing.commit[:12]} undid it on {where}; {again}"
    if change.state == WorkState.DISCARDED:
        return f"neither the sandbox nor the base has its commit, {change.work.commit[:12]}"
    return change.work.feedback if change.state == WorkState.REJECTED else ""


def _round(done: Round, works: list[Work], admitted: set[int], runs: dict[str, Status]) -> dict[str, Any]:
    is_cut_off = done.phase != RoundPhase.DONE and runs.get(done.run) == Status.CRASHED
    merged = [work.issue for work in works if work.turn == done.key and work.was_merged]
    return done.counters | {
        "round": done.number,
        "run": done.run,
        "cycle": done.cycle or None,
        "status": Status.CRASHED if is_cut_off else done.status,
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
