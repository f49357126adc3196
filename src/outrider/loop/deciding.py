"""The morning's decisions, each with its lock, its guards and its views. Commands, page and `review` all call these."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.text import shorten, well_formed
from outrider.base.wording import series
from outrider.loop.assembly import Parts
from outrider.loop.choosing import to_decide_on
from outrider.loop.promotion import Promotion
from outrider.loop.records import Sandbox, Work
from outrider.loop.stopping import alone
from outrider.loop.views import write_views
from outrider.loop.waiting import shipped, waiting_among

LONGEST_REASON = 2000


class PromoteOptions(NamedTuple):
    sandbox: str = ""
    only: Sequence[int] = ()
    with_specs: bool = False
    verify: bool = True
    unconfined: bool = False
    is_attended: bool = False  # a signing key may ask at the terminal


@contextmanager
def in_charge(parts: Parts, command: str) -> Iterator[None]:
    with alone(parts.bench.repository, command=command):
        parts.refs.unlock()
        yield


def renew_views(parts: Parts) -> None:
    """They stay with the last night, also after a decision on an older one."""
    if latest := parts.sandboxes.latest():
        write_views(parts.reporter, latest)


def waiting_changes(parts: Parts, sandbox: Sandbox, commits: Sequence[str]) -> list[Work]:
    """Those that a reviewer saw. Since then, one may have been decided elsewhere or made anew."""
    waiting = {change.work.commit: change.work for change in waiting_among(shipped(parts.store, parts.refs, sandbox))}
    if gone := [commit for commit in commits if commit not in waiting]:
        raise UsageError(f"The change {shorten(gone[0][:12], 12)} no longer waits on {sandbox.branch}: look again.")
    return [waiting[commit] for commit in commits]


def take(parts: Parts, sandbox: Sandbox, commit: str, is_taken: bool) -> None:
    """It only marks the change, so a loop may be running."""
    waiting_changes(parts, sandbox, [commit])
    parts.store.set_taken([commit], is_taken)


def promote(
    parts: Parts, options: PromoteOptions, confirm: Callable[[Sandbox, Promotion], None]
) -> tuple[Sandbox, Promotion]:
    """`confirm` is called once all has been checked, and raises to leave the base as it is."""
    promoter = parts.promoter
    with in_charge(parts, "promote"):
        sandbox = to_decide_on(parts.sandboxes, options.sandbox, options.only)
        ready = promoter.prepare(sandbox, options.only, options.unconfined, options.with_specs)
        if ready.new != ready.old:
            promoter.check_hooks(ready, options.verify)
            confirm(sandbox, ready)
        ready = promoter.signed(sandbox, ready, options.is_attended)
        promoter.promote(sandbox, ready)
        try:
            promoter.record(sandbox, ready)
            renew_views(parts)
        except (OutriderError, OSError) as error:  # as on a disk that this has filled
            parts.say(
                f"{sandbox.base} has the changes, but Outrider's own record of that could not be written: {error}"
            )
    return sandbox, ready


def promote_reviewed(
    parts: Parts, sandbox: Sandbox, commits: Sequence[str], options: PromoteOptions
) -> tuple[Sandbox, Promotion]:
    """Just these changes, which a reviewer has seen and confirmed."""
    if not (seen := waiting_changes(parts, sandbox, commits)):
        raise UsageError("No change was taken: take one first.")

    def require_as_seen(_: Sandbox, ready: Promotion) -> None:
        if {work.commit for work in ready.changes} != set(commits):
            raise GuardError("Those issues have other changes that wait, so nothing was changed: take them too.")

    return promote(parts, options._replace(sandbox=sandbox.key, only=[work.issue for work in seen]), require_as_seen)


def promotion_lines(sandbox: Sandbox, done: Promotion) -> Iterator[str]:
    if done.new != done.old:
        yield f"{sandbox.base} went from {done.old[:12]} to {done.new[:12]}. Nothing was pushed."
        yield from change_lines(done.changes)
    elif done.kept_out:
        yield f"Nothing new waits on {sandbox.branch}."
    else:
        yield f"{sandbox.base} has all {'changes ' if done.specs_left_out else ''}of {sandbox.branch} already."
    if done.specs_left_out:
        yield f"The specs were left out, as --specs was not given. They stay in docs/specs/ on {sandbox.branch}."
    if done.kept_out:
        issues = series((f"issue {issue}" for issue in done.kept_out), 20)
        yield f"What you left out or reverted before stays out: {issues}. See `outrider status`."


def change_lines(changes: Sequence[Work]) -> list[str]:
    return [f"  Issue {work.issue}: {shorten(work.title, 120)}" for work in changes]


def reject(parts: Parts, sandbox_name: str, issue: int, reason: str, unconfined: bool = False) -> tuple[Sandbox, str]:
    """Gives the commit that reverts it."""
    if not (reason := shorten(well_formed(reason), LONGEST_REASON)):
        raise UsageError("The reason is empty: say what is wrong with the change.")
    with in_charge(parts, "reject"):
        sandbox = to_decide_on(parts.sandboxes, sandbox_name, [issue])
        commit = parts.rejecter.reject(sandbox, issue, reason, unconfined)
        renew_views(parts)
    return sandbox, commit


def rejection_lines(issue: int, sandbox: Sandbox, commit: str) -> list[str]:
    return [
        f"Issue {issue} is reverted by {commit[:12]} on {sandbox.branch}.",
        f"`outrider fix {issue}` tries it again, and tells the agents your reason.",
    ]
