"""The list for `--diff`."""

from outrider.base.wording import counted, series
from outrider.find.changes import Changes, by_folder
from outrider.find.comparison import Comparison
from outrider.find.core import QUICK_FILES, Search
from outrider.find.levels import Choice
from outrider.find.listing import Listed, Listing
from outrider.find.query import parse_query

_MOST_CHANGED = {"quick": QUICK_FILES, "medium": 15, "thorough": 25, "very-thorough": 100}  # files that are listed
_NAMES_AS_TOPIC = 10


def list_for_changes(listing: Listing, comparison: Comparison) -> Listed:
    request, scope, changes = listing.request, listing.scope, Changes(listing.index, comparison)
    if not request.level:
        listing.choice = Choice("thorough", f"changes in {counted(changes.file_count, 'file')} {comparison.when}")
    most = request.k if request.flat else _MOST_CHANGED[listing.choice.level]
    allowed = list(filter(scope.allows, changes.paths))
    excluded = [path for path in changes.paths if not scope.allows(path)]
    changed, unlisted = changes.matches([*allowed[:most], *excluded[:most]]), allowed[most:]
    matches = [match for match in changed if scope.allows(match.path)]
    if request.flat or listing.choice.level == "quick":
        matches = matches[:most]

    if not matches and not changes.removed:
        listing.notes.insert(
            0, f"No changed files to read {comparison.when}: name an earlier base, as in `--diff main`."
        )
    if listing.index.root != comparison.tree.root:
        name = comparison.end[:12]
        listing.notes.append(f"Files and lines are those of {name}, not of your checkout: `git show {name}:PATH`.")
    if unlisted:
        more = counted(len(unlisted), "more changed file")
        listing.notes.append(f"{more}: {by_folder(unlisted)}. Narrow it with --scope.")
    if changes.removed:
        listing.notes.append(f"Removed: {series(changes.removed, 10)}.")

    names = [symbol.definition.name for match in matches for symbol in match.symbols]
    topic = parse_query(" ".join(names[:_NAMES_AS_TOPIC]) or "changes")
    search = Search(listing.index, topic, scope.among, uses_meaning=False)
    # A change that fills the list leaves no room for what lies around it.
    _, grown = listing.in_order(search, matches) if unlisted else listing.grown(search, matches)
    grown.additional += len(unlisted)
    grown.blocked |= {match.path: match.reason for match in changed if not scope.allows(match.path)}
    return search, grown
