"""One visit to a repository, as a round's workflow on the coordinator: a survey, or a round of the loop."""

import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from datetime import datetime
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from outrider.base import git
from outrider.base.clock import timestamp
from outrider.base.config import settings_for
from outrider.base.errors import OutriderError
from outrider.base.repository import Repository
from outrider.checks.records import Commands
from outrider.discover.records import Research as Researched
from outrider.fleet import clones, kits
from outrider.fleet.board import Account
from outrider.fleet.campaign import Campaign, book_charges
from outrider.fleet.records import IN_FLEET, UNFETCHED, Member
from outrider.fleet.routing import described, is_archived
from outrider.fleet.shares import task_share
from outrider.fleet.store import clone_folder
from outrider.loop import sandbox as sandboxes
from outrider.loop.records import Run, Sandbox
from outrider.loop.refs import REMOTE
from outrider.loop.report import report
from outrider.loop.rounds import RoundPlanner, begin_round, reason_for_no_round, rounds_done
from outrider.loop.running import end_run
from outrider.loop.site import Site
from outrider.loop.stopping import Flags, alone
from outrider.loop.tasks.jobs import OUTAGE, AnyJob, Attempt, Halt, Research, Result, Trial
from outrider.loop.views import write_views
from outrider.loop.workflows import halt_for

_MOST_TASKS = 8  # of one repository at once; its merges go one by one
_MOST_BOUNCES = 5
# These are true of a worker, a share or the whole fleet, and end no repository.
_PASSING = ("operator_stop", "usage_limit", "agents_unavailable", "token_cap", "time_cap", OUTAGE, UNFETCHED)
_FAILURES = ("error", "guard", "sandbox_missing", "researchers_failed")


