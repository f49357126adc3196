"""Taking one change out of its sandbox, and keeping the reason for the next attempt."""

from dataclasses import dataclass

from outrider.base.text import printable, shorten
from outrider.discover.ledger import Ledger
from outrider.loop import spec
from outrider.loop.branches import Branches
from outrider.loop.records import Sandbox, Work
from outrider.loop.refs import Refs
from outrider.loop.regating import combined, gate, suite_for, without_its_tick
from outrider.loop.statuses import SandboxState, WorkState
from outrider.loop.store import Store
from outrider.loop.waiting import nothing_waits, shipped, state_of
from outrider.tracker.base import Tracker
from outrider.tracker.records import OUTRIDER, Issue
from outrider.workbench.fates import Fate


@dataclass(frozen=True)
class Rejecter:
    store: Store
    refs: Refs
    tracker: Tracker
    branches: Branches

    def reject(self, sandbox: Sandbox, number: int, reason: str, unconfined: bool) -> str:
        """Gives the commit that reverts it."""
        objects, tracker = self.refs.objects, self.tracker
        if sandbox.state == SandboxState.OPEN and self.refs.branch(sandbox.branch):
            self.branches.followed_head(sandbox)
        changes = shipped(self.store, self.refs, sandbox)
        change = next((own for own in changes[::-1] if own.work.issue == number), None)
        if not change or not change.may_be_rejected:
            raise nothing_waits(number, sandbox)
        work, issue, revert = change.work, tracker.issue(number), change.standing.commit
        if change.fate != Fate.WAITING and issue.commit not in (None, change.proven_commit):  # it was fixed anew
            raise nothing_waits(number, sandbox)
        subject = shorten(objects.message(work.commit).partition("\n")[0], 100)
        # After the user's own revert only the record is missing, unless that was on the base and the sandbox goes on.
        is_in_use = state_of(self.store, self.refs, sandbox, changes) == SandboxState.OPEN
        if is_in_use and (change.fate == Fate.WAITING or change.standing.is_on_base):
            head = self.branches.head(sandbox)
            self.refs.require_writable(f"refs/heads/{sandbox.branch}", sandbox.base)
            tree = self._without(sandbox, head, work, issue, unconfined)
            if change.fate == Fate.WAITING or tree != objects.tree_of(head):
                reverts = f"This reverts commit {work.commit}."
                message = f'Revert "{printable(subject)}"\n\n{reverts}\n\nRejected: {printable(reason)}\n'
                revert = self.branches.signer.signed_if_possible(objects.commit(tree, [head], message))
                revert = self.branches.advance(sandbox, revert, f"revert{number}")
        if issue.author != OUTRIDER:
            tracker.reopen(number)
        tracker.reject(number, work.commit, subject, reason)
        self.store.update(work, state=WorkState.REJECTED, feedback=reason)
        self.store.set_taken([work.commit], False)
        Ledger(tracker).refresh()
        return revert

    def _without(self, sandbox: Sandbox, head: str, work: Work, issue: Issue, unconfined: bool) -> str:
        """The tree of `head` with this change taken out, gated."""
        objects = self.refs.objects
        with suite_for(self.branches, sandbox, unconfined, head) as suite:
            change, parent = without_its_tick(objects, work.commit), objects.commit_of(f"{work.commit}^")
            tree = combined(suite, change, head, parent, f"Taking issue {issue.number} out", "later changes")
            if issue.origin and issue.origin.spec and (text := objects.read(tree, issue.origin.spec)):
                text = spec.unticked(text, spec.mark_of(issue.origin.fingerprints[0]), issue.number)
                tree = objects.overlay(tree, {issue.origin.spec: objects.store(text.encode())})
            gate(suite, head, tree, {*work.proof.added, *work.proof.tests} if work.proof else (), ())
        return tree
