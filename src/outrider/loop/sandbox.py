"""The sandbox branch: making it, and finding it again."""

import re
import uuid
from datetime import date
from itertools import chain, count

import msgspec

from outrider.base.branches import REMOTE, SANDBOX_PREFIXES, default_branch
from outrider.base.clock import timestamp
from outrider.base.errors import GuardError, UsageError
from outrider.base.named_files import remove_named
from outrider.base.text import decode, shorten
from outrider.checks.records import Commands
from outrider.loop.discarding import give_up
from outrider.loop.filters import described, in_clear
from outrider.loop.hub import hub_for
from outrider.loop.records import PAUSED, Run, Sandbox, Work
from outrider.loop.refs import may_write
from outrider.loop.signing import signed_if_possible
from outrider.loop.site import Site
from outrider.loop.taken import base_tip, unreviewed
from outrider.researchers.specialists.records import SPECIALISTS_FILE

MODE_FILE = "explore-mode.json"
BASE_MISMATCH = "code_health:explore_sandbox_base_mismatch"
MISSING = "code_health:explore_sandbox_missing"
PUSH_FAILED = "code_health:explore_sandbox_push_failed"

_SLUG = re.compile(r"[A-Za-z0-9](?:\.?[A-Za-z0-9_-]){0,59}(?<!\.lock)")


class _Mode(msgspec.Struct):
    branch: str
    slug: str
    base: str
    created_at: str = ""
    head_sha: str = ""


class SandboxMissing(GuardError):
    def __init__(self, site: Site, sandbox: Sandbox) -> None:
        site.say(MISSING)
        super().__init__(
            f"The sandbox branch is gone: restore it with `git branch {sandbox.branch} {sandbox.head[:12]}` "
            "and `outrider resume`, or give it up with `outrider discard`."
        )


def slug_for(prompt: str) -> str:
    words = shorten(" ".join(re.findall(r"[a-z0-9]+", prompt.lower())), 40).rstrip("…")
    return words.replace(" ", "-") or "explore"


def require_slug(slug: str) -> None:
    if not _SLUG.fullmatch(slug):
        allowed = "at most 60 letters, digits, hyphens, underscores and single dots"
        raise UsageError(f"{shorten(slug, 70)!r} can't be a sandbox's slug: use {allowed}.")


def head_of(site: Site, sandbox: Sandbox) -> str:
    if not (head := site.refs.branch(sandbox.branch)):
        raise SandboxMissing(site, site.store.fresh(sandbox))
    return head


def working_head(site: Site, sandbox: Sandbox) -> str:
    """During a run. Under confinement only the operator can have moved the branch; without it, so can any agent."""
    head, known = head_of(site, sandbox), site.store.fresh(sandbox).head
    if head != known and not site.is_confined:
        raise GuardError(
            f"stale_base: {sandbox.branch} went to {head[:12]} while unconfined agents or tests ran: if that was not "
            f"you, put it back with `git branch -f {sandbox.branch} {known[:12]}`; then `outrider resume`."
        )
    return head if head == known else site.store.update(sandbox, head=head).head


def commands_of(site: Site, sandbox: Sandbox) -> Commands:
    """They come from the base, so that no change on the sandbox can narrow them."""
    tip = base_tip(site, sandbox.base)
    return site.commands_at((tip and site.objects.merge_base(tip, sandbox.head)) or sandbox.head)


def latest(site: Site) -> Sandbox | None:
    """The open one that was used last, or else the last of all."""
    known = _all(site)
    return max(known, key=lambda sandbox: (sandbox.state == "open", sandbox.used_at), default=None)


def current(site: Site) -> Sandbox:
    if not (sandbox := latest(site)) or sandbox.state != "open":
        raise UsageError("There is no sandbox: make one with `outrider sandbox --slug NAME`, or run `outrider loop`.")
    return site.store.put(sandbox)


def slug_for_a_fix(site: Site, base: str) -> str:
    """The open sandbox's, unless it is behind its base and holds nothing that still waits."""
    sandbox = latest(site)
    if sandbox and sandbox.state == "open" and base in ("", sandbox.base):
        head, run = site.refs.branch(sandbox.branch), site.store.last(Run, sandbox)
        is_idle = run and run.status not in ("running", *PAUSED) and not unreviewed(site, sandbox)
        if not (head and is_idle and behind(site, sandbox.base, head)):
            return sandbox.slug
    used = {each.slug for each in site.store.all(Sandbox) if site.refs.branch(each.branch)}
    return next(slug for n in count(1) if (slug := f"fix-{n}".removesuffix("-1")) not in used)


