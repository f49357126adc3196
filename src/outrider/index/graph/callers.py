"""Who calls or uses a definition, directly or through something else."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from outrider.index.facts import CALLABLE_KINDS, Call
from outrider.index.graph.dialects import CONSTRUCTORS, SELF_WORDS, family_of
from outrider.index.graph.expressions import Expressions
from outrider.index.graph.hierarchy import Hierarchy
from outrider.index.graph.mentions import Mentions
from outrider.index.graph.names import Names
from outrider.index.graph.records import Edge, Meaning, Symbol, is_type
from outrider.index.graph.scope import Scope, split_name
from outrider.index.graph.variables import aliased_name


class Callers:
    def __init__(self, names: Names, expressions: Expressions, mentions: Mentions, hierarchy: Hierarchy) -> None:
        self._index, self._names, self._expressions = names.index, names, expressions
        self._mentions, self._hierarchy = mentions, hierarchy
        self.called: Callable[[Scope, Call], Meaning] = cache(expressions.called)

    def direct(self, symbol: Symbol, keep: Callable[[str], bool]) -> list[Edge]:
        is_called = symbol.definition.kind in CALLABLE_KINDS and not _is_property(symbol)
        return self.uses_of(symbol, keep, calls_only=is_called)

    def indirect(self, symbol: Symbol) -> list[Edge]:
        edges = [edge for base in self._hierarchy.above(symbol) for edge in self._dispatched(base, symbol)]
        for alias in self._aliases(symbol):
            edges += self._scan(alias, lambda path: True, calls_only=True)
        for scope, call in self._unresolved(symbol):
            if mixin := self._mixin_calling(symbol, scope, call):
                edges.append(edge_at(scope, call.line, mixin, call.arguments))
        return in_order(edges)

    def unresolved(self, function: Symbol) -> Iterator[tuple[str, int]]:
        """The places of the calls that bear its name, and that are credited to nothing."""
        for scope, call in self._unresolved(function):
            if not self._mixin_calling(function, scope, call):
                yield scope.path, call.line

    def passed(self, function: Symbol) -> Iterator[tuple[str, int]]:
        """The places where it is named but not called."""
        edges = [] if _is_property(function) else self.uses_of(function, lambda path: True, calls_only=False)
        return ((edge.path, edge.line) for edge in edges if edge.arguments is None)

    def _dispatched(self, base: Symbol, override: Symbol) -> Iterator[Edge]:
        """The calls of `base` whose receiver may be an object that has `override` in its place."""
        name = base.definition.name
        for edge in self.direct(base, lambda path: True):
            scope = self._names.scope(edge.path)
            calls = [
                call for call in scope.calls_on(edge.line) if (call.name, call.arguments) == (name, edge.arguments)
            ]
            if edge.arguments is None or any(self._may_reach(scope, call, base, override) for call in calls):
                yield edge

    def _may_reach(self, scope: Scope, call: Call, base: Symbol, override: Symbol) -> bool:
        if call.receiver == "super" or (scope.dialect.overloads and self.called(scope, call) != base):
            return False
        if not (receiver := self._expressions.receiver_type(scope, call)):
            return True
        names_the_type = split_name(call.receiver)[-1:] == [receiver.definition.name]  # as in `Base.save(self)`
        return not (names_the_type and scope.family != "rust") and self._hierarchy.may_run(override, receiver)

    def _aliases(self, function: Symbol) -> Iterator[Symbol]:
        """The definitions in its file that only rename or wrap it."""
        scope = self._names.scope(function.path)
        for definition in scope.outline.definitions:
            is_near = scope.parent(function.definition) in (definition, scope.parent(definition))
            is_other = is_near and definition.name != function.definition.name
            if is_other and aliased_name(scope, definition) == function.definition.name:
                yield Symbol(function.path, definition)

    def _unresolved(self, function: Symbol) -> Iterator[tuple[Scope, Call]]:
        """The calls of its name that lead nowhere known."""
        home, definition = self._names.scope(function.path), function.definition
        for path in sorted(self._index.calling(definition.name)):
            if family_of(self._index.files[path].language) == home.family:
                scope = self._names.scope(path)
                for call in scope.calls:
                    fits = call.receiver or definition.kind != "method" or home.dialect.implicit_self
                    if call.name == definition.name and fits and self.called(scope, call) is None:
                        yield scope, call

    def _mixin_calling(self, method: Symbol, scope: Scope, call: Call) -> Symbol | None:
        """The type that makes this call on itself, and leaves the method to those that extend it or mix it in."""
        holder = self._names.own_type(scope, call.line) if call.receiver in ("", *SELF_WORDS) else None
        return holder if holder and method in self._hierarchy.members_below(holder, call.name) else None

    def uses_of(self, symbol: Symbol, keep: Callable[[str], bool], calls_only: bool) -> list[Edge]:
        edges = list(self._scan(symbol, keep, calls_only))
        definition = symbol.definition
        if definition.kind in CALLABLE_KINDS and definition.name in (*CONSTRUCTORS, definition.owner):
            owner = self._names.owner(symbol)
            if owner and is_type(owner.definition) and self._names.scope(symbol.path).family not in ("go", "rust"):
                made = self._scan(owner, keep, calls_only=True)
                edges += [Edge(edge.path, edge.line, edge.source, symbol, edge.arguments) for edge in made]
        return in_order(edges)

    def _scan(self, symbol: Symbol, keep: Callable[[str], bool], calls_only: bool) -> Iterator[Edge]:
        for path, spellings in self._candidates(symbol, calls_only).items():
            if not keep(path) or family_of(self._index.files[path].language) != self._names.scope(symbol.path).family:
                continue
            scope = self._names.scope(path)
            callable_as = spellings | SELF_WORDS if is_type(symbol.definition) else spellings
            for call in scope.calls:
                is_named = call.name in callable_as or (call.name == "new" and call.receiver.endswith(tuple(spellings)))
                if is_named and self._means(self.called(scope, call), symbol, scope, call.line):
                    yield edge_at(scope, call.line, symbol, call.arguments)
            for name in () if calls_only else spellings:
                for line, target in self._mentions.of(scope, name):
                    if self._means(target, symbol, scope, line):
                        yield edge_at(scope, line, symbol, None)

    def _candidates(self, symbol: Symbol, calls_only: bool) -> dict[str, set[str]]:
        """The files that may use it, each with the names that it may have there."""
        scope, name = self._names.scope(symbol.path), symbol.definition.name
        paths = {symbol.path, *self._index.calling(name)}
        if not calls_only or (scope.family == "ruby" and is_type(symbol.definition)):
            paths |= self._names.shared.containing(name)
        aliases: set[tuple[str, str]] = set()
        if symbol.definition in scope.free(name):
            aliases, whole = self._names.reach(symbol.path, name)
            seeing = {symbol.path, *whole, *(path for path, _ in aliases)}
            for alias in {*scope.exported_as(name), *(alias for _, alias in aliases)} - {name, "default"}:
                aliases |= {(path, alias) for path in seeing.intersection(self._index.calling(alias))}
            if scope.family == "python" and not symbol.definition.owner:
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


def _is_property(symbol: Symbol) -> bool:
    return any("property" in mark for mark in symbol.definition.decorators)


def edge_at(scope: Scope, line: int, target: Symbol, arguments: int | None) -> Edge:
    return Edge(scope.path, line, next(iter(scope.around(line)), None), target, arguments)


def in_order(edges: Iterable[Edge]) -> list[Edge]:
    def key(edge: Edge) -> tuple[str, int, str, int, str, int]:
        target, arguments = edge.target, -1 if edge.arguments is None else edge.arguments
        return edge.path, edge.line, target.path, target.definition.line, target.definition.name, arguments

    return sorted(set(edges), key=key)
