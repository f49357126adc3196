"""`find`, step by step: read the query, rank, choose a level, grow the list, and put it into words."""

import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from outrider.base.secrets import masked
from outrider.base.wording import counted, series
from outrider.find import misses
from outrider.find.core import QUICK_FILES, Match, Search, facets
from outrider.find.flows import Flow, trace
from outrider.find.guide import Guide, guided_matches
from outrider.find.landmarks import landmarks
from outrider.find.levels import MEDIUM, Choice
from outrider.find.overview import write_overview
from outrider.find.parts import merged
from outrider.find.query import Query, parse_query
from outrider.find.reasons import line_text
from outrider.find.records import Entry, Excerpt, Excluded, Level, ReadingList
from outrider.find.render import HEADINGS
from outrider.find.request import Request
from outrider.find.research import write_research_log
from outrider.find.rewording import read_query
from outrider.find.scope import Scope
from outrider.find.surroundings import Item, Surroundings
from outrider.index.scan import Scan, Scanning
from outrider.index.snapshot import Snapshot
from outrider.index.store import Kept, Progress, read_index

if TYPE_CHECKING:
    from outrider.find.comparison import Comparison

_MOST_CHANGED = {"quick": QUICK_FILES, "medium": 15, "thorough": 25, "very-thorough": 100}  # files that are listed
_TOO_BROAD = "Query broader than expected for quick mode. Consider re-running with medium thoroughness."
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
        found = read_index(
            scan, lambda index: _Answer(index, request).give(started, comparison, guide), progress, kept=kept
        )
    if request.budget is None:
        return found
    from outrider.find.budget import fit

    if request.as_json:
        return fit(found, request.budget, "json")
    return fit(found, request.budget, "flat" if request.flat else "text")


def answer_from(index: Snapshot, request: Request, guide: Guide | None = None) -> ReadingList:
    """For a query, and a caller that has the index open. No budget is applied."""
    return _Answer(index, request).give(time.monotonic(), None, guide)


