"""Where to start in a repository, for a question that names no topic."""

import math

from outrider.base.patterns import lazy
from outrider.find.core import Match, Search
from outrider.find.parts import main_parts
from outrider.find.reasons import definitions_reason
from outrider.find.records import Level
from outrider.find.scope import Scope
from outrider.find.surroundings import UTILITY
from outrider.index.graph import Symbol
from outrider.index.history import change_counts

_FILES: dict[Level, int] = {"quick": 5, "medium": 5, "thorough": 8, "very-thorough": 15}
_CORE = 4
_ENTRY_POINTS = 2
_SHORTLIST = 300
_UTILITY_SHARE = 0.3
_ENTRY_NAME = lazy(r"([^/]+/){0,2}(__main__|main|cli|server|app)\.\w+")


def landmarks(search: Search, scope: Scope, level: Level) -> list[Match]:
    """Entry points, then the source files that define much, that many import and that often change."""
    index, graph = search.index, search.evidence.graph
    source = [path for path, file in index.files.items() if file.role == "source" and file.language]
    source = sorted(filter(scope.allows, source), key=lambda path: (path.count("/"), path))[: 20 * _SHORTLIST]
    changes = change_counts(index.db)
    shortlist = sorted(source, key=lambda path: -(1 + graph.importer_count(path)) * (1 + changes[path]))[:_SHORTLIST]

    def weight(path: str) -> float:
        size = len(index.outline(path).definitions)
        share = _UTILITY_SHARE if UTILITY.search(path) else 1
        return math.sqrt(size * (1 + graph.importer_count(path))) * (1 + changes[path]) * share

    entries = [path for path in source if _ENTRY_NAME.fullmatch(path) and weight(path)][:_ENTRY_POINTS]
    chosen = list(dict.fromkeys([*entries, *sorted(filter(weight, shortlist), key=weight, reverse=True)]))
    matches = []
    for place, path in enumerate(chosen[: _FILES[level]]):
        parts = main_parts(index, path, 120)
        symbols = [Symbol(path, part.definition) for part in parts if part.definition]
        matches.append(Match(path, 0.5 / (1 + place), parts, definitions_reason(parts), place < _CORE, symbols))
    return matches
