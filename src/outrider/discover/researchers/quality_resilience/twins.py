"""Tests that never run because a later definition takes their name. Only Python allows that silently."""

from collections.abc import Iterator

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.discover.researchers.quality_resilience import nodes
from outrider.discover.researchers.quality_resilience.cases import Case, members
from outrider.discover.rules import Rule
from outrider.discover.syntax import FUNCTIONS, Tree, enclosing, field, line, text

SHADOWED = Rule(
    "shadowed-test", "correctness", 0.95, "maintainers who trust a green test run",
    "The later definition replaces the earlier one, which never runs and so can never fail.",
    "Turn on ruff's F811 (redefinition) for the tests.",
)  # fmt: skip


def shadowed(tree: Tree, cases: list[Case]) -> Iterator[Proposal]:
    if tree.family != "python" or not cases:
        return
    tests = {each.node for each in cases}
    classes = {owner for each in tests if (owner := enclosing(each, *nodes.CLASSES))}
    for block in [tree.root, *(field(each, "body") for each in sorted(classes, key=line))]:
        earlier: dict[str, Node] = {}
        for later in members(block):
            first = earlier.get(name := nodes.name_of(later))
            earlier[name] = later
            if first and (first in tests or first in classes) and not _is_used(tree, first, later):
                is_copy = text(first).split() == text(later).split()
                yield SHADOWED.finding(
                    f"Test {nodes.label(tree, first)} is shadowed by a twin and never runs",
                    [nodes.head(tree, first, 6), nodes.head(tree, later, 6)],
                    f"{name} is defined again in the same scope at line {line(later)}.",
                    "Delete one copy." if is_copy else "Rename one of them, and see whether the earlier one passes.",
                )


def _is_used(tree: Tree, first: Node, later: Node) -> bool:
    """Whether the earlier one lives on, as a base class or under another name."""
    end = (field(later, "superclasses") or later).end_byte if field(later, "superclasses") else later.start_byte
    name = nodes.name_of(first)
    return any(
        first.end_byte <= each.start_byte < end
        and text(each) == name
        and each != field(later, "name")
        and not enclosing(each, *FUNCTIONS)
        for each in tree.find("identifier", within=tree.root)
    )
