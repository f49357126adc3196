"""An agent's question and the operator's decisions, in words."""

import shlex
from collections.abc import Iterator

from outrider.tracker.records import Decision


def answering(number: int, folder: str = "") -> str:
    """The command that answers an issue's question."""
    return f"outrider issues answer {number} TEXT" + (f" -C {shlex.quote(folder)}" if folder else "")


def question_lines(number: int, question: str) -> Iterator[str]:
    yield f"  The agent asks: {question}"
    yield f"  Answer it with: {answering(number)}"


def answered_line(number: int) -> str:
    return f"Your answer is kept. A running loop goes on with it; otherwise run `outrider fix {number}`."


def decision_text(decision: Decision) -> str:
    """It says whose words each part is, since only the second is the operator's."""
    if decision.kind == "answer":
        return f"An agent asked: {decision.about}\nThe maintainer answered: {decision.text}"
    return f"An earlier change was rejected: {decision.about}\nThe maintainer's reason: {decision.text}"
