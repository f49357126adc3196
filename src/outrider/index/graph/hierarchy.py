"""What implements or overrides what."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from outrider.index.facts import CALLABLE_KINDS
from outrider.index.graph.dialects import CONSTRUCTORS, family_of
from outrider.index.graph.names import Names
from outrider.index.graph.records import Symbol, is_type


class Hierarchy:
    def __init__(self, names: Names) -> None:
        self._names = names
        self.above: Callable[[Symbol], list[Symbol]] = cache(self._find_above)
        self.below: Callable[[Symbol], list[Symbol]] = cache(self._find_below)

    def _find_above(self, symbol: Symbol) -> list[Symbol]:
        """A type's bases and interfaces, or their methods that a method overrides."""
        if is_type(symbol.definition):
            if self._is_go(symbol):
                return self._go_interfaces(symbol)
            return self._names.ancestors(symbol)
        owner, name = self._overriding_owner(symbol), symbol.definition.name
        if not owner:
            return []
        if self._is_go(symbol):
            return [
                method for method in self._methods_named(symbol) if self._satisfies(owner, self._names.owner(method))
            ]
        members = (self._names.member(base, name) for base in self._names.ancestors(owner))
        return _distinct(member for member in members if isinstance(member, Symbol))

    def _find_below(self, symbol: Symbol) -> list[Symbol]:
        if not is_type(symbol.definition):
            if not self._overriding_owner(symbol):
                return []
            return [
                method
                for method in self._methods_named(symbol)
                if any(self._names.same(base, symbol) for base in self.above(method))
            ]
        if self._is_go(symbol):
            methods = self._required(symbol)
            owners = map(self._names.owner, self._methods_named(methods[0]) if methods else ())
            return _distinct(owner for owner in owners if owner and self._satisfies(owner, symbol))
        found = [symbol]
        for base in found:
            found += [subtype for subtype in self._subtypes(base) if subtype not in found]
        return found[1:]

    def _subtypes(self, base: Symbol) -> Iterator[Symbol]:
        for path in self._in_family(base, self._names.shared.containing(base.definition.name)):
            for definition in self._names.scope(path).outline.definitions:
                ancestors = self._names.ancestors(Symbol(path, definition)) if definition.bases else ()
                if any(self._names.same(ancestor, base) for ancestor in ancestors):
                    yield Symbol(path, definition)

    def _overriding_owner(self, method: Symbol) -> Symbol | None:
        """Its type, if it is a method that can override or be overridden."""
        definition = method.definition
        if definition.kind not in CALLABLE_KINDS or definition.name in (*CONSTRUCTORS, definition.owner):
            return None
        owner = self._names.owner(method)
        return owner if owner and is_type(owner.definition) else None

    def _methods_named(self, like: Symbol) -> list[Symbol]:
        name = like.definition.name
        return [
            Symbol(path, definition)
            for path in self._in_family(like, self._names.shared.defining(name))
            for definition in self._names.scope(path).named.get(name, ())
            if definition.kind == "method"
        ]

    def _in_family(self, symbol: Symbol, paths: Iterable[str]) -> list[str]:
        family, files = self._names.scope(symbol.path).family, self._names.index.files
        return sorted(path for path in paths if family_of(files[path].language) == family)

    def _is_go(self, symbol: Symbol) -> bool:
        return self._names.scope(symbol.path).family == "go"

    def _go_interfaces(self, symbol: Symbol) -> list[Symbol]:
        scope = self._names.scope(symbol.path)
        own = [
            Symbol(path, method)
            for path in sorted(self._names.shared.files_in(scope.unit) or [symbol.path])
            for method in self._names.scope(path).methods
            if method.owner == symbol.definition.name
        ]
        owners = (self._names.owner(base) for method in own for base in self.above(method))
        return _distinct(owner for owner in owners if owner)

    def _required(self, interface: Symbol) -> list[Symbol]:
        if interface.definition.kind != "interface":
            return []
        return [
            Symbol(part.path, method)
            for part in (interface, *self._names.ancestors(interface))
            for method in self._names.scope(part.path).methods
            if method.owner == part.definition.name
        ]

    def _satisfies(self, type_: Symbol, interface: Symbol | None) -> bool:
        """In Go, a type implements every interface whose methods it has."""
        if not interface or type_.definition.kind == "interface" or not (required := self._required(interface)):
            return False
        return all(self._has(type_, method) for method in required)

    def _has(self, type_: Symbol, method: Symbol) -> bool:
        own = self._names.member(type_, method.definition.name)
        return isinstance(own, Symbol) and self._parameter_count(own) == self._parameter_count(method)

    def _parameter_count(self, function: Symbol) -> int:
        return len(self._names.scope(function.path).code.parameter_texts(function.definition))


def _distinct(symbols: Iterable[Symbol]) -> list[Symbol]:
    return list(dict.fromkeys(symbols))
