"""`outrider request`: an issue made from a report with no model."""

from outrider.base.text import shorten
from outrider.explore.markdown import retiring_nothing
from outrider.explore.spec import outline
from outrider.tracker.admission import Admission
from outrider.tracker.base import Tracker
from outrider.tracker.kinds import WorkKind
from outrider.tracker.records import AUTO_IMPLEMENT, LONGEST_BODY, Draft, Issue


def file_request(tracker: Tracker, typed: str, title: str = "", kind: WorkKind | None = None) -> Issue:
    """Asking again for the same exploration and title gives the same issue."""
    found = outline(tracker.repository, typed, most_findings=LONGEST_BODY // 2)
    title = shorten(title or found.title, 200)
    body = retiring_nothing(found.body)[:LONGEST_BODY]
    draft = Draft(title=title, body=body, labels=(AUTO_IMPLEMENT, "explore"))
    issue = tracker.create(draft, key=f"request {found.id} {title}")
    if kind:
        issue = tracker.set_kind(issue.number, kind)
    Admission(tracker).review(issue.number)
    return issue