class _Answer:
    def __init__(self, index: Snapshot, request: Request) -> None:
        self._index, self._request = index, request
        self._flow: Flow | None = None
        self._is_weak = False
        self._query, self._notes = read_query(index, request.query)
        self._scope = Scope(index, self._query, request.folder, request.scope, request.exclude)
        self._notes += self._scope.notes
        self._choice = Choice(cast(Level, request.level), "as requested") if request.level else self._query.choice

    def give(self, started: float, comparison: "Comparison | None", guide: Guide | None) -> ReadingList:
        request = self._request
        if comparison:
            search, grown = self._for_changes(comparison)
        else:
            search, grown = self._as_guided(guide) if guide else self._for_query()
        if self._query.is_about_everything:
            subject = "The code to start with"
        else:
            subject = "The closest code" if request.diff is None else "The change"
        overview = guide.overview if guide else self._flow.overview if self._flow else ""
        if grown.items and not (overview or request.flat or self._is_weak):  # a guess is not worth explaining
            overview = write_overview(search, grown, subject)
        found = ReadingList(
            query=request.query.encode(errors="replace").decode(),
            level=self._choice.level,
            reason=self._choice.reason,
            overview=overview,
            files=self._entries(search, list(grown.items.values())),
            out_of_scope=self._out_of_scope(grown),
            additional_files=grown.additional,
            notes=tuple(self._notes),
            flow=self._flow.steps if self._flow else (),
            match="none" if not grown.items else "weak" if self._is_weak else "strong",
            doubt=guide.doubt if guide else misses.doubt_about(search) if self._is_weak else "",
            absent_words=misses.absent_words(search) if request.diff is None else (),
        )
        if request.research_log and not request.flat and found.level != "quick":
            return replace(found, research_file=write_research_log(search, found, time.monotonic() - started))
        return found

    def _for_query(self) -> tuple[Search, Surroundings]:
        request = self._request
        search = self._search(self._query)
        if self._query.is_about_everything and (matches := landmarks(search, self._scope, self._choice.level)):
            return search, self._grown(search, matches[: request.k] if request.flat else matches)
        self._notes += misses.in_files_left_out(search)
        if not self._index.files.has_source() and not search.evidence.mentions.exact:
            self._notes.insert(0, misses.no_source(self._index))
            return search, self._grown(search, [])
        if not search.ranked:
            self._notes[:0] = misses.why_nothing(search, self._scope)
            return search, self._grown(search, [])
        self._flow = None if request.flat else trace(search, self._scope)
        self._is_weak = search.strength == "weak" and not (self._flow and self._flow.steps)
        if not self._is_weak and self._query.kind == "question" and (absent := misses.absent_words(search)):
            self._notes.append(f"Not in this repository: {', '.join(absent)}.")
        if request.flat:
            return search, self._grown(search, search.best(request.k))

        self._notes += self._flow.notes if self._flow else []
        if self._flow and self._flow.matches:
            return search, self._in_order(search, self._flow.matches)
        if self._is_weak and not request.level and self._choice.level in ("quick", "medium"):
            return search, self._in_order(search, search.core("medium"))  # what lies around a guess is noise

        subjects = [] if self._choice.level == "quick" else self._subjects()
        self._settle_level(search, subjects)
        level = self._choice.level
        if tests := self._tests_asked_for(search):
            return search, self._grown(search, tests)
        if level == "quick":
            matches, is_too_broad = search.quick()
            if is_too_broad:
                self._notes.append(_TOO_BROAD)
            return search, self._grown(search, matches)
        matches = search.core(level)
        if level != "medium" and subjects:
            matches = _joined([*(subject.core("medium")[:2] for subject in subjects), matches, search.meeting_place()])
        return search, self._grown(search, matches, demote_callers=level == "medium" or bool(search.relevance.entity))

    def _tests_asked_for(self, search: Search) -> list[Match]:
        """Where no test has the query's words: the tests of the code that has, and then that code."""
        files = self._index.files
        if "test" not in self._query.about or files[search.ranked[0].path].role == "test":
            return []
        code = search.core("medium")
        grown = Surroundings(search, self._scope, code, "thorough")
        grown.grow(demote_callers=False)
        tests = [item for item in grown.items.values() if files[item.path].role == "test"][: QUICK_FILES - 1]
        found = [Match(item.path, code[0].score, item.parts, item.reason, True, [], item.relation) for item in tests]
        return [*found, code[0]._replace(is_core=False)] if found else []

    def _for_changes(self, comparison: "Comparison") -> tuple[Search, Surroundings]:
        from outrider.find.changes import Changes, by_folder

        request, changes = self._request, Changes(self._index, comparison)
        if not request.level:
            self._choice = Choice("thorough", f"changes in {counted(changes.file_count, 'file')} {comparison.when}")
        most = request.k if request.flat else _MOST_CHANGED[self._choice.level]
        allowed = list(filter(self._scope.allows, changes.paths))
        excluded = [path for path in changes.paths if not self._scope.allows(path)]
        changed = changes.matches([*allowed[:most], *excluded[:most]])
        matches = [match for match in changed if self._scope.allows(match.path)]
        if request.flat or self._choice.level == "quick":
            matches = matches[:most]
        if self._index.root != comparison.tree.root:
            name = comparison.end[:12]
            self._notes.append(f"Files and lines are those of {name}, not of your checkout: `git show {name}:PATH`.")
        if unlisted := allowed[most:]:
            self._notes.append(
                f"{counted(len(unlisted), 'more changed file')}: {by_folder(unlisted)}. Narrow it with --scope."
            )
        if changes.removed:
            self._notes.append(f"Removed: {series(changes.removed, 10)}.")
        if not matches and not changes.removed:
            self._notes.insert(
                0, f"No changed files to read {comparison.when}: name an earlier base, as in `--diff main`."
            )
        names = [symbol.definition.name for match in matches for symbol in match.symbols]
        search = Search(
            self._index, parse_query(" ".join(names[:9]) or "changes"), self._scope.among, uses_meaning=False
        )
        # A change that fills the list leaves no room for what lies around it.
        grown = self._in_order(search, matches) if unlisted else self._grown(search, matches)
        grown.additional += len(unlisted)
        grown.blocked |= {match.path: match.reason for match in changed if not self._scope.allows(match.path)}
        return search, grown

    def _as_guided(self, guide: Guide) -> tuple[Search, Surroundings]:
        search = self._search(self._query)
        self._is_weak = bool(guide.doubt)
        self._notes += guide.notes
        matches = guided_matches(search, guide)[: self._request.k if self._request.flat else None]
        if not matches:
            self._notes.insert(0, misses.NOTHING_FOUND)
        is_enough = self._choice.level in ("quick", "medium")
        return search, self._in_order(search, matches) if is_enough else self._grown(search, matches)

    def _search(self, query: Query) -> Search:
        return Search(self._index, query, self._scope.among, depth=max(30, self._request.k))

    def _subjects(self) -> list[Search]:
        if self._request.level == "medium":
            return []
        searches = (Search(self._index, facet, self._scope.among, depth=12) for facet in facets(self._query))
        return [search for search in searches if search.ranked]

    def _settle_level(self, search: Search, subjects: list[Search]) -> None:
        """What the query's shape left open, the repository tells."""
        if self._choice is not MEDIUM:
            return
        if " " not in self._query.title and search.ranked[0].path in search.evidence.mentions.symbols:
            self._choice = Choice("quick", "one entity")
        elif len(subjects) > 1 and search.are_apart(subjects):
            self._choice = Choice("thorough", "two or more subsystems")

    def _grown(self, search: Search, matches: list[Match], demote_callers: bool = False) -> Surroundings:
        if self._request.flat or not matches:
            return self._in_order(search, matches)
        grown = Surroundings(search, self._scope, matches, self._choice.level)
        grown.grow(demote_callers)
        return grown

    def _in_order(self, search: Search, matches: list[Match]) -> Surroundings:
        listed = Surroundings(search, self._scope, matches, self._choice.level)
        listed.list_in_order()
        return listed

    def _entries(self, search: Search, items: list[Item]) -> tuple[Entry, ...]:
        entries = []
        ceiling = 1.0
        for item in sorted(items, key=lambda item: list(HEADINGS).index(item.priority)):
            # What the graph added has no score of its own, and scores never rise down the list.
            ceiling = min(ceiling, item.score or 0.9 * ceiling)
            lines = self._index.lines(item.path)
            ranges = merged(item.parts, lines)
            line = item.parts[0].line if item.parts else 1
            code = [_excerpt(lines, start, end) for start, end in ranges] if self._request.code else []
            text, score = line_text(search.evidence, item.path, line), float(f"{ceiling:.3g}")
            priority = "should" if self._is_weak and item.priority == "must" else item.priority
            entry = Entry(item.path, priority, ranges, item.reason, score, line, text, tuple(code), item.relation)
            parts = [span for part in item.parts for span in merged([part], lines)] if code else []
            entries.append(replace(entry, parts=tuple(parts)))
        return tuple(entries)

    def _out_of_scope(self, grown: Surroundings) -> tuple[Excluded, ...]:
        scope, relevant = self._scope, grown.blocked
        if scope.among is not None and self._request.diff is None:
            everywhere = Search(self._index, self._query, None)
            relevant = {match.path: match.reason for match in everywhere.core("thorough")} | relevant
        areas: dict[str, str] = {}
        for path, why in relevant.items():
            if because := scope.why_not(path):
                areas.setdefault(scope.area_of(path), f"{why[0].lower()}{why[1:]} → excluded because: {because}")
        return tuple(Excluded(area, reason) for area, reason in areas.items())


def _joined(lists: list[list[Match]]) -> list[Match]:
    """Each file once, with all of its parts; the cores first."""
    joined: dict[str, Match] = {}
    for match in sorted((match for matches in lists for match in matches), key=lambda m: (not m.is_core, -m.score)):
        if (known := joined.get(match.path)) and match.is_core:
            symbols = list(dict.fromkeys([*known.symbols, *match.symbols]))
            joined[match.path] = known._replace(parts=[*known.parts, *match.parts], symbols=symbols)
        joined.setdefault(match.path, match)
    return list(joined.values())


def _excerpt(lines: list[str], start: int, end: int) -> Excerpt:
    shown = masked("\n".join(lines[start - 1 : end])).split("\n")
    return Excerpt(start, end, "\n".join(line[:_LONGEST_CODE_LINE] for line in shown))
