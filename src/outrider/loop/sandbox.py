"""The sandbox branch: making it, and finding it again."""

import re
import uuid
from dataclasses import dataclass
from datetime import date
from itertools import chain, count

import msgspec
from msgspec.structs import replace

from outrider.base.branches import REMOTE, SANDBOX_PREFIXES, default_branch
from outrider.base.clock import timestamp
from outrider.base.errors import GuardError, UsageError
from outrider.base.named_files import remove_named
from outrider.base.progress import Say
from outrider.base.repository import Repository
from outrider.base.text import decode, shorten
from outrider.loop.branches import Branches
from outrider.loop.checked_out import checked_out_branch
from outrider.loop.discarding import Discarder
from outrider.loop.records import Run, Sandbox, Work
from outrider.loop.refs import Refs, may_write
from outrider.loop.spec_free import has_as_copies
from outrider.loop.statuses import PAUSED, SandboxState, Status
from outrider.loop.store import Store
from outrider.loop.waiting import peoples_commits, shipped, state_of, waiting_among
from outrider.researchers.specialists.records import SPECIALISTS_FILE
from outrider.tracker.github.issues import GitHubTracker

MODE_FILE = "explore-mode.json"
BASE_MISMATCH = "code_health:explore_sandbox_base_mismatch"

_SLUG = re.compile(r"[A-Za-z0-9](?:\.?[A-Za-z0-9_-]){0,59}(?<!\.lock)")


class _Mode(msgspec.Struct):
    branch: str
    slug: str
    base: str
    created_at: str = ""
    head_sha: str = ""


def slug_for(prompt: str) -> str:
    words = shorten(" ".join(re.findall(r"[a-z0-9]+", prompt.lower())), 40).rstrip("…")
    return words.replace(" ", "-") or "explore"


def require_slug(slug: str) -> None:
    if not _SLUG.fullmatch(slug):
        allowed = "at most 60 letters, digits, hyphens, underscores and single dots"
        raise UsageError(f"{shorten(slug, 70)!r} can't be a sandbox's slug: use {allowed}.")


