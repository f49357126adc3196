"""From a call to the syntax of what it calls."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.discover.researchers.quality_resilience.nodes import CLASSES, FUNCTIONS, Call, is_test_code, name_of
from outrider.discover.syntax import FAMILIES, Tree, line, text
from outrider.index.graph import Symbol

_MOST_NAMESAKES = 8


class Callee(NamedTuple):
    tree: Tree
    node: Node


class Callees:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.defining: Callable[[str], list[str]] = cache(code.index.defining)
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
        named = self.named(symbol.path, definition.name)
        return next((each for each in named if definition.start <= line(each.node) <= definition.end), None)

    def named(self, path: str, name: str) -> list[Callee]:
        """The functions and classes of this name in the file, at any depth."""
        return self._definitions(path).get(name, []) if self.code.index.files[path].language in FAMILIES else []

    def in_tests(self, name: str) -> list[str]:
        """The test files that define this name."""
        return [each for each in self.defining(name) if self.code.index.files[each].role == "test"]

    def namesakes(self, tree: Tree, name: str) -> list[Callee]:
        """What a name that can't be resolved may mean in test code."""
        elsewhere = self.in_tests(name)[:_MOST_NAMESAKES] if name else []
        return self.named(tree.path, name) or [each for path in elsewhere for each in self.named(path, name)]

    def is_helper(self, callee: Callee) -> bool:
        """Whether it is test code, as against the code under test."""
        return self.code.index.files[callee.tree.path].role == "test" or is_test_code(callee.node)

    def _find_definitions(self, path: str) -> dict[str, list[Callee]]:
        tree = self.code.tree(path)
        found: dict[str, list[Callee]] = {}
        for each in tree.find(*FUNCTIONS, *CLASSES):
            if name := name_of(each).rpartition(".")[2]:
                found.setdefault(name, []).append(Callee(tree, each))
        return found
