"""Working off the admitted issues: which tasks start next, and what follows from each result.

All that it knows is in `state.db`, and each of its steps may be run again after a crash.
"""

from collections.abc import Collection
from typing import Any, cast

from msgspec.structs import replace

from outrider.base.clock import doubled, timestamp
from outrider.base.errors import GuardError
from outrider.base.text import first_bytes, shorten
from outrider.loop import sandbox as sandboxes
from outrider.loop.backlog import Backlog
from outrider.loop.filing import origin_for
from outrider.loop.hub import Hub, hub_for
from outrider.loop.kinds import faulty_test_files, kind_of, proof_for
from outrider.loop.records import ATTEMPTS, Entry, Phase, Progress, Run, Sandbox, Work
from outrider.loop.refs import work_ref
from outrider.loop.signing import signed_if_possible
from outrider.loop.site import Site
from outrider.loop.taken import unreviewed
from outrider.loop.tasks.jobs import AnyJob, Attempt, Halt, Result
from outrider.loop.watch import Limits
from outrider.tracker.kinds import WORK_KINDS, WorkKind
from outrider.tracker.records import Issue, Setback

_MOST_FAULTS, _LONGEST_DELAY, _REASON_BYTES = 3, 600, 12_000
_DOING = {"test": "writing a test", "implement": "implementing", "merge": "at the merge gate"}