class Visit:
    """A `Planner`, and the `Limits` of its round. Whatever it must know again after a crash is in its member."""

    def __init__(self, campaign: Campaign, key: str) -> None:
        self._campaign, self._store, self._key = campaign, campaign.store, key
        self._options, self._source = campaign.orders.options, campaign.source_of(self._member)
        self._is_survey = campaign.orders.command == "discover" or is_archived(self._member, campaign.orders)
        self._held = ExitStack()
        self._flags: Flags | None = None

    @property
    def seconds(self) -> float:
        return self._campaign.seconds

    @property
    def tokens(self) -> int:
        return self._member.spent

    @property
    def jobs(self) -> int:
        """Its part of the slots. After a share has run out, one task gets all of the next."""
        others = sum(bool(each.ceiling) for each in self._store.members.values())
        return 1 if self._member.needs else max(1, min(self._campaign.slots // max(others, 1), _MOST_TASKS))

    @property
    def is_stopping(self) -> bool:
        return self._campaign.is_stopping

    def cap(self) -> Halt | None:
        return Halt("token_cap") if self._member.spent >= self._member.ceiling else self._campaign.time_cap()

    def plan(self, under_way: Collection[AnyJob], halt: Halt | None) -> tuple[Sequence[AnyJob], Halt | None]:
        if self._member.place is None:
            return [], Halt("operator_stop")
        if self._member.status != "working" and (why := halt or self._arrive()):
            return [], why
        jobs, halt = self._next(under_way, halt)
        merges = [each for each in jobs if isinstance(each, Attempt) and each.phase == "merge"]
        held = [each.kit["share"] for each in under_way] + [0] * len(merges)
        share = task_share(self._member, held, len(jobs) - len(merges)) if jobs else 0
        return [replace(each, kit=self._kit(each, 0 if each in merges else share)) for each in jobs], halt

    def settle(self, job: AnyJob, result: Result) -> None:
        receipt = msgspec.convert(result.receipt or {}, kits.Receipt)
        spent = book_charges(self._store, self._campaign.board, self._key, self._account(job).task)
        kits.take_in(job, receipt, self._site.repository, is_whole=not result.halt)
        for line in receipt.said:
            self._say(line)
        if result.halt and result.halt.status == "token_cap":
            self._store.update(self._key, needs=2 * job.kit["share"], unusable=job.kit["share"] - spent)
        if result.verdict != "halted":
            self._store.update(self._key, bounces=0)
        if isinstance(job, Research) and result.cycle:
            self._gather(result)
        if not self._is_survey and not isinstance(job, Trial):
            self._planner.settle(job, result)
        elif result.verdict == "fault":
            raise OutriderError(result.reason)
        elif not result.halt:
            self._store.update(self._key, **{"is_surveyed" if self._is_survey else "is_tried": True})

    def leave(self, halt: Halt | None) -> None:
        """Once its workflow has ended, with this halt."""
        ending = halt if halt and halt.status not in _PASSING else None
        changes: dict[str, Any] = {"status": "waiting", "detail": "", "resume_at": 0}
        if halt and halt.status == UNFETCHED and self._member.bounces + 1 >= _MOST_BOUNCES:
            ending, changes["bounces"] = Halt("error", halt.detail), 0
        with self._held:
            if self._member.status == "working":
                changes |= {"needs": 0, "unusable": 0}
                try:
                    ending = self._wind_up(ending, changes)
                except Exception as error:  # one repository's trouble must not end the fleet
                    ending = ending or halt_for(error)
        if self._member.place is None:
            changes["status"] = "removed"
        elif ending:
            changes |= {"status": "failed" if ending.status in _FAILURES else ending.status, "detail": ending.detail}
            self._say(f"Failed. {ending.detail}" if ending.status in _FAILURES else f"Done ({ending.status}).")
        elif halt:
            changes |= self._after(halt)
        self._store.update(self._key, **changes, visits=self._member.visits + 1, ceiling=0, round="")

    def end(self, ending: Halt) -> None:
        """Between visits, with the whole fleet."""
        with self._held:
            if self._member.is_tried and self._run:
                end_run(self._site, self._run, ending)

    @property
    def _member(self) -> Member:
        return self._store.members[self._key]

    @cached_property
    def _site(self) -> Site:
        clone = Repository.at(clone_folder(self._key))
        settings = settings_for(clone, self._warn, clones.origin_checkout(self._source, clone))
        settings = replace(settings, loop=replace(settings.loop, push=settings.loop.push or self._campaign.orders.push))
        site = Site(clone.root, self._say, settings, self._source.login, self._campaign.halt)
        site.is_confined = not self._options.unconfined
        self._held.enter_context(alone(site.repository))
        self._flags = Flags(site.repository)
        site.refs.unlock()
        return site

    @property
    def _run(self) -> Run | None:
        return next((each for each in self._site.store.all(Run) if each.key == self._campaign.key), None)

    @cached_property
    def _planner(self) -> RoundPlanner:
        run = self._run
        assert run
        return RoundPlanner(self._site, run, self, self._member.round)

    def _arrive(self) -> Halt | None:
        campaign, folder = self._campaign, clone_folder(self._key)
        if campaign.is_stopping:
            return Halt("operator_stop")
        try:
            clones.freshen(self._source, folder, campaign.settings.fleet.clone_timeout_sec, campaign.halt.is_set)
        except clones.Unfetched as error:
            if campaign.halt.is_set():
                return Halt("operator_stop")
            if not self._member.is_tried:
                raise
            self._say(f"{error} It is used as it was last fetched.")
        if not self._member.visits or not self._store.harvest(self._key).listed:
            self._store.add_to_harvest(self._key, listed=described(self._member.name, self._site.objects))
        self._store.update(self._key, status="working", detail="")
        return None

    def _next(self, under_way: Collection[AnyJob], halt: Halt | None) -> tuple[Sequence[AnyJob], Halt | None]:
        member = self._member
        if member.round:
            return self._planner.plan(under_way, halt)
        if halt or member.is_surveyed:
            return [], halt
        if self._is_survey:
            return [self._survey()], None
        if not member.is_tried:
            sandbox = self._chosen_sandbox()
            return [Trial(id="trial", head=sandbox.head, base_branch=sandbox.base, commands=Commands())], None
        site, run = self._site, self._joined_run()
        sandbox = site.store.get(Sandbox, run.sandbox)
        if why := reason_for_no_round(site, run, sandbox):
            return [], why
        self._store.update(self._key, round=begin_round(site, run, sandbox, self).key)
        return self._planner.plan(under_way, None)

    def _survey(self) -> Research:
        site, options = self._site, self._options
        base = options.base.removeprefix(f"{REMOTE}/") or sandboxes.default_base(site)
        self._store.add_to_harvest(self._key, scanned_ns=time.time_ns())
        self._say("Researching.")
        asked = {name: getattr(options, name) for name in ("prompt", "most", "sources", "internet", "since", "reach")}
        return Research(
            id="survey", head=self._tip(base), base_branch=base, visit=0, commands=Commands(), is_survey=True, **asked
        )

    def _chosen_sandbox(self) -> Sandbox:
        slug = self._options.slug or sandboxes.slug_for(self._options.prompt)
        return sandboxes.chosen(self._site, slug, self._options.base, internet=False)  # it was fetched on arrival

    def _joined_run(self) -> Run:
        site, now = self._site, timestamp()
        if run := self._run:
            anew = {"options": self._options, "status": IN_FLEET, "detail": "", "resume_at": None, "waiting_for": ""}
            return site.store.update(run, **anew)
        sandbox = sandboxes.establish(site, self._chosen_sandbox())
        self._say(f"Working on {sandbox.branch}, off {sandbox.base}.")
        facts: dict[str, Any] = {"key": self._campaign.key, "sandbox": sandbox.key, "started_at": now, "heartbeat": now}
        commands = sandboxes.commands_of(site, sandbox)
        return site.store.put(Run(**facts, options=self._options, commands=commands, status=IN_FLEET))

    def _tip(self, base: str) -> str:
        if not (tip := self._site.objects.commit_of(f"refs/remotes/{REMOTE}/{base}")):
            raise OutriderError(f"Its remote has no branch {base}.")
        return tip

    def _account(self, job: AnyJob) -> Account:
        return Account(self._campaign.key, self._key, f"{self._campaign.workflow_of(self._member)}/{job.id}")

    def _kit(self, job: AnyJob, share: int) -> kits.Kit:
        site, tip = self._site, self._tip(job.base_branch)
        if isinstance(job, Research):
            try:
                site.tracker.refresh()
            except OutriderError as error:
                self._say(f"{error} Until then, the issues count as they were last seen.")
        return kits.Kit(
            account=self._account(job),
            source=self._source,
            tip=tip,
            objects=site.objects.pack([job.head], tip),
            commands_at=site.objects.merge_base(tip, job.head) or tip,
            committer=self._committer,
            settings=kits.settings_to_send(site.settings, site.tracker, job),
            state=kits.state_for(job, site.tracker, self._campaign.key),
            share=share,
        )

    @cached_property
    def _committer(self) -> tuple[str, str] | None:
        return None if self._is_survey else git.identity(self._site.checkout)

    def _gather(self, result: Result) -> None:
        earlier = () if self._is_survey else self._store.harvest(self._key).proposals
        proposals = tuple({each.fingerprint: each for each in (*earlier, *result.proposals)}.values())
        researchers = msgspec.convert(result.counters["researchers"], dict[str, Researched])
        self._store.add_to_harvest(self._key, cycle=result.cycle, proposals=proposals, researchers=researchers)
        self._store.update(self._key, proposals=len(proposals))

    def _wind_up(self, ending: Halt | None, changes: dict[str, Any]) -> Halt | None:
        book_charges(self._store, self._campaign.board, self._key)
        if self._is_survey:
            return ending or (Halt("ok") if self._member.is_surveyed else None)
        if not (run := self._run):
            return ending
        site = self._site
        sandbox = site.store.get(Sandbox, run.sandbox)
        run = site.store.update(run, seconds=round(self.seconds, 3), heartbeat=timestamp())
        if self._flags and self._flags.raised() and not self.is_stopping:  # by `outrider stop` in its clone
            ending = ending or Halt("operator_stop")
        if ending := ending or reason_for_no_round(site, run, sandbox):
            end_run(site, run, ending)
        elif run.resume_at:
            until = datetime.fromisoformat(run.resume_at).timestamp()
            changes |= {"status": "resting", "resume_at": until, "detail": run.waiting_for}
        found = report(site, sandbox, is_own=True) if ending else write_views(site, sandbox)
        faults = tuple(found.rounds[-1]["faults"]) if found.rounds else ()
        facts = {"sandbox": found.sandbox, "head_sha": found.head_sha, "issues": tuple(found.issues), "faults": faults}
        self._store.add_to_harvest(self._key, **facts)
        changes["rounds"] = rounds_done(site, run, sandbox)
        changes["shipped"] = sum(each.state == "merged" for each in found.issues)
        return ending

    def _after(self, halt: Halt) -> dict[str, Any]:
        """What a passing halt changes in its member."""
        member, now = self._member, time.time()
        if halt.status == "token_cap":
            return {"status": "starved", "needs": member.needs or 1, "unusable": member.unusable}
        if halt.status == OUTAGE:
            until = halt.until or now + self._campaign.settings.loop.failed_drain_wait_sec
            return {"status": "resting", "detail": halt.detail, "resume_at": until}
        if halt.status == UNFETCHED:
            self._say(f"{halt.detail} That task is queued again.")
            bounces = member.bounces + 1
            return {"status": "resting", "detail": halt.detail, "resume_at": now + 2**bounces, "bounces": bounces}
        return {}

    def _say(self, message: str) -> None:
        self._campaign.say(f"{self._member.name}: {message}")

    def _warn(self, message: str) -> None:
        if not self._member.visits:
            self._say(message)
