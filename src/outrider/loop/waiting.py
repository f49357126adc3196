"""A sandbox's changes, each with what git says has become of it."""

from collections.abc import Sequence
from typing import NamedTuple

from outrider.index.disk_files import ROUND_SPEC
from outrider.loop.nights import Runs
from outrider.loop.records import Run, Sandbox, Work
from outrider.loop.refs import Refs
from outrider.loop.statuses import PAUSED, Halt, SandboxState, Status, WorkState
from outrider.loop.store import Store
from outrider.workbench.fates import Change, Fate, Standing, standings
from outrider.workbench.fates.commits import Commit, log


class Shipped(NamedTuple):
    work: Work
    standing: Standing
    is_left_out: bool  # it waits, though others of its run were promoted and another run has followed

    @property
    def fate(self) -> Fate:
        return self.standing.fate

    @property
    def state(self) -> WorkState:
        if self.fate in (Fate.WAITING, Fate.PROMOTED):
            return WorkState.MERGED
        if self.work.state == WorkState.REJECTED:
            return WorkState.REJECTED
        return WorkState.REVERTED if self.fate == Fate.UNDONE else WorkState.DISCARDED


def shipped(store: Store, refs: Refs, sandbox: Sandbox) -> list[Shipped]:
    """All that were ever merged into it, oldest first."""
    return shipped_on(store, refs, [sandbox])[sandbox.key]


def shipped_on(store: Store, refs: Refs, sandboxes: Sequence[Sandbox]) -> dict[str, list[Shipped]]:
    """By the sandboxes' keys. Their base is read once for all."""
    works = {
        sandbox.key: sorted((work for work in store.all(Work, sandbox) if work.was_merged), key=_merged_at)
        for sandbox in sandboxes
    }
    changes = {work.key: _change(work, sandbox) for sandbox in sandboxes for work in works[sandbox.key]}
    by_git, found = standings(refs.objects, list(changes.values())), {}
    for sandbox in sandboxes:
        runs = Runs(store, sandbox)
        own = [(work, by_git.get(changes[work.key]) or _as_recorded(work)) for work in works[sandbox.key]]
        reviewed = {runs.of(work) for work, standing in own if standing.fate == Fate.PROMOTED} - {runs.last_key}
        found[sandbox.key] = [
            Shipped(work, standing, standing.fate == Fate.WAITING and runs.of(work) in reviewed)
            for work, standing in own
        ]
    return found


def waiting_among(changes: list[Shipped]) -> list[Shipped]:
    """In the order of the sandbox's commits."""
    waiting = [change for change in changes if change.fate == Fate.WAITING]
    return sorted(waiting, key=lambda change: change.standing.place)


def state_of(store: Store, refs: Refs, sandbox: Sandbox, changes: list[Shipped]) -> SandboxState:
    """With git, the user may have merged it since its record was written, or taken a promotion back."""
    if waiting_among(changes):
        return SandboxState.OPEN
    if sandbox.state != SandboxState.OPEN:
        return sandbox.state
    run = store.last(Run, sandbox)
    is_ended = run and run.status not in (Status.RUNNING, Status.CRASHED, Status.IN_FLEET, *PAUSED)
    was_taken = any(change.standing.is_on_base and _merged_at(change.work) >= sandbox.opened_at for change in changes)
    return SandboxState.PROMOTED if is_ended and was_taken and not peoples_commits(refs, sandbox) else sandbox.state


def peoples_commits(refs: Refs, sandbox: Sandbox) -> list[str]:
    """Those that are no change, revert, spec or merge, and of which the base has not even a copy."""
    own = [
        commit.id
        for commit in _only_on(refs, sandbox)
        if not (commit.issues or commit.reverts or len(commit.parents) > 1)
        and not all(ROUND_SPEC.fullmatch(changed.path) for changed in refs.objects.changes_in(commit.id))
    ]
    if not own:
        return []
    sides = f"{refs.base_tip(sandbox.base)}...{refs.branch(sandbox.branch)}"
    uncopied = refs.objects.word("rev-list", "--cherry-pick", "--right-only", sides, "--").split()
    return [commit for commit in own if commit in uncopied]


def kept_from_a_merge(refs: Refs, sandbox: Sandbox, changes: list[Shipped]) -> list[Shipped]:
    """What the user has decided against, but merging the whole sandbox would bring."""
    undone = [
        change
        for change in changes
        if change.state == WorkState.REVERTED and change.standing.is_on_base  # git would apply it again
    ]
    unmerged = {issue for commit in _only_on(refs, sandbox) for issue in commit.issues} if undone else set()
    left_out = [change for change in changes if change.is_left_out]
    return left_out + [change for change in undone if change.work.issue in unmerged]


def room_for_changes(store: Store, refs: Refs, sandbox: Sandbox, most: int) -> int:
    return most - len(waiting_among(shipped(store, refs, sandbox)))


def review_cap(store: Store, refs: Refs, sandbox: Sandbox, most: int) -> Halt | None:
    if most and room_for_changes(store, refs, sandbox, most) <= 0:
        return Halt(Status.MAX_UNREVIEWED, f"{most} merged changes wait for your review")
    return None


def _only_on(refs: Refs, sandbox: Sandbox) -> list[Commit]:
    tip, head = refs.base_tip(sandbox.base), refs.branch(sandbox.branch)
    return log(refs.objects, head, f"^{tip}") if tip and head else []


def _change(work: Work, sandbox: Sandbox) -> Change:
    is_discarded = sandbox.state == SandboxState.DISCARDED  # a later sandbox may have its branch's name
    return Change(work.issue, work.commit, sandbox.base, () if is_discarded else (f"refs/heads/{sandbox.branch}",))


def _merged_at(work: Work) -> str:
    return work.log[-1].at if work.log else ""


def _as_recorded(work: Work) -> Standing:
    """For a commit that git has pruned."""
    return Standing(Fate.PROMOTED, is_on_base=True) if work.is_promoted else Standing(Fate.GONE)
