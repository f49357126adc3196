"""A reading list as plain text and as JSON. The budget is measured on these."""

from collections.abc import Iterator
from typing import Any

import msgspec

from outrider.base.text import fence_for
from outrider.find.records import NOT_IN_JSON, Entry, Priority, ReadingList

HEADINGS: dict[Priority, str] = {"must": "MUST READ:", "should": "SHOULD READ:", "reference": "REFERENCE:"}


def place(entry: Entry) -> str:
    return entry.path + (":" + ",".join(f"{start}-{end}" for start, end in entry.ranges) if entry.ranges else "")


def text_lines(found: ReadingList) -> Iterator[str]:
    if found.doubt:
        yield from (f"**Weak match**: {found.doubt}", "")
    yield f"**Thoroughness**: {found.level} — {found.reason}"
    if found.overview:
        yield from ("", "## OVERVIEW", found.overview)
    if found.flow:
        yield from ("", "## FLOW")
        for number, step in enumerate(found.flow, 1):
            yield f"{number}. {step.path}:{step.line} {step.name} ({step.via})"
    if found.files:
        yield from ("", "## FILES TO READ")
    for priority, heading in HEADINGS.items():
        if entries := [entry for entry in found.files if entry.priority == priority]:
            yield heading
            for entry in entries:
                yield f"- {place(entry)} - {entry.reason}"
                yield from code_lines(entry)
    if found.out_of_scope:
        yield from (
            "",
            "## OUT OF SCOPE",
            *(f"- {excluded.path}: {excluded.reason}" for excluded in found.out_of_scope),
        )
    if found.notes:
        yield from ("", *found.notes)


def flat_lines(found: ReadingList) -> Iterator[str]:
    for entry in found.files:
        yield f"{entry.path}:{entry.line}: {entry.text}"
        yield from code_lines(entry)


def code_lines(entry: Entry) -> Iterator[str]:
    for excerpt in entry.code:
        fence = fence_for(excerpt.text)
        width = len(str(excerpt.end))
        yield fence
        yield from (
            f"{at:>{width}}  {text}".rstrip() for at, text in enumerate(excerpt.text.split("\n"), excerpt.start)
        )
        yield fence


def json_object(found: ReadingList) -> dict[str, Any]:
    shown: dict[str, Any] = msgspec.to_builtins(found)
    for entry in shown["files"]:
        for name in NOT_IN_JSON:
            entry.pop(name, None)
    return shown
