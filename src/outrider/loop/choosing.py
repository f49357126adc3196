"""Which sandbox a command means."""

from collections.abc import Collection
from itertools import chain

from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.base.wording import series
from outrider.loop.records import Sandbox
from outrider.loop.sandbox import Sandboxes
from outrider.loop.statuses import SandboxState
from outrider.loop.waiting import shipped


def named_or_latest(sandboxes: Sandboxes, name: str) -> Sandbox | None:
    return named(sandboxes, name) if name else sandboxes.latest()


def named(sandboxes: Sandboxes, name: str) -> Sandbox:
    """By its key, its branch or its slug. Of several, the one that was used last."""
    wanted, known = name.strip().removeprefix("refs/heads/").lower(), _newest_first(sandboxes)
    for sandbox in known:
        if wanted in (sandbox.key, sandbox.branch.lower(), sandbox.slug.lower()):
            return sandbox
    slugs = series((sandbox.slug for sandbox in known), 10) or "none"
    raise UsageError(f"There is no sandbox {shorten(name, 100)!r}: give a slug or a branch (known: {slugs}).")


def to_decide_on(sandboxes: Sandboxes, name: str, issues: Collection[int] = (), may_be_older: bool = False) -> Sandbox:
    """The named one, or the one that has these issues' changes, or else the one that was used last.

    With `may_be_older`, an older one stands in for that, if no change waits there.
    """
    candidates = [named(sandboxes, name)] if name else _newest_first(sandboxes)
    if not candidates:
        raise UsageError("There is no sandbox: make one with `outrider sandbox --slug NAME`, or run `outrider loop`.")
    holders = (own for own in candidates if issues and _has_undecided(sandboxes, own, issues))
    # A promotion may have been taken back.
    still_open = (own for own in candidates if own.state == SandboxState.OPEN or sandboxes.waiting_issues(own))
    ended = f"There is no sandbox to act on, as {candidates[0].branch} was {candidates[0].state}"
    if not (sandbox := next(chain(holders, still_open), None)):
        raise UsageError(ended, remedy="`outrider loop` or `outrider fix` makes another")
    is_unasked = sandbox != candidates[0] and not issues
    if is_unasked and (not may_be_older or sandboxes.waiting_issues(sandbox)):
        raise UsageError(ended, remedy=f"for an older one, give `--sandbox {sandbox.slug}`")
    return sandboxes.store.put(sandbox)


def _newest_first(sandboxes: Sandboxes) -> list[Sandbox]:
    return sorted(sandboxes.all(), key=lambda sandbox: sandbox.used_at, reverse=True)


def _has_undecided(sandboxes: Sandboxes, sandbox: Sandbox, issues: Collection[int]) -> bool:
    changes = shipped(sandboxes.store, sandboxes.refs, sandbox)
    return any(change.work.issue in issues and change.may_be_rejected for change in changes)
