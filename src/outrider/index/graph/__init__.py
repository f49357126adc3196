"""Who imports and calls whom. Names are resolved when they are asked about; the whole graph is never loaded.

An edge is stated as a fact further up, so a call whose target is in doubt gives none.
"""

from collections.abc import Callable

from outrider.index.facts import CALLABLE_KINDS
from outrider.index.graph.callers import Callers, edge_at, in_order
from outrider.index.graph.expressions import Expressions
from outrider.index.graph.hierarchy import Hierarchy
from outrider.index.graph.importers import reach
from outrider.index.graph.lookup import lookup
from outrider.index.graph.mentions import Mentions
from outrider.index.graph.names import Names
from outrider.index.graph.records import Doubt, Edge, Meaning, Module, Symbol
from outrider.index.graph.scope import split_name
from outrider.index.snapshot import Snapshot
from outrider.index.units import is_unit

__all__ = ["Doubt", "Edge", "Graph", "Symbol"]

_WIDELY_IMPORTED = 25
_IMPORTERS = "FROM links WHERE target IN (:path, (SELECT unit FROM units WHERE path = :path)) AND path != :path"


class Graph:
    def __init__(self, index: Snapshot) -> None:
        self._index = index
        self._names = Names(index)
        self._hierarchy = Hierarchy(self._names)
        self._expressions = Expressions(self._names, self._hierarchy)
        self._mentions = Mentions(self._names, self._expressions)
        self._callers = Callers(self._names, self._expressions, self._mentions, self._hierarchy)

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
        if found:  # most tests have no importer, and then need not be parsed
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
        return in_order(
            edge_at(scope, call.line, target, call.arguments)
            for call in scope.calls
            if start <= call.line <= end and isinstance(target := self._callers.called(scope, call), Symbol)
        )

    def uses(self, path: str, start: int, end: int) -> list[Edge]:
        """What these lines call, and the types, constants and functions that they name."""
        scope = self._names.scope(path)
        named = self._mentions.between(scope, start, end) if scope.family else ()
        return in_order([*self.callees(path, start, end), *(edge_at(scope, *mention, None) for mention in named)])

    def callers(self, symbol: Symbol, keep: Callable[[str], bool] = lambda path: True) -> list[Edge]:
        """The calls of it or its overloads in the files that `keep` accepts; of a type or a value, every use."""
        return self._callers.direct(symbol, keep)

    def references(self, symbol: Symbol, keep: Callable[[str], bool] = lambda path: True) -> list[Edge]:
        """Its callers, and also where a function is passed as a value or used as a decorator."""
        return self._callers.uses_of(symbol, keep, calls_only=False)

    def indirect_callers(self, symbol: Symbol) -> list[Edge]:
        """The calls that may end in it through an interface, a base type, an alias or a mixin: each edge's target."""
        return self._callers.indirect(symbol) if symbol.definition.kind in CALLABLE_KINDS else []

    def doubts(self, symbol: Symbol) -> list[Doubt]:
        """Why a function may have more callers than `callers` and `indirect_callers` give."""
        from outrider.index.graph.doubts import doubts

        is_function = symbol.definition.kind in CALLABLE_KINDS
        return doubts(self._names, self._hierarchy, self._callers, symbol) if is_function else []


def _place_of(meaning: Meaning) -> str:
    if isinstance(meaning, Symbol):
        return meaning.path
    return meaning.place if isinstance(meaning, Module) else ""
