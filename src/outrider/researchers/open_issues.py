"""`open-issues`: issues that could be worked on as they stand, each located in the code."""

import re
from collections.abc import Iterable, Iterator

from outrider.base.repository import Repository
from outrider.base.text import shorten
from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal, Severity
from outrider.discover.researcher import Researcher
from outrider.researchers.locating import locate
from outrider.tracker.admission import Admission
from outrider.tracker.choice import tracker_for
from outrider.tracker.records import AUTO_IMPLEMENT, Issue
from outrider.tracker.safety import is_blocked

_MOST_ISSUES = 60  # the newest
_PARKED = re.compile(
    r"\b(?:question|discussion|support|wont ?fix|won't fix|duplicate|invalid|blocked|on hold|stale|epic|meta|rfc"
    r"|needs (?:info|information|design|decision|repro\w*)|waiting|upstream)\b"
)
_QUESTION = re.compile(
    r"\W*(?:question|discussion|rfc|idea|thanks?|thoughts|help|how (?:do|can|to|does)|is there)\b", re.I
)
_SEVERITIES: dict[Severity, re.Pattern[str]] = {
    "stability": re.compile(r"\b(?:crash\w*|panics?|hangs?|deadlocks?|leaks?|segfaults?|freezes?)\b", re.I),
    "correctness": re.compile(
        r"\b(?:bug|wrong\w*|incorrect\w*|broken|fails?|raises|throws|regression|traceback|ignore[sd]|twice|\w+Error)\b",
        re.I,
    ),
    "nicety": re.compile(r"\b(?:typos?|docs|documentation|cosmetic)\b", re.I),
}


def research(inquiry: Inquiry) -> Iterable[Proposal]:
    repository = Repository.at(inquiry.root)
    tracker = tracker_for(repository, inquiry.tracker, internet=inquiry.settings.internet)
    actionable = list(filter(_is_actionable, tracker.issues()))
    if len(actionable) > _MOST_ISSUES:
        inquiry.notes.append(f"Only the newest {_MOST_ISSUES} of {len(actionable)} issues were looked at.")
    newest, admission = actionable[-_MOST_ISSUES:], Admission(tracker)
    return inquiry.reading(lambda code: _proposals(code, newest, admission)) if newest else []


def _is_actionable(issue: Issue) -> bool:
    if issue.state != "open" or issue.origin or AUTO_IMPLEMENT in issue.labels:
        return False
    if _PARKED.search(re.sub(r"[_:/-]", " ", ", ".join(issue.labels).lower())):
        return False
    if _QUESTION.match(issue.title) or (issue.title.endswith("?") and severity_of(issue) == "feature"):
        return False
    return not is_blocked(f"{issue.title}\n\n{issue.body}")


def severity_of(issue: Issue) -> Severity:
    said = " ".join([issue.title, *issue.labels])
    found = (severity for text in (said, issue.body) for severity, words in _SEVERITIES.items() if words.search(text))
    return next(found, "feature")


def _proposals(code: Code, issues: list[Issue], admission: Admission) -> Iterator[Proposal]:
    for issue in issues:
        if place := locate(code, f"{issue.title}\n\n{issue.body}"):
            said = f": {shorten(issue.body, 600)}" if issue.body.strip() else "."
            yield Proposal(
                title=issue.title,
                evidence=f"{place.path}:{place.start}: the code closest to open issue {issue.number}{said}",
                estimated_complexity="small" if len(issue.body) < 1500 else "medium",
                confidence=0.7,
                severity=severity_of(issue),
                named_consumer=f"whoever reported issue {issue.number}",
                why="Someone asked for it, and it is still open.",
                next_step=f"Read it with `outrider issues show {issue.number}`. Filing adopts it, and makes no copy.",
                subjects=(f"issue {issue.number}",),
                locations=(place,),
                adopts=issue.number,
                foreign=admission.is_foreign(issue),
            )


# An issue's severity and place are guessed from its words, so only a label can spare it the strongest proof.
RESEARCHER = Researcher("open-issues", research, prior=0.6, adopts_issues=True, kind="defect")
