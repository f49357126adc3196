"""One visit to a repository, as a round's workflow on the coordinator: a survey, or a round of the loop."""

import time
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

import msgspec

from outrider.base.branches import REMOTE
from outrider.base.clock import timestamp
from outrider.base.errors import OutriderError
from outrider.discover.records import Research as Researched
from outrider.ecosystems.records import Commands
from outrider.fleet import kits, standing
from outrider.fleet.campaign import Campaign, book_charges
from outrider.fleet.member_clone import MemberClone
from outrider.fleet.records import Member
from outrider.fleet.routing import is_archived
from outrider.fleet.shares import task_share
from outrider.loop.drain import Drain
from outrider.loop.records import Run, Sandbox
from outrider.loop.rounds import RoundPlanner, begin_round, reason_for_no_round, rounds_done
from outrider.loop.running import end_run, planner_of
from outrider.loop.statuses import Halt, SandboxState, Status, Verdict, WorkState
from outrider.loop.tasks.jobs import AnyJob, Attempt, Research, Result, Trial
from outrider.loop.views import write_views
from outrider.loop.workflows import Parcel, Reply, halt_for

_MOST_TASKS = 8  # of one repository at once; its merges go one by one


class Visit:
    """A `Planner`, and the `Limits` of its round. Whatever it must know again after a crash is in its member."""

    def __init__(self, campaign: Campaign, key: str) -> None:
        self._campaign, self._store, self._key = campaign, campaign.store, key
        self._options, self._clone = campaign.orders.options, MemberClone(campaign, key)
        self._is_survey = campaign.orders.command == "discover" or is_archived(self._member, campaign.orders)

    @property
    def seconds(self) -> float:
        return self._campaign.seconds

    @property
    def tokens(self) -> int:
        return self._member.spent

    @property
    def jobs(self) -> int:
        """Its part of the slots. After a share has run out, one task gets all of the next."""
        others = sum(bool(member.ceiling) for member in self._store.members.values())
        return 1 if self._member.needs else max(1, min(self._campaign.slots // max(others, 1), _MOST_TASKS))

    @property
    def is_stopping(self) -> bool:
        return self._campaign.is_stopping

    def cap(self) -> Halt | None:
        return Halt(Status.TOKEN_CAP) if self._member.spent >= self._member.ceiling else self._campaign.cap()

    def plan(
        self, under_way: Collection[Parcel[kits.Kit]], halt: Halt | None
    ) -> tuple[Sequence[Parcel[kits.Kit]], Halt | None]:
        if self._member.place is None or (self.is_stopping and not self._member.round):
            return [], Halt(Status.OPERATOR_STOP)
        if self._member.status != Status.WORKING:
            if why := halt or self._clone.arrive():
                return [], why
            self._store.update(self._key, status=Status.WORKING, detail="")
        jobs, halt = self._next([parcel.job for parcel in under_way], halt)
        merges = [job for job in jobs if isinstance(job, Attempt) and job.phase == WorkState.MERGE]
        held = [parcel.kit.share for parcel in under_way] + [0] * len(merges)
        share = task_share(self._member, held, len(jobs) - len(merges)) if jobs else 0
        return [Parcel(job, self._clone.kit(job, 0 if job in merges else share)) for job in jobs], halt

    def settle(self, parcel: Parcel[kits.Kit], reply: Reply[kits.Receipt]) -> None:
        job, result, receipt, member = parcel.job, reply.result, reply.receipt or kits.Receipt(), self._member
        self._clone.parts.bench.objects.unpack(receipt.objects)
        spent = book_charges(self._store, self._campaign.board, self._key, self._clone.account(job).task)
        kits.take_in(job, receipt, self._clone.parts.bench.repository, is_whole=not result.halt)
        for line in receipt.said:
            self._clone.say(line)
        if result.halt and result.halt.status == Status.TOKEN_CAP:
            self._store.update(self._key, needs=2 * parcel.kit.share, unusable=parcel.kit.share - spent)
        if result.halt and result.halt.status == Status.COST_CAP:
            self._campaign.board.patiently(lambda: self._campaign.count_money(is_refused=True))
        if receipt.bounced_by:
            bounced_on = tuple({*member.bounced_on, receipt.bounced_by})
            self._store.update(self._key, bounces=member.bounces + 1, bounced_on=bounced_on)
        elif result.verdict != Verdict.HALTED:
            self._store.update(self._key, bounces=0, bounced_on=(), served_at=timestamp())
        if isinstance(job, Research) and result.cycle:
            self._gather(result)
        if not self._is_survey and not isinstance(job, Trial):
            self._planner.settle(job, result)
        elif result.verdict == Verdict.FAULT:
            raise OutriderError(result.reason)
        elif not result.halt:
            self._store.update(self._key, **{"is_surveyed" if self._is_survey else "is_tried": True})

    def leave(self, halt: Halt | None) -> None:
        """Once its workflow has ended, with this halt."""
        ending = standing.ending_in(halt, self._member, len(self._campaign.workers))
        changes: dict[str, Any] = {"status": Status.WAITING, "detail": "", "resume_at": 0, "is_delayed": False}
        with self._clone:
            if self._member.status == Status.WORKING:
                changes |= {"needs": 0, "unusable": 0}
                try:
                    ending = self._wind_up(ending, changes)
                except Exception as error:  # one repository's trouble must not end the fleet
                    ending = ending or halt_for(error)
        if self._member.place is None:
            changes["status"] = Status.REMOVED
        elif ending:
            status = Status.FAILED if ending.status in standing.FAILURES else ending.status
            changes |= {"status": status, "detail": ending.detail, "bounces": 0, "bounced_on": ()}
            self._clone.say(f"Failed. {ending.detail}" if status == Status.FAILED else f"Done ({status}).")
        elif halt:
            changes |= standing.after(halt, self._member, time.time())
            if changes["is_delayed"]:
                self._clone.say(f"It is queued again: {halt.detail}")
        self._store.update(self._key, **changes, visits=self._member.visits + 1, ceiling=0, round="")

    def end(self, ending: Halt) -> None:
        """Between visits, with the whole fleet."""
        with self._clone as clone:
            if self._member.is_tried and (run := clone.run):
                end_run(clone.parts, run, ending)

    @property
    def _member(self) -> Member:
        return self._clone.member

    @cached_property
    def _planner(self) -> RoundPlanner | Drain:
        run = self._clone.run
        assert run
        return planner_of(self._clone.parts, run, self, self._member.round, self._campaign.notifier)

    def _next(self, under_way: Collection[AnyJob], halt: Halt | None) -> tuple[Sequence[AnyJob], Halt | None]:
        member = self._member
        if member.round:
            return self._planner.plan(under_way, halt)
        if halt or member.is_surveyed:
            return [], halt
        if self._is_survey or not member.is_tried:
            return [self._survey() if self._is_survey else self._trial()], None
        parts, run = self._clone.parts, self._clone.joined_run()
        if (sandbox := parts.store.get(Sandbox, run.sandbox)).state == SandboxState.DISCARDED:
            return [], Halt(Status.DISCARDED)
        if why := self._reason_for_no_round(run, sandbox):
            return [], why
        self._store.update(self._key, round=begin_round(parts.store, parts.branches, parts.say, run, sandbox, self).key)
        return self._planner.plan(under_way, None)

    def _reason_for_no_round(self, run: Run, sandbox: Sandbox) -> Halt | None:
        parts = self._clone.parts
        return reason_for_no_round(parts.store, parts.refs, run, sandbox, parts.bench.settings.loop.max_unreviewed)

    def _survey(self) -> Research:
        options = self._options
        base = options.base.removeprefix(f"{REMOTE}/") or self._clone.parts.sandboxes.default_base()
        self._store.add_to_harvest(self._key, scanned_ns=time.time_ns())
        self._clone.say("Researching.")
        asked = {name: getattr(options, name) for name in ("prompt", "most", "sources", "internet", "since", "reach")}
        asked["will_be_filed"] = self._campaign.orders.file
        head = self._clone.tip(base)
        return Research(id="survey", head=head, base_branch=base, visit=0, commands=Commands(), is_survey=True, **asked)

    def _trial(self) -> Trial:
        """As for every task, its worker works the commands out."""
        sandbox, sources = self._clone.chosen_sandbox(), self._options.sources
        return Trial(id="trial", head=sandbox.head, base_branch=sandbox.base, sources=sources)

    def _gather(self, result: Result) -> None:
        earlier = () if self._is_survey else self._store.harvest(self._key).proposals
        proposals = tuple({proposal.fingerprint: proposal for proposal in (*earlier, *result.proposals)}.values())
        researchers = msgspec.convert(result.counters["researchers"], dict[str, Researched])
        found = {"cycle": result.cycle, "undecided": result.undecided, "researchers": researchers}
        self._store.add_to_harvest(self._key, **found, proposals=proposals, unexamined=result.counters["unexamined"])
        self._store.update(self._key, proposals=len(proposals))

    def _wind_up(self, ending: Halt | None, changes: dict[str, Any]) -> Halt | None:
        book_charges(self._store, self._campaign.board, self._key)
        if self._is_survey:
            return ending or (Halt(Status.OK) if self._member.is_surveyed else None)
        if not (run := self._clone.run):
            return ending
        parts = self._clone.parts
        sandbox = parts.store.get(Sandbox, run.sandbox)
        run = parts.store.update(run, seconds=round(self.seconds, 3), heartbeat=timestamp())
        stop = Halt(Status.OPERATOR_STOP) if self._clone.is_told_to_stop else None
        if ending := ending or stop or self._reason_for_no_round(run, sandbox):
            end_run(parts, run, ending)
        elif run.resume_at:
            until = datetime.fromisoformat(run.resume_at).timestamp()
            changes |= {"status": Status.RESTING, "resume_at": until, "detail": run.waiting_for}
        found = parts.reporter.report(sandbox, is_own=True) if ending else write_views(parts.reporter, sandbox)
        faults = tuple(found.rounds[-1]["faults"]) if found.rounds else ()
        facts = {"sandbox": found.sandbox, "head_sha": found.head_sha, "issues": tuple(found.issues), "faults": faults}
        self._store.add_to_harvest(self._key, **facts)
        changes["rounds"] = rounds_done(parts.store, run, sandbox)
        changes["shipped"] = sum(issue.state == WorkState.MERGED for issue in found.issues)
        return ending
