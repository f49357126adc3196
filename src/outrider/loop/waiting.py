"""A sandbox's changes, each with what git says has become of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.errors import UsageError
from outrider.index.disk_files import ROUND_SPEC
from outrider.loop.nights import Runs
from outrider.loop.records import Run, Sandbox, Work
from outrider.loop.refs import Refs
from outrider.loop.statuses import PAUSED, Halt, SandboxState, Status, WorkState
from outrider.loop.store import Store
from outrider.workbench.fates import Change, Fate, Standing, standings
from outrider.workbench.fates.commits import Commit, log


class Shipped(NamedTuple):
    work: Work  # its commit is the one that waits now, which the user may have amended or rebased
    proven_commit: str
    standing: Standing
    is_left_out: bool  # it waits, though the user has taken others that waited with it

    @property
    def fate(self) -> Fate:
        return self.standing.fate

    @property
    def may_be_rejected(self) -> bool:
        """One that the user has reverted with git still lacks its reason."""
        return self.fate == Fate.WAITING or self.state == WorkState.REVERTED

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
        # Of what was taken with git, there is no record.
        reviewed = {runs.of(work) for work, standing in own if standing.fate == Fate.PROMOTED} - {runs.last_key}
        waiting_as = Counter(standing.commit for _, standing in own if standing.fate == Fate.WAITING)
        found[sandbox.key] = [
            Shipped(
                _as_it_waits(refs, work, standing) if waiting_as[standing.commit] == 1 else work,
                work.commit,
                standing,
                standing.fate == Fate.WAITING and (bool(work.passed_over_after) or runs.of(work) in reviewed),
            )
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
    recent = [change for change in changes if _merged_at(change.work) >= sandbox.opened_at]
    was_taken = any(change.standing.is_on_base for change in recent)
    has_lost_some = any(change.state == WorkState.DISCARDED for change in recent)  # `discard` reopens their issues
    is_promoted = is_ended and was_taken and not has_lost_some and not peoples_commits(store, refs, sandbox)
    return SandboxState.PROMOTED if is_promoted else SandboxState.OPEN


def peoples_commits(store: Store, refs: Refs, sandbox: Sandbox) -> list[str]:
    """Those that are no change, revert of one, spec or merge, and of which the base has not even a copy."""
    own = [
        commit.id
        for commit in _without_the_changes(store, _only_on(refs, sandbox)[::-1])
        if len(commit.parents) < 2
        and not all(ROUND_SPEC.fullmatch(changed.path) for changed in refs.objects.changes_in(commit.id))
    ]
    if not own:
        return []
    sides = [f"{refs.base_tip(sandbox.base)}...{refs.branch(sandbox.branch)}"]
    if remote := refs.remote_branch(sandbox.base):  # the sandbox may have started there, ahead of the user's branch
        sides.append(f"^{remote}")
    uncopied = refs.objects.word("rev-list", "--cherry-pick", "--right-only", *sides, "--").split()
    return [commit for commit in own if commit in uncopied]


def _without_the_changes(store: Store, commits: list[Commit]) -> Iterator[Commit]:
    """Oldest first. An id does not outlast a rebase, so an issue's first commits count as its changes."""
    made = [work for work in store.all(Work) if work.commit] if commits else []
    to_come, of_changes = Counter(work.issue for work in made), {work.commit for work in made}
    for commit in commits:
        if len(commit.issues) == 1 and to_come[commit.issues[0]]:
            to_come.subtract(commit.issues)
            of_changes.add(commit.id)
        elif any(known.startswith(named) for named in commit.reverts for known in of_changes):
            of_changes.add(commit.id)
        else:
            yield commit


def kept_from_a_merge(store: Store, refs: Refs, sandbox: Sandbox, changes: list[Shipped]) -> list[Shipped]:
    """What the user has decided against, but merging the whole sandbox would bring.

    What they left out may still follow until the next run, since there is nothing else that `promote` could mean.
    """
    last_run, unmerged = Runs(store, sandbox).last_key, {n for commit in _only_on(refs, sandbox) for n in commit.issues}
    left_out = [change for change in changes if change.is_left_out and change.work.passed_over_after != last_run]
    reverted = [change for change in changes if change.state == WorkState.REVERTED and change.standing.is_on_base]
    # It may have started from another's promotion, which was then taken back.
    others = [other for other in store.sandboxes() if other.key != sandbox.key and other.base == sandbox.base]
    has_foreign = unmerged - {change.work.issue for change in changes}
    foreign = [
        own for of in shipped_on(store, refs, others if has_foreign else []).values() for own in waiting_among(of)
    ]
    return left_out + [change for change in (*reverted, *foreign) if change.work.issue in unmerged]


def nothing_waits(issue: int, sandbox: Sandbox) -> UsageError:
    return UsageError(f"Issue {issue} has no change that waits on {sandbox.branch}: `outrider status` lists them.")


def room_for_changes(store: Store, refs: Refs, sandbox: Sandbox, most: int) -> int:
    return most - len(waiting_among(shipped(store, refs, sandbox)))


def review_cap(store: Store, refs: Refs, sandbox: Sandbox, most: int) -> Halt | None:
    if most and room_for_changes(store, refs, sandbox, most) <= 0:
        return Halt(Status.MAX_UNREVIEWED, f"{most} merged changes wait for your review")
    return None


def _as_it_waits(refs: Refs, work: Work, standing: Standing) -> Work:
    if standing.commit == work.commit:
        return work
    (commit,) = log(refs.objects, "--no-walk", standing.commit)
    return replace(work, commit=commit.id) if len(commit.parents) == 1 and not commit.reverts else work


def _only_on(refs: Refs, sandbox: Sandbox) -> list[Commit]:
    tip, head = refs.base_tip(sandbox.base), refs.branch(sandbox.branch)
    return log(refs.objects, head, f"^{tip}") if tip and head else []


def _change(work: Work, sandbox: Sandbox) -> Change:
    is_discarded = sandbox.state == SandboxState.DISCARDED
    return Change.merged_into(sandbox.branch, sandbox.base, work.issue, work.commit, is_discarded)


def _merged_at(work: Work) -> str:
    return work.log[-1].at if work.log else ""


def _as_recorded(work: Work) -> Standing:
    """For a commit that git has pruned."""
    return Standing(Fate.PROMOTED, is_on_base=True) if work.is_promoted else Standing(Fate.GONE)
