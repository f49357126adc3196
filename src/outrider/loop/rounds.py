"""A round, phase by phase: the handoff in the first, then research, spec, define, drain and its record."""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from outrider.base.clock import doubled, timestamp
from outrider.base.config.settings import Settings
from outrider.base.progress import Say
from outrider.discover.ledger import Ledger
from outrider.index.disk_files import ROUND_SPEC
from outrider.loop import filing, spec
from outrider.loop.branches import Branches
from outrider.loop.drain import Drain
from outrider.loop.records import Round, Run, Sandbox, Work
from outrider.loop.refs import Refs
from outrider.loop.statuses import Halt, RoundPhase, Status, Verdict
from outrider.loop.store import Store
from outrider.loop.tasks.jobs import AnyJob, Attempt, Define, Piece, Research, Result
from outrider.loop.waiting import review_cap
from outrider.loop.watch import Limits
from outrider.tracker.base import Tracker

DRAIN_FAILED = "code_health:explore_drain_failed"

_LONGEST_DRY_WAIT, _DEFINE_SECONDS = 3600, 900


def unfinished_round(store: Store, sandbox: Sandbox) -> Round | None:
    last = store.last(Round, sandbox)
    return last if last and last.phase != RoundPhase.DONE else None


def rounds_done(store: Store, run: Run, sandbox: Sandbox) -> int:
    return sum(past.run == run.key and past.phase == RoundPhase.DONE for past in store.all(Round, sandbox))


def reason_for_no_round(store: Store, refs: Refs, run: Run, sandbox: Sandbox, most_unreviewed: int) -> Halt | None:
    """Of those that lie in this repository alone."""
    most = run.options.max_iterations
    if run.options.command == "loop" and most is not None and rounds_done(store, run, sandbox) >= most:
        return Halt(Status.ROUND_CAP)
    return None if unfinished_round(store, sandbox) else review_cap(store, refs, sandbox, most_unreviewed)


def begin_round(store: Store, branches: Branches, say: Say, run: Run, sandbox: Sandbox, limits: Limits) -> Round:
    """One that an earlier run left unfinished is taken over."""
    seconds, tokens, last = limits.seconds, limits.tokens, store.last(Round, sandbox)
    if last and last.phase != RoundPhase.DONE:
        before = {"seconds_before": seconds - last.seconds, "tokens_before": tokens - last.tokens}
        return last if last.run == run.key else store.update(last, run=run.key, **before)
    number = 1 + (last.number if last else _rounds_on_the_branch(branches, sandbox))
    say(f"Round {number}.")
    return store.put(
        Round(
            key=f"{sandbox.key} round {number}",
            sandbox=sandbox.key,
            run=run.key,
            number=number,
            visit=store.count(Round) + 1,
            started_at=timestamp(),
            seconds_before=seconds,
            tokens_before=tokens,
            dry_before=last.dry_before + 1 if last and last.run == run.key and last.status == Status.DRY else 0,
            phase=RoundPhase.RESEARCH,
        )
    )


def _rounds_on_the_branch(branches: Branches, sandbox: Sandbox) -> int:
    """A branch may be older than `state.db`, and its specs must not be written over."""
    paths = filter(ROUND_SPEC.fullmatch, branches.refs.objects.paths(branches.head(sandbox)))
    own = (re.search(rf"-explore-{re.escape(sandbox.slug)}-round-(\d+)-design", path) for path in paths)
    return max((int(found[1]) for found in own if found), default=0)


