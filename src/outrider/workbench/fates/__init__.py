"""What has become of a change, as git alone tells it. Every view, the ledger and the guards ask `standings`."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum, auto
from functools import cache
from typing import NamedTuple

from outrider.base.branches import default_branch, refs_of
from outrider.workbench.fates.commits import TRAILER, Commit, log
from outrider.workbench.fates.matching import Original
from outrider.workbench.fates.tracing import Trace, Tracer
from outrider.workbench.objects import Objects

__all__ = ["TRAILER", "Change", "Fate", "Standing", "last_fixes", "standings"]


class Fate(StrEnum):
    WAITING = auto()  # its sandbox has it, and the base never had
    PROMOTED = auto()  # the base has it, however it got there
    UNDONE = auto()  # on the base, or before that on its sandbox
    GONE = auto()  # no branch of either has it


class Change(NamedTuple):
    issue: int
    commit: str
    base: str  # a branch's name
    sandboxes: tuple[str, ...]  # the refs on which it may wait

    @classmethod
    def merged_into(cls, branch: str, base: str, issue: int, commit: str, is_discarded: bool) -> "Change":
        """Nothing waits on a discarded sandbox, since a later one may have its branch's name."""
        return cls(issue, commit, base, () if is_discarded else (f"refs/heads/{branch}",))


class Standing(NamedTuple):
    fate: Fate
    commit: str = ""  # the one that brought it there, or that undid it
    is_on_base: bool = False  # that commit is
    place: int = 0  # of that commit, on its branch


def standings(objects: Objects, changes: Sequence[Change]) -> dict[Change, Standing]:
    """`changes` are oldest first. One that git has pruned, and of which it has no copy, is left out."""
    by_base: defaultdict[str, list[Change]] = defaultdict(list)
    for change in changes:
        by_base[change.base].append(change)
    return {
        change: standing
        for base, own in by_base.items()
        for change, standing in _standings_off(objects, base, own).items()
    }


def last_fixes(objects: Objects, refs: Sequence[str], since: str = "") -> dict[int, str]:
    """For each issue, the newest commit of these refs whose trailer names it."""
    tips = list(filter(None, map(objects.commit_of, refs)))
    limits = [f"--grep=^ *{TRAILER}:", *([f"--since={since[:19]}Z"] if since else [])]
    found = log(objects, *limits, *tips) if tips else []
    return {issue: commit.id for commit in found[::-1] if not commit.reverts for issue in commit.issues}


def _standings_off(objects: Objects, base: str, changes: list[Change]) -> dict[Change, Standing]:
    if not any(map(objects.commit_of, refs_of(base))):  # it was merged and deleted, or renamed
        base = default_branch(objects.git_folder) or base
    originals, (local, remote) = _originals(objects, base, changes), map(objects.commit_of, refs_of(base))
    base_tracer = Tracer(objects, list(originals.values()))

    @cache
    def tracer_for(sandbox: object) -> Tracer:
        """It need not go as far back as the base's."""
        return Tracer(objects, [own for own in originals.values() if own.sandbox == sandbox])

    def on_the_base(own: Original) -> Trace | None:
        """The user's own branch counts, unless the remote's has all that it knows of the change."""
        here = base_tracer.first_trace(own, [local])
        there = here if remote == local else base_tracer.first_trace(own, [remote])
        if here and there and here.stands != there.stands and objects.has(remote, here.commit):
            return there
        return here or there

    def standing(change: Change, own: Original) -> Standing:
        if trace := on_the_base(own):
            return Standing(Fate.PROMOTED if trace.stands else Fate.UNDONE, trace.commit, True, trace.place)
        if trace := tracer_for(own.sandbox).first_trace(own, map(objects.commit_of, change.sandboxes)):
            return Standing(Fate.WAITING if trace.stands else Fate.UNDONE, trace.commit, False, trace.place)
        return Standing(Fate.GONE)

    return {change: standing(change, own) for change, own in originals.items()}


def _originals(objects: Objects, base: str, changes: list[Change]) -> dict[Change, Original]:
    """The base's copy stands in for a commit that git has pruned."""
    ids = {change: objects.commit_of(change.commit) for change in changes}
    if not all(ids.values()):
        copies = last_fixes(objects, refs_of(base))
        ids = {change: own or copies.get(change.issue, "") for change, own in ids.items()}
    wanted = "".join(f"{own}\n" for own in ids.values() if own).encode()
    commits: dict[str, Commit] = {}
    if wanted:
        commits = {commit.id: commit for commit in log(objects, "--no-walk", "--stdin", stdin=wanted)}
    return {change: Original(change.issue, commits[own], change.sandboxes) for change, own in ids.items() if own}
