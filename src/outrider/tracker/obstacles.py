"""What in the tracker keeps an issue from being worked on."""

from outrider.tracker.questions import answering
from outrider.tracker.records import Issue, Review


def obstacle_to(issue: Issue, review: Review | None) -> str:
    """With its cure; "" if there is none. `review` is the admission that stands."""
    number = issue.number
    if issue.state != "open":
        return "it is closed"
    if issue.question:
        return f"it waits for your answer to a question: `{answering(number)}`"
    if issue.setback and issue.setback.is_final:
        return f"it ended as {issue.setback.outcome}: `outrider issues reopen {number}` lets it be tried again"
    if not review or review.outcome == "error":
        return f"it is not admitted: `outrider queue review-safety --issue {number}` reviews it"
    if review.outcome != "pass":
        cure = f"`outrider issues approve {number}` admits it" if review.outcome == "hold" else "edit or close it"
        return f"it {', and '.join(review.reasons)}: {cure}"
    return ""


def has_ended(issue: Issue) -> bool:
    """Reopening it is the cure."""
    return issue.state != "open" or bool(issue.setback and issue.setback.is_final)
