"""Uses that are not calls: types, base classes, constants, and functions passed as values."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from outrider.base.patterns import lazy
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS
from outrider.index.graph.chains import receiver_at
from outrider.index.graph.dialects import SELF_WORDS
from outrider.index.graph.expressions import Expressions
from outrider.index.graph.names import Names
from outrider.index.graph.records import Symbol, is_type
from outrider.index.graph.scope import Scope

_KEY = lazy(r"\??:(?!:)")
_DECLARES = lazy(r"\(| \w")  # follows a prototype's name, or a variable's type
_RUBY_SYMBOL = lazy(r"(?<![:\w]):$")
_RUBY_SENDS = lazy(r"(?:send|method|try)[( ]:$")
_ASSIGNMENT = lazy(r" *=(?![=>])|[\w, ]* :=")


class Mentions:
    def __init__(self, names: Names, expressions: Expressions) -> None:
        self._names, self._expressions = names, expressions
        self._called: Callable[[Scope], set[tuple[str, int]]] = cache(
            lambda scope: {(call.name, call.line) for call in scope.calls}
        )

    def between(self, scope: Scope, first: int, last: int) -> Iterator[tuple[int, Symbol]]:
        return self._resolve(scope, scope.code.names(first, last))

    def of(self, scope: Scope, name: str) -> Iterator[tuple[int, Symbol]]:
        """What this word means wherever it stands in the file."""
        # Most files only import and call a name, which shows without taking out their comments and strings.
        known = sum(call.name == name for call in scope.calls) + len(scope.bindings.get(name, ()))
        if self._names.index.source(scope.path).count(name) <= known and name not in scope.named:
            return iter(())
        offsets = scope.code.occurrences(name, 0, len(scope.code.text))
        return self._resolve(scope, ((name, offset) for offset in offsets))

    def files_named(self, scope: Scope, among: set[str]) -> set[str]:
        """Those of the files whose top-level names this one uses."""
        words = scope.words
        offered = {name for path in among for name in self._names.scope(path).offered_names if name in words}
        return {path for name in offered - scope.named.keys() for path in self._homes(scope, name) if path in among}

    def files_naming(self, scope: Scope, among: set[str]) -> set[str]:
        """Those of the files that use one of this one's top-level names."""
        found: set[str] = set()
        for name in scope.offered_names:
            for other in map(self._names.scope, sorted(among & self._names.shared.containing(name) - found)):
                if name not in other.named and scope.path in self._homes(other, name):
                    found.add(other.path)
        return found

    def _homes(self, scope: Scope, name: str) -> list[str]:
        """Where the first use of the word leads, if any does."""
        code = scope.code
        for offset in list(code.occurrences(name, 0, len(code.text)))[:-4:-1]:
            target = self._meaning(scope, name, offset, code.line_at(offset))
            if target and not _is_go_field(scope, target, offset, offset + len(name)):
                return [target.path]
        return []

    def _resolve(self, scope: Scope, words: Iterable[tuple[str, int]]) -> Iterator[tuple[int, Symbol]]:
        code, called = scope.code, self._called(scope)
        for name, offset in words:
            line = code.line_at(offset)
            if name in SELF_WORDS or (name, line) in called or line in scope.import_lines:
                continue
            if any(definition.line == line for definition in scope.named.get(name, ())):
                continue
            target = self._meaning(scope, name, offset, line)
            if target and _is_use(scope, target, offset, offset + len(name)):
                yield line, target

    def _meaning(self, scope: Scope, name: str, offset: int, line: int) -> Symbol | None:
        receiver = receiver_at(scope.code.text, offset)
        if receiver is None:
            return None
        if receiver:
            meaning = self._names.member(self._expressions.value(scope, receiver, line), name)
        else:
            meaning = self._expressions.bare(scope, name, line)
        return meaning if isinstance(meaning, Symbol) else None


def _is_go_field(scope: Scope, target: Symbol, start: int, end: int) -> bool:
    """A struct's field, where it is declared or given a value, may be named like something of the package."""
    code = scope.code
    if scope.family != "go" or code.before(start).strip()[-1:] not in "{,":
        return False
    if _KEY.match(code.text, end):
        return target.definition.kind not in VALUE_KINDS  # which may be a map's key
    is_in_struct = any(holder.kind == "struct" for holder in scope.around(code.line_at(start)))
    return is_in_struct and not is_type(target.definition)


def _is_use(scope: Scope, target: Symbol, start: int, end: int) -> bool:
    """Keys, labels and named arguments only look like the name. Fields are too small to count."""
    definition, code = target.definition, scope.code
    if definition.kind == "module" and scope.family != "ruby":
        return False
    if scope.family == "ruby" and _RUBY_SYMBOL.search(before := code.before(start)):
        # `before_action :check` and `send(:check)` name a method; `throw :check` does not.
        return not scope.functions_around(code.line_at(start)) or bool(_RUBY_SENDS.search(before))
    if definition.kind in VALUE_KINDS and definition.owner and definition.kind != "constant":
        return False
    if _KEY.match(code.text, end) and scope.family != "python" and code.before(start).strip()[-1:] in "{,(":
        return False
    if definition.kind in CALLABLE_KINDS and scope.dialect.types == "Type name" and _DECLARES.match(code.text, end):
        return False
    if definition.kind in CALLABLE_KINDS and scope.dialect.apart:
        return code.before(start).endswith("::")
    if is_type(definition) or code.before(start).endswith((".", "::")):
        return True
    return not _ASSIGNMENT.match(code.text, end)
