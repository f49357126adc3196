"""Working off the admitted issues: which tasks start next, and recording each result.

All that it knows is in `state.db`, and each of its steps may be run again after a crash.
"""

import time
import uuid
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from outrider.base.clock import doubled, timestamp
from outrider.base.config.settings import LoopSettings
from outrider.base.progress import Say
from outrider.base.text import shorten
from outrider.loop import state
from outrider.loop.backlog import Backlog
from outrider.loop.branches import Branches
from outrider.loop.filing import origin_for
from outrider.loop.kinds import faulty_test_files, given_test, is_reproduced, kind_in, misfit
from outrider.loop.landing import Landing
from outrider.loop.records import Run, Sandbox, Work
from outrider.loop.refs import Refs, work_ref
from outrider.loop.statuses import Halt, Status, Verdict, WorkState
from outrider.loop.store import Store
from outrider.loop.tasks.jobs import AnyJob, Attempt, Result
from outrider.loop.waiting import room_for_changes
from outrider.loop.watch import Limits
from outrider.proof.records import Progress
from outrider.proof.table import PROOFS, proof_in_use
from outrider.tracker.base import Tracker
from outrider.tracker.questions import decision_text
from outrider.tracker.records import Issue

_LONGEST_DELAY, _LONGEST_WAIT_TO_MERGE = 600, 300  # seconds
_LARGEST_BATCH = 8
_DOING = {
    WorkState.TEST: "writing a test",
    WorkState.IMPLEMENT: "implementing",
    WorkState.MERGE: "at the merge gate",
}
# Past one of these, approved work still merges, since that is free.
_CAPS = (Status.TOKEN_CAP, Status.COST_CAP, Status.TIME_CAP, Status.USAGE_LIMIT)


