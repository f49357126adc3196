"""A choice of files that was made outside the ranking, by a model, and has been checked."""

from typing import NamedTuple

from outrider.find.core import QUICK_FILES, Match, Search
from outrider.find.listing import Listed, Listing
from outrider.find.misses import NOTHING_FOUND
from outrider.find.parts import Part, enclosing, part_around
from outrider.find.reasons import match_reason
from outrider.index.graph import Symbol
from outrider.index.snapshot import Snapshot

_MOST_LINES = 150  # of one range


class Pick(NamedTuple):
    path: str
    ranges: list[tuple[int, int]]  # the best first
    is_core: bool


class Guide(NamedTuple):
    picks: list[Pick]
    overview: str
    doubt: str  # "" if the match is strong
    notes: list[str]


def list_as_guided(listing: Listing, guide: Guide) -> Listed:
    search = listing.search()
    listing.overview, listing.doubt = "" if listing.request.flat else guide.overview, guide.doubt
    listing.notes += guide.notes
    matches = _matches(search, guide)[: listing.request.k if listing.request.flat else None]
    if not matches:
        listing.notes.insert(0, NOTHING_FOUND)
    if listing.choice.level in ("quick", "medium"):
        return listing.in_order(search, matches[: QUICK_FILES if listing.request.level == "quick" else None])
    return listing.grown(search, matches)


def _matches(search: Search, guide: Guide) -> list[Match]:
    index, matches = search.index, []
    for place, pick in enumerate((pick for pick in guide.picks if pick.path in index.files), 1):
        parts = [_part(index, pick.path, start, end) for start, end in pick.ranges]
        symbols = list(dict.fromkeys(Symbol(pick.path, part.definition) for part in parts if part.definition))
        reason = match_reason(search.evidence, pick.path, parts)
        matches.append(Match(pick.path, 1 / (1 + place), parts, reason, pick.is_core, symbols))
    return matches


def _part(index: Snapshot, path: str, start: int, end: int) -> Part:
    """The whole definition that holds the lines, if one does and is not long."""
    end = min(end, start + _MOST_LINES)
    definition = enclosing(index, path, (start + end) // 2)
    whole = part_around(start, definition)
    return Part(min(start, whole.start), max(end, whole.end), start, definition)