class Drain:
    def __init__(self, site: Site, run: Run, limits: Limits, turn: str) -> None:
        self._site, self._store, self._run, self._limits, self._turn = site, site.store, run, limits, turn
        self._sandbox = site.store.get(Sandbox, run.sandbox)
        self._hub = hub_for(site, self._sandbox)

    def plan(self, under_way: Collection[AnyJob], halt: Halt | None) -> tuple[list[Attempt], Halt | None]:
        """The tasks to start now, and why some could not. Past a cap, approved work still merges: that is free."""
        running = [each.id for each in under_way]
        self._site.tracker.refresh()
        head = sandboxes.present_head(self._site, self._sandbox)
        present = (each for each in self._store.all(Work, self._sandbox) if each.key == self._key(each.issue))
        works = {each.issue: self._reconciled(each, head) for each in present}
        backlog, jobs = Backlog(self._site, self._sandbox), list[Attempt]()
        is_merging = any(each.task in running and each.state == "merge" for each in works.values())
        room = self._room(works.values())
        for issue, work in self._ready(backlog, works, running):
            if len(running) + len(jobs) >= self._limits.jobs:
                break
            if work and work.state == "merge":
                if is_merging or (halt and halt.status not in ("token_cap", "time_cap", "usage_limit")):
                    continue
                is_merging = True
            elif halt := halt or self._limits.cap():
                continue
            elif not work:
                if room <= 0 or (self._run.options.command != "loop" and self._limits.is_stopping):
                    continue
                work, room = self._claim(issue, works.get(issue.number)), room - 1
            jobs.append(self._job(self._started(work), issue, backlog, head))
        return jobs, halt

    def settle(self, job: Attempt, result: Result) -> None:
        work = self._store.get(Work, self._key(job.issue))
        if work.task != job.id:
            return
        self._site.objects.unpack(result.objects)
        reason = first_bytes(result.reason, _REASON_BYTES)
        entry = Entry(timestamp(), job.phase, result.verdict, reason, result.agent, result.said)
        work = replace(work, task="", progress=result.progress or work.progress)
        if len(commits := list(dict.fromkeys(_commits(work.progress)))) > 1:
            self._site.refs.keep(work_ref(work.issue), commits[-1])
        if job.phase == "merge" and result.phase and job.progress.base != job.head:
            # Another change came first, which is not its author's fault: it always gets to answer that.
            work = replace(
                work, attempts=_counted(work, result.phase, -(work.attempts.get(result.phase, 0) >= ATTEMPTS))
            )
        if result.verdict in ("halted", "fault"):
            work = self._interrupted(work, job, entry)
        elif result.commit:
            work = self._merged(work, job, result)
        else:
            work = self._judged(replace(work, log=(*work.log, entry)), result, entry)
        self._store.put(work)

    def _key(self, issue: int) -> str:
        return f"{self._sandbox.key} {issue}"

    def _room(self, works: Collection[Work]) -> int:
        """For more issues, below `max_unreviewed`."""
        if not (most := self._site.settings.loop.max_unreviewed):
            return self._limits.jobs
        under_way = sum(work.is_open and work.turn == self._turn != work.set_aside_in for work in works)
        return most - len(unreviewed(self._site, self._sandbox)) - under_way

    def _ready(
        self, backlog: Backlog, works: dict[int, Work], running: Collection[str]
    ) -> list[tuple[Issue, Work | None]]:
        """What is nearest to its merge comes first. There is no work for an issue that is new, or changed."""
        found = []
        for issue in backlog.open:
            work = works.get(issue.number)
            if self._run.issue not in (0, issue.number) or backlog.obstacle(issue):
                continue
            if not (work and (work.task in running or work.set_aside_in == self._turn)):
                found.append((issue, work if work and work.is_open and not self._misfit(work, issue) else None))
        return sorted(found, key=lambda each: (not each[1], bool(each[1] and each[1].state != "merge")))

    def _kind(self, issue: Issue) -> WorkKind:
        """The flag holds even if GitHub has refused its label."""
        by_flag = self._run.options.kind if issue.number == self._run.issue else None
        return by_flag or kind_of(issue)

    def _misfit(self, work: Work, issue: Issue) -> str:
        """Why the work so far is not for the issue as it stands; "" if it is."""
        if work.text_hash != issue.text_hash:
            return "its text was changed"
        kind = self._kind(issue)
        lacks_a_test = work.progress.kind == "gap" and proof_for(kind) != "gap"
        return "its kind was changed" if lacks_a_test or work.kind not in (None, kind) else ""

    def _claim(self, issue: Issue, earlier: Work | None) -> Work:
        kind = self._kind(issue)
        origin = origin_for(self._site, issue, kind)
        if earlier and earlier.state in ("merged", "rejected"):  # its commit is still on the branch
            self._store.put(replace(earlier, key=f"{earlier.key} {earlier.commit}"))
        return Work(
            key=self._key(issue.number),
            sandbox=self._sandbox.key,
            issue=issue.number,
            title=issue.title,
            text_hash=issue.text_hash,
            progress=Progress(kind=proof_for(kind), gap_checks=origin.gap_checks),
            kind=kind,
            tasks=earlier.tasks if earlier else 0,
            log=earlier.log if earlier else (),
        )

    def _started(self, work: Work) -> Work:
        """An attempt is counted before it starts, so that a crash can't make it free."""
        if not all(map(self._site.objects.commit_of, _commits(work.progress))):
            self._site.say(f"Issue {work.issue} starts afresh, since git no longer has its earlier work.")
            fresh = Progress(kind=work.progress.kind, gap_checks=work.progress.gap_checks)
            work = replace(work, progress=fresh, state="test", task="", attempts={}, feedback="")
        if not work.task:
            is_attempt = work.state != "merge" and not work.progress.is_unchecked
            attempts = _counted(work, work.state, is_attempt)
            work = replace(
                work, task=f"{work.issue}-{work.state}-{work.tasks + 1}", tasks=work.tasks + 1, attempts=attempts
            )
        count = f" (attempt {work.attempts[work.state]} of {ATTEMPTS})" if work.attempts.get(work.state, 0) > 1 else ""
        self._site.say(f"Issue {work.issue}: {_DOING[work.state]}{count}.")
        return self._store.put(replace(work, turn=self._turn))

    def _job(self, work: Work, issue: Issue, backlog: Backlog, head: str) -> Attempt:
        progress, wait = work.progress, self._site.settings.loop.crash_wait_sec
        return Attempt(
            id=work.task,
            head=head,
            base_branch=self._sandbox.base,
            phase=cast(Phase, work.state),
            issue=issue.number,
            title=issue.title,
            body=issue.body,
            commands=self._run.commands,
            progress=progress,
            objects=self._site.objects.pack(_commits(progress), head),
            feedback=work.feedback,
            avoid=work.crashed_agent,
            delay=doubled(wait, work.crashes - 1, _LONGEST_DELAY) if work.crashes else 0,
            box=backlog.box(issue),
            kind=self._kind(issue),
            repairs=faulty_test_files(issue.origin),
        )

    def _interrupted(self, work: Work, job: Attempt, entry: Entry) -> Work:
        """Through no fault of the agent's, so its attempt is given back, unless its answer is still to be checked."""
        was_counted = job.phase != "merge" and not job.progress.is_unchecked
        work = replace(work, attempts=_counted(work, job.phase, -(was_counted and not work.progress.is_unchecked)))
        if entry.verdict == "halted":
            return work
        work = replace(work, faults=work.faults + 1, set_aside_in=self._turn, log=(*work.log, entry))
        self._site.say(f"Issue {work.issue} is set aside: {shorten(entry.reason, 600)}")
        return self._ended(work, "failed", Setback("stalled", _gist(entry))) if work.faults >= _MOST_FAULTS else work

    def _judged(self, work: Work, result: Result, entry: Entry) -> Work:
        is_crash = result.verdict == "crashed"
        feedback = "" if result.verdict == "passed" else entry.reason
        feedback = f"{feedback}\n\n{work.feedback}".strip() if is_crash and not work.crashes else feedback
        crash: dict[str, Any] = {"crashes": (work.crashes + 1) * is_crash, "crashed_agent": result.agent * is_crash}
        work = replace(work, state=result.phase or work.state, feedback=feedback, **crash)
        if result.verdict == "abandoned":
            return self._ended(work, "abandoned", Setback("abandoned", _gist(entry)))
        self._site.say(f"Issue {work.issue}: {_gist(entry)}")
        if work.attempts.get(work.state, 0) < ATTEMPTS:
            return work
        if is_crash:
            return self._ended(work, "failed", Setback("stalled", _gist(entry)))
        if work.state == "test":
            reason = f"No failing test could be had. {shorten(_gist(entry), 280)} {_about_kinds(work)}"
            return self._ended(work, "abandoned", Setback("abandoned", reason))
        reason = _gist(entry) if result.verdict == "refused" else "Its attempts at the change are used up."
        if work.progress.kind == "gap":
            reason = f"{shorten(reason, 300)} {_about_kinds(work)}"
        return self._ended(work, "failed", Setback("qa_failed", reason))

    def _ended(self, work: Work, state: Any, setback: Setback) -> Work:
        if self._site.tracker.issue(work.issue).text_hash == work.text_hash:
            self._site.tracker.set_back(work.issue, setback)
        self._site.say(f"Issue {work.issue} is given up ({setback.outcome}).")
        return replace(work, state=state, feedback=setback.reason)

    def _merged(self, work: Work, job: Attempt, result: Result) -> Work:
        site, head = self._site, sandboxes.present_head(self._site, self._sandbox)
        if site.objects.has(head, result.commit):
            return self._closed(replace(work, commit=result.commit, proof=result.proof))
        if (settled := self._reconciled(work, head)).state != "merge":
            return settled
        site.tracker.refresh(work.issue)
        backlog = Backlog(site, self._sandbox)
        issue = backlog.issues[work.issue]
        if obstacle := backlog.obstacle(issue) or self._misfit(work, issue):
            site.say(f"Issue {work.issue} is not merged, as {obstacle}.")
            return work
        if head != job.head:  # the operator has moved it, so it is gated again
            return work
        commit = signed_if_possible(site, result.commit)
        if self._hub:
            return self._by_pull_request(self._hub, replace(work, proof=result.proof), commit)
        self._store.update(work, commit=commit, proof=result.proof)
        try:
            sandboxes.advance(site, self._sandbox, commit)
        except GuardError:
            self._store.put(work)
            raise
        return self._closed(replace(work, commit=commit, proof=result.proof))

    def _by_pull_request(self, hub: Hub, work: Work, commit: str) -> Work:
        self._site.refs.require_next(self._sandbox, commit)
        self._store.update(work, pr=0)  # its earlier one may now be closed, which is then no one's verdict
        pull = hub.propose(commit, str(work.issue), work.issue)
        self._store.update(work, pr=pull.number, proof=work.proof)
        return self._closed(replace(work, **hub.merge(pull)._asdict()))

    def _reconciled(self, work: Work, head: str) -> Work:
        """Git owns merges: a crash may have come between the branch's move and its record, or a person's merge."""
        if work.state != "merge":
            return work
        if work.commit and self._site.objects.has(head, work.commit):
            return self._store.put(self._closed(replace(work, task="")))
        if not (self._hub and work.pr) or (pull := self._hub.pulls.get(work.pr)).state == "open":
            return work
        if pull.merged_at and pull.base.ref == self._sandbox.branch:
            return self._store.put(self._closed(replace(work, task="", **self._hub.landed(pull)._asdict())))
        self._hub.withdraw(pull)
        setback = Setback("abandoned", f"Its pull request, {pull.html_url}, was closed.")
        return self._store.put(self._ended(replace(work, task=""), "abandoned", setback))

    def _closed(self, work: Work) -> Work:
        self._site.tracker.close(work.issue, commit=work.commit, pr=work.pr)
        self._site.refs.drop(work_ref(work.issue))
        way = f", by pull request {work.pr}" * bool(work.pr)
        self._site.say(f"Issue {work.issue} is merged as {work.commit[:12]}{way}: {work.title}")
        entry = Entry(timestamp(), "merge", "passed", f"Merged as {work.commit[:12]}.")
        return replace(work, state="merged", feedback="", log=(*work.log, entry))


def _commits(progress: Progress) -> list[str]:
    return list(filter(None, (progress.base, progress.frozen, progress.draft)))


def _counted(work: Work, phase: str, more: int) -> dict[str, int]:
    return work.attempts | {phase: work.attempts.get(phase, 0) + more} if more else work.attempts


def _about_kinds(work: Work) -> str:
    others = ", ".join(kind for kind in WORK_KINDS if kind != (work.kind or work.progress.kind))
    return f"If it is another kind of work, say so: `outrider fix {work.issue} --kind KIND`, with one of {others}."


def _gist(entry: Entry) -> str:
    return shorten(entry.reason.partition("\n\n")[0], 400)