def behind(site: Site, base: str, head: str) -> int:
    """How many commits a new sandbox would have that this head lacks."""
    start = site.objects.commit_of(f"refs/remotes/{REMOTE}/{base}") or site.refs.branch(base)
    return len(site.objects.between(head, start)) if start else 0


def chosen(site: Site, slug: str, base: str, internet: bool) -> Sandbox:
    """The sandbox of this slug, with the head that it has or will have. `establish` makes it real."""
    require_slug(slug)
    base = base.removeprefix(f"{REMOTE}/")
    sandbox = _known(site, slug)
    if sandbox and base and base != sandbox.base:
        site.say(BASE_MISMATCH)
        raise GuardError(f"{sandbox.branch} was made off {sandbox.base}, not {base}: choose another slug.")
    if sandbox:
        head, tip = head_of(site, sandbox), base_tip(site, sandbox.base)
        if sandbox.state == "promoted" and tip and site.objects.has_copy(tip, head):
            # The base has signed copies, which this branch could reach only by force.
            return _new(site, _unused_branch(site, slug), slug, sandbox.base, _afresh(site, sandbox.base, internet))
        if _is_taken(site, sandbox, head):  # it starts afresh, by a fast-forward
            start = _start(site, sandbox.base, internet)
            head = start if site.objects.has(start, head) else base_tip(site, sandbox.base)
        return msgspec.structs.replace(sandbox, head=head, state="open", used_at=timestamp())
    if other := next((e for e in site.store.all(Sandbox) if e.slug == slug and e.state == "open"), None):
        raise UsageError(f"{other.branch} was made with the tracker {other.tracker}: choose another slug.")
    base = base or default_base(site)
    start = _start(site, base, internet)
    pattern = re.compile(rf"refs/heads/(.+/\d{{4}}-\d\d-\d\d-{re.escape(slug)})")
    made = [
        found[1]
        for prefix in SANDBOX_PREFIXES
        for ref in site.refs.names(f"refs/heads/{prefix}")
        if (found := pattern.fullmatch(ref))
    ]
    branch = made[-1] if made else _unused_branch(site, slug)
    return _new(site, branch, slug, base, site.refs.branch(branch) or start)


def _unused_branch(site: Site, slug: str) -> str:
    first = f"{SANDBOX_PREFIXES[site.repository.is_autospec]}/{date.today()}-{slug}"
    names = chain([first], (f"{first}.{number}" for number in count(2)))
    return next(name for name in names if not site.refs.branch(name))


def _afresh(site: Site, base: str, internet: bool) -> str:
    """Where a sandbox starts after a promotion, which may not have been pushed yet."""
    start, tip = _start(site, base, internet), base_tip(site, base)
    return start if site.objects.has(start, tip) else tip


def establish(site: Site, sandbox: Sandbox) -> Sandbox:
    ref, old = f"refs/heads/{sandbox.branch}", site.refs.branch(sandbox.branch)
    site.refs.require_writable(ref, sandbox.base)
    if old != sandbox.head and (not old or site.objects.has(sandbox.head, old)):
        site.refs.move(ref, sandbox.base, old, sandbox.head)
    if sandbox.key not in (each.key for each in site.sandboxes()):
        remove_named(site.repository, SPECIALISTS_FILE)
    site.store.put(sandbox)
    if hub := hub_for(site, sandbox):
        hub.follow()
    else:
        _publish(site, sandbox)
    return site.store.fresh(sandbox)


def present_head(site: Site, sandbox: Sandbox) -> str:
    """The head to make a commit on, with whatever was merged on GitHub."""
    head = working_head(site, sandbox)
    return hub.follow() if (hub := hub_for(site, sandbox)) else head


def advance(site: Site, sandbox: Sandbox, commit: str, label: str = "") -> str:
    """Gives the commit as it is on the branch. `label` names its pull request's branch, should it need one."""
    if hub := hub_for(site, sandbox):
        site.refs.require_next(sandbox, commit)
        return hub.deliver(commit, label).commit
    site.refs.advance(sandbox, commit)
    _publish(site, site.store.update(sandbox, head=commit))
    return commit


