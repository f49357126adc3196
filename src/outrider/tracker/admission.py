"""An issue counts as filed, and can be claimed, only while a review of its present text has passed."""

import json

from outrider.base.clock import timestamp
from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.state import reading, transaction
from outrider.tracker.local import LocalTracker
from outrider.tracker.records import OPERATOR, OUTRIDER, Issue, Review
from outrider.tracker.safety import concerns

_ATTEMPTS = 3


class Admission:
    def __init__(self, tracker: LocalTracker) -> None:
        self._tracker = tracker
        self._trusted = {OUTRIDER, OPERATOR, *(name.lower() for name in tracker.settings.collaborators)}

    def standing(self, issues: list[Issue]) -> dict[int, Review]:
        """The reviews of these issues' present texts."""
        present = {(issue.number, issue.text_hash) for issue in issues}
        with reading(self._tracker.repository) as db:
            rows = db.execute("SELECT issue, text_hash, outcome, reasons, approved FROM reviews").fetchall()
        return {
            number: Review(number, outcome, tuple(json.loads(reasons)), bool(approved))
            for number, text_hash, outcome, reasons, approved in rows
            if (number, text_hash) in present
        }

    def review(self, number: int) -> Review:
        for _ in range(_ATTEMPTS):
            try:
                issue = self._tracker.issue(number)
                earlier = self.standing([issue]).get(number)
                return self._record(issue, self._judge(issue, approved=bool(earlier and earlier.approved)))
            except UsageError:
                raise
            except OutriderError as error:
                problem = str(error)
        return Review(number, "error", (problem,))

    def review_open(self, limit: int | None) -> list[Review]:
        """Those with no review of their present text come first."""
        issues = [issue for issue in self._tracker.issues() if issue.state == "open"]
        reviewed = self.standing(issues)
        return [self.review(issue.number) for issue in sorted(issues, key=lambda e: e.number in reviewed)[:limit]]

    def approve(self, number: int) -> Review:
        issue = self._tracker.issue(number)
        review = self._record(issue, self._judge(issue, approved=True))
        if review.outcome == "block":
            raise GuardError(f"Issue {number} is blocked, since it {review.reasons[0]}: edit it, or close it.")
        return review

    def _judge(self, issue: Issue, approved: bool) -> Review:
        found = concerns(f"{issue.title}\n\n{issue.body}")
        if blocks := tuple(each.reason for each in found if each.outcome == "block"):
            return Review(issue.number, "block", blocks)
        holds = [each.reason for each in found]
        if issue.author.lower() not in self._trusted:
            holds.append(f"is by {issue.author}, who is no collaborator")
        return Review(issue.number, "hold" if holds and not approved else "pass", tuple(holds), approved)

    def _record(self, issue: Issue, review: Review) -> Review:
        row = (issue.number, issue.text_hash, review.outcome, json.dumps(review.reasons), review.approved, timestamp())
        with transaction(self._tracker.repository) as db:
            db.execute("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?)", row)
        return review
