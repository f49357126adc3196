"""Trimming a reading list from the bottom until it fits a number of tokens."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Literal

import msgspec
from msgspec.structs import replace

from outrider.base.wording import counted, series
from outrider.find.records import ReadingList
from outrider.find.render import flat_lines, json_object, text_lines

Form = Literal["text", "flat", "json"]

_BYTES_IN_A_TOKEN = 3.5  # code and paths take more tokens than prose


def tokens(found: ReadingList, form: Form) -> float:
    if form == "json":
        return len(msgspec.json.encode(json_object(replace(found, query="")))) / _BYTES_IN_A_TOKEN
    lines = text_lines(found) if form == "text" else flat_lines(found)
    return sum(len(line.encode()) + 1 for line in lines) / _BYTES_IN_A_TOKEN


def fit(found: ReadingList, budget: int, form: Form) -> ReadingList:
    """Files go from the last, and then the first file's code. That file's entry always stays."""
    if tokens(found, form) <= budget or not found.files:
        return found
    first = found.files[0]
    code = [(excerpt, at) for excerpt in first.code for at in range(excerpt.start, excerpt.end + 1)]
    sentences = found.overview.split(". ") if found.overview else []

    def trimmed(files: int, lines: int, kept_sentences: int) -> ReadingList:
        lost = []
        if gone := found.files[files:]:
            lost.append(f"{counted(len(gone), 'file')} ({series((entry.path for entry in gone), 2)})")
        entry = first
        if lines < len(code):
            cut = code[lines][1]
            excerpts = [
                replace(
                    excerpt,
                    end=min(excerpt.end, cut - 1),
                    text="\n".join(excerpt.text.split("\n")[: cut - excerpt.start]),
                )
                for excerpt in first.code
                if excerpt.start < cut
            ]
            entry = replace(first, code=tuple(excerpts))
            lost.append(f"the code from line {cut} on")
        overview = ". ".join(sentences[:kept_sentences])
        if kept_sentences < len(sentences):
            lost.append("the overview's end" if overview else "the overview")
            if overview:
                overview += "."
        return replace(
            found,
            overview=overview,
            files=(entry, *found.files[1:files]),
            additional_files=found.additional_files + len(gone),
            notes=(*found.notes, f"Left out to fit the budget of {budget} tokens: {series(lost) or 'nothing'}."),
        )

    def most(limit: int, least: int, attempt: Callable[[int], ReadingList]) -> ReadingList | None:
        fitting = bisect_left(range(least, limit), True, key=lambda count: tokens(attempt(count), form) > budget)
        return attempt(least + fitting - 1) if fitting else None

    # The list matters more than its overview, which gets a third of the budget when both can't be whole.
    share = budget * _BYTES_IN_A_TOKEN / 3
    brief = bisect_left(range(1, len(sentences) + 1), True, key=lambda n: len(". ".join(sentences[:n])) > share)
    return (
        most(len(found.files) + 1, 1, lambda files: trimmed(files, len(code), brief))
        or most(len(code), 0, lambda lines: trimmed(1, lines, brief))
        or trimmed(1, 0, 0)
    )
