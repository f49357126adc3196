"""What a written type stands for."""

import re
from collections.abc import Callable
from functools import cache

from outrider.base.patterns import lazy
from outrider.index.graph.containers import GENERATORS, WRAPPERS, WRAPPERS_BY_FAMILY, Container, Value
from outrider.index.graph.dialects import SELF_WORDS
from outrider.index.graph.names import Names
from outrider.index.graph.records import FOREIGN, Symbol, is_type
from outrider.index.graph.scope import Scope
from outrider.index.graph.written_types import UNION, WrittenType, type_at

_ANY_TYPE = frozenset(
    {"Any", "any", "unknown", "dynamic", "mixed", "interface", "object", "struct", "typeof", "ReturnType"}
)
_HEADER_LINES = 4
_BOUNDED = lazy(r"(?:[<\[,]|\bwhere)\s*([A-Z]\w*)(?: extends |: | (?=[A-Z]|\w+\.))")


class Types:
    def __init__(self, names: Names) -> None:
        self._names = names
        self.underlying: Callable[[Symbol], Value] = cache(self._find_underlying)

    def resolve(self, scope: Scope, written: WrittenType | None, line: int) -> Value:
        if not written or (name := written.parts[-1]) in _ANY_TYPE:
            return None
        if name in SELF_WORDS:
            return self._names.own_type(scope, line)
        meaning = self._names.named(scope, written.parts, line)
        is_wrapper = name in WRAPPERS or name in WRAPPERS_BY_FAMILY.get(scope.family, ())
        if isinstance(meaning, Symbol) and not (is_wrapper and written.arguments and meaning.definition.kind == "type"):
            return meaning if is_type(meaning.definition) else None
        arguments = tuple(self.resolve(scope, argument, line) for argument in written.arguments)
        if not arguments:
            return self._type_parameter(scope, name, line) if meaning is None else FOREIGN
        if name in (UNION, "Union"):
            return min(arguments, key=lambda argument: (argument in (None, FOREIGN), argument is FOREIGN))
        return arguments[0] if is_wrapper else Container(arguments[:1] if name in GENERATORS else arguments)

    def _type_parameter(self, scope: Scope, name: str, line: int) -> Value:
        """Its bound, if that is what the name is; else it names a type from outside."""
        for holder in scope.around(line) if name[0].isupper() and scope.dialect.types else ():
            start, end = scope.code.offset(holder.line), scope.code.offset(holder.line + _HEADER_LINES)
            for match in _BOUNDED.finditer(scope.code.text, start, end):
                bound = type_at(scope.code.text, match.end())[0] if match[1] == name else None
                meaning = self._names.named(scope, bound.parts, line) if bound else None
                if isinstance(meaning, Symbol) and is_type(meaning.definition):
                    return meaning
        return None if name[0].isalpha() and len(name) == 1 else FOREIGN

    def _find_underlying(self, symbol: Symbol) -> Value:
        """What an alias stands for, or the collection that a type extends."""
        scope, definition = self._names.scope(symbol.path), symbol.definition
        code = scope.code
        start, end = code.offset(definition.line), code.offset(definition.line + _HEADER_LINES)
        if definition.kind == "type":
            name = re.compile(rf"\b{re.escape(definition.name)}(?:<[^=]*>)?\s+=?").search(code.text, start, end)
            return self.resolve(scope, type_at(code.text, name.end())[0], definition.line) if name else None
        for base in definition.bases:
            offset = min(code.occurrences(base, start, end), default=None)
            written = None if offset is None else type_at(code.text, offset)[0]
            if written and written.arguments and self._is_collection(self.resolve(scope, written, definition.line)):
                return Container(tuple(self.resolve(scope, given, definition.line) for given in written.arguments))
        return None

    def _is_collection(self, value: Value) -> bool:
        if not isinstance(value, Symbol):
            return isinstance(value, Container)
        return isinstance(self._names.unless_circular(self._find_underlying, value), Container)
