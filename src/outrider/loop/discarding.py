"""Giving a sandbox up."""

from dataclasses import dataclass
from typing import NamedTuple

from outrider.discover.ledger import Ledger
from outrider.loop.branches import Branches
from outrider.loop.records import Round, Sandbox, Work
from outrider.loop.refs import Refs
from outrider.loop.statuses import SandboxState
from outrider.loop.store import Store
from outrider.loop.waiting import shipped
from outrider.tracker.base import Tracker
from outrider.tracker.records import OUTRIDER, Setback

_REASON = "its sandbox was discarded"


class Discarded(NamedTuple):
    backup: str  # the ref; "" if the commits were gone already
    reopened: list[int]


@dataclass(frozen=True)
class Discarder:
    store: Store
    refs: Refs
    tracker: Tracker
    branches: Branches

    def discard(self, sandbox: Sandbox) -> Discarded:
        """The branch goes last, so that this can be run again after a crash."""
        ref, head = f"refs/heads/{sandbox.branch}", self.refs.branch(sandbox.branch)
        self.refs.require_writable(ref, sandbox.base)
        backup = f"refs/outrider/discarded/{sandbox.branch.rpartition('/')[2]}"
        if last := head or self.refs.objects.commit_of(sandbox.head):
            self.refs.keep(backup, last)
        reopened = self._abandon_issues(sandbox)
        if pull_requests := self.branches.pull_requests(sandbox):
            pull_requests.take_down(last)
        if head:
            self.refs.move(ref, sandbox.base, head, "")
        self.store.update(sandbox, state=SandboxState.DISCARDED)
        return Discarded(backup if last else "", reopened)

    def give_up(self, sandbox: Sandbox) -> None:
        """For a branch that the operator has deleted, whether or not they merged it first."""
        tip = self.refs.branch(sandbox.base)
        if tip and self.refs.objects.has(tip, sandbox.head):
            self.store.update(sandbox, state=SandboxState.PROMOTED)
        else:
            self.discard(sandbox)

    def _abandon_issues(self, sandbox: Sandbox) -> list[int]:
        tracker, works = self.tracker, self.store.all(Work, sandbox)
        tracker.refresh()
        last_changes = {change.work.issue: change for change in shipped(self.store, self.refs, sandbox)}
        taken = {issue for issue, change in last_changes.items() if change.standing.is_on_base}
        commits = {work.commit for work in works if work.commit}
        filed = {number for past in self.store.all(Round, sandbox) for number in past.issues}
        reopened = []
        for issue in map(tracker.issue, sorted((filed | {work.issue for work in works}) - taken)):
            is_settled_elsewhere = issue.state == "closed" and issue.commit not in commits
            if is_settled_elsewhere or (issue.setback and issue.setback.outcome == "reverted"):
                continue
            if issue.author == OUTRIDER and issue.number in filed:
                tracker.close(issue.number, _REASON)
            elif issue.state == "closed":
                reopened.append(tracker.reopen(issue.number).number)
            if not issue.setback:
                tracker.set_back(issue.number, Setback("abandoned", _REASON, is_final=False))
        Ledger(tracker).refresh()
        return reopened
