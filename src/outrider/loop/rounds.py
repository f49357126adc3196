"""A round, phase by phase: the handoff in the first, then research, spec, define, drain and its record."""

import re
import time
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from outrider.base.clock import doubled, timestamp
from outrider.discover.ledger import Ledger
from outrider.index.disk_files import ROUND_SPEC
from outrider.loop import filing, spec
from outrider.loop import sandbox as sandboxes
from outrider.loop.drain import Drain
from outrider.loop.records import Round, Run, Sandbox, Work
from outrider.loop.site import Site
from outrider.loop.taken import review_cap
from outrider.loop.tasks.jobs import AnyJob, Attempt, Define, Halt, Piece, Research, Result
from outrider.loop.watch import Limits

DRAIN_FAILED = "code_health:explore_drain_failed"

_LONGEST_DRY_WAIT, _DEFINE_SECONDS = 3600, 900


def unfinished_round(site: Site, sandbox: Sandbox) -> Round | None:
    last = site.store.last(Round, sandbox)
    return last if last and last.phase != "done" else None


def rounds_done(site: Site, run: Run, sandbox: Sandbox) -> int:
    return sum(each.run == run.key and each.phase == "done" for each in site.store.all(Round, sandbox))


def reason_for_no_round(site: Site, run: Run, sandbox: Sandbox) -> Halt | None:
    """Of those that lie in this repository alone."""
    most = run.options.max_iterations
    if run.options.command == "loop" and most is not None and rounds_done(site, run, sandbox) >= most:
        return Halt("round_cap")
    return None if unfinished_round(site, sandbox) else review_cap(site, sandbox)


def begin_round(site: Site, run: Run, sandbox: Sandbox, limits: Limits) -> Round:
    """One that an earlier run left unfinished is taken over."""
    store, seconds, tokens, last = site.store, limits.seconds, limits.tokens, site.store.last(Round, sandbox)
    if last and last.phase != "done":
        before = {"seconds_before": seconds - last.seconds, "tokens_before": tokens - last.tokens}
        return last if last.run == run.key else store.update(last, run=run.key, **before)
    number = 1 + (last.number if last else _rounds_on_the_branch(site, sandbox))
    site.say(f"Round {number}.")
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
            dry_before=last.dry_before + 1 if last and last.run == run.key and last.status == "dry" else 0,
            phase="research",
        )
    )


def _rounds_on_the_branch(site: Site, sandbox: Sandbox) -> int:
    """A branch may be older than `state.db`, and its specs must not be written over."""
    paths = filter(ROUND_SPEC.fullmatch, site.objects.paths(sandboxes.head_of(site, sandbox)))
    own = (re.search(rf"-explore-{re.escape(sandbox.slug)}-round-(\d+)-design", path) for path in paths)
    return max((int(found[1]) for found in own if found), default=0)


