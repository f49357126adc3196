"""The method that a call means when its receiver's type is unknown. Each guess needs evidence."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from outrider.index.facts import CALLABLE_KINDS, Call
from outrider.index.graph.chains import Step
from outrider.index.graph.dialects import SELF_WORDS, family_of, is_builtin_like
from outrider.index.graph.hierarchy import Hierarchy
from outrider.index.graph.names import Names
from outrider.index.graph.records import Meaning, Symbol, is_type
from outrider.index.graph.scope import Scope, split_name
from outrider.index.imports.paths import folder_of, stem_of
from outrider.index.languages import COMPONENTS
from outrider.index.roles import File
from outrider.index.words import parts

_MOST_FILES = 8  # a name that more files define says too little
_MOST_FILES_READ = 20
_WITHOUT_IMPORTS = frozenset({"elixir", "lua", "haskell", "zig"})


def _plain(name: str) -> str:
    return name.lower().replace("_", "").lstrip("$@#")


def _offers_methods(file: File) -> bool:
    return file.role in ("source", "vendored") and file.language not in COMPONENTS


def _is_within(scope: Scope, line: int, method: Symbol) -> bool:
    """A subtype that calls a name of its own on something else most often has a sibling type at hand."""
    holders = scope.around(line) if method.path == scope.path else ()
    return any(definition.name == method.definition.owner and definition.bases for definition in holders)


class Guesses:
    def __init__(self, names: Names, hierarchy: Hierarchy) -> None:
        self._names, self._hierarchy = names, hierarchy
        self._homes: Callable[[str, str], list[str]] = cache(self._find_homes)
        self._methods: Callable[[str, str], list[Symbol]] = cache(self._find_methods)
        self._is_usual = cache(self._find_if_usual)

    def method(self, scope: Scope, name: str, receiver: Sequence[Step], line: int) -> Symbol | None:
        if is_builtin_like(name) or not (candidates := self._candidates(scope, name)):
            return None
        hint = _plain(receiver[-1].name) if receiver else ""
        if named := [symbol for symbol in candidates if len(hint) > 2 and hint == _plain(self._holder_name(symbol))]:
            found = self._root(named)
        elif len(parts(name)) > 1:
            found = self._root(candidates)
            found = found if found and self._is_related(scope, found) and not _is_within(scope, line, found) else None
        else:
            is_alone = len(candidates) == 1 and self._is_named_in(scope, candidates[0].definition.owner)
            found = candidates[0] if is_alone else None
        # A method that calls its namesake on something else is most often a wrapper around another type's.
        return None if found and found.path == scope.path and found.definition in scope.around(line) else found

    def conventional_type(self, scope: Scope, variable: str) -> Symbol | None:
        """For a callback's parameter: a type that has a member used on it, and that others of its name are given."""
        chains = ([*split_name(call.receiver), call.name] for call in scope.calls if call.receiver.startswith(variable))
        called = Counter(chain[1] for chain in chains if chain[0] == variable)
        methods = [method for name, _ in called.most_common(2) for method in self._candidates(scope, name)]
        owners = dict.fromkeys(
            owner for owner in map(self._names.owner, methods) if owner and is_type(owner.definition)
        )
        found = [owner for owner in owners if self._is_usual(variable, owner.definition.name)]
        return found[0] if len(found) == 1 else None

    def _find_if_usual(self, variable: str, type_name: str) -> bool:
        index, name, written = self._names.index, re.escape(variable), re.escape(type_name)
        declared = re.compile(rf"{written}(?:(?<=[(, ]{name}: {written})\b|(?<=[(, ]{written}) {name}[,)])")
        paths = sorted(path for path in self._names.shared.containing(type_name) if index.files[path].role == "source")
        return sum(len(declared.findall(index.source(path))) for path in paths[:_MOST_FILES_READ]) > 1

    def below(self, scope: Scope, call: Call, holder: Symbol) -> Symbol | None:
        """A method that the type lacks, but a type has that extends it or mixes it in."""
        if not is_type(holder.definition) or scope.family in ("go", "rust"):
            return None
        if self._hierarchy.outside_ancestors(holder):  # it may come from there
            return None
        methods = self._candidates(scope, call.name)
        if methods and call.receiver in ("", *SELF_WORDS):
            methods = self._hierarchy.members_below(holder, call.name)
        else:
            methods = [method for method in methods if self._extends(method, holder)]
        return self._root(methods) if methods else None

    def _extends(self, method: Symbol, holder: Symbol) -> bool:
        owner = self._names.owner(method)
        return owner is not None and any(self._names.same(base, holder) for base in self._names.ancestors(owner))

    def added_method(self, scope: Scope, name: str, holder: Meaning) -> Symbol | None:
        """A method that the receiver's type lacks: a subclass, a mixin, a trait or an extension gives it."""
        if not isinstance(holder, Symbol) or is_builtin_like(name) or len(parts(name)) < 2:
            return None
        candidates = self._candidates(scope, name)
        is_alone = len(candidates) == 1 and not holder.definition.bases
        return candidates[0] if is_alone and self._is_related(scope, candidates[0]) else None

    def _candidates(self, scope: Scope, name: str) -> list[Symbol]:
        """Methods of tests, examples, components and objects that a function makes count in their own file only."""
        files = self._names.index.files
        return [
            symbol
            for path in self._homes(scope.family, name)
            if path == scope.path or _offers_methods(files[path])  # asked first, so that no test is parsed for it
            for symbol in self._methods(path, name)
            if path == scope.path or self._is_public(symbol)
        ]

    def _is_public(self, method: Symbol) -> bool:
        scope, line = self._names.scope(method.path), method.definition.line
        parent, head = scope.parent(method.definition), "".join(scope.lines[line - 1 : line])
        if "static " in head and "(this " not in head:  # its type would have been named, unless it extends another
            return False
        return not (parent and parent.kind in CALLABLE_KINDS)

    def _is_related(self, scope: Scope, method: Symbol) -> bool:
        """Code in another top folder is likelier to call a library that has the same name, unless it is a test."""
        return (
            scope.role == "test"
            or folder_of(scope.path).partition("/")[0] == folder_of(method.path).partition("/")[0]
            or self._is_named_in(scope, method.definition.owner)
        )

    def _find_homes(self, family: str, name: str) -> list[str]:
        files = self._names.index.files
        paths = [path for path in self._names.shared.defining(name) if family_of(files[path].language) == family]
        return paths if len(paths) <= _MOST_FILES else []

    def _find_methods(self, path: str, name: str) -> list[Symbol]:
        scope, found = self._names.scope(path), dict[str, Symbol]()
        for definition in scope.named.get(name, ()):
            if definition.kind == "method" or (definition.kind == "function" and scope.family in _WITHOUT_IMPORTS):
                found.setdefault(definition.owner, Symbol(path, definition))
        return list(found.values())

    def _root(self, methods: list[Symbol]) -> Symbol | None:
        """The only one, or the one that all the others override."""
        if len(methods) == 1:
            return methods[0]
        owners = [self._names.owner(symbol) for symbol in methods]
        for method, owner in zip(methods, owners, strict=True):
            if owner and all(other and (other == owner or owner in self._names.ancestors(other)) for other in owners):
                return method
        return None

    @staticmethod
    def _holder_name(method: Symbol) -> str:
        owner = method.definition.owner
        return split_name(owner)[-1] if len(owner) > 1 else stem_of(method.path)

    @staticmethod
    def _is_named_in(scope: Scope, owner: str) -> bool:
        return next(scope.code.occurrences(owner, 0, len(scope.code.text)), None) is not None
