"""Python tests that never run, since a later definition takes their name."""

from collections.abc import Iterator

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.index.syntax import FUNCTIONS, Tree, enclosing, field, line, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.cases import TRUSTING_MAINTAINERS, Case, members
from outrider.researchers.rules import Rule

SHADOWED = Rule(
    "shadowed-test", "correctness", 0.95, TRUSTING_MAINTAINERS,
    "The later definition replaces the earlier one, which never runs and so can never fail.",
    "Turn on ruff's F811 (redefinition) for the tests.",
)  # fmt: skip


def shadowed(tree: Tree, cases: list[Case]) -> Iterator[Proposal]:
    if tree.family != "python" or not cases:
        return
    tests = {case.node for case in cases}
    classes = {owner for test in tests if (owner := enclosing(test, *nodes.CLASSES))}
    for block in [tree.root, *(field(node, "body") for node in sorted(classes, key=line))]:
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
        first.end_byte <= node.start_byte < end
        and text(node) == name
        and node != field(later, "name")
        and not enclosing(node, *FUNCTIONS)
        for node in tree.find("identifier", within=tree.root)
    )
