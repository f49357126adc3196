"""A fault and the pattern that finds it, and the comparisons of code that the patterns share."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.discover.records import Severity
from outrider.index.syntax import Tree, descendants, parts, text
from outrider.researchers.rules import Rule

_EFFECTS = frozenset({
    "call", "call_expression", "new_expression", "macro_invocation", "await", "await_expression", "yield_expression",
    "update_expression", "assignment_expression", "augmented_assignment_expression", "named_expression", "regex",
})  # fmt: skip


class Fault(NamedTuple):
    node: Node
    title: str  # without the place
    other: Node | None = None  # the code that it clashes with


class Pattern(NamedTuple):
    rule: Rule
    families: str
    node_types: str  # what `faults` is called with
    faults: Callable[[Code, Tree, Node], Iterable[Fault]]
    linters: str  # the names by which a project can have suppressed it
    next_step: str


def bug(name: str, severity: Severity, why: str, guard: str) -> Rule:
    return Rule(name, severity, 0.9, "whoever runs this code", why, f"Run a linter that reports {guard} in CI.")


def bare(node: Node) -> Node:
    while node.type == "parenthesized_expression" and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def is_pure(node: Node) -> bool:
    """Whether it gives the same value twice running."""
    return "<-" not in text(node) and not any(each.type in _EFFECTS for each in (node, *descendants(node)))


def repeats(keyed: Iterable[tuple[object, Node]]) -> Iterator[tuple[Node, Node]]:
    """Each node whose key came before, with the first that had it."""
    seen: dict[object, Node] = {}
    for key, node in keyed:
        if (first := seen.setdefault(key, node)) != node:
            yield node, first