@dataclass(frozen=True)
class Sandboxes:
    repository: Repository
    store: Store
    refs: Refs
    branches: Branches
    discarder: Discarder
    tracker: str  # its name
    say: Say

    def latest(self) -> Sandbox | None:
        """The one that was used last, whatever has become of it."""
        return max(self.all(), key=lambda sandbox: sandbox.used_at, default=None)

    def waiting_issues(self, sandbox: Sandbox) -> set[int]:
        return {change.work.issue for change in waiting_among(shipped(self.store, self.refs, sandbox))}

    def _state_of(self, sandbox: Sandbox) -> SandboxState:
        return state_of(self.store, self.refs, sandbox, shipped(self.store, self.refs, sandbox))

    def for_a_fix(self, slug: str, base: str, internet: bool) -> Sandbox:
        """Unless the flags say otherwise, it is off the branch that is checked out, as the user has that."""
        if not base and not (slug and self._known(slug)):
            if not (base := checked_out_branch(self.repository.root)):
                base = self.default_base()
                self.say(f"No branch is checked out, so the sandbox is off {base}.")
            if base.startswith(SANDBOX_PREFIXES):
                own = self._with_branch(base)
                slug, base = slug or own.slug, own.base
            self.refs.local_base = base
        base = base.removeprefix(f"{REMOTE}/")
        return self.chosen(slug or self._reusable_slug(base) or self._unused_slug(), base, internet)

    def for_a_run(self, internet: bool) -> Sandbox:
        """The open one that was used last, or else a new one as for a fix."""
        still_open = [sandbox for sandbox in self.all() if sandbox.state == SandboxState.OPEN]
        if not (sandbox := max(still_open, key=lambda other: other.used_at, default=None)):
            return self.for_a_fix("", "", internet)
        if self._state_of(self.store.put(sandbox)) == SandboxState.PROMOTED:
            return self.chosen(sandbox.slug, "", internet)
        return replace(sandbox, head=self.branches.head(sandbox), used_at=timestamp())

    def _with_branch(self, branch: str) -> Sandbox:
        for sandbox in self.all():
            if sandbox.branch == branch and sandbox.state != SandboxState.DISCARDED:
                return sandbox
        raise UsageError(f"{branch} is a sandbox with no record here: switch to one of your own branches.")

    def _reusable_slug(self, base: str) -> str:
        """Of the open sandbox on this base that was used last, unless it is behind and holds nothing that waits."""
        on_base = [other for other in self.all() if other.state == SandboxState.OPEN and other.base == base]
        if not (sandbox := max(on_base, key=lambda other: other.used_at, default=None)):
            return ""
        head, run = self.refs.branch(sandbox.branch), self.store.last(Run, sandbox)
        is_idle = run and run.status not in (Status.RUNNING, *PAUSED) and not self.waiting_issues(sandbox)
        return "" if head and is_idle and self.refs.behind(base, head) else sandbox.slug

    def _unused_slug(self) -> str:
        used = {other.slug.lower() for other in self.store.all(Sandbox) if other.state == SandboxState.OPEN}
        used |= {other.slug.lower() for other in self.all() if self.refs.branch(other.branch)}
        slugs = chain(["fix"], (f"fix-{number}" for number in count(2)))
        return next(slug for slug in slugs if slug not in used and not self._branches_for(slug))

    def _branches_for(self, slug: str) -> list[str]:
        """Those that are named after it, with or without a record, oldest first."""
        pattern = re.compile(rf"refs/heads/(.+/\d{{4}}-\d\d-\d\d-{re.escape(slug)})")
        existing = self.refs.names(*(f"refs/heads/{prefix}" for prefix in SANDBOX_PREFIXES))
        return [found[1] for found in map(pattern.fullmatch, existing) if found]

    def chosen(self, slug: str, base: str, internet: bool) -> Sandbox:
        """The sandbox of this slug, with the head that it has or will have. `establish` makes it real."""
        require_slug(slug)
        base = base.removeprefix(f"{REMOTE}/")
        sandbox = self._known(slug)
        if sandbox and base and base != sandbox.base:
            self.say(BASE_MISMATCH)
            raise GuardError(f"{sandbox.branch} was made off {sandbox.base}, not {base}: choose another slug.")
        if sandbox:
            return self._used_again(sandbox, internet)
        if namesake := next(
            (other for other in self.store.all(Sandbox) if other.slug == slug and other.state == SandboxState.OPEN),
            None,
        ):
            raise UsageError(f"{namesake.branch} was made with the tracker {namesake.tracker}: choose another slug.")
        base = base or self.default_base()
        self._warn_of_unpushed(base, start := self._start(base, internet))
        spent = {branch for other in self.all() for branch in other.earlier_branches}
        made = [branch for branch in self._branches_for(slug) if branch not in spent]
        branch = made[-1] if made else self._unused_branch(slug)
        return self._new(branch, slug, base, self.refs.branch(branch) or start)

    def _used_again(self, sandbox: Sandbox, internet: bool) -> Sandbox:
        """One that the base has taken starts afresh from there."""
        head, tip, now = self.branches.head(sandbox), self.refs.base_tip(sandbox.base), timestamp()
        if self._is_taken(sandbox, head):  # by a fast-forward
            start = self._start(sandbox.base, internet)
            sandbox = replace(sandbox, opened_at=now)
            head = start if self.refs.objects.has(start, head) else self.refs.base_tip(sandbox.base)
            self._warn_of_unpushed(sandbox.base, head)
        elif tip and self._was_taken_as_copies(sandbox, tip, head):
            # Its branch could reach those copies only by force, so it gets another.
            earlier, head = (*sandbox.earlier_branches, sandbox.branch), self._afresh(sandbox.base, internet)
            sandbox = replace(
                sandbox, branch=self._unused_branch(sandbox.slug), earlier_branches=earlier, opened_at=now
            )
        return replace(sandbox, head=head, state=SandboxState.OPEN, used_at=now)

    def _was_taken_as_copies(self, sandbox: Sandbox, tip: str, head: str) -> bool:
        if self._state_of(sandbox) != SandboxState.PROMOTED:
            return False
        own = peoples_commits(self.store, self.refs, sandbox)
        return not own or has_as_copies(self.refs.objects, sandbox.base, tip, head)

    def _unused_branch(self, slug: str) -> str:
        first = f"{SANDBOX_PREFIXES[self.repository.is_autospec]}/{date.today()}-{slug}"
        names = chain([first], (f"{first}.{number}" for number in count(2)))
        promoted = [other.branch for other in self.all() if other.state == SandboxState.PROMOTED]
        earlier = [branch for other in self.all() for branch in other.earlier_branches]
        left_on_the_remote = set(filter(self.refs.remote_branch, [*promoted, *earlier]))
        return next(name for name in names if not self.refs.branch(name) and name not in left_on_the_remote)

    def _afresh(self, base: str, internet: bool) -> str:
        """Where a sandbox starts after a promotion, which may not have been pushed yet."""
        start, tip = self._start(base, internet), self.refs.base_tip(base)
        return start if self.refs.objects.has(start, tip) else tip

    def establish(self, sandbox: Sandbox) -> Sandbox:
        ref, old = f"refs/heads/{sandbox.branch}", self.refs.branch(sandbox.branch)
        if old != sandbox.head and (not old or self.refs.objects.has(sandbox.head, old)):
            self.refs.move(ref, sandbox.base, old, sandbox.head)
        else:
            self.refs.require_writable(ref, sandbox.base)
        if sandbox.key not in (other.key for other in self.store.sandboxes()):
            remove_named(self.repository, SPECIALISTS_FILE)
        self.store.put(sandbox)
        self._take_over_questions(sandbox)
        self.branches.publish(sandbox)
        return self.store.fresh(sandbox)

    def _take_over_questions(self, sandbox: Sandbox) -> None:
        """Work that stopped at a question goes on in whichever sandbox of its base is used next."""
        free = {issue.number for issue in self.branches.tracker.issues() if issue.state == "open"}
        free -= {work.issue for work in self.store.all(Work, sandbox)}
        for other in self.store.sandboxes()[::-1]:
            if other.base != sandbox.base or other.state == SandboxState.DISCARDED:
                continue
            for work in self.store.all(Work, other):
                if work.issue in free and work.stopped_at_a_question:
                    self.store.move(work, sandbox)
                    free.remove(work.issue)

    def _new(self, branch: str, slug: str, base: str, head: str, created_at: str = "") -> Sandbox:
        now = timestamp()
        return Sandbox(
            key=uuid.uuid4().hex[:12],
            branch=branch,
            slug=slug,
            base=base,
            created_at=created_at or now,
            used_at=now,
            head=head,
            tracker=self.tracker,
        )

    def all(self) -> list[Sandbox]:
        return self.store.sandboxes() if self.store.count(Sandbox) else list(filter(None, [self._from_mode_file()]))

    def _known(self, slug: str) -> Sandbox | None:
        known = self.all()
        sandbox = next(
            (
                other
                for other in known[::-1]
                if other.slug.lower() == slug.lower() and other.state != SandboxState.DISCARDED
            ),
            None,
        )
        if not sandbox or self.refs.branch(sandbox.branch):
            return sandbox
        if sandbox.state != SandboxState.OPEN:
            return None
        if self._is_interrupted(sandbox):
            return sandbox
        self.say(f"{sandbox.branch} was deleted, so a new sandbox is made. Its head was {sandbox.head[:12]}.")
        self.discarder.give_up(sandbox)
        return None

    def give_up_the_deleted(self) -> None:
        """Their issues would otherwise stay closed."""
        for sandbox in self.store.sandboxes():
            is_deleted = sandbox.state == SandboxState.OPEN and not self.refs.branch(sandbox.branch)
            if is_deleted and not self._is_interrupted(sandbox) and not self._lives_on(sandbox):
                self.say(f"{sandbox.branch} was deleted, so it counts as discarded. Its head was {sandbox.head[:12]}.")
                self.discarder.discard(sandbox)

    def _lives_on(self, sandbox: Sandbox) -> bool:
        """On the remote, under another name, or in the base."""
        if self.branches.pull_requests(sandbox) or self.refs.remote_branch(sandbox.branch):
            return True
        return self.refs.is_on_a_branch(sandbox.head) or self._state_of(sandbox) == SandboxState.PROMOTED

    def _is_interrupted(self, sandbox: Sandbox) -> bool:
        """Its run could go on, once the branch is restored."""
        run = self.store.last(Run, sandbox)
        return bool(run and run.status in (Status.RUNNING, *PAUSED) and run.status != Status.OPERATOR_STOP)

    def _is_taken(self, sandbox: Sandbox, head: str) -> bool:
        """By `promote`, or by a merge of the operator's own."""
        has_shipped = sandbox.state == SandboxState.PROMOTED or any(
            work.commit for work in self.store.all(Work, sandbox)
        )
        return has_shipped and bool(tip := self.refs.base_tip(sandbox.base)) and self.refs.objects.has(tip, head)

    def _from_mode_file(self) -> Sandbox | None:
        """One that autospec made."""
        if not (path := self.repository.named(MODE_FILE)).is_file():
            return None
        try:
            mode = msgspec.json.decode(decode(path.read_bytes()), type=_Mode)
        except msgspec.DecodeError as error:
            raise UsageError(f"{path} can't be read ({error}): correct it, or remove it.") from None
        if not may_write(f"refs/heads/{mode.branch}", mode.base) or not _SLUG.fullmatch(mode.slug):
            raise GuardError(
                f"forbidden_ref: {path} names {shorten(mode.branch, 100)}, which is no sandbox: remove that file."
            )
        head = self.refs.branch(mode.branch)
        return self._new(mode.branch, mode.slug, mode.base, head, mode.created_at) if head else None

    def default_base(self) -> str:
        if not (base := default_branch(self.repository.primary)):
            raise UsageError(
                "No branch with a commit can serve as the base: commit something, or name one with --base."
            )
        return base

    def _start(self, base: str, internet: bool) -> str:
        refs, objects = self.refs, self.refs.objects
        if base.startswith(SANDBOX_PREFIXES) or re.search(r"[\0-\x20~^:?*\[\\]|\.\.|@\{|^-|^HEAD$", base):
            raise UsageError(f"{shorten(base, 100)!r} can't be a base: name one of your own branches.")
        if refs.has_remote and (problem := refs.fetch(base, internet)) and internet and refs.remote_branch(base):
            self.say(f"{REMOTE}/{base} is used as it was last fetched ({problem}).")
        local, remote = refs.branch(base), refs.remote_branch(base)
        if not local and not remote:
            raise UsageError(f"There is no branch {shorten(base, 100)}: name one that exists with --base.")
        if local and base == refs.local_base:
            self._require_pushed(base)
            if remote and (lag := len(objects.between(local, remote))):
                self.say(f"The sandbox starts from your {base}, which lacks {lag} commits of {REMOTE}/{base}.")
        return refs.start_of(base)

    def _warn_of_unpushed(self, base: str, start: str) -> None:
        local = self.refs.branch(base)
        if local and (ahead := len(self.refs.objects.between(start, local))):
            self.say(f"The sandbox starts from {REMOTE}/{base}, which lacks {ahead} of your commits on {base}.")

    def _require_pushed(self, base: str) -> None:
        """To push a sandbox is to publish every commit below it, which only the user may decide."""
        is_pushed = self.branches.bench.settings.loop.push or isinstance(self.branches.tracker, GitHubTracker)
        if is_pushed and self.refs.has_remote and (unpushed := self.refs.unpushed(self.refs.branch(base))):
            raise GuardError(
                f"The sandbox is pushed to {REMOTE}, which would publish {unpushed} of your commits on {base}: "
                "push them first, or name a branch with `outrider fix --base` or `outrider sandbox --base`."
            )
