"""Names that files share without naming each other: those of a package, a namespace or the whole program."""

import re
from collections.abc import Callable
from functools import cache

from outrider.index.facts import CALLABLE_KINDS, Definition
from outrider.index.graph.dialects import is_builtin_like
from outrider.index.graph.records import Module, Symbol, is_type
from outrider.index.graph.scope import Scope, split_name
from outrider.index.imports.paths import nearest, shared_depth
from outrider.index.imports.rust_modules import crate_root
from outrider.index.snapshot import Snapshot
from outrider.index.units import unit_name
from outrider.index.words import parts, terms

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".cuh")
_NAMESPACE = unit_name("c", "")
_INCLUDED = """
WITH RECURSIVE included (path) AS (VALUES (?) UNION SELECT target FROM links JOIN included USING (path))
SELECT path FROM included
"""


class SharedNames:
    def __init__(self, index: Snapshot, scope: Callable[[str], Scope]) -> None:
        self._index, self._scope = index, scope
        self.defining: Callable[[str], list[str]] = cache(index.defining)
        self.containing: Callable[[str], frozenset[str]] = cache(self._containing)
        self.files_in: Callable[[str], frozenset[str]] = cache(self._files_in)
        self.included: Callable[[str], frozenset[str]] = cache(lambda path: self._paths(_INCLUDED, path))

    def in_unit(self, unit: str, name: str) -> Symbol | Module | None:
        scopes = [self._scope(path) for path in self.defining(name) if path in self.files_in(unit)]
        found = [
            Symbol(scope.path, definition)
            for scope in scopes
            for definition in scope.free(name)
            if definition.kind != "module"
        ]
        if found:
            return min(found, key=lambda symbol: self._index.files[symbol.path].role != "source")
        return self.namespace(self.files_in(unit), name) if unit.startswith(_NAMESPACE) else None

    def namespace(self, among: frozenset[str], name: str) -> Module | None:
        """A C++ namespace that one of these files opens."""
        unit = _NAMESPACE + name
        return Module(unit) if name != "std" and not among.isdisjoint(self.files_in(unit)) else None

    def crate(self, scope: Scope, name: str) -> Module | None:
        root = nearest(scope.path, self.files_in(unit_name("rust", name)))
        return Module(root) if root else None

    def macro(self, scope: Scope, name: str) -> Symbol | None:
        """`#[macro_use]` makes a Rust macro visible in its whole crate."""
        root = crate_root(scope.path, self._index.files)
        paths = [path for path in self.defining(name) if crate_root(path, self._index.files) == root]
        found = [Symbol(path, definition) for path in paths for definition in self._scope(path).named.get(name, ())]
        return found[0] if len({symbol.path for symbol in found}) == 1 and found[0].definition.kind == "macro" else None

    def extending(self, scope: Scope, owner: str, name: str) -> list[str]:
        """The other files that may give the type `owner` a member of this name."""
        paths = self.defining(name)
        if scope.family in ("go", "csharp"):
            paths = [path for path in paths if path in self.files_in(scope.unit)]
        elif len(paths) > 3:
            paths = [path for path in paths if path in self.containing(owner)]
        return [path for path in paths if path != scope.path and self._scope(path).family == scope.family]

    def global_name(self, scope: Scope, name: str, around: list[Definition]) -> Symbol | None:
        """The one definition that a name can mean in a language whose top-level names are global."""
        found = self.global_candidates(scope, name, around)
        if len({symbol.path for symbol in found}) > 1 and scope.family not in ("c", "ruby"):
            return None
        return found[0] if found else None

    def global_candidates(self, scope: Scope, name: str, around: list[Definition]) -> list[Symbol]:
        """Those that fit equally well, such as one function's variants for several platforms."""
        here = [*scope.qualifiers(around[0]), *split_name(around[0].name)] if around else []
        ranked: dict[tuple[int, ...], list[Symbol]] = {}
        for other in map(self._scope, self.defining(name)):
            if other.family != scope.family or (other.role in ("test", "example") and scope.role != other.role):
                continue
            for definition in other.free(name):
                if rank := self._rank(scope, here, other, definition):
                    ranked.setdefault(rank, []).append(Symbol(other.path, definition))
        return ranked[max(ranked)] if ranked else []

    def _rank(self, scope: Scope, here: list[str], other: Scope, definition: Definition) -> tuple[int, ...]:
        """Higher is likelier; empty if it can't be meant."""
        if scope.family == "c":
            included = other.path in self.included(scope.path)
            if not included and not self._is_linked(other, definition):
                return ()
            return included, other.role == "source", shared_depth(scope.path, other.path)
        qualifiers = other.qualifiers(definition)
        in_reach = qualifiers == here[: len(qualifiers)]
        if scope.family == "ruby":
            is_its_file = other.path.replace("_", "").endswith(f"/{definition.name.lower()}.rb")
            return (len(qualifiers), other.role == "source", is_its_file, bool(definition.bases)) if in_reach else ()
        is_local = re.search(r"\b(local|private|fileprivate|defp) ", other.code.line(definition.line))
        is_distinctive = is_type(definition) or (
            len(parts(definition.name)) > 1 and not is_builtin_like(definition.name)
        )
        return (1,) if not is_local and (in_reach or is_distinctive) else ()

    @staticmethod
    def _is_linked(scope: Scope, definition: Definition) -> bool:
        """Whether the linker shows it to other C files."""
        if scope.path.endswith(_HEADERS) or definition.kind not in {*CALLABLE_KINDS, "variable"} - {"macro"}:
            return False
        head = scope.code.text[scope.code.offset(definition.start) : scope.code.offset(definition.line + 1)]
        return not re.search(r"\bstatic\b", head)

    def _files_in(self, unit: str) -> frozenset[str]:
        if not unit.startswith(_NAMESPACE):
            return self._paths("SELECT path FROM units WHERE unit = ?", unit)
        # The facts hold no C++ namespaces. Where a macro opens one, the folder usually bears its name.
        name = unit.removeprefix(_NAMESPACE)
        paths = self.containing(name) & self.containing("namespace")
        opening = re.compile(rf"namespace (?:\w+::)*{re.escape(name)}(?:::\w+)*\s*{{")
        return frozenset(path for path in paths if f"/{name}/" in path or opening.search(self._index.source(path)))

    def _containing(self, word: str) -> frozenset[str]:
        """A word that is too short for the text index may be anywhere."""
        return frozenset(self._index.containing(word) if terms(word) else self._index.files)

    def _paths(self, query: str, value: str) -> frozenset[str]:
        return frozenset(path for (path,) in self._index.db.execute(query, (value,)))
