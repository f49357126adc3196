"""A symbol's report as plain text."""

from collections.abc import Iterator
from typing import NamedTuple

from outrider.find.symbol import Described, Place, Relation, SymbolReport
from outrider.index.graph.records import Doubt, Reason

_MOST_ROWS = 20
_MOST_ROWS_EACH = 5  # when a name has several definitions
_MOST_LINE_NUMBERS = 5
_MOST_EVIDENCE = 3
_DOUBTS: dict[Reason, str] = {
    "unresolved_calls": "this name is called on something unknown at {}",
    "passed_as_value": "it is passed as a value at {}",
    "decorated": "{} may register it",
    "overrides_outside": "it may override a method from outside the repository: {}",
    "named_in_text": "a string, template or setting names it at {}",
    "looked_up": "{} looks up names that it builds",
    "implicit": "the language or a library may call {} without naming it",
}


class _Limit(NamedTuple):
    rows: int  # in each section
    rest: str  # how to see the others


def symbol_lines(report: SymbolReport, rows: int | None = None, rest: str = "--json lists all") -> Iterator[str]:
    shown, additional = report.definitions, report.additional_definitions
    if not shown:
        yield f"No definition of {report.name} found."
        for file in report.left_out:
            yield f"It occurs in {file.path}, which is not indexed ({file.reason})."
        if report.suggestions:
            yield f"Did you mean: {', '.join(report.suggestions)}?"
        return
    if len(shown) > 1:
        count = f"{len(shown) + len(additional)} definitions of {report.name}"
        if additional:
            count += f", the first {len(shown)} in detail"
        yield f"{count}. To choose one, write Owner.name or path:name."
    most = _Limit(rows or (_MOST_ROWS_EACH if len(shown) > 1 else _MOST_ROWS), rest)
    for definition in shown:
        if len(shown) > 1:
            yield ""
        yield from _definition_lines(definition, most)
    if additional:
        yield ""
        others = [f"{_span(place)} - {place.name}" for place in additional]
        yield from _section("OTHER DEFINITIONS", others, _Limit(rows or _MOST_ROWS, rest))


def _definition_lines(definition: Described, most: _Limit) -> Iterator[str]:
    yield f"## {definition.name} ({definition.kind}) {_span(definition)}"
    yield from filter(None, (definition.signature, definition.doc))
    if definition.other_parts:
        yield from _section("ALSO DEFINED AT", [_span(place) for place in definition.other_parts], most)
    for title, places in (("IMPLEMENTS", definition.implements), ("IMPLEMENTED BY", definition.implementations)):
        if places:
            yield from _section(title, [f"{_span(place)} - {place.name}" for place in places], most)
    yield from _section("CALLERS", [_user_row(relation) for relation in definition.callers], most)
    # Once it is known to be called, only calls that may be its own are worth a line.
    is_called = any(caller.call for caller in definition.callers)
    if doubts := [doubt for doubt in definition.caller_doubts if not is_called or doubt.reason == "unresolved_calls"]:
        yield "CALLERS MAY BE MISSING:"
        yield from map(_doubt_row, doubts)
    yield from _section("CALLEES", [_callee_row(relation) for relation in definition.callees], most)
    yield from _section("TESTS", [_user_row(relation) for relation in definition.tests], most)


def _section(title: str, rows: list[str], most: _Limit) -> Iterator[str]:
    yield f"{title} ({len(rows)}):" if rows else f"{title}: none found"
    yield from (f"- {row}" for row in rows[: most.rows])
    if len(rows) > most.rows:
        yield f"… and {len(rows) - most.rows} more; {most.rest}"


def _span(place: Place) -> str:
    return f"{place.path}:{place.start}-{place.end}"


def _user_row(user: Relation) -> str:
    verb, through = "calls" if user.call else "uses", f" through {user.through}" if user.through else ""
    return f"{_span(user)} - {user.name or 'top-level code'} {verb} it{through} {_at(user.lines)}"


def _doubt_row(doubt: Doubt) -> str:
    evidence = ", ".join(doubt.evidence[:_MOST_EVIDENCE]) + (", …" if len(doubt.evidence) > _MOST_EVIDENCE else "")
    return f"- {_DOUBTS[doubt.reason].format(evidence)}"


def _callee_row(callee: Relation) -> str:
    return f"{_span(callee)} - {callee.name}, {'called' if callee.call else 'used'} {_at(callee.lines)}"


def _at(lines: list[int]) -> str:
    numbers = ", ".join(map(str, lines[:_MOST_LINE_NUMBERS])) + (", …" if len(lines) > _MOST_LINE_NUMBERS else "")
    return f"at line{'s' if len(lines) > 1 else ''} {numbers}"
