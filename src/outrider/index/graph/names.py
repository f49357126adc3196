"""What a name means at a place: lexical scopes, imports, re-exports and inheritance. Nothing here is a guess."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import TypeVar, TypeVarTuple

from outrider.index.facts import CALLABLE_KINDS, LONGEST_CHAIN, VALUE_KINDS, Definition
from outrider.index.graph.dialects import family_of
from outrider.index.graph.importers import Reach, reach
from outrider.index.graph.records import FOREIGN, Meaning, Module, Symbol, is_type
from outrider.index.graph.scope import Binding, Scope, split_name
from outrider.index.graph.shared_names import SharedNames
from outrider.index.imports import rust_modules
from outrider.index.imports.paths import child, folder_of, folders_above
from outrider.index.snapshot import Snapshot
from outrider.index.units import is_unit, unit_name

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_DEEPEST = 40  # re-exports and base types that are followed in a row


def first_known(meanings: Iterable[Meaning]) -> Meaning:
    return next((meaning for meaning in meanings if meaning is not None), None)


class Names:
    def __init__(self, index: Snapshot) -> None:
        self.index = index
        self.scope: Callable[[str], Scope] = cache(lambda path: Scope(index, path))
        self.shared = SharedNames(index, self.scope)
        self.ancestors: Callable[[Symbol], list[Symbol]] = cache(
            lambda symbol: self.unless_circular(self._ancestors, symbol) or []
        )
        self.own_member = cache(self._find_own_member)
        self._in_place: dict[tuple[str, str], Meaning] = {}
        self._open: set[object] = set()

    def visible(self, scope: Scope, name: str, line: int, skip: Definition | None = None) -> Meaning:
        """What the bare name means on this line, local variables aside."""
        if scope.family in ("python", "javascript") and name not in scope.named and name not in scope.bindings:
            return self._from_other_files(scope, name, []) if "*" in scope.bindings else None  # most words
        around = [definition for definition in scope.around(line) if definition != skip]
        if scope.family == "rust" and name in rust_modules.KEYWORDS:
            return self._rust_keyword(scope, name, around)
        for depth, holder in enumerate(around if name in scope.named or scope.dialect.implicit_self else ()):
            is_open = scope.dialect.implicit_self or holder.kind in (*CALLABLE_KINDS, "module")
            in_class_body = scope.family == "python" and all(definition.line == line for definition in around[:depth])
            if is_open or in_class_body:
                found = [definition for definition in scope.inside(holder, name) if is_open or definition.line < line]
                if scope.family == "javascript":  # an object's method is no variable
                    found = [definition for definition in found if definition.kind != "method"]
                if found and not (name == holder.name and is_type(holder)):
                    return self.chosen(scope, found)
                if scope.dialect.implicit_self and (
                    meaning := self.unless_circular(self._implicit_member, scope, holder, name)
                ):
                    return meaning
        if found := [definition for definition in scope.at_top(name, line) if definition != skip]:
            local = [
                binding for binding in scope.bindings.get(name, ()) if around and around[0].line < binding.line <= line
            ]
            return self.follow(local[-1]) if local else self.chosen(scope, found)
        if bindings := scope.bindings.get(name):
            above = [binding for binding in bindings if binding.line <= line]
            return self.follow((above or bindings)[-1])
        return self._from_other_files(scope, name, around)

    def named(self, scope: Scope, parts: Sequence[str], line: int, skip: Definition | None = None) -> Meaning:
        """What a dotted name means."""
        meaning, rest = self.head(scope, parts, line, skip)
        return self.descend(meaning, rest)

    def head(
        self, scope: Scope, parts: Sequence[str], line: int, skip: Definition | None = None
    ) -> tuple[Meaning, Sequence[str]]:
        """What the first parts of a dotted name mean, and the parts that are left."""
        if not 0 < len(parts) <= LONGEST_CHAIN:
            return None, ()
        if scope.family == "python":  # `import a.b` binds the two parts together
            for length in range(len(parts), 1, -1):
                if bindings := scope.bindings.get(".".join(parts[:length])):
                    return self.follow(bindings[0]), parts[length:]
        if meaning := self.visible(scope, parts[0], line, skip):
            return meaning, parts[1:]
        if scope.family == "c" and f"{parts[0]}::" in scope.code.line(line):
            return self.shared.namespace(self.shared.included(scope.path), parts[0]), parts[1:]
        if scope.family in ("jvm", "csharp", "php"):
            for length in range(len(parts), 0, -1):
                for outer in ([], split_name(scope.outline.package)):
                    if self.shared.files_in(unit := unit_name(scope.family, ".".join([*outer, *parts[:length]]))):
                        return Module(unit), parts[length:]
        return None, parts[1:]

    def follow(self, binding: Binding) -> Meaning:
        """What an import brings in."""
        if not binding.target:
            return FOREIGN
        return self.descend(Module(binding.target), split_name(binding.member.removesuffix("*")))

    def descend(self, meaning: Meaning, parts: Iterable[str]) -> Meaning:
        for part in parts:
            meaning = self.member(meaning, part)
        return meaning

    def member(self, holder: Meaning, name: str) -> Meaning:
        if isinstance(holder, Module):
            return self.in_place(holder.place, name)
        if not isinstance(holder, Symbol):
            return holder
        if holder.definition.kind in CALLABLE_KINDS and self.scope(holder.path).family != "javascript":
            return None
        if holder.definition.kind == "module" and self.scope(holder.path).family == "rust":
            return self.own_member(holder, name) or self.unless_circular(self._imported_within, holder, name)
        return self.own_member(holder, name) or self.inherited(holder, name)

    def inherited(self, holder: Symbol, name: str) -> Meaning:
        return first_known(self.own_member(symbol, name) for symbol in self.ancestors(holder))

    def base_named(self, holder: Symbol, name: str) -> Meaning:
        """The base with this last name, which in Go is also a field's."""
        bases = (parts for parts in map(split_name, holder.definition.bases) if parts[-1:] == [name])
        return first_known(self.base(holder, parts) for parts in bases)

    def in_place(self, place: str, name: str) -> Meaning:
        """What another file gets when it takes `name` from this file or unit."""
        question = (place, name)
        if question in self._in_place:
            return self._in_place[question]
        find = self.shared.in_unit if is_unit(place) else self._in_file
        meaning = self.unless_circular(find, place, name)
        if meaning or not self._open:  # within a cycle, "nothing" may be due to the cycle
            self._in_place[question] = meaning
        return meaning

    def owner(self, member: Symbol) -> Symbol | None:
        """The type or object that it belongs to."""
        scope, definition = self.scope(member.path), member.definition
        if not definition.owner:
            return None
        if not scope.is_detached(definition) and (parent := scope.parent(definition)):
            return Symbol(member.path, parent)
        meaning = self.visible(scope, definition.owner, definition.line, skip=definition)
        return meaning if isinstance(meaning, Symbol) else None

    def reach(self, path: str, name: str) -> Reach:
        """The files that can see one of a file's top-level names."""
        return reach(self.index.db, path, {name, *self._listed(path, name)}, self._listed)

    def _listed(self, path: str, name: str) -> list[str]:
        is_script = family_of(self.index.files[path].language) == "javascript"
        exports = self.scope(path).renamed_exports if is_script else {}
        return [outer for outer, inner in exports.items() if inner == name]

    def methods(self, holder: Symbol) -> list[Symbol]:
        """Those that are written in it, or in Go anywhere in its package."""
        scope = self.scope(holder.path)
        is_spread = scope.family == "go" and holder.definition.kind != "interface"
        paths = self.shared.files_in(scope.unit) & self.shared.containing(holder.definition.name) if is_spread else ()
        return [
            Symbol(path, method)
            for path in sorted({holder.path, *paths})
            for method in self.scope(path).methods
            if method.owner == holder.definition.name and self.owner(Symbol(path, method)) == holder
        ]

    def own_type(self, scope: Scope, line: int) -> Symbol | None:
        """What `self` or `this` is."""
        for definition in scope.around(line):
            if is_type(definition) and (definition.kind != "module" or scope.family == "ruby"):
                return Symbol(scope.path, definition)
            owner = self.owner(Symbol(scope.path, definition))
            if owner and (scope.is_detached(definition) or owner.definition.kind in VALUE_KINDS):
                return owner
        return None

    def same(self, one: Symbol, other: Symbol) -> bool:
        """Whether they are one thing: overloads, or the parts of a type that is defined in several places."""
        if one.definition.name != other.definition.name or one.definition.owner != other.definition.owner:
            return False
        scope, other_scope = self.scope(one.path), self.scope(other.path)
        if one.path == other.path:
            return is_type(one.definition) == is_type(other.definition) and (
                scope.parent(one.definition) == scope.parent(other.definition)
            )
        return (
            scope.family == other_scope.family
            and scope.family in ("ruby", "csharp", "c")
            and (is_type(one.definition) or bool(one.definition.owner))
            and scope.unit == other_scope.unit
            and scope.qualifiers(one.definition) == other_scope.qualifiers(other.definition)
        )

    @staticmethod
    def chosen(scope: Scope, overloads: list[Definition]) -> Symbol:
        """The one that stands for all. Where only the last overload has a body, that one."""
        functions = [definition for definition in overloads if definition.kind in CALLABLE_KINDS]
        if functions and scope.family == "javascript":
            return Symbol(scope.path, functions[-1])
        bodies = [
            definition for definition in overloads if not any("overload" in mark for mark in definition.decorators)
        ]
        return Symbol(scope.path, (bodies or overloads)[0])

    def unless_circular(self, find: Callable[[*Ts], T], *arguments: *Ts) -> T | None:
        """None if this very question is already being answered, as with files that import each other."""
        question = (find, arguments)
        if question in self._open or len(self._open) > _DEEPEST:
            return None
        self._open.add(question)
        try:
            return find(*arguments)
        finally:
            self._open.remove(question)

    def _imported_within(self, holder: Symbol, name: str) -> Meaning:
        """An inline module of Rust has imports of its own."""
        scope, module = self.scope(holder.path), holder.definition
        named, stars = (
            [binding for binding in scope.bindings.get(key, ()) if module.line <= binding.line <= module.end]
            for key in (name, "*")
        )
        return first_known(map(self.follow, named)) or self._through_stars(stars, name)

    def _in_file(self, path: str, name: str) -> Meaning:
        scope = self.scope(path)
        if name == "default" and scope.outline.default_export:
            name = scope.outline.default_export
        found = scope.free(name) if scope.family in ("csharp", "php") else scope.inside(None, name)
        return (
            (self.chosen(scope, found) if found else None)
            or first_known(map(self.follow, scope.bindings.get(name, ())))
            or self._through_stars(scope.bindings.get("*", ()), name)
            or self._renamed_export(scope, name)
            or self._implied_member(scope, name)
        )

    def _renamed_export(self, scope: Scope, name: str) -> Meaning:
        if scope.family != "javascript" or not (own := scope.renamed_exports.get(name)):
            return None
        return self.unless_circular(self._in_file, scope.path, own)

    def _implied_member(self, scope: Scope, name: str) -> Meaning:
        """A submodule, or a member of the object that a JavaScript module is."""
        candidates: Iterable[str] = ()
        if scope.path.endswith("__init__.py"):
            candidates = (child(folder_of(scope.path), name + ending) for ending in ("/__init__.py", ".py"))
        elif scope.family == "rust":
            candidates = rust_modules.submodule_files(scope.path, name)
        elif scope.family == "javascript":
            if name == "default":
                return Module(scope.path)
            owners = ("exports", scope.outline.default_export)
            found = [
                definition
                for definition in scope.named.get(name, ())
                if definition.owner and definition.owner in owners
            ]
            return self.chosen(scope, found) if found else None
        return next((Module(path) for path in candidates if path in self.index.files), None)

    def _through_stars(self, stars: Iterable[Binding], name: str) -> Meaning:
        return first_known(self.member(self.follow(binding), name) for binding in stars if binding.target)

    def _from_other_files(self, scope: Scope, name: str, around: list[Definition]) -> Meaning:
        if scope.dialect.global_names:
            return self.shared.global_name(scope, name, around)
        if scope.family == "javascript":
            return None
        return (
            first_known(self.in_place(unit, name) for unit in _units_around(scope))
            or self._through_stars(scope.bindings.get("*", ()), name)
            or (self.shared.crate(scope, name) if scope.family == "rust" else None)
        )

    def _rust_keyword(self, scope: Scope, keyword: str, around: list[Definition]) -> Meaning:
        inline = [Symbol(scope.path, definition) for definition in around if definition.kind == "module"]
        levels: list[Meaning] = [*inline, Module(scope.path)]
        if keyword == "self" or (keyword == "super" and inline):
            return levels[keyword == "super"]
        find = rust_modules.crate_root if keyword == "crate" else rust_modules.parent_module
        return Module(path) if (path := find(scope.path, self.index.files)) else None

    def _implicit_member(self, scope: Scope, holder: Definition, name: str) -> Meaning:
        symbol = Symbol(scope.path, holder)
        owner: Symbol | None = None
        if is_type(holder):
            owner = symbol
        elif scope.is_detached(holder):
            owner = self.owner(symbol)
        meaning = self.member(owner, name)
        # A constructor bears its type's name, and the name means the type.
        return None if isinstance(meaning, Symbol) and meaning.definition.owner == name else meaning

    def _find_own_member(self, holder: Symbol, name: str) -> Symbol | None:
        scope = self.scope(holder.path)
        if found := scope.inside(holder.definition, name):
            return self.chosen(scope, found)
        paths = [holder.path]
        if scope.dialect.open_types and is_type(holder.definition):
            paths += self.shared.extending(scope, holder.definition.name, name)
        for other in map(self.scope, paths):
            owned = [
                definition for definition in other.named.get(name, ()) if definition.owner == holder.definition.name
            ]
            if found := [definition for definition in owned if self._belongs(Symbol(other.path, definition), holder)]:
                return self.chosen(other, found)
        return None

    def _belongs(self, member: Symbol, holder: Symbol) -> bool:
        owner = self.unless_circular(self.owner, member)
        return owner is not None and self.same(owner, holder)

    def base(self, symbol: Symbol, parts: list[str]) -> Meaning:
        scope, definition = self.scope(symbol.path), symbol.definition
        # Ruby's `include` stands in the body, and so sees what the body defines.
        nested = self.own_member(symbol, parts[0]) if scope.family == "ruby" and len(parts) == 1 else None
        return nested or self.named(scope, parts, definition.line, skip=definition)

    def _ancestors(self, symbol: Symbol) -> list[Symbol]:
        """Its base types in the order in which they are searched: each after all that derive from it."""
        bases = [self.base(symbol, split_name(base)) for base in symbol.definition.bases]
        found = [ancestor for base in bases if isinstance(base, Symbol) for ancestor in (base, *self.ancestors(base))]
        ordered = [ancestor for ancestor in dict.fromkeys(reversed(found)) if ancestor != symbol][::-1]
        return sorted(ordered, key=lambda ancestor: ancestor.definition.kind == "interface")


def _units_around(scope: Scope) -> Iterator[str]:
    """The units whose names a file sees without an import. A C# namespace sees those that hold it."""
    if scope.unit and scope.family != "rust":
        yield scope.unit
    if scope.family == "csharp":
        for outer in folders_above(scope.outline.package.replace(".", "/")):
            yield unit_name("csharp", outer.replace("/", "."))
    elif scope.family == "php":
        yield unit_name("php", "")
