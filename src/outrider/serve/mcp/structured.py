"""Replies for programs: structured content beside a short text, the two together within one budget."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache

import msgspec
from msgspec.structs import replace

from outrider.base.text import shorten
from outrider.base.wording import series
from outrider.find.budget import ample_budget, fit, tokens_in
from outrider.find.records import ReadingList
from outrider.find.render import json_object, text_lines
from outrider.serve.mcp.replies import Reply, Trimmed, first_lines
from outrider.serve.mcp.trimming import capped, losses

_BRIEF_TOKENS = 800
_BRIEF_SHARE = 1 / 4  # of a small budget
_LONGEST_ECHO = 200  # of a query, in a reply that is over its budget
_MOST_LOSSES_IN_TEXT = 5
_ROOMS_TO_CHOOSE_FROM = 60  # so six are tried, whatever the budget


def structured(reply: Reply, budget: int) -> Reply:
    """The first line of the text and the first item of each list always stay."""
    if (data := reply.data) is None:
        return reply

    def brief(room: float) -> list[str]:
        return [*first_lines(reply.brief.split("\n"), room), "", "The details are in the structured content."]

    ample = ample_budget(_size(replace(reply, text="\n".join(brief(_BRIEF_TOKENS)))))
    lines = brief(min(_BRIEF_TOKENS, budget * _BRIEF_SHARE))

    def with_lists_of(most: int) -> Reply:
        kept = capped(data, most)
        if not (lost := losses(data, kept)):
            return replace(reply, text="\n".join(lines))
        trimmed = Trimmed(lost, ample)
        note = f"{_note(trimmed, budget)} {reply.rest}".rstrip()
        return replace(reply, text="\n".join([*lines, note]), data=kept | {"trimmed": msgspec.to_builtins(trimmed)})

    if _size(whole := replace(reply, text="\n".join(lines))) <= budget:
        return whole
    most = bisect_left(range(1, budget), True, key=lambda most: _size(with_lists_of(most)) > budget)
    return with_lists_of(max(1, most))


def structured_reading_list(found: ReadingList, budget: int) -> Reply:
    """`find` knows best what to leave out, so it is given the most room that lets the text fit beside its JSON."""
    data = json_object(found)
    whole = Reply.of(_reading_list_brief(found), data)
    if (size := _size(whole)) <= budget:
        return whole
    shorter = replace(found, query=shorten(found.query, _LONGEST_ECHO)) if found.query[_LONGEST_ECHO:] else found

    @cache
    def within(room: int) -> Reply:
        kept = replace(fit(shorter, room, "json"), notes=found.notes)  # its own note counts the JSON alone
        if not (lost := losses(data, json_object(kept))):
            return whole
        trimmed = Trimmed(lost, ample_budget(size))
        kept = replace(kept, notes=(*kept.notes, _note(trimmed, budget)))
        return Reply.of(_reading_list_brief(kept), json_object(kept) | {"trimmed": trimmed})

    rooms = range(1, budget + 1, math.ceil(budget / _ROOMS_TO_CHOOSE_FROM))
    fitting = bisect_left(rooms, True, key=lambda room: _size(within(room)) > budget)
    return within(rooms[max(0, fitting - 1)])


def _reading_list_brief(found: ReadingList) -> Iterator[str]:
    files = tuple(replace(entry, code=()) for entry in found.files)
    yield from text_lines(replace(found, overview="", flow=(), files=files, out_of_scope=()))
    bulk = {
        "the overview": found.overview,
        "the flow": found.flow,
        "the code": any(entry.code for entry in found.files),
        "the paths out of scope": found.out_of_scope,
    }
    if elsewhere := [name for name, part in bulk.items() if part]:
        yield from ("", f"The structured content has {series(elsewhere, len(bulk))}.")


def _note(trimmed: Trimmed, budget: int) -> str:
    lost = series(trimmed.left_out, _MOST_LOSSES_IN_TEXT)
    return f"Left out to fit the budget of {budget} tokens: {lost}. A budget of {trimmed.budget_for_all} holds all."


def _size(reply: Reply) -> float:
    return tokens_in([reply.text, msgspec.json.encode(reply.data).decode()])
