"""A member's clone while the coordinator has it, and what it gives each task to take along."""

import time
from contextlib import ExitStack
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from outrider.base import git
from outrider.base.branches import REMOTE
from outrider.base.clock import timestamp
from outrider.base.config import settings_for
from outrider.base.config.settings import Settings
from outrider.base.errors import GuardError, OutriderError
from outrider.base.repository import Repository
from outrider.fleet import clones, kits, logins
from outrider.fleet.board import Account
from outrider.fleet.campaign import Campaign
from outrider.fleet.records import Member
from outrider.fleet.routing import described
from outrider.fleet.store import clone_folder
from outrider.fleet.trusted import anchored, settings_to_send
from outrider.loop.assembly import Parts
from outrider.loop.records import Run, Sandbox
from outrider.loop.sandbox import slug_for
from outrider.loop.statuses import Halt, SandboxState, Status
from outrider.loop.stopping import Flags, alone
from outrider.loop.tasks.jobs import AnyJob, Attempt, Research
from outrider.tracker.choice import require_writable


class MemberClone(ExitStack):
    """It takes the clone's lock at its first use, and gives that back when it is closed."""

    def __init__(self, campaign: Campaign, key: str) -> None:
        super().__init__()
        self._campaign, self._key, self._options = campaign, key, campaign.orders.options
        self._source, self._clone = campaign.source_of(self.member), Repository(*[clone_folder(key)] * 2)
        self._flags: Flags | None = None

    @property
    def member(self) -> Member:
        return self._campaign.store.members[self._key]

    @cached_property
    def parts(self) -> Parts:
        self._lock()
        settings, internet = self.settings(), self._options.internet
        if self._campaign.orders.command == "loop":
            require_writable(settings.tracker, internet)
        parts = Parts(self._clone.root, self.say, settings, self._source.login, self._campaign.halt, internet=internet)
        parts.bench.is_confined = not self._options.unconfined
        parts.refs.unlock()
        self.callback(parts.bench.objects.close)
        return parts

    @property
    def run(self) -> Run | None:
        return next((run for run in self.parts.store.all(Run) if run.key == self._campaign.key), None)

    @property
    def is_told_to_stop(self) -> bool:
        """By `outrider stop` in it."""
        return bool(self._flags and self._flags.raised()) and not self._campaign.is_stopping

    def settings(self) -> Settings:
        """A checkout that the list names lends its trust, and its config if that is not committed."""
        campaign, clone, origin = self._campaign, Repository.at(self._clone.root), clones.checkout_of(self._source)
        configured = origin if origin and not clone.own("config.toml").exists() else clone
        found = settings_for(configured, self.say if not self.member.visits else lambda _: None, origin)
        users = campaign.settings.researchers
        own = {
            name: anchored(researcher)
            for name, researcher in found.researchers.items()
            if researcher == users.get(name)
        }
        loop = replace(found.loop, push=found.loop.push or campaign.orders.push)
        return replace(found, loop=loop, researchers=found.researchers | own)

    def arrive(self) -> Halt | None:
        campaign, folder, is_first = self._campaign, self._clone.root, not self.member.is_tried
        try:
            if clones.is_cloned(folder):
                self._lock()
        except GuardError:
            return Halt(Status.BUSY, "another command is at work in its clone")
        seconds, base = campaign.settings.fleet.clone_timeout_sec, self._options.base.removeprefix(f"{REMOTE}/")
        campaign.cloning[self._key] = time.monotonic()
        try:
            clones.freshen(self._source, folder, seconds, campaign.halt.is_set, base if is_first else None)
        except clones.Unfetched as error:
            if campaign.halt.is_set():
                return Halt(Status.OPERATOR_STOP)
            if is_first:
                raise
            self.say(f"{error} It is used as it was last fetched.")
        finally:
            del campaign.cloning[self._key]
        if is_first:
            campaign.store.add_to_harvest(self._key, listed=described(self.member.name, self.parts.bench.objects))
        return None

    def chosen_sandbox(self) -> Sandbox:
        slug = self._options.slug or slug_for(self._options.prompt)
        return self.parts.sandboxes.chosen(slug, self._options.base, internet=False)  # it was fetched on arrival

    def joined_run(self) -> Run:
        parts, now = self.parts, timestamp()
        if run := self.run:
            if parts.store.get(Sandbox, run.sandbox).state == SandboxState.PROMOTED:  # between two visits
                parts.sandboxes.establish(self.chosen_sandbox())
            anew = {
                "options": self._options,
                "status": Status.IN_FLEET,
                "detail": "",
                "resume_at": None,
                "waiting_for": "",
            }
            return parts.store.update(run, **anew)
        sandbox = parts.sandboxes.establish(self.chosen_sandbox())
        self.say(f"Working on {sandbox.branch}, off {sandbox.base}.")
        facts: dict[str, Any] = {"key": self._campaign.key, "sandbox": sandbox.key, "started_at": now, "heartbeat": now}
        commands = parts.branches.commands_of(sandbox)
        return parts.store.put(Run(**facts, options=self._options, commands=commands, status=Status.IN_FLEET))

    def tip(self, base: str) -> str:
        if not (tip := self.parts.refs.remote_branch(base)):
            raise OutriderError(f"Its remote no longer has {base}, its sandbox's base: choose another --sandbox-slug.")
        return tip

    def account(self, job: AnyJob) -> Account:
        return Account(self._campaign.key, self._key, f"{self._campaign.workflow_of(self.member)}/{job.id}")

    def kit(self, job: AnyJob, share: int) -> kits.Kit:
        parts, tip, bounced_on = self.parts, self.tip(job.base_branch), self.member.bounced_on
        if isinstance(job, Research):
            try:
                parts.tracker.refresh()
            except OutriderError as error:
                self.say(f"{error} Until then, the issues count as they were last seen.")
        batch = job.batch if isinstance(job, Attempt) else ()
        drafts = [commit for member in batch for commit in member.progress.commits]
        return kits.Kit(
            account=self.account(job),
            source=logins.for_a_task(self._source),
            tip=tip,
            objects=parts.bench.objects.pack([job.head, *drafts], tip),
            commands_at=parts.bench.objects.merge_base(tip, job.head) or tip,
            committer=self._committer,
            settings=settings_to_send(parts.bench.settings, parts.tracker, job),
            state=kits.state_for(job, parts.tracker, self._campaign.key, clones.checkout_of(self._source)),
            share=share,
            budget_usd=self._campaign.allowance_usd,
            not_meant_for=bounced_on if self._campaign.workers.difference(bounced_on) else (),
        )

    def say(self, message: str) -> None:
        self._campaign.say(f"{self.member.name}: {message}")

    @cached_property
    def _committer(self) -> tuple[str, str] | None:
        return git.identity(self._clone.root)

    def _lock(self) -> None:
        if not self._flags:
            if not clones.is_cloned(self._clone.root):
                raise OutriderError(f"Its clone, {self._clone.root}, is gone.")
            self.enter_context(alone(self._clone))
            self._flags = Flags(self._clone)