@dataclass(frozen=True)
class Drain:
    store: Store
    refs: Refs
    tracker: Tracker
    branches: Branches
    landing: Landing
    settings: LoopSettings
    say: Say
    run: Run
    sandbox: Sandbox
    limits: Limits
    turn: str  # the round, or the run without rounds
    on_question: Callable[[Issue], None]

    def plan(self, under_way: Collection[AnyJob], halt: Halt | None) -> tuple[list[Attempt], Halt | None]:
        """The tasks to start now, and why some could not."""
        running = [member.id for job in under_way for member in (job.batch if isinstance(job, Attempt) else [job])]
        self.tracker.refresh()
        head = self.branches.present_head(self.sandbox)
        present = [work for work in self.store.all(Work, self.sandbox) if work.key == self._key(work.issue)]
        works = {work.issue: self.landing.reconciled(work, head) for work in present}
        backlog = Backlog(self.tracker, self.store, self.refs, self.sandbox)
        is_merging = any(work.task in running and work.state == WorkState.MERGE for work in works.values())
        ready, room = self._ready(backlog, works, running), self._room(works.values())
        approved = [(issue, work) for issue, work in ready if work and work.state == WorkState.MERGE]
        free = self.limits.jobs - len(under_way)
        may_merge = bool(approved) and free > 0 and not is_merging and not (halt and halt.status not in _CAPS)
        is_due = may_merge and self._is_merge_due([work for _, work in approved])
        jobs = [self._batch(approved, backlog, head)] if is_due else []
        for issue, work in ready[len(approved) :]:
            if len(jobs) >= free:
                break
            if halt := halt or self.limits.cap():
                continue
            if not work:
                if room <= 0 or (self.run.options.command != "loop" and self.limits.is_stopping):
                    continue
                work = self._claim(issue, works.get(issue.number))
                room -= 1
            jobs.append(self._job(self._started(work, issue), issue, backlog, head))
        if may_merge and not is_due and len(jobs) < free:
            jobs.append(self._batch(approved, backlog, head))
        return jobs, halt

    def settle(self, job: AnyJob, result: Result) -> None:
        assert isinstance(job, Attempt)
        results = {job.id: result, **result.behind}
        stored = ((member, self.store.get(Work, self._key(member.issue))) for member in job.batch)
        unsettled = [(member, work) for member, work in stored if work.task == member.id]
        # Without one of them, the branch would come to a tree that no gate has seen.
        if result.behind and not all(self.landing.may_land(work) for member, work in unsettled if member.id in results):
            results = {}
        for member, work in unsettled:
            self._settle_one(work, member, results.get(member.id, Result.halted(None)))

    def _settle_one(self, work: Work, job: Attempt, result: Result) -> None:
        work, setback = state.advance(work, job, result, timestamp())
        commits = work.progress.commits
        if len(commits) > 1 and self.refs.objects.still_has(commits):
            self.refs.keep(work_ref(work.issue), commits[-1])
        if result.verdict == Verdict.FAULT:
            self.say(f"Issue {work.issue} is set aside: {shorten(result.reason, 600)}")
        elif result.verdict == Verdict.ASKED:
            self.landing.put_the_question(work, job.id, result.reason)
        elif result.commit:
            work = self.landing.land(work, result)
        elif result.verdict not in (Verdict.HALTED, Verdict.ABANDONED):
            self.say(f"Issue {work.issue}: {state.first_paragraph(result.reason)}")
        if setback:
            self.landing.report_setback(work, setback)
        self.store.put(work)
        # A task is settled only until that record is stored, so no restart tells of its question again.
        if result.verdict == Verdict.ASKED and (issue := self.tracker.issue(work.issue)).open_question:
            self.on_question(issue)

    def _is_merge_due(self, approved: list[Work]) -> bool:
        """Else it waits while other work can start, since changes that are ready together share one run."""
        since = [datetime.fromisoformat(entry.at).timestamp() for work in approved for entry in work.log[-1:]]
        waited = time.time() - min(since, default=0)
        is_resumed = any(work.task for work in approved)
        return self.limits.jobs == 1 or is_resumed or len(approved) >= _LARGEST_BATCH or waited > _LONGEST_WAIT_TO_MERGE

    def _batch(self, approved: list[tuple[Issue, Work]], backlog: Backlog, head: str) -> Attempt:
        jobs: list[Attempt] = []
        for issue, work in approved[:_LARGEST_BATCH]:
            # Of two issues with one box, the later must know that it is the last.
            box = backlog.box(issue)
            shares_a_box = box and any(job.box and (job.box.spec, job.box.mark) == (box.spec, box.mark) for job in jobs)
            if jobs and (shares_a_box or not self.refs.objects.still_has(work.progress.commits)):
                continue
            jobs.append(self._job(self._started(work, issue), issue, backlog, head))
            if jobs[0].phase != WorkState.MERGE:  # it had to start afresh
                break
        return replace(jobs[0], behind=tuple(jobs[1:]))

    def _key(self, issue: int) -> str:
        return f"{self.sandbox.key} {issue}"

    def _room(self, works: Collection[Work]) -> int:
        """For more issues."""
        if not self.settings.max_unreviewed:
            return self.limits.jobs
        under_way = sum(work.is_active_in(self.turn) for work in works)
        return room_for_changes(self.store, self.refs, self.sandbox, self.settings.max_unreviewed) - under_way

    def _ready(
        self, backlog: Backlog, works: dict[int, Work], running: Collection[str]
    ) -> list[tuple[Issue, Work | None]]:
        """What is nearest to its merge comes first, and then what is reproduced.

        There is no work for an issue that is new, or changed.
        """
        at_the_merge: list[tuple[Issue, Work | None]] = []
        begun: list[tuple[Issue, Work | None]] = []
        new: list[tuple[Issue, Work | None]] = []
        for issue in backlog.open:
            work = works.get(issue.number)
            if self.run.issue not in (0, issue.number) or backlog.obstacle(issue):
                continue
            if work and (work.task in running or work.set_aside_in == self.turn):
                continue
            if not work or not work.is_open or misfit(work, issue, self.run):
                new.append((issue, None))
            elif work.state == WorkState.MERGE:
                at_the_merge.append((issue, work))
            else:
                begun.append((issue, work))
        return at_the_merge + begun + sorted(new, key=lambda pair: not is_reproduced(pair[0]))

    def _claim(self, issue: Issue, earlier: Work | None) -> Work:
        kind = kind_in(self.run, issue)
        origin = origin_for(self.tracker, issue, kind)
        if earlier and earlier.was_merged:  # its commit is still on the branch
            self.store.put(replace(earlier, key=f"{earlier.key} {earlier.commit}"))
        # Tries that came to nothing are part of what the change costs in the end.
        account = earlier.account if earlier and not earlier.was_merged else ""
        return Work(
            key=self._key(issue.number),
            sandbox=self.sandbox.key,
            issue=issue.number,
            title=issue.title,
            text_hash=issue.text_hash,
            progress=Progress(kind=PROOFS[kind].name, gap_checks=origin.gap_checks),
            kind=kind,
            tasks=earlier.tasks if earlier else 0,
            log=earlier.log if earlier else (),
            account=account or uuid.uuid4().hex,
        )

    def _started(self, work: Work, issue: Issue) -> Work:
        if not self.refs.objects.still_has(work.progress.commits):
            self.say(f"Issue {work.issue} starts afresh, since git no longer has its earlier work.")
            work = replace(
                work, progress=work.progress.afresh(), state=WorkState.TEST, task="", attempts={}, feedback=""
            )
        work = state.with_a_task(work)
        attempt = work.attempts.get(work.state, 0)
        count = f" (attempt {attempt} of {state.ATTEMPTS})" if attempt > 1 else ""
        self.say(f"Issue {work.issue}: {self._doing(work, issue)}{count}.")
        return self.store.put(replace(work, turn=self.turn))

    def _doing(self, work: Work, issue: Issue) -> str:
        if work.state != WorkState.TEST:
            return _DOING[work.state]
        is_first = not work.progress.draft
        if is_first and self._given_test(work, issue):
            return "running the test that reproduced it"
        proof = proof_in_use(work.kind or "defect", work.progress)
        if proof.needs_a_failing_test:
            return _DOING[work.state]
        # Only the task itself finds out whether the tests that exist are enough.
        return (
            "writing any tests that its proof lacks"
            if proof.behaviour == "kept"
            else "preparing its proof, with any tests that it needs"
        )

    def _job(self, work: Work, issue: Issue, backlog: Backlog, head: str) -> Attempt:
        return Attempt(
            id=work.task,
            head=head,
            base_branch=self.sandbox.base,
            phase=work.state,
            issue=issue.number,
            title=issue.title,
            body=issue.body,
            commands=self.run.commands,
            progress=work.progress,
            feedback=work.feedback,
            avoid=work.crashed_agent,
            delay=doubled(self.settings.crash_wait_sec, work.crashes - 1, _LONGEST_DELAY) if work.crashes else 0,
            box=backlog.box(issue),
            kind=kind_in(self.run, issue),
            repairs=faulty_test_files(issue.origin),
            given_test=self._given_test(work, issue),
            decisions=tuple(map(decision_text, issue.decisions)),
            account=work.account,
        )

    def _given_test(self, work: Work, issue: Issue) -> bytes:
        is_wanted = work.state == WorkState.TEST
        return given_test(self.tracker.repository, issue, kind_in(self.run, issue)) if is_wanted else b""
