"""An issue counts as filed, and can be claimed, only while a review of its present text has passed."""

import json

from outrider.base import grants
from outrider.base.clock import timestamp
from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.grants import Grants
from outrider.base.state import reading, transaction
from outrider.tracker.base import Tracker
from outrider.tracker.records import Issue, Review
from outrider.tracker.safety import concerns

_ATTEMPTS = 3


class Admission:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker

    def standing(self, issues: list[Issue]) -> dict[int, Review]:
        """The reviews of these issues' present texts. One that admits counts only with the user's grant."""
        if not issues:
            return {}
        present = {(issue.number, issue.text_hash) for issue in issues}
        with reading(self._tracker.repository) as db:
            rows = db.execute("SELECT * FROM reviews WHERE tracker = ?", (self._tracker.name,)).fetchall()
        given = Grants(self._tracker.repository)
        reviews = {}
        for row in rows:
            _, number, text_hash, outcome, reasons, approved, _ = row
            if (number, text_hash) not in present:
                continue
            review = Review(number, outcome, tuple(json.loads(reasons)), bool(approved))
            if not _needs_a_grant(review) or grants.admission(row) in given:
                reviews[number] = review
        return reviews

    def review(self, number: int, is_fresh: bool = False) -> Review:
        for _ in range(_ATTEMPTS):
            try:
                if not is_fresh:
                    self._tracker.refresh(number)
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
        self._tracker.refresh()
        issues = [issue for issue in self._tracker.issues() if issue.state == "open"]
        reviewed = self.standing(issues)
        chosen = sorted(issues, key=lambda issue: issue.number in reviewed)[:limit]
        return [self.review(issue.number, is_fresh=True) for issue in chosen]

    def is_foreign(self, issue: Issue) -> bool:
        """Whether it has a stranger's words that no one has approved, as far as the tracker can say."""
        try:
            review = self.standing([issue]).get(issue.number)
            return not (review and review.approved) and bool(self._strangeness(issue))
        except OutriderError:
            return True

    def note_shown(self, issue: Issue) -> None:
        """On a server, its author can change it between the operator's reading and their approval."""
        if issue.url:
            with transaction(self._tracker.repository) as db:
                row = (self._tracker.name, issue.number, issue.text_hash)
                db.execute("INSERT OR REPLACE INTO readings VALUES (?, ?, ?)", row)

    def approve(self, number: int) -> Review:
        known = self._last_shown(number) or [
            issue.text_hash for issue in self._tracker.issues() if issue.number == number
        ]
        self._tracker.refresh(number)
        issue = self._tracker.issue(number)
        if known not in ([], [issue.text_hash]):
            raise GuardError(
                f"Issue {number} was edited since it was last read: see `outrider issues show {number}`, and "
                "approve it again."
            )
        review = self._record(issue, self._judge(issue, approved=True))
        if review.outcome == "block":
            raise GuardError(f"Issue {number} is blocked, since it {review.reasons[0]}: edit it, or close it.")
        return review

    def _judge(self, issue: Issue, approved: bool) -> Review:
        found = concerns(f"{issue.title}\n\n{issue.body}")
        if blocks := tuple(concern.reason for concern in found if concern.outcome == "block"):
            return Review(issue.number, "block", blocks)
        holds = [concern.reason for concern in found]
        holds += filter(None, [self._strangeness(issue)])
        return Review(issue.number, "hold" if holds and not approved else "pass", tuple(holds), approved)

    def _strangeness(self, issue: Issue) -> str:
        if not self._tracker.trusts(issue.author):
            return f"is by {issue.author}, who is no collaborator"
        if issue.origin and issue.origin.foreign:
            return "was made from a stranger's page or post"
        return ""

    def _last_shown(self, number: int) -> list[str]:
        with reading(self._tracker.repository) as db:
            query = "SELECT text_hash FROM readings WHERE tracker = ? AND issue = ?"
            return [text_hash for (text_hash,) in db.execute(query, (self._tracker.name, number))]

    def _record(self, issue: Issue, review: Review) -> Review:
        verdict = (review.outcome, json.dumps(review.reasons), int(review.approved))
        row = (self._tracker.name, issue.number, issue.text_hash, *verdict, timestamp())
        with transaction(self._tracker.repository) as db:
            db.execute("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            if _needs_a_grant(review):
                Grants(self._tracker.repository).give(grants.admission(row))
        return review


def _needs_a_grant(review: Review) -> bool:
    return review.outcome == "pass" or review.approved
