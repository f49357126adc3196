"""Who imports and calls whom. Names are resolved when they are asked about; the whole graph is never loaded.

An edge is stated as a fact further up, so a call whose target is in doubt gives none.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from outrider.index.facts import CALLABLE_KINDS, Call
from outrider.index.graph.dialects import CONSTRUCTORS, SELF_WORDS, family_of
from outrider.index.graph.expressions import Expressions
from outrider.index.graph.hierarchy import Hierarchy
from outrider.index.graph.importers import reach
from outrider.index.graph.lookup import lookup
from outrider.index.graph.mentions import Mentions
from outrider.index.graph.names import Names
from outrider.index.graph.records import Edge, Meaning, Module, Symbol, is_type
from outrider.index.graph.scope import Scope, split_name
from outrider.index.snapshot import Snapshot
from outrider.index.units import is_unit

__all__ = ["Edge", "Graph", "Symbol"]

_WIDELY_IMPORTED = 25
_IMPORTERS = "FROM links WHERE target IN (:path, (SELECT unit FROM units WHERE path = :path)) AND path != :path"


class Graph:
    def __init__(self, index: Snapshot) -> None:
        self._index = index
        self._names = Names(index)
        self._expressions = Expressions(self._names)
        self._hierarchy = Hierarchy(self._names)
        self._mentions = Mentions(self._names, self._expressions)
        self._called: Callable[[Scope, Call], Meaning] = cache(self._expressions.called)

    def imports(self, path: str) -> list[str]:
        """The files that it imports: for a name, the one that defines it; of a package, those whose names it uses."""
        scope = self._names.scope(path)
        found: set[str] = set()
        units = {scope.unit} if scope.family != "rust" else set()
        for binding in (bound for bindings in scope.bindings.values() for bound in bindings if bound.target):
            place = _place_of(self._names.follow(binding)) or binding.target
            (units if is_unit(place) else found).add(place)
        found.update(scope.unbound_targets)
        if visible := {file for unit in units - {""} for file in self._names.shared.files_in(unit)} - found - {path}:
            found.update(self._mentions.files_named(scope, visible))
        return sorted(file for file in found - {path} if not is_unit(file))

    def direct_imports(self, path: str) -> list[str]:
        """The files that its import statements lead to. Much quicker than `imports`."""
        found = self._index.db.execute("SELECT DISTINCT target FROM links WHERE path = ? ORDER BY target", (path,))
        return [target for (target,) in found if not is_unit(target)]

    def importers(self, path: str) -> list[str]:
        """The files that import it or one of its names, or that use it as part of their package."""
        scope = self._names.scope(path)
        direct = self._index.db.execute("SELECT path FROM links WHERE target = ?", (path,))
        found = {importer for (importer,) in direct}
        found.update(importer for importer, _ in reach(self._index.db, path, scope.offered_names).named)
        if scope.unit and scope.family != "rust":
            outside = self._index.db.execute(f"SELECT path {_IMPORTERS}", {"path": path})
            near = {*self._names.shared.files_in(scope.unit), *(importer for (importer,) in outside)} - found - {path}
            found.update(self._mentions.files_naming(scope, near))
        return sorted(found - {path})

    def importer_count(self, path: str) -> int:
        """How many files import it or its package directly."""
        return int(self._index.db.execute(f"SELECT count(DISTINCT path) {_IMPORTERS}", {"path": path}).fetchone()[0])

    def is_widely_imported(self, path: str) -> bool:
        return self.importer_count(path) >= _WIDELY_IMPORTED

    def lookup(self, name: str) -> list[Symbol]:
        """The definitions of `charge`, `Service.charge`, `pay.service.charge` or `pay/service.py:charge`."""
        return lookup(self._names, name)

    def member(self, path: str, name: str) -> Symbol | None:
        """What a name, which may be dotted, means in this file."""
        parts = split_name(name)
        meaning = self._names.descend(Module(path), parts) or self._names.named(self._names.scope(path), parts, 0)
        return meaning if isinstance(meaning, Symbol) else None

    def same(self, one: Symbol, other: Symbol) -> bool:
        """Whether they are one thing: overloads, or the parts of a type that is defined in several places."""
        return self._names.same(one, other)

    def implementations(self, symbol: Symbol) -> list[Symbol]:
        """The types that extend or implement a type, or the methods that override a method, however indirectly."""
        return self._hierarchy.below(symbol)

    def implemented(self, symbol: Symbol) -> list[Symbol]:
        """The other way round: a type's bases and interfaces, or the methods that a method overrides."""
        return self._hierarchy.above(symbol)

    def callees(self, path: str, start: int, end: int) -> list[Edge]:
        """What these lines call."""
        scope = self._names.scope(path)
        return _in_order(
            _edge(scope, call.line, target, call.arguments)
            for call in scope.calls
            if start <= call.line <= end and isinstance(target := self._called(scope, call), Symbol)
        )

    def uses(self, path: str, start: int, end: int) -> list[Edge]:
        """What these lines call, and the types, constants and functions that they name."""
        scope = self._names.scope(path)
        named = self._mentions.between(scope, start, end) if scope.family else ()
        return _in_order([*self.callees(path, start, end), *(_edge(scope, *mention, None) for mention in named)])

    def callers(self, symbol: Symbol, keep: Callable[[str], bool] = lambda path: True) -> list[Edge]:
        """The calls of it or its overloads in the files that `keep` accepts; of a type or a value, every use."""
        definition = symbol.definition
        is_property = any("property" in mark for mark in definition.decorators)
        return self._uses_of(symbol, keep, calls_only=definition.kind in CALLABLE_KINDS and not is_property)

    def references(self, symbol: Symbol, keep: Callable[[str], bool] = lambda path: True) -> list[Edge]:
        """Its callers, and also where a function is passed as a value or used as a decorator."""
        return self._uses_of(symbol, keep, calls_only=False)

    def _uses_of(self, symbol: Symbol, keep: Callable[[str], bool], calls_only: bool) -> list[Edge]:
        edges = list(self._scan(symbol, keep, calls_only))
        definition = symbol.definition
        if definition.kind in CALLABLE_KINDS and definition.name in (*CONSTRUCTORS, definition.owner):
            owner = self._names.owner(symbol)
            if owner and is_type(owner.definition) and self._names.scope(symbol.path).family not in ("go", "rust"):
                made = self._scan(owner, keep, calls_only=True)
                edges += [Edge(edge.path, edge.line, edge.source, symbol, edge.arguments) for edge in made]
        return _in_order(edges)

    def _scan(self, symbol: Symbol, keep: Callable[[str], bool], calls_only: bool) -> Iterator[Edge]:
        for path, spellings in self._candidates(symbol, calls_only).items():
            if not keep(path) or family_of(self._index.files[path].language) != self._names.scope(symbol.path).family:
                continue
            scope = self._names.scope(path)
            callable_as = spellings | SELF_WORDS if is_type(symbol.definition) else spellings
            for call in scope.calls:
                is_named = call.name in callable_as or (call.name == "new" and call.receiver.endswith(tuple(spellings)))
                if is_named and self._means(self._called(scope, call), symbol, scope, call.line):
                    yield _edge(scope, call.line, symbol, call.arguments)
            for name in () if calls_only else spellings:
                for line, target in self._mentions.of(scope, name):
                    if self._means(target, symbol, scope, line):
                        yield _edge(scope, line, symbol, None)

    def _candidates(self, symbol: Symbol, calls_only: bool) -> dict[str, set[str]]:
        """The files that may use it, each with the names that it may have there."""
        scope, name = self._names.scope(symbol.path), symbol.definition.name
        paths = {symbol.path, *self._index.calling(name)}
        if not calls_only or (scope.family == "ruby" and is_type(symbol.definition)):
            paths |= self._names.shared.containing(name)
        aliases: set[tuple[str, str]] = set()
        if symbol.definition in scope.free(name):
            offered = {name, *(outer for outer, inner in scope.renamed_exports.items() if inner == name)}
            aliases, whole = reach(self._index.db, symbol.path, offered)
            seeing = {symbol.path, *whole, *(path for path, _ in aliases)}
            for alias in {*offered, *(alias for _, alias in aliases)} - {name, "default"}:
                aliases |= {(path, alias) for path in seeing.intersection(self._index.calling(alias))}
            if scope.family in ("python", "javascript") and not symbol.definition.owner:
                paths &= seeing
        spellings = {path: {name} for path in paths}
        for path, alias in aliases:
            spellings.setdefault(path, set()).add(alias)
        return dict(sorted(spellings.items()))

    def _means(self, target: Meaning, symbol: Symbol, scope: Scope, line: int) -> bool:
        if not isinstance(target, Symbol) or target.definition.name != symbol.definition.name:
            return False
        if self._names.same(target, symbol):
            return True
        return (
            scope.family == "c"
            and target.path != scope.path
            and symbol in self._names.shared.global_candidates(scope, symbol.definition.name, scope.around(line))
        )


def _place_of(meaning: Meaning) -> str:
    if isinstance(meaning, Symbol):
        return meaning.path
    return meaning.place if isinstance(meaning, Module) else ""


def _edge(scope: Scope, line: int, target: Symbol, arguments: int | None) -> Edge:
    return Edge(scope.path, line, next(iter(scope.around(line)), None), target, arguments)


def _in_order(edges: Iterable[Edge]) -> list[Edge]:
    def key(edge: Edge) -> tuple[str, int, str, int, str, int]:
        target, arguments = edge.target, -1 if edge.arguments is None else edge.arguments
        return edge.path, edge.line, target.path, target.definition.line, target.definition.name, arguments

    return sorted(set(edges), key=key)
