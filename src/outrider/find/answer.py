"""`find`: have the files listed, for a query, a change or a model's choice, and put the list into words."""

import time
from contextlib import ExitStack
from typing import TYPE_CHECKING

from msgspec.structs import replace

from outrider.base.secrets import masked
from outrider.find import misses
from outrider.find.core import Search
from outrider.find.guide import Guide, list_as_guided
from outrider.find.listing import Listing
from outrider.find.overview import write_overview
from outrider.find.parts import merged
from outrider.find.querying import list_for_query
from outrider.find.reasons import line_text
from outrider.find.records import Entry, Excerpt, Excluded, ReadingList
from outrider.find.render import HEADINGS
from outrider.find.request import Request
from outrider.find.research import write_research_log
from outrider.find.surroundings import Item, Surroundings
from outrider.index.scan import Scan, Scanning
from outrider.index.snapshot import Snapshot
from outrider.index.store import Kept, Progress, read_index

if TYPE_CHECKING:
    from outrider.find.comparison import Comparison

_LONGEST_CODE_LINE = 1000


def answer(
    request: Request,
    scan: Scanning,
    progress: Progress | None = None,
    kept: Kept | None = None,
    guide: Guide | None = None,
) -> ReadingList:
    """The reading list for a checked request. With nothing found it has no files, and its notes say why."""
    started, comparison = time.monotonic(), None
    with ExitStack() as stack:
        if request.diff is not None:
            from outrider.find.comparison import Comparison

            if not (comparison := Comparison.of(scan.tree, request.diff)).is_on_disk():
                scan, kept = Scan(stack.enter_context(comparison.copy_of_end())), None
        found = read_index(scan, lambda index: _give(index, request, started, comparison, guide), progress, kept=kept)
    if request.budget is None:
        return found
    from outrider.find.budget import fit

    if request.as_json:
        return fit(found, request.budget, "json")
    return fit(found, request.budget, "flat" if request.flat else "text")


def answer_from(index: Snapshot, request: Request, guide: Guide | None = None) -> ReadingList:
    """For a query, and a caller that has the index open. No budget is applied."""
    return _give(index, request, time.monotonic(), None, guide)


def _give(
    index: Snapshot, request: Request, started: float, comparison: "Comparison | None", guide: Guide | None
) -> ReadingList:
    listing = Listing(index, request)
    if comparison:
        from outrider.find.reviewing import list_for_changes

        search, grown = list_for_changes(listing, comparison)
    else:
        search, grown = list_as_guided(listing, guide) if guide else list_for_query(listing)
    found = ReadingList(
        query=request.query.encode(errors="replace").decode(),
        level=listing.choice.level,
        reason=listing.choice.reason,
        overview=listing.overview or _overview(listing, search, grown),
        files=_entries(listing, search, list(grown.items.values())),
        out_of_scope=_out_of_scope(listing, grown),
        additional_files=grown.additional,
        notes=tuple(listing.notes),
        flow=listing.flow,
        match="none" if not grown.items else "weak" if listing.doubt else "strong",
        doubt=listing.doubt,
        absent_words=() if comparison else misses.absent_words(search),
    )
    if request.research_log and not request.flat and found.level != "quick":
        return replace(found, research_file=write_research_log(search, found, time.monotonic() - started))
    return found


def _overview(listing: Listing, search: Search, grown: Surroundings) -> str:
    if not grown.items or listing.request.flat or listing.doubt:  # a guess is not worth explaining
        return ""
    if listing.query.is_about_everything:
        return write_overview(search, grown, "The code to start with")
    return write_overview(search, grown, "The closest code" if listing.request.diff is None else "The change")


def _entries(listing: Listing, search: Search, items: list[Item]) -> tuple[Entry, ...]:
    entries = []
    ceiling = 1.0
    for item in sorted(items, key=lambda item: list(HEADINGS).index(item.priority)):
        # What the graph added has no score of its own, and scores never rise down the list.
        ceiling = min(ceiling, item.score or 0.9 * ceiling)
        lines = listing.index.lines(item.path)
        ranges = merged(item.parts, lines)
        line = item.parts[0].line if item.parts else 1
        code = [_excerpt(lines, start, end) for start, end in ranges] if listing.request.code else []
        text, score = line_text(search.evidence, item.path, line), float(f"{ceiling:.3g}")
        priority = "should" if listing.doubt and item.priority == "must" else item.priority
        entry = Entry(item.path, priority, ranges, item.reason, score, line, text, tuple(code), item.relation)
        parts = tuple(span for part in item.parts for span in merged([part], lines)) if code else ()
        entries.append(entry if parts == ranges else replace(entry, parts=parts))
    return tuple(entries)


def _out_of_scope(listing: Listing, grown: Surroundings) -> tuple[Excluded, ...]:
    scope, relevant = listing.scope, grown.blocked
    if scope.among is not None and listing.request.diff is None:
        everywhere = Search(listing.index, listing.query, None)
        relevant = {match.path: match.reason for match in everywhere.core("thorough")} | relevant
    areas: dict[str, str] = {}
    for path, why in relevant.items():
        if because := scope.why_not(path):
            areas.setdefault(scope.area_of(path), f"{why[0].lower()}{why[1:]} → excluded because: {because}")
    return tuple(Excluded(area, reason) for area, reason in areas.items())


def _excerpt(lines: list[str], start: int, end: int) -> Excerpt:
    shown = masked("\n".join(lines[start - 1 : end])).split("\n")
    return Excerpt(start, end, "\n".join(line[:_LONGEST_CODE_LINE] for line in shown))