class RoundPlanner:
    def __init__(self, site: Site, run: Run, limits: Limits, key: str) -> None:
        self._site, self._run, self._limits, self._key = site, run, limits, key
        self._store, self._options = site.store, run.options
        self._sandbox = site.store.get(Sandbox, run.sandbox)
        self._drain = Drain(site, run, limits, key)
        self._most = site.settings.discover.max_issues_per_round if run.options.most is None else run.options.most

    def plan(self, under_way: Collection[AnyJob], halt: Halt | None) -> tuple[Sequence[AnyJob], Halt | None]:
        current = self._measured()
        if current.phase == "spec":
            current = self._commit_spec(current)
        if current.phase in ("research", "define"):
            if halt := halt or self._limits.cap():
                return [], halt
            return [self._next_job(current)], None
        jobs, halt = self._drain.plan(under_way, halt)
        if not jobs and not under_way and not halt and current.phase != "done":
            self._finish(current)
        return jobs, halt

    def settle(self, job: AnyJob, result: Result) -> None:
        current = self._measured()
        if isinstance(job, Attempt):
            self._drain.settle(job, result)
        elif isinstance(job, Research):
            self._researched(current, result)
        elif isinstance(job, Define) and result.verdict != "halted":
            if result.verdict == "fault":
                self._site.say(f"No issues were defined: {result.reason}")
            if not job.spec:
                self._handed_off(result)
            elif current.phase == "define":
                self._file(current, result.pieces)

    def _measured(self) -> Round:
        current = self._store.get(Round, self._key)
        seconds, tokens = self._limits.seconds - current.seconds_before, self._limits.tokens
        seconds = round(max(seconds, current.seconds), 3)
        return self._store.update(current, seconds=seconds, tokens=tokens - current.tokens_before)

    def _next_job(self, current: Round) -> AnyJob:
        site, options, run = self._site, self._options, self._store.fresh(self._run)
        head, base = sandboxes.working_head(site, self._sandbox), self._sandbox.base
        if current.phase == "define":
            site.say("Defining issues.")
            text = spec.render_spec(self._sandbox, current.number, options.prompt, current.proposals)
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
            site.say("Handing the prompt off.")
            return Define(
                id="handoff",
                head=head,
                base_branch=base,
                prompt=options.prompt,
                spec="",
                most=self._most,
                seconds=options.handoff_seconds,
            )
        site.say("Researching.")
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
        issues = filing.file_handoff(self._site, self._run, result.pieces)
        self._store.update(self._run, is_handed_off=True, goal=result.goal, first_issues=tuple(issues))

    def _researched(self, current: Round, result: Result) -> None:
        if current.phase != "research" or result.verdict == "halted":
            return
        if result.verdict == "fault":
            self._site.say(f"Research failed: {result.reason}")
            self._store.update(current, phase="drain", faults=(result.reason,))
            return
        found = {"cycle": result.cycle, "counters": result.counters, "proposals": result.proposals}
        phase = "research" if result.halt else "spec" if result.proposals else "drain"
        self._store.update(current, phase=phase, **found)

    def _commit_spec(self, current: Round) -> Round:
        site, objects, sandbox = self._site, self._site.objects, self._sandbox
        head, path = sandboxes.present_head(site, sandbox), spec.spec_path(sandbox, current)
        if in_the_way := {"docs", "docs/specs"} & (paths := objects.paths(head)):
            site.say(f"This round has no spec, since {min(in_the_way)} is not a folder.")
            path = ""
        elif path not in paths:
            text = spec.render_spec(sandbox, current.number, self._options.prompt, current.proposals)
            message = f"Add the spec of round {current.number}\n"
            if not sandboxes.add_file(site, sandbox, head, path, text, message, f"spec{current.number}"):
                path = ""
        current = self._store.update(current, spec=path, phase="define")
        return (
            self._file(current, ())
            if all(proposal.adopts or proposal.foreign for proposal in current.proposals)
            else current
        )

    def _file(self, current: Round, pieces: Sequence[Piece]) -> Round:
        issues = filing.file_round(self._site, current, pieces, self._most)
        return self._store.update(current, issues=tuple(issues), proposals=(), phase="drain")

    def _finish(self, current: Round) -> None:
        settings = self._site.settings.loop
        works = [work for work in self._store.all(Work, self._sandbox) if work.turn == self._key]
        faults = tuple(f"Issue {work.issue}: {work.log[-1].reason}" for work in works if work.set_aside_in == self._key)
        status, wait, why = "ok", 0.0, ""
        if faults or current.faults:
            status = "drain_failed" if faults else "research_failed"
            wait, why = settings.failed_drain_wait_sec, "a failure"
        elif not works and not current.issues:
            status, why = "dry", "a dry round"
            wait = doubled(settings.dry_wait_sec, current.dry_before, _LONGEST_DRY_WAIT)
        if faults:
            self._site.say(DRAIN_FAILED)
        until = timestamp(datetime.fromtimestamp(time.time() + wait, UTC)) if wait else None
        self._store.update(self._run, resume_at=until, waiting_for=why and f"the pause after {why}")
        Ledger(self._site.tracker).refresh()
        self._store.update(current, phase="done", status=status, faults=current.faults + faults)
