"""Which issues may be worked on now, and what the others wait for."""

import re

from outrider.loop.records import Sandbox, Work
from outrider.loop.site import Site
from outrider.loop.spec import mark_of
from outrider.loop.tasks.jobs import Box
from outrider.tracker.admission import Admission
from outrider.tracker.records import Issue

_DEPENDS = re.compile(r"^[ \t>*_-]*(?:depends[ -]on|blocked[ -]by)\b(.*)", re.IGNORECASE | re.MULTILINE)


def dependencies(body: str) -> list[int]:
    return [int(number) for line in _DEPENDS.findall(body) for number in re.findall(r"#([0-9]{1,9})\b", line)]


class Backlog:
    def __init__(self, site: Site, sandbox: Sandbox) -> None:
        self._site, self._sandbox = site, sandbox
        self.issues = {issue.number: issue for issue in site.tracker.issues()}
        self.open = [issue for issue in self.issues.values() if issue.state == "open"]
        self._reviews = Admission(site.tracker).standing(list(self.issues.values()))
        self.admitted = {number for number, review in self._reviews.items() if review.outcome == "pass"}

    def obstacle(self, issue: Issue) -> str:
        """Why it may not be worked on; "" if it may."""
        number, review = issue.number, self._reviews.get(issue.number)
        if issue.state != "open":
            return "it is closed"
        if issue.setback and issue.setback.is_final:
            return f"it ended as {issue.setback.outcome}: `outrider issues reopen {number}` lets it be tried again"
        if not review or review.outcome == "error":
            return f"it is not admitted: `outrider queue review-safety --issue {number}` reviews it"
        if review.outcome != "pass":
            cure = f"`outrider issues approve {number}` admits it" if review.outcome == "hold" else "edit or close it"
            return f"it {', and '.join(review.reasons)}: {cure}"
        unmet = [
            f"#{dependency}"
            for dependency in dependencies(issue.body)
            if dependency != number and not self._is_done(dependency)
        ]
        return f"it depends on {', '.join(unmet)}" if unmet else ""

    def box(self, issue: Issue) -> Box | None:
        if not issue.origin or not issue.origin.spec:
            return None
        others = [each.origin for each in self.open if each.origin and each.number != issue.number]
        spec, mark = issue.origin.spec, issue.origin.fingerprints[0]
        return Box(
            spec, mark_of(mark), not any(origin.spec == spec and origin.fingerprints[0] == mark for origin in others)
        )

    def _is_done(self, number: int) -> bool:
        """A change that waits on another sandbox is not here."""
        issue, store = self.issues.get(number), self._site.store
        if not issue or issue.state == "open" or issue.setback:
            return False
        others = [
            sandbox
            for sandbox in self._site.sandboxes()
            if sandbox.state == "open" and sandbox.key != self._sandbox.key
        ]
        is_elsewhere = any(
            work.commit == issue.commit and not work.is_promoted for o in others for work in store.all(Work, o)
        )
        return not is_elsewhere or self._site.objects.has(
            self._site.refs.branch(self._sandbox.branch), issue.commit or ""
        )
