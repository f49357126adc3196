"""What lies around the core in the graph: what it uses, its callers, tests and config, and all that is further off."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from posixpath import dirname
from typing import NamedTuple

from outrider.base.patterns import lazy
from outrider.find.core import Match, Search
from outrider.find.evidence import all_path_terms, path_terms
from outrider.find.focus import relevant_parts
from outrider.find.parts import Part, merged, part_around, part_of
from outrider.find.reasons import callee_reason, callee_relation, caller_reason, match_reason, use_reason
from outrider.find.records import Level, Priority, Relation, UsesListed
from outrider.find.relevance import GENERIC_TERMS, effective_role
from outrider.find.scope import Scope
from outrider.find.utilities import is_named_for_topic, is_utility, is_utility_file
from outrider.find.wording import fitting, label
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition
from outrider.index.graph import Edge, Symbol

MEDIUM_CALLERS = 3
MOST_FILES = 100
_MOST_TESTS = 10
_MOST_CONFIG = 5
_MOST_ASTRAY = 3
_MOST_PARTS = 4  # of a file that is not in the core
UTILITY = lazy(r"(^|/|_)(utils?|utilities|helpers?|compat|types|constants)(\.\w+$|/)", re.IGNORECASE)
_TOOLING = lazy(r"^\.(?!env)|^examples/|(^|/)(pyproject\.toml|tox\.ini|setup\.cfg|package\.json|Makefile)$")
_TEST_MARK = lazy(r"(?<!conf)test|[._]spec\.|\.bats$|\[fact|^\w+ \w+ \w", re.IGNORECASE)
_PASSING_METHODS = ("go", "javascript", "typescript", "tsx")


class Item(NamedTuple):
    """A file on the list while the list is being made."""

    path: str
    priority: Priority
    parts: list[Part]
    reason: str
    score: float
    relation: Relation | None


class Surroundings:
    """Grows a list from its core. The first reason to list a file is the one that it keeps."""

    def __init__(self, search: Search, scope: Scope, matches: list[Match], level: Level) -> None:
        self._search, self.scope, self.level = search, scope, level
        self._index, self._graph = search.index, search.evidence.graph
        self.items: dict[str, Item] = {}
        self.matches = matches
        self.used: list[Edge] = []  # by the core's relevant parts
        self.callers: list[Edge] = []  # of the core's definitions
        self.blocked: dict[str, str] = {}  # excluded files that would have been listed, and why
        self.distant: set[str] = set()  # files that only a chain of imports leads to
        self.additional = 0

    @property
    def core(self) -> list[Match]:
        return [match for match in self.matches if match.is_core]

    @property
    def is_a_map(self) -> bool:
        return self._search.query.is_about_everything

    def list_in_order(self) -> None:
        """The matches alone, as they were ranked."""
        for match in self.matches:
            self._add_match(match, "must" if match.is_core else "should")

    def _add_matches(self) -> None:
        calling = _grouped(self.callers if self._search.relevance.entity else (), lambda edge: edge.path)
        for match in self.matches:
            if match.is_core:
                self._add_match(match, "must")
            elif match.path in calling and match.path not in self._search.evidence.mentions.symbols:
                self._add_caller(match.path, calling[match.path], match.score)
                self.matches = [other for other in self.matches if other is not match]
            else:
                # Code that has the topic in no definition imports it or passes it on.
                is_passing = self._index.outline(match.path).imports and not match.symbols
                priority: Priority = "reference" if is_passing and not self._search.query.is_report else "should"
                self._add_match(match, priority)

    def grow(self, demote_callers: bool) -> None:
        if self.is_a_map:  # it has chosen its own files
            self.list_in_order()
            if self.level == "very-thorough":
                source = (path for path, file in self._index.files.items() if file.role == "source" and file.language)
                self.additional = sum(path not in self.items and self.scope.allows(path) for path in source)
            return
        if demote_callers:
            self._demote_callers()
        self._find_edges()
        if self.level == "quick":
            self._add_matches()
            return
        self._demote_used()
        self._add_matches()
        self._add_callers()
        self._add_used()
        if self.level != "medium":
            self._add_tests()
            self._add_config()
            self._add_imports()
        if self.level == "very-thorough":
            self._add_transitively()

    def _demote_callers(self) -> None:
        """A caller has the query's words too. Left among the matches, it would escape the limit on callers."""
        best, *others = self.matches
        paths = {match.path for match in others if not self._search.is_named_for_topic(match.path, best.path)}
        paths |= {match.path for match in others if not match.is_core}
        if self._search.query.is_report:  # a report's fix is often in a caller that has more of its words
            paths = {path for path in paths if self._search.matches_only_by(path, best.symbols)}
        if not paths:
            return
        calling = {edge.path for symbol in best.symbols for edge in self.users(symbol, paths.__contains__)}
        self.matches = [best, *(match for match in others if match.path not in calling)]

    def _demote_used(self) -> None:
        """A runner-up that matches only by what the core uses of it is better explained by that."""
        used = {edge.target for edge in self.used}
        self.matches = [
            match for match in self.matches if match.is_core or not match.symbols or set(match.symbols) - used
        ]

    def _find_edges(self) -> None:
        def may_call(path: str) -> bool:
            if self.level == "quick":
                return any(match.path == path for match in self.matches)
            return self.level != "medium" or self._index.files[path].role in ("source", "example")

        used, callers = [], []
        for match in self.core:
            ranges = merged(match.parts, self._index.lines(match.path))
            found = [edge for start, end in ranges for edge in self._graph.uses(match.path, start, end)]
            used += sorted(found, key=partial(_place_among, match.parts))
            callers += [edge for symbol in self._called_as(match) for edge in self.users(symbol, may_call)]
        self.used = self._in_scope(used, lambda edge: edge.target.path, callee_reason)
        self.callers = self._in_scope(callers, lambda edge: edge.path, use_reason)

    def users(self, symbol: Symbol, keep: Callable[[str], bool]) -> list[Edge]:
        """A handler is passed to its route, not called. Looking for that costs more, and few languages pass methods."""
        may_be_passed = not symbol.definition.owner or self._index.files[symbol.path].language in _PASSING_METHODS
        return (self._graph.references if may_be_passed else self._graph.callers)(symbol, keep)

    def _called_as(self, match: Match) -> list[Symbol]:
        """A constructor is called by its type's name."""
        symbols = []
        for symbol in match.symbols:
            definition = symbol.definition
            if definition.name in ("__init__", "constructor", "initialize", "__construct", definition.owner):
                symbol = self._graph.member(match.path, definition.owner) or symbol
            symbols.append(symbol)
        return list(dict.fromkeys(symbols))

    def _in_scope(
        self, edges: list[Edge], far_end: Callable[[Edge], str], why: Callable[[list[Edge]], str]
    ) -> list[Edge]:
        for path, own in _grouped(edges, far_end).items():
            if not self.scope.allows(path) and (self.level != "medium" or not self._is_support(path)):
                self.blocked.setdefault(path, why(own))
        return [edge for edge in edges if self.scope.allows(far_end(edge))]

    def _add_callers(self) -> None:
        by_file = _grouped((edge for edge in self.callers if not self._is_support(edge.path)), lambda edge: edge.path)
        core = {match.path for match in self.core}
        order = [path for path in by_file if path not in core]
        order.sort(key=lambda path: (self._index.files[path].role != "source", min(map(caller_order, by_file[path]))))
        if self.level == "medium":
            listed = [path for path in order if path in self.items]
            chosen = [path for path in order if path not in self.items][: max(0, MEDIUM_CALLERS - len(listed))]
            self.additional = len(order) - len(listed) - len(chosen)
            order = chosen
        for path in order:
            self._add_caller(path, by_file[path])

    def _add_caller(self, path: str, edges: list[Edge], score: float = 0) -> None:
        parts = list(dict.fromkeys(part_around(edge.line, edge.source, longest=50) for edge in edges))
        most = 2 if self.level in ("quick", "medium") else _MOST_PARTS
        self._add(path, "should", parts[:most], caller_reason(edges), score, UsesListed())

    def _add_used(self) -> None:
        by_file = _grouped(self.used, lambda edge: edge.target.path)
        astray = [path for path, edges in by_file.items() if path not in self.items and self._is_astray(path, edges)]
        for path, edges in by_file.items():
            if self.level == "medium" and (self._is_support(path) or path in astray[_MOST_ASTRAY:]):
                continue
            priority = self._priority_of_used(path, edges)
            # A report's fix may be in whatever its code calls, however common that is.
            if self.level != "very-thorough" and not (self._search.query.is_report and priority == "should"):
                edges = [edge for edge in edges if not is_utility(self._search, edge.target)]
            if edges:
                edges.sort(key=lambda edge: edge.target.definition.kind not in CALLABLE_KINDS)
                targets = list(dict.fromkeys(edge.target.definition for edge in edges))[:_MOST_PARTS]
                parts = [part_of(self._index, path, definition, longest=60) for definition in targets]
                priority = self._priority_of_used(path, edges)
                self._add(path, priority, parts, callee_reason(edges), relation=callee_relation(edges))

    def _is_astray(self, path: str, edges: list[Edge]) -> bool:
        """Whether nothing used of it is named for the topic, and it is only for reference or a lesser match."""
        search = self._search
        if any(is_named_for_topic(search, path, edge.target.definition.name) for edge in edges):
            return False
        is_for_the_best = search.query.is_report or any(edge.path == self.matches[0].path for edge in edges)
        return not is_for_the_best or self._priority_of_used(path, edges) == "reference"

    def _priority_of_used(self, path: str, edges: list[Edge]) -> Priority:
        is_common = bool(UTILITY.search(path)) or self._graph.is_widely_imported(path)
        targets = [edge.target.definition for edge in edges]
        is_needed = any(target.kind in CALLABLE_KINDS or _is_error(target) for target in targets)
        return "should" if (is_needed and not is_common) or self._is_support(path) else "reference"

    def _add_tests(self) -> None:
        files, evidence = self._index.files, self._search.evidence
        calling = _grouped((edge for edge in self.callers if files[edge.path].role == "test"), lambda edge: edge.path)
        importing = {path: match.path for match in self.core[::-1] for path in self._graph.importers(match.path)}
        importing = {path: of for path, of in importing.items() if files[path].role == "test"}
        ranked = evidence.best_of_role("test", 3 * _MOST_TESTS)
        names = [path_terms(match.path)[0] for match in self.core]

        def is_namesake(path: str) -> bool:
            return any(name and name <= all_path_terms(path) for name in names)

        relevance = self._search.relevance
        on_topic = [path for path in ranked if relevance.counts(path) and relevance.has_title_in_one_place(path)]
        titled = [path for path in ranked if not (relevance.topic - GENERIC_TERMS).isdisjoint(path_terms(path)[0])]
        by_words = [*on_topic[:2], *titled[:2], *[path for path in ranked if is_namesake(path)][:2]]
        by_words = [path for path in by_words if self._index.calls(path) and relevance.has_entity(path)]
        # Where a great many tests import the core, doing so says nothing.
        telling = [path for path in importing if len(importing) <= _MOST_TESTS or path in ranked or is_namesake(path)]
        related = {*calling, *filter(self._has_tests, (*telling, *by_words))} - self.items.keys()
        place = {path: number for number, path in enumerate(ranked)}
        order = sorted(
            filter(self.scope.allows, related),
            key=lambda path: (path not in calling, path not in by_words, place.get(path, len(place)), path),
        )
        most = max(_MOST_TESTS, sum(path in calling for path in order) + 2)
        self.additional += len(order[most:])
        for path in order[:most]:
            if path in calling:
                self._add_caller(path, calling[path])
            elif (parts := relevant_parts(evidence, path, 60, 0.5)) or path not in importing:
                self._add(path, "should", parts, match_reason(evidence, path, parts))
            else:
                self._add_importer(path, "should", importing[path])

    def _has_tests(self, path: str) -> bool:
        """Among the tests lie their fixtures and helpers."""
        marks = (
            f"{definition.name} {' '.join(definition.decorators)}"
            for definition in self._index.outline(path).definitions
        )
        return any(map(_TEST_MARK.search, (path.rpartition("/")[2], *marks)))

    def _add_config(self) -> None:
        evidence, relevance = self._search.evidence, self._search.relevance
        found = [ranked.path for ranked in self._search.ranked if effective_role(self._index, ranked.path) == "config"]
        found += evidence.best_of_role("config", 2 * _MOST_CONFIG)

        def is_on_topic(path: str) -> bool:
            # A repository's own tooling has many common words, and configures none of the product.
            is_tooling = bool(_TOOLING.search(path))
            is_enough = relevance.has_title_in_one_place(path) if is_tooling else relevance.coverage(path) >= 0.3
            return is_enough and relevance.counts(path) and relevance.has_entity(path)

        for path in list(filter(is_on_topic, dict.fromkeys(found)))[:_MOST_CONFIG]:
            parts = relevant_parts(evidence, path, 40, 0.5)
            self._add(path, "should", parts, match_reason(evidence, path, parts))

    def _add_imports(self) -> None:
        for match in self.core:
            for path in filter(self.scope.allows, self._graph.imports(match.path)):
                if self._is_support(path):
                    self._add(path, "should", *self._imported(path, match.path))
                elif self.level == "very-thorough" or not is_utility_file(self._search, path):
                    self._add(path, "reference", *self._imported(path, match.path))

    def _add_transitively(self) -> None:
        """The core stays. Half of the room goes to its neighbours and the rest to all, the most imported first."""
        start = [match.path for match in self.matches]
        imported = dict(self._reach(start, self._graph.imports))
        importing = dict(self._reach(start, self._graph.importers))
        reached = {*self.items, *imported, *importing} - set(start)
        support = set(list(filter(self._is_support, self.items))[: _MOST_TESTS + _MOST_CONFIG])

        def order(path: str) -> tuple[int, bool, bool, str]:
            return -self._graph.importer_count(path), path not in self.items, path not in support, path

        ordered = sorted(reached, key=order)
        near = [path for path in ordered if path in self.items][: MOST_FILES // 2]
        kept = list(dict.fromkeys([*start, *near, *ordered]))[:MOST_FILES]
        self.additional = len(reached) + len(start) - len(kept)
        self.items = {path: item for path, item in self.items.items() if path in kept}
        self.distant = set(kept) - self.items.keys()
        for path in kept:
            if path in imported:
                self._add(path, "reference", *self._imported(path, imported[path]))
            elif path in importing:
                priority: Priority = "should" if self._is_support(path) else "reference"
                self._add_importer(path, priority, importing[path])

    def _reach(self, start: list[str], step: Callable[[str], list[str]]) -> Iterator[tuple[str, str]]:
        """Each file that `step` leads to, with the one that it was reached from. Excluded files lead nowhere."""
        queue, seen = list(start), set(start)
        for path in queue:
            for other in step(path):
                if other not in seen and self.scope.allows(other):
                    seen.add(other)
                    queue.append(other)
                    yield other, path

    def _imported(self, path: str, importer: str) -> tuple[list[Part], str]:
        names = {statement.name for statement in self._index.outline(importer).imports}
        taken = [
            definition
            for definition in self._index.outline(path).definitions
            if definition.name in names and not definition.owner
        ]
        taken.sort(key=lambda definition: definition.kind in VALUE_KINDS)
        parts = [part_of(self._index, path, definition, longest=60) for definition in taken[:_MOST_PARTS]]
        words = "Used by" if self._is_in_a_package(importer) else "Imported by"
        return parts, _with_path(f"Defines {label(taken[0])}, imported by" if taken else words, importer)

    def _add_importer(self, path: str, priority: Priority, imported: str) -> None:
        if self._is_in_a_package(path):
            self._add(path, priority, (), _with_path("Uses", imported), relation=UsesListed())
        else:
            self._add(path, priority, (), _with_path("Imports", imported))

    def _is_in_a_package(self, path: str) -> bool:
        """The files of one package use each other with no import."""
        return bool(self._index.outline(path).package)

    def _is_support(self, path: str) -> bool:
        return effective_role(self._index, path) in ("test", "config")

    def _add(
        self,
        path: str,
        priority: Priority,
        parts: Iterable[Part],
        reason: str,
        score: float = 0,
        relation: Relation | None = None,
    ) -> None:
        self.items.setdefault(path, Item(path, priority, list(parts), reason, score, relation))

    def _add_match(self, match: Match, priority: Priority) -> None:
        self._add(match.path, priority, match.parts, match.reason, match.score, match.relation)


def caller_order(edge: Edge) -> tuple[bool, int, str]:
    """The core file's folder or one directly below it; then more arguments; then path order."""
    home, folder = dirname(edge.target.path), dirname(edge.path)
    return home not in (folder, dirname(folder)), -(edge.arguments or 0), edge.path


def _is_error(definition: Definition) -> bool:
    return any(name.endswith(("Error", "Exception")) for name in (definition.name, *definition.bases))


def _place_among(parts: list[Part], edge: Edge) -> int:
    return next((place for place, part in enumerate(parts) if part.start <= edge.line <= part.end), len(parts))


def _with_path(words: str, path: str) -> str:
    return fitting(f"{words} {path}", f"{words} {'/'.join(path.split('/')[-2:])}", f"{words} {path.rpartition('/')[2]}")


def _grouped(edges: Iterable[Edge], key: Callable[[Edge], str]) -> dict[str, list[Edge]]:
    groups = defaultdict(list)
    for edge in edges:
        groups[key(edge)].append(edge)
    return groups
