"""Tracing "from X to Y": the calls and requests that lead from one place in the code to another."""

from typing import NamedTuple

from outrider.find.core import Match, Search
from outrider.find.flows.question import read_question
from outrider.find.records import Step
from outrider.find.scope import Scope


class Flow(NamedTuple):
    steps: tuple[Step, ...]  # none if no way was found
    matches: list[Match]  # the files to read, in the flow's order; with none, the query is answered like any other
    overview: str
    notes: list[str]
    is_doubtful: bool = False  # the steps are real, but their ends may not be the ones that were meant


def trace(search: Search, scope: Scope) -> Flow | None:
    """None for a query that asks for no flow."""
    question = None if search.query.is_report else read_question(search.query.title)
    if question is None:
        return None
    from outrider.find.flows.tracing import follow

    return follow(question, search, scope)