def add_file(site: Site, sandbox: Sandbox, head: str, path: str, text: str, message: str, label: str) -> bool:
    """Commits a file of Outrider's own on `head`. False if git's filter would have to change it."""
    objects = site.objects
    tree = objects.overlay(head, {path: objects.store(text.encode())})
    if filtered := in_clear(site, objects.changes(head, tree), [head]):
        site.say(f"{described(filtered)} is not committed, since git stores it through a filter.")
        return False
    advance(site, sandbox, signed_if_possible(site, objects.commit(tree, [head], message)), label)
    return True


def _publish(site: Site, sandbox: Sandbox) -> None:
    if site.settings.loop.push and (problem := site.refs.push(sandbox, sandbox.head)):
        if not site.refs.internet:
            site.say(f"{sandbox.branch} was not pushed, since --no-internet contacts no forge.")
            return
        site.say(PUSH_FAILED)
        site.say(f"{sandbox.branch} was not pushed ({problem}); it is tried again with its next commit.")


def _new(site: Site, branch: str, slug: str, base: str, head: str, created_at: str = "") -> Sandbox:
    now = timestamp()
    return Sandbox(
        key=uuid.uuid4().hex[:12],
        branch=branch,
        slug=slug,
        base=base,
        created_at=created_at or now,
        used_at=now,
        head=head,
        tracker=site.tracker.name,
    )


def _all(site: Site) -> list[Sandbox]:
    return site.sandboxes() if site.store.count(Sandbox) else list(filter(None, [_from_mode_file(site)]))


def _known(site: Site, slug: str) -> Sandbox | None:
    known = _all(site)
    sandbox = next((e for e in known[::-1] if e.slug.lower() == slug.lower() and e.state != "discarded"), None)
    if not sandbox or site.refs.branch(sandbox.branch):
        return sandbox
    run = site.store.last(Run, sandbox)
    if sandbox.state == "open" and run and run.status in ("running", *PAUSED) and run.status != "operator_stop":
        return sandbox
    if sandbox.state == "open":
        site.say(f"{sandbox.branch} was deleted, so a new sandbox is made. Its head was {sandbox.head[:12]}.")
        give_up(site, sandbox)
    return None


def _is_taken(site: Site, sandbox: Sandbox, head: str) -> bool:
    """By `promote`, or by a merge of the operator's own."""
    has_shipped = sandbox.state == "promoted" or any(work.commit for work in site.store.all(Work, sandbox))
    return has_shipped and bool(tip := base_tip(site, sandbox.base)) and site.objects.has(tip, head)


def _from_mode_file(site: Site) -> Sandbox | None:
    """One that autospec made."""
    if not (path := site.repository.named(MODE_FILE)).is_file():
        return None
    try:
        mode = msgspec.json.decode(decode(path.read_bytes()), type=_Mode)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} can't be read ({error}): correct it, or remove it.") from None
    if not may_write(f"refs/heads/{mode.branch}", mode.base) or not _SLUG.fullmatch(mode.slug):
        raise GuardError(
            f"forbidden_ref: {path} names {shorten(mode.branch, 100)}, which is no sandbox: remove that file."
        )
    head = site.refs.branch(mode.branch)
    return _new(site, mode.branch, mode.slug, mode.base, head, mode.created_at) if head else None


def default_base(site: Site) -> str:
    if not (base := default_branch(site.checkout)):
        raise UsageError("No branch with a commit can serve as the base: commit something, or name one with --base.")
    return base


def _start(site: Site, base: str, internet: bool) -> str:
    refs, objects, theirs = site.refs, site.objects, f"refs/remotes/{REMOTE}/{base}"
    if base.startswith(SANDBOX_PREFIXES) or re.search(r"[\0-\x20~^:?*\[\\]|\.\.|@\{|^-|^HEAD$", base):
        raise UsageError(f"{shorten(base, 100)!r} can't be a base: name one of your own branches.")
    if refs.has_remote and (problem := refs.fetch(base, internet)) and internet and objects.commit_of(theirs):
        site.say(f"{REMOTE}/{base} is used as it was last fetched ({problem}).")
    local, remote = refs.branch(base), objects.commit_of(theirs)
    if not local and not remote:
        raise UsageError(f"There is no branch {shorten(base, 100)}: name one that exists with --base.")
    if local and remote and (ahead := len(objects.between(remote, local))):
        site.say(f"The sandbox starts from {REMOTE}/{base}, which lacks {ahead} of your commits on {base}.")
    return remote or local
