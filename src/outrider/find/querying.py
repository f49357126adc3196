"""The list for a query, step by step: rank, say what is missing, choose a level, and grow the list."""

from outrider.base.wording import series
from outrider.find import misses
from outrider.find.core import QUICK_FILES, Match, Search
from outrider.find.flows import Flow, trace
from outrider.find.landmarks import landmarks
from outrider.find.levels import MEDIUM, ONE_ENTITY, Choice
from outrider.find.listing import Listed, Listing
from outrider.find.surroundings import Surroundings

_TOO_BROAD = "Query broader than expected for quick mode. Consider re-running with medium thoroughness."
_ENDS_IN_DOUBT = "The way from the one to the other was not found for certain."


def list_for_query(listing: Listing) -> Listed:
    request, search = listing.request, listing.search()
    if listing.query.is_about_everything and (matches := landmarks(search, listing.scope, listing.choice.level)):
        return listing.grown(search, matches[: request.k] if request.flat else matches)
    listing.notes += misses.in_files_left_out(search)
    if not listing.index.files.has_source() and not search.evidence.mentions.exact:
        listing.notes.insert(0, misses.no_source(listing.index))
        return listing.in_order(search, [])
    flow = None if request.flat or search.is_pasted else trace(search, listing.scope)
    if flow and flow.matches:
        return _along(listing, search, flow)
    if not search.ranked:
        listing.notes[:0] = misses.why_nothing(search, listing.scope)
        return listing.in_order(search, [])
    listing.notes += flow.notes if flow else []
    if search.strength == "weak" and not _has_each_subject(listing):
        listing.doubt = misses.doubt_about(search)
    elif listing.query.kind == "question":
        listing.notes += misses.lacking(search)
    if request.flat:
        return listing.in_order(search, search.best(request.k))
    if listing.doubt and not request.level and listing.choice.level in ("quick", "medium"):
        return listing.in_order(search, search.core("medium"))  # what lies around a guess is noise
    return _by_level(listing, search)


def _has_each_subject(listing: Listing) -> bool:
    """The words of "how do X and Y interact" are not expected in one place."""
    subjects = listing.subjects if listing.query.kind == "question" else []
    return bool(subjects) and all(search.strength == "strong" for search in subjects)


def _along(listing: Listing, search: Search, flow: Flow) -> Listed:
    listing.flow, listing.overview = flow.steps, flow.overview
    listing.notes += flow.notes
    if flow.is_doubtful or not flow.steps:
        listing.doubt = misses.doubt_about(search, _ENDS_IN_DOUBT)
    return listing.in_order(search, flow.matches[: QUICK_FILES if listing.choice.level == "quick" else None])


def _by_level(listing: Listing, search: Search) -> Listed:
    subjects = [] if listing.choice.level == "quick" or search.is_pasted else _subjects(listing)
    _settle_level(listing, search, subjects)
    level = listing.choice.level
    if tests := _tests_asked_for(listing, search):
        return listing.grown(search, tests)
    if level == "quick":
        matches, is_too_broad = search.quick()
        if is_too_broad:
            listing.notes.append(_TOO_BROAD)
        return listing.grown(search, matches)
    matches = search.core(level)
    holders = [file.path for file in search.ranked if file.path in search.evidence.mentions.exact]
    if unlisted := [path for path in holders if all(path != match.path for match in matches)]:
        listing.notes.append(f"More files have the text: {series(unlisted)}. `--flat -k {len(holders)}` lists all.")
    if level != "medium" and subjects:
        matches = _joined([*(subject.core("medium")[:2] for subject in subjects), matches, search.meeting_place()])
    return listing.grown(search, matches, demote_callers=level == "medium" or bool(search.relevance.entity))


def _subjects(listing: Listing) -> list[Search]:
    if listing.request.level == "medium":
        return []
    return [search for search in listing.subjects if search.ranked]


def _settle_level(listing: Listing, search: Search, subjects: list[Search]) -> None:
    """What the query's shape left open, the repository tells."""
    if listing.choice is not MEDIUM:
        return
    if " " not in listing.query.title and search.ranked[0].path in search.evidence.mentions.symbols:
        listing.choice = ONE_ENTITY
    elif len(subjects) > 1 and search.are_apart(subjects):
        listing.choice = Choice("thorough", "two or more subsystems")


def _tests_asked_for(listing: Listing, search: Search) -> list[Match]:
    """Where no test has the query's words: the tests of the code that has, and then that code."""
    files = listing.index.files
    if "test" not in listing.query.about or files[search.ranked[0].path].role == "test" or search.is_pasted:
        return []
    code = search.core("medium")
    grown = Surroundings(search, listing.scope, code, "thorough")
    grown.grow(demote_callers=False)
    tests = [item for item in grown.items.values() if files[item.path].role == "test"][: QUICK_FILES - 1]
    found = [Match(item.path, code[0].score, item.parts, item.reason, True, [], item.relation) for item in tests]
    return [*found, code[0]._replace(is_core=False)] if found else []


def _joined(lists: list[list[Match]]) -> list[Match]:
    """Each file once, with all of its parts; the cores first."""
    joined: dict[str, Match] = {}
    for match in sorted((match for matches in lists for match in matches), key=lambda m: (not m.is_core, -m.score)):
        if (known := joined.get(match.path)) and match.is_core:
            symbols = list(dict.fromkeys([*known.symbols, *match.symbols]))
            joined[match.path] = known._replace(parts=[*known.parts, *match.parts], symbols=symbols)
        joined.setdefault(match.path, match)
    return list(joined.values())
