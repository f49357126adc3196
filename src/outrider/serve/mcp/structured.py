"""Replies for programs: structured content beside a short text, the two together within one budget."""

from bisect import bisect_left
from collections.abc import Iterator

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
    """`find` knows best what to leave out, so it is given less room until the text fits beside its JSON."""
    whole = reply = Reply.of(_reading_list_brief(found), json_object(found))
    ample = ample_budget(_size(whole))
    shorter = replace(found, query=shorten(found.query, _LONGEST_ECHO)) if found.query[_LONGEST_ECHO:] else found
    room = budget
    while _size(reply) > budget and room > 0:
        kept = replace(fit(shorter, room, "json"), notes=found.notes)  # its own note counts the JSON alone
        if lost := losses(json_object(found), json_object(kept)):
            trimmed = Trimmed(lost, ample)
            kept = replace(kept, notes=(*kept.notes, _note(trimmed, budget)))
            reply = Reply.of(_reading_list_brief(kept), json_object(kept) | {"trimmed": trimmed})
        # By half of the excess, since the text shrinks with the JSON.
        room -= max(round(_size(reply) - budget) // 2, budget // 50, 1)
    return reply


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