@dataclass(frozen=True)
class RoundPlanner:
    store: Store
    tracker: Tracker
    branches: Branches
    drain: Drain
    settings: Settings
    say: Say
    run: Run
    sandbox: Sandbox
    limits: Limits
    key: str  # the round's

    def plan(self, under_way: Collection[AnyJob], halt: Halt | None) -> tuple[Sequence[AnyJob], Halt | None]:
        current = self._measured()
        if current.phase == RoundPhase.SPEC:
            current = self._commit_spec(current)
        if current.phase in (RoundPhase.RESEARCH, RoundPhase.DEFINE):
            if halt := halt or self.limits.cap():
                return [], halt
            return [self._next_job(current)], None
        jobs, halt = self.drain.plan(under_way, halt)
        if not jobs and not under_way and not halt and current.phase != RoundPhase.DONE:
            self._finish(current)
        return jobs, halt

    def settle(self, job: AnyJob, result: Result) -> None:
        current = self._measured()
        if isinstance(job, Attempt):
            self.drain.settle(job, result)
        elif isinstance(job, Research):
            self._researched(current, result)
        elif isinstance(job, Define) and result.verdict != Verdict.HALTED:
            if result.verdict == Verdict.FAULT:
                self.say(f"No issues were defined: {result.reason}")
            if not job.spec:
                self._handed_off(result)
            elif current.phase == RoundPhase.DEFINE:
                self._file(current, result.pieces)

    @property
    def _most(self) -> int:
        """Issues in a round."""
        most = self.run.options.most
        return self.settings.discover.max_issues_per_round if most is None else most

    def _measured(self) -> Round:
        current = self.store.get(Round, self.key)
        seconds, tokens = self.limits.seconds - current.seconds_before, self.limits.tokens
        seconds = round(max(seconds, current.seconds), 3)
        return self.store.update(current, seconds=seconds, tokens=tokens - current.tokens_before)

    def _next_job(self, current: Round) -> AnyJob:
        options, run = self.run.options, self.store.fresh(self.run)
        head, base = self.branches.working_head(self.sandbox), self.sandbox.base
        if current.phase == RoundPhase.DEFINE:
            self.say("Defining issues.")
            text = spec.render_spec(self.sandbox, current.number, options.prompt, current.proposals)
            return Define(
                id="define",
                head=head,
                base_branch=base,
                prompt=run.goal,
                spec=text,
                most=self._most,
                seconds=_DEFINE_SECONDS,
            )
        if options.handoff and options.prompt and self._most and not run.is_handed_off:
            self.say("Handing the prompt off.")
            return Define(
                id="handoff",
                head=head,
                base_branch=base,
                prompt=options.prompt,
                spec="",
                most=self._most,
                seconds=options.handoff_seconds,
            )
        self.say("Researching.")
        return Research(
            id="research",
            head=head,
            base_branch=base,
            prompt=options.prompt,
            visit=current.visit,
            most=self._most,
            sources=options.sources,
            internet=options.internet,
            since=options.since,
            commands=run.commands,
            reach=options.reach,
        )

    def _handed_off(self, result: Result) -> None:
        issues = filing.file_handoff(self.tracker, self.say, self.run, result.pieces)
        self.store.update(self.run, is_handed_off=True, goal=result.goal, first_issues=tuple(issues))

    def _researched(self, current: Round, result: Result) -> None:
        if current.phase != RoundPhase.RESEARCH or result.verdict == Verdict.HALTED:
            return
        if result.verdict == Verdict.FAULT:
            self.say(f"Research failed: {result.reason}")
            self.store.update(current, phase=RoundPhase.DRAIN, faults=(result.reason,))
            return
        found = {"cycle": result.cycle, "counters": result.counters, "proposals": result.proposals}
        if result.halt:
            self.store.update(current, **found)
        else:
            self.store.update(current, phase=RoundPhase.SPEC if result.proposals else RoundPhase.DRAIN, **found)

    def _commit_spec(self, current: Round) -> Round:
        objects, sandbox = self.branches.refs.objects, self.sandbox
        head, path = self.branches.present_head(sandbox), spec.spec_path(sandbox, current)
        if in_the_way := {"docs", "docs/specs"} & (paths := objects.paths(head)):
            self.say(f"This round has no spec, since {min(in_the_way)} is not a folder.")
            path = ""
        elif path not in paths:
            text = spec.render_spec(sandbox, current.number, self.run.options.prompt, current.proposals)
            message = f"Add the spec of round {current.number}\n"
            if not self.branches.add_file(sandbox, head, path, text, message, f"spec{current.number}"):
                path = ""
        current = self.store.update(current, spec=path, phase=RoundPhase.DEFINE)
        return current if any(map(filing.may_be_split, current.proposals)) else self._file(current, ())

    def _file(self, current: Round, pieces: Sequence[Piece]) -> Round:
        issues = filing.file_round(self.tracker, self.say, current, pieces, self._most)
        return self.store.update(current, issues=tuple(issues), proposals=(), phase=RoundPhase.DRAIN)

    def _finish(self, current: Round) -> None:
        settings = self.settings.loop
        works = [work for work in self.store.all(Work, self.sandbox) if work.turn == self.key]
        faults = tuple(f"Issue {work.issue}: {work.log[-1].reason}" for work in works if work.set_aside_in == self.key)
        status, wait, why = Status.OK, 0.0, ""
        if faults or current.faults:
            status = Status.DRAIN_FAILED if faults else Status.RESEARCH_FAILED
            wait, why = settings.failed_drain_wait_sec, "a failure"
        elif not works and not current.issues:
            status, why = Status.DRY, "a dry round"
            wait = doubled(settings.dry_wait_sec, current.dry_before, _LONGEST_DRY_WAIT)
        if faults:
            self.say(DRAIN_FAILED)
        until = timestamp(datetime.fromtimestamp(time.time() + wait, UTC)) if wait else None
        self.store.update(self.run, resume_at=until, waiting_for=why and f"the pause after {why}")
        Ledger(self.tracker).refresh()
        self.store.update(current, phase=RoundPhase.DONE, status=status, faults=current.faults + faults)
