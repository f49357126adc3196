"""Which issues may be worked on now, and what the others wait for."""

import re
from functools import cached_property

from outrider.discover.memory import ID_LENGTH, dismissals
from outrider.loop.records import Sandbox
from outrider.loop.refs import Refs
from outrider.loop.spec import mark_of
from outrider.loop.store import Store
from outrider.loop.tasks.jobs import Box
from outrider.loop.waiting import Shipped, shipped_on
from outrider.tracker.admission import Admission
from outrider.tracker.base import Tracker
from outrider.tracker.obstacles import obstacle_to
from outrider.tracker.records import Issue
from outrider.workbench.fates import Fate

_DEPENDS = re.compile(r"^[ \t>*_-]*(?:depends[ -]on|blocked[ -]by)\b(.*)", re.IGNORECASE | re.MULTILINE)


def dependencies(body: str) -> list[int]:
    return [int(number) for line in _DEPENDS.findall(body) for number in re.findall(r"#([0-9]{1,9})\b", line)]


class Backlog:
    def __init__(self, tracker: Tracker, store: Store, refs: Refs, sandbox: Sandbox) -> None:
        self._store, self._refs, self._sandbox = store, refs, sandbox
        self.issues = {issue.number: issue for issue in tracker.issues()}
        self.open = [issue for issue in self.issues.values() if issue.state == "open"]
        self._reviews = Admission(tracker).standing(list(self.issues.values()))
        self._dismissed = {dismissal.fingerprint for dismissal in dismissals(tracker.repository)}
        self.admitted = {number for number, review in self._reviews.items() if review.outcome == "pass"}

    def obstacle(self, issue: Issue) -> str:
        """Why it may not be worked on; "" if it may."""
        if obstacle := obstacle_to(issue, self._reviews.get(issue.number)):
            return obstacle
        if issue.origin and (finding := issue.origin.fingerprints[0]) in self._dismissed:
            return f"its finding is dismissed: `outrider dismiss --undo {finding[:ID_LENGTH]}` restores it"
        unmet = [
            f"#{dependency}"
            for dependency in dependencies(issue.body)
            if dependency != issue.number and not self._is_done(dependency)
        ]
        return f"it depends on {', '.join(unmet)}" if unmet else ""

    def box(self, issue: Issue) -> Box | None:
        if not issue.origin or not issue.origin.spec:
            return None
        spec, fingerprint = issue.origin.spec, issue.origin.fingerprints[0]
        origins = [other.origin for other in self.open if other.origin and other.number != issue.number]
        is_last = not any(origin.spec == spec and origin.fingerprints[0] == fingerprint for origin in origins)
        return Box(spec, mark_of(fingerprint), is_last)

    def _is_done(self, number: int) -> bool:
        """A change that waits on another sandbox is not here, and nor is one that was undone."""
        issue = self.issues.get(number)
        if not issue or issue.state == "open" or issue.setback:
            return False
        change = self._changes.get(issue.commit or "")
        if not change or change.fate == Fate.PROMOTED:
            return True
        return change.fate == Fate.WAITING and change.work.sandbox == self._sandbox.key

    @cached_property
    def _changes(self) -> dict[str, Shipped]:
        """Of all sandboxes, by commit."""
        found = shipped_on(self._store, self._refs, self._store.sandboxes())
        return {change.proven_commit: change for changes in found.values() for change in changes}
