"""Where to start in a repository, for a question that names no topic."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from outrider.find.core import Match, Search
from outrider.find.parts import Part, enclosing, main_parts, part_of, trimmed
from outrider.find.reasons import definitions_reason
from outrider.find.records import Level
from outrider.find.scope import Scope
from outrider.find.surroundings import UTILITY
from outrider.find.wording import fitting
from outrider.index.facts import VALUE_KINDS
from outrider.index.graph import Symbol
from outrider.index.history import change_counts

if TYPE_CHECKING:
    from outrider.find.architecture import Map

_FILES: dict[Level, int] = {"quick": 5, "medium": 10, "thorough": 15, "very-thorough": 25}
_CORE = 4
_ENTRY_POINTS = 4
_SHORTLIST = 40  # of one part
_UTILITY_SHARE = 0.1
_LINES = 120


def landmarks(search: Search, scope: Scope, level: Level) -> list[Match]:
    """The docs, the entry points, and then the central files of each part."""
    from outrider.find.architecture import map_of

    found = map_of(search.index, scope)
    if not found.components:
        return []
    leading = [*_documents(search, found), *_entry_points(search, found)]
    leading = leading[: _FILES[level] - 2]  # some of the code is always listed
    listed = {match.path for match in leading}
    central = [path for path in _central_files(search, found) if path not in listed][: _FILES[level] - len(leading)]
    matches = [*leading, *(_match(path, main_parts(search.index, path, _LINES)) for path in central)]
    return [match._replace(score=0.5 / (1 + place), is_core=place < _CORE) for place, match in enumerate(matches)]


def _documents(search: Search, found: "Map") -> Iterator[Match]:
    for path in dict.fromkeys(passage.path for passage in found.passages):
        own = [passage for passage in found.passages if passage.path == path]
        parts = [trimmed(search.index, path, Part(passage.start, passage.end, passage.line)) for passage in own]
        heading = own[-1].heading
        yield _match(path, parts, fitting(f'Has the section "{heading}"' if heading else "Introduces the project"))


def _entry_points(search: Search, found: "Map") -> Iterator[Match]:
    index = search.index
    for entry in [entry for entry in found.entry_points if entry.is_code][:_ENTRY_POINTS]:
        definition = enclosing(index, entry.path, entry.line) if entry.line > 1 else None
        whole = Part(1, min(_LINES, len(index.lines(entry.path))), 1)
        parts = [part_of(index, entry.path, definition) if definition else whole]
        yield _match(entry.path, parts, fitting(f"Entry point: it {entry.how}"))


def _central_files(search: Search, found: "Map") -> list[str]:
    """Those that define much, that often change, and that both use and are used. Each part has its turn."""
    index, graph = search.index, search.evidence.graph
    changes = change_counts(index.db)

    def weight(path: str) -> float:
        outline = index.outline(path)
        size = sum(1 if definition.kind in VALUE_KINDS else 3 for definition in outline.definitions)
        # A utility is imported by many, and itself needs nothing of the repository.
        links = (1 + min(30, graph.importer_count(path))) * (1 + min(10, len(graph.direct_imports(path))))
        return math.sqrt(min(size, 300) * links * (1 + changes[path])) * (_UTILITY_SHARE if UTILITY.search(path) else 1)

    worth = {}
    for part in found.components[: 2 * _FILES["very-thorough"]]:
        often_changed = sorted(part.files, key=lambda path: -changes[path])[:_SHORTLIST]
        weights = {path: weight(path) for path in (*part.files[:_SHORTLIST], *often_changed)}
        for place, path in enumerate(sorted(filter(weights.get, weights), key=lambda path: -weights[path])):
            worth[path] = weights[path] * len(part.files) ** 0.25 / (1 + place) ** 2
    return sorted(worth, key=lambda path: -worth[path])


def _match(path: str, parts: list[Part], reason: str = "") -> Match:
    symbols = [Symbol(path, part.definition) for part in parts if part.definition]
    return Match(path, 0, parts, reason or definitions_reason(parts), False, symbols)
