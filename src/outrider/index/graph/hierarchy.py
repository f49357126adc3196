"""What implements or overrides what."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from outrider.index.facts import CALLABLE_KINDS
from outrider.index.graph.blocks import block_base, rust_implementations
from outrider.index.graph.dialects import CONSTRUCTORS, family_of
from outrider.index.graph.names import Names
from outrider.index.graph.overloads import overloads
from outrider.index.graph.records import FOREIGN, Meaning, Symbol, is_type
from outrider.index.graph.scope import Scope, split_name
from outrider.index.graph.structural import Structural

# Bases that call none of their subtypes' ordinary methods.
_IDLE_BASES = frozenset({"object", "Object", "ABC", "Generic", "Protocol", "Serializable", "Cloneable", "NamedTuple"})


class Hierarchy:
    def __init__(self, names: Names) -> None:
        self._names, self._structural = names, Structural(names)
        self.above: Callable[[Symbol], list[Symbol]] = cache(self._find_above)
        self.below: Callable[[Symbol], list[Symbol]] = cache(self._find_below)
        self._subtypes: Callable[[Symbol], list[Symbol]] = cache(self._find_subtypes)
        self._namesakes: Callable[[str, str], list[Symbol]] = cache(self._find_namesakes)

    def is_a(self, subtype: Symbol, base: Symbol) -> bool:
        ancestors = (subtype, *self._names.ancestors(subtype))
        return any(self._names.same(known, base) for known in ancestors) or self._structural.satisfies(subtype, base)

    def may_run(self, method: Symbol, receiver: Symbol) -> bool:
        """Whether an object that is declared to be a `receiver` can have this method as its own."""
        owner = self._names.owner(method)
        if not owner or not is_type(owner.definition) or self._scope(method).family == "rust":
            return any(self._names.owner(base) == receiver for base in self.above(method))
        if self._scope(method).family == "go" and receiver.definition.kind != "interface":
            receiver = self._embedded_interface(receiver, method.definition.name) or receiver
        return self.is_a(owner, receiver) or any(self.is_a(heir, receiver) for heir in self._heirs(method, owner))

    def members_below(self, holder: Symbol, name: str) -> list[Symbol]:
        """What the name means in the types that extend this one or mix it in."""
        members = (self._names.member(subtype, name) for subtype in self._subtypes(holder))
        return _distinct(member for member in members if _is_method(member))

    def outside_bases(self, method: Symbol) -> list[str]:
        """The types from outside the repository whose method it may override, as they are written."""
        scope, line = self._scope(method), method.definition.line
        if not self._can_override(method):
            return []
        written, owner = block_base(scope, method.definition), self._names.owner(method)
        if written and not isinstance(self._names.named(scope, written.parts, line), Symbol):
            return [written.parts[-1]]
        return self.outside_ancestors(owner) if owner and scope.family not in ("go", "rust") else []

    def outside_ancestors(self, subtype: Symbol) -> list[str]:
        return [
            base
            for holder in (subtype, *self._names.ancestors(subtype))
            for base in holder.definition.bases
            if self._names.base(holder, split_name(base)) in (None, FOREIGN)
            and not _IDLE_BASES.intersection(re.findall(r"\w+", base))
        ]

    def _embedded_interface(self, struct: Symbol, name: str) -> Symbol | None:
        """The one that gives it this method. Any implementation may be stored there."""
        member = self._names.member(struct, name)
        interfaces = (base for base in self._names.ancestors(struct) if base.definition.kind == "interface")
        return next((base for base in interfaces if member and self._names.member(base, name) == member), None)

    def _find_above(self, symbol: Symbol) -> list[Symbol]:
        """A type's bases and interfaces, or their methods that a method overrides."""
        if not is_type(symbol.definition):
            return _distinct(self._overridden(symbol)) if self._can_override(symbol) else []
        scope, ancestors = self._scope(symbol), self._names.ancestors(symbol)
        if scope.family == "rust":
            return _distinct([*ancestors, *(trait for trait, target in self._rust_pairs(symbol) if target == symbol)])
        methods = [method for holder in (symbol, *ancestors) for method in self._names.methods(holder)]
        implicit = [interface for method in methods for interface in self._interfaces_with(method)]
        return _distinct([*ancestors, *(found for found in implicit if self._structural.satisfies(symbol, found))])

    def _find_below(self, symbol: Symbol) -> list[Symbol]:
        if not is_type(symbol.definition):
            namesakes = self._named_like(symbol) if self._can_override(symbol) else []
            return [method for method in namesakes if self._overrides(method, symbol)]
        found = self._subtypes(symbol)
        if self._scope(symbol).family == "rust":
            return _distinct([*found, *(target for trait, target in self._rust_pairs(symbol) if trait == symbol)])
        if not (required := self._structural.required(symbol)):
            return found
        rarest = min(required, key=lambda method: len(self._named_like(method)))
        owners = _distinct(map(self._names.owner, self._named_like(rarest)))
        types = [known for owner in owners for known in (owner, *self._subtypes(owner))]
        return _distinct([*found, *(known for known in types if self._structural.satisfies(known, symbol))])

    def _overrides(self, method: Symbol, base: Symbol) -> bool:
        if self._scope(base).dialect.overloads:
            return base in self.above(method)
        return any(self._names.same(found, base) for found in self.above(method))

    def _overridden(self, method: Symbol) -> Iterator[Symbol]:
        scope, owner = self._scope(method), self._names.owner(method)
        if not any(not self._names.same(other, method) for other in self._named_like(method)):
            return
        is_in_type = owner is not None and is_type(owner.definition) and scope.family != "rust"
        if not (owner and is_in_type):
            if base := self._block_base(method, owner):
                yield from self._counterparts(method, [base, *self._names.ancestors(base)])
            return
        for holder in (owner, *self._heirs(method, owner)):
            # To embed a struct is not to extend it: its methods never call those of the outer one.
            bases = [] if scope.family == "go" else self._names.ancestors(holder)
            implicit = [found for found in self._interfaces_with(method) if self._structural.satisfies(holder, found)]
            yield from self._counterparts(method, [*bases, *implicit])

    def _block_base(self, method: Symbol, owner: Symbol | None) -> Symbol | None:
        scope = self._scope(method)
        if written := block_base(scope, method.definition):
            base = self._names.named(scope, written.parts, method.definition.line)
            return base if isinstance(base, Symbol) and is_type(base.definition) else None
        enum = self._names.owner(owner) if owner else None  # a constant of a Java enum may have a body
        return enum if enum and enum.definition.kind == "enum" else None

    def _counterparts(self, method: Symbol, bases: list[Symbol]) -> Iterator[Symbol]:
        for base in bases:
            found = self._names.own_member(base, method.definition.name)
            if not found or self._names.same(found, method):
                continue
            if not self._scope(method).dialect.overloads:
                yield from [found] if self._can_override(found) else []
                continue
            own = self._parameter_types(method)
            others = filter(self._can_override, overloads(self._names, found))
            alike = [other for other in others if len(self._parameter_types(other)) == len(own)]
            yield from [other for other in alike if self._parameter_types(other) == own] or alike

    def _parameter_types(self, method: Symbol) -> list[str]:
        scope = self._scope(method)
        place = -1 if scope.dialect.types == "name: Type" else -2
        words = (re.findall(r"\w+", text.partition("=")[0]) for text in scope.code.parameter_texts(method.definition))
        return [found[place] if len(found) > 1 else "" for found in words]

    def _heirs(self, method: Symbol, owner: Symbol) -> list[Symbol]:
        """The subtypes that inherit it, and may so implement an interface which its own type does not."""
        name = method.definition.name
        heirs = ((subtype, self._names.member(subtype, name)) for subtype in self._subtypes(owner))
        return [heir for heir, member in heirs if isinstance(member, Symbol) and self._names.same(member, method)]

    def _interfaces_with(self, method: Symbol) -> list[Symbol]:
        """The implicit interfaces that declare a method of its name."""
        if self._scope(method).family not in ("go", "python"):
            return []
        owners = _distinct(map(self._names.owner, self._named_like(method)))
        return [owner for owner in owners if self._structural.required(owner)]

    def _find_subtypes(self, base: Symbol) -> list[Symbol]:
        found = {base: None}
        pending = [base]
        while pending:
            direct = [subtype for subtype in self._naming_as_base(pending.pop()) if subtype not in found]
            found |= dict.fromkeys(direct)
            pending += direct
        return sorted(list(found)[1:], key=lambda symbol: (symbol.path, symbol.definition.line))

    def _naming_as_base(self, base: Symbol) -> Iterator[Symbol]:
        scope, name = self._scope(base), base.definition.name
        if scope.family in ("python", "javascript"):  # a file must import it, or what holds it
            top = [*scope.qualifiers(base.definition), name][0]
            named, whole = self._names.reach(base.path, top)
            paths = {base.path, *(path for path, _ in named), *(whole & self._names.shared.containing(name))}
        else:
            paths = set(self._names.shared.containing(name))
        for path in self._in_family(scope.family, paths):
            for definition in self._names.scope(path).outline.definitions:
                ancestors = self._names.ancestors(Symbol(path, definition)) if definition.bases else ()
                if any(self._names.same(ancestor, base) for ancestor in ancestors):
                    yield Symbol(path, definition)

    def _rust_pairs(self, symbol: Symbol) -> Iterator[tuple[Symbol, Symbol]]:
        """The traits and types of the `impl`s in the files that name it."""
        for scope in map(
            self._names.scope, self._in_family("rust", self._names.shared.containing(symbol.definition.name))
        ):
            for trait_name, type_name, line in rust_implementations(scope):
                trait, target = (self._names.named(scope, name.parts, line) for name in (trait_name, type_name))
                if isinstance(trait, Symbol) and isinstance(target, Symbol):
                    yield trait, target

    def _can_override(self, method: Symbol) -> bool:
        """Or be overridden."""
        scope, definition = self._scope(method), method.definition
        if definition.kind != "method" or definition.name in (*CONSTRUCTORS, definition.owner):
            return False
        if scope.family not in ("jvm", "csharp", "javascript"):
            return True
        return not re.search(r"\b(?:static|private) ", scope.code.line(definition.line).partition("(")[0])

    def _named_like(self, method: Symbol) -> list[Symbol]:
        return self._namesakes(self._scope(method).family, method.definition.name)

    def _find_namesakes(self, family: str, name: str) -> list[Symbol]:
        return [
            Symbol(path, definition)
            for path in self._in_family(family, self._names.shared.defining(name))
            for definition in self._names.scope(path).named.get(name, ())
            if definition.kind == "method"
        ]

    def _in_family(self, family: str, paths: Iterable[str]) -> list[str]:
        return sorted(path for path in paths if family_of(self._names.index.files[path].language) == family)

    def _scope(self, symbol: Symbol) -> Scope:
        return self._names.scope(symbol.path)


def _is_method(meaning: Meaning) -> bool:
    return isinstance(meaning, Symbol) and meaning.definition.kind in CALLABLE_KINDS


def _distinct(meanings: Iterable[Meaning]) -> list[Symbol]:
    return list(dict.fromkeys(meaning for meaning in meanings if isinstance(meaning, Symbol)))
