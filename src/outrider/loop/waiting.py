"""Which of a sandbox's changes still wait, and which the base has, by a merge, `promote --only` or a cherry-pick."""

from outrider.base.text import decode
from outrider.discover.ledger import TRAILER
from outrider.loop.records import Sandbox, Work
from outrider.loop.refs import Refs
from outrider.loop.statuses import Halt, Status, WorkState
from outrider.loop.store import Store
from outrider.workbench.objects import Objects

# A cherry-pick keeps a commit's time, also if its message is edited.
_IDENTITY = f"--format=%at %(trailers:key={TRAILER},valueonly,separator=%x2C)"


def unreviewed(store: Store, refs: Refs, sandbox: Sandbox) -> list[Work]:
    """The merged changes that the base lacks, oldest first."""
    objects, tip = refs.objects, refs.base_tip(sandbox.base)
    head = refs.branch(sandbox.branch) or objects.commit_of(sandbox.head)
    works = store.all(Work, sandbox)
    merged = {work.commit: work for work in works if work.state == WorkState.MERGED and not work.is_promoted}
    if not (merged and head and tip):
        return list(merged.values())
    lacking = [commit for commit in objects.between(tip, head) if commit in merged]
    copied = _copied(objects, lacking, head, tip) if lacking and objects.between(head, tip) else set()
    return [merged[commit] for commit in lacking if commit not in copied]


def room_for_changes(store: Store, refs: Refs, sandbox: Sandbox, most: int) -> int:
    return most - len(unreviewed(store, refs, sandbox))


def review_cap(store: Store, refs: Refs, sandbox: Sandbox, most: int) -> Halt | None:
    if most and room_for_changes(store, refs, sandbox, most) <= 0:
        return Halt(Status.MAX_UNREVIEWED, f"{most} merged changes wait for your review")
    return None


def _copied(objects: Objects, commits: list[str], head: str, tip: str) -> set[str]:
    """Those of which the base has a commit with the same issue and time, or with the whole message."""
    of_the_base = (f"--grep=^{TRAILER}:", f"{head}..{tip}")
    messages = decode(objects.git("log", "--format=%B", *of_the_base))
    if not messages:
        return set()
    identities = set(objects.word("log", _IDENTITY, *of_the_base).split("\n"))
    own = objects.word("log", "--no-walk=unsorted", _IDENTITY, *commits).split("\n")
    return {
        commit
        for commit, identity in zip(commits, own, strict=True)
        if identity in identities or objects.message(commit).strip() in messages
    }
