"""`find`, step by step: read the query, rank, choose a level, grow the list, and put it into words."""

import time
from typing import cast

from msgspec.structs import replace

from outrider.base.secrets import masked
from outrider.base.wording import counted, series
from outrider.find.core import QUICK_FILES, Match, Search, facets
from outrider.find.flows import Flow, trace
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
from outrider.find.scope import Scope
from outrider.find.spelling import corrections, respell, terms_that_occur, words_of
from outrider.find.surroundings import Item, Surroundings
from outrider.index.scan import Scanning
from outrider.index.snapshot import Snapshot
from outrider.index.store import Kept, Progress, read_index
from outrider.index.words import stem

NOTHING_FOUND = "No files found matching query"
_TOO_BROAD = "Query broader than expected for quick mode. Consider re-running with medium thoroughness."
_LONGEST_CODE_LINE = 1000


def answer(request: Request, scan: Scanning, progress: Progress | None = None, kept: Kept | None = None) -> ReadingList:
    """The reading list for a checked request. With nothing found it has no files, and its notes say why."""
    started = time.monotonic()
    found = read_index(scan, lambda index: _Answer(index, request).give(started), progress, kept=kept)
    if request.budget is None:
        return found
    from outrider.find.budget import fit

    if request.as_json:
        return fit(found, request.budget, "json")
    return fit(found, request.budget, "flat" if request.flat else "text")


def answer_from(index: Snapshot, request: Request) -> ReadingList:
    """For a caller that has the index open. No budget is applied."""
    return _Answer(index, request).give(time.monotonic())


class _Answer:
    def __init__(self, index: Snapshot, request: Request) -> None:
        self._index, self._request = index, request
        self._notes: list[str] = []
        self._flow: Flow | None = None
        self._query = self._respelled(parse_query(request.query))
        self._scope = Scope(index, self._query, request.folder, request.scope, request.exclude)
        self._notes += self._scope.notes
        self._choice = Choice(cast(Level, request.level), "as requested") if request.level else self._query.choice

    def give(self, started: float) -> ReadingList:
        request = self._request
        search, grown = self._for_query() if request.diff is None else self._for_changes(request.diff)
        if self._query.is_about_everything:
            subject = "The code to start with"
        else:
            subject = "The closest code" if request.diff is None else "The change"
        overview = self._flow.overview if self._flow else ""
        if grown.items and not overview and not request.flat:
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
        )
        if request.research_log and not request.flat and found.level != "quick":
            return replace(found, research_file=write_research_log(search, found, time.monotonic() - started))
        return found

    def _respelled(self, query: Query) -> Query:
        if query.is_about_everything or not (better := corrections(self._index, query)):
            return query
        self._notes += [f'"{word}" occurs nowhere, so "{other}" was searched for.' for word, other in better.items()]
        again = parse_query(respell(query.title, better))
        return replace(again, choice=query.choice, scope=query.scope, exclusions=query.exclusions)

    def _for_query(self) -> tuple[Search, Surroundings]:
        request = self._request
        search = self._search(self._query)
        has_source = self._index.files.has_source()
        if self._query.is_about_everything and (matches := landmarks(search, self._scope, self._choice.level)):
            return search, self._grown(search, matches[: request.k] if request.flat else matches)
        if not search.ranked or not has_source:
            self._notes = [*(self._why_nothing(search) if has_source else self._no_source()), *self._notes]
            return search, Surroundings(search, self._scope, [], self._choice.level)
        absent = [word for word in words_of(self._query) if stem(word) in search.relevance.absent]
        if absent and not self._query.is_report and not search.evidence.mentions.messages:
            self._notes.append(f"Not in this repository: {', '.join(absent)}.")
        if request.flat:
            return search, self._grown(search, search.best(request.k))

        self._flow = trace(search, self._scope)
        self._notes += self._flow.notes if self._flow else []
        if self._flow and self._flow.matches:
            in_order = Surroundings(search, self._scope, self._flow.matches, self._choice.level)
            in_order.list_in_order()
            return search, in_order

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

    def _for_changes(self, base: str) -> tuple[Search, Surroundings]:
        from outrider.find.changes import Changes

        changes = Changes(self._index, base)
        changed = changes.matches()
        matches = [match for match in changed if self._scope.allows(match.path)]
        if not self._request.level:
            self._choice = Choice("thorough", f"changes in {counted(changes.file_count, 'file')} since {base}")
        if changes.removed:
            self._notes.append(f"Removed: {series(changes.removed, 10)}.")
        if not matches and not changes.removed:
            self._notes.insert(0, f"No changed files to read since {base}: name an earlier base, as in `--diff main`.")
        names = [symbol.definition.name for match in matches for symbol in match.symbols]
        search = self._search(parse_query(" ".join(names[:10]) or "changes"))
        most = len(matches)
        if self._request.flat:
            most = self._request.k
        elif self._choice.level == "quick":
            most = QUICK_FILES
        grown = self._grown(search, matches[:most])
        grown.additional += len(matches[most:])
        grown.blocked |= {match.path: match.reason for match in changed if not self._scope.allows(match.path)}
        return search, grown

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
        grown = Surroundings(search, self._scope, matches, self._choice.level)
        if self._request.flat or not matches:
            grown.list_in_order()
        else:
            grown.grow(demote_callers)
        return grown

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
            entry = Entry(item.path, item.priority, ranges, item.reason, score, line, text, tuple(code), item.relation)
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

    def _no_source(self) -> list[str]:
        names = [path.rpartition("/")[2] for path in (*self._index.files, *self._index.left_out())]
        return [f"No source code files found in repository. Found: {series(sorted(names), 8) or 'no files'}."]

    def _why_nothing(self, search: Search) -> list[str]:
        notes = [NOTHING_FOUND]
        if self._scope.among is not None and Search(self._index, self._query, None).ranked:
            return [*notes, "It matches only code that is out of scope."]
        if passing := search.relevance.passing_mentions():
            notes.append(f"It occurs only in comments, log strings or unused names, in {series(passing)}.")
        present = [word for word in words_of(self._query) if stem(word) in search.relevance.topic and not passing]
        if terms := [*present, *terms_that_occur(self._index, self._query)]:
            notes.append(f"Terms that do occur here: {', '.join(dict.fromkeys(terms))}")
        return notes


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
