"""From a call to the syntax of what it calls."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.index.graph import Symbol
from outrider.index.syntax import FAMILIES, FUNCTIONS, Tree, ancestors, field, line, text
from outrider.researchers.quality_resilience.nodes import CLASSES, Call, is_test_code, name_of

_MOST_NAMESAKES = 4


class Callee(NamedTuple):
    tree: Tree
    node: Node


class Callees:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.defining: Callable[[str], list[str]] = cache(code.index.defining)
        self.in_tests: Callable[[str], list[str]] = cache(lambda name: list(filter(self._is_test, self.defining(name))))
        self._definitions = lru_cache(16)(self._find_definitions)

    def resolve(self, tree: Tree, call: Call) -> Callee | None:
        """The function or class, if it is in the repository and there is no doubt which."""
        symbol = self.symbol(tree, call)
        if symbol and (found := self.at(symbol)):
            return found
        if not call.receiver or text(call.receiver) in ("self", "this"):
            local = self.named(tree.path, call.name)
            return local[0] if len(local) == 1 else None
        return None

    def symbol(self, tree: Tree, call: Call) -> Symbol | None:
        if call.name and self.defining(call.name):
            first = call.receiver.end_point[0] + 1 if call.receiver else line(call.node)
            for edge in self.code.graph.uses(tree.path, line(call.node), first + bool(call.receiver)):
                if edge.target.definition.name == call.name:
                    return edge.target
        return None if call.receiver or not call.name else self.code.graph.member(tree.path, call.name)

    def at(self, symbol: Symbol) -> Callee | None:
        definition = symbol.definition
        if definition.kind not in ("function", "method", "class"):
            return None
        if self.code.index.files[symbol.path].language not in FAMILIES:
            return None
        tree = self.code.tree(symbol.path)
        row = self.code.index.lines(symbol.path)[definition.line - 1 : definition.line]
        point = (definition.line - 1, max(0, "".join(row).encode().find(definition.name.encode())))
        name = tree.root.descendant_for_point_range(point, point)
        holders = (
            (field(ancestor, "value") or field(ancestor, "right") or ancestor for ancestor in ancestors(name))
            if name
            else ()
        )
        node = next((holder for holder in holders if holder.type in (*FUNCTIONS, *CLASSES)), None)
        return Callee(tree, node) if node and name_of(node).endswith(definition.name) else None

    def named(self, path: str, name: str) -> list[Callee]:
        """The functions and classes of this name in the file, at any depth."""
        return self._definitions(path).get(name, [])

    def namesakes(self, tree: Tree, name: str) -> list[Callee]:
        """What a name that can't be resolved may mean in test code."""
        local = self.named(tree.path, name)
        if local or not name or len(paths := self.in_tests(name)) > _MOST_NAMESAKES:
            return local
        outline = self.code.index.outline
        symbols = (
            Symbol(path, definition)
            for path in paths
            for definition in outline(path).definitions
            if definition.name == name
        )
        return [callee for callee in map(self.at, symbols) if callee]

    def helper(self, tree: Tree, symbol: Symbol) -> Callee | None:
        """Its syntax, if it is test code that this file can see. The code under test is not parsed for this."""
        callee = self.at(symbol) if symbol.path == tree.path or self._is_test(symbol.path) else None
        return callee if callee and self.is_helper(callee) else None

    def is_helper(self, callee: Callee) -> bool:
        """Whether it is test code, as against the code under test."""
        return self._is_test(callee.tree.path) or is_test_code(callee.node)

    def _is_test(self, path: str) -> bool:
        return self.code.index.files[path].role == "test"

    def _find_definitions(self, path: str) -> dict[str, list[Callee]]:
        tree = self.code.tree(path)
        found: dict[str, list[Callee]] = {}
        for node in tree.find(*FUNCTIONS, *CLASSES):
            if name := name_of(node).rpartition(".")[2]:
                found.setdefault(name, []).append(Callee(tree, node))
        return found
