"""Interfaces that a type implements just by having their methods: Go's, and Python's protocols."""

import re
from collections.abc import Callable
from functools import cache

from outrider.index.graph.code import between_commas
from outrider.index.graph.names import Names
from outrider.index.graph.records import Symbol

_ANY = "any"


class Structural:
    def __init__(self, names: Names) -> None:
        self._names = names
        self.required: Callable[[Symbol], list[Symbol]] = cache(self._find_required)
        self._signature: Callable[[Symbol], list[list[str]]] = cache(self._find_signature)

    def satisfies(self, concrete: Symbol, interface: Symbol) -> bool:
        required = self.required(interface)
        return bool(required) and not self._is_interface(concrete) and all(self._has(concrete, m) for m in required)

    def _is_interface(self, symbol: Symbol) -> bool:
        family, definition = self._names.scope(symbol.path).family, symbol.definition
        if family == "python":
            return any(re.search(r"\bProtocol\b", base) for base in definition.bases)
        return family == "go" and definition.kind == "interface"

    def _find_required(self, interface: Symbol) -> list[Symbol]:
        """Its methods; none if it is no such interface."""
        if not self._is_interface(interface):
            return []
        parts = (interface, *self._names.ancestors(interface))
        return [method for part in parts for method in self._names.methods(part)]

    def _has(self, concrete: Symbol, wanted: Symbol) -> bool:
        own = self._names.member(concrete, wanted.definition.name)
        if not isinstance(own, Symbol):
            return False
        scope = self._names.scope(wanted.path)
        if scope.family != "go":
            return True
        if wanted.definition.name[0].islower() and self._names.scope(own.path).unit != scope.unit:
            return False
        return all(map(_agree, self._signature(own), self._signature(wanted)))

    def _find_signature(self, method: Symbol) -> list[list[str]]:
        """The last word of each parameter's type, and of each result's."""
        code = self._names.scope(method.path).code
        end = code.parameters(method.definition).stop
        results = re.sub(r"\b(interface|struct)\{\}", r"\1", code.text[end : end + 200].partition("\n")[0])
        results = re.split(r"[{}]", results)[0].strip()
        listed = between_commas(results[1:-1] if results.startswith("(") else results)
        return [_type_words(code.parameter_texts(method.definition)), _type_words(listed)]


def _type_words(parameters: list[str]) -> list[str]:
    """In `a, b int`, a name without a type has the next one's."""
    are_named = any(re.match(r"(?!chan )\w+ ", text) for text in parameters)
    words: list[str] = []
    for text in reversed(parameters):
        last = "".join(re.findall(r"\w+", text)[-1:]).replace("interface", _ANY)
        words.append(words[-1] if are_named and words and " " not in text else last)
    return words[::-1]


def _agree(own: list[str], wanted: list[str]) -> bool:
    """One letter is a type parameter."""
    return len(own) == len(wanted) and all(a == b or 1 in (len(a), len(b)) for a, b in zip(own, wanted, strict=True))
