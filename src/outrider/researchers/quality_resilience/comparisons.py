"""The pairs of expressions that a test requires to be equal."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from outrider.index.syntax import field, parts, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.cases import Case
from outrider.researchers.quality_resilience.nodes import Call

_EQUAL = re.compile(
    r"assert(Almost|List|Dict|Count|Sequence|Set|Tuple)?Equals?|assert_(array_)?equal|assert_allclose"
    r"|(deep|strict|deepStrict)Equal|equal|Equal|EqualValues|DeepEqual|Diff"
)
_MATCHERS = frozenset({"toBe", "toEqual", "toStrictEqual", "toBeCloseTo", "equal", "eql"})


class Comparison(NamedTuple):
    node: Node
    left: str
    right: str


def comparisons(case: Case) -> Iterator[Comparison]:
    for statement in case.asserts:
        yield from _operands(statement, nodes.bare(parts(statement)[0]), "==")
    for call in case.calls:
        if call.is_macro:
            if call.name in ("assert_eq", "assert"):
                first, *rest = macro_arguments(call)
                pair = [first, *rest[:1]] if call.name == "assert_eq" else first.split(" == ")
                if len(pair) == 2:
                    yield Comparison(call.node, *pair)
        elif call.name in _MATCHERS and (subject := expected_of(call)) and call.arguments:
            if not re.search(r"\.not\b", text(call.receiver)):
                yield Comparison(call.node, text(nodes.bare(subject)), text(nodes.bare(call.arguments[0])))
        elif _EQUAL.fullmatch(call.name):
            values = call.arguments[text(call.receiver) in ("assert", "require") and case.tree.family == "go" :]
            if len(values) > 1:
                yield Comparison(call.node, text(nodes.bare(values[0])), text(nodes.bare(values[1])))
        elif call.name in ("assert", "assertTrue", "ok") and call.arguments:
            yield from _operands(call.node, call.arguments[0], "==", "===")
    if case.tree.family == "go":
        for branch in case.tree.find("if_statement", within=case.function):
            if condition := field(branch, "condition"):
                yield from _operands(condition, condition, "!=")


def expected_of(matcher: Call) -> Node | None:
    """The `x` of `expect(x).to.equal(y)`."""
    node = matcher.receiver
    while node and node.type == "member_expression":
        node = field(node, "object")
    call = Call.at(node) if node and node.type == "call_expression" else None
    return call.arguments[0] if call and call.name == "expect" and call.arguments else None


def macro_arguments(call: Call) -> list[str]:
    """Rust's grammar leaves them as a row of tokens."""
    tokens = call.node.named_children[-1]
    source, start = tokens.text or b"", tokens.start_byte
    cuts = [0, *(child.start_byte - start for child in tokens.children if child.type == ","), len(source) - 1]
    return [source[a + 1 : b].decode(errors="replace").strip() for a, b in pairwise(cuts)]


def _operands(place: Node, test: Node, *operators: str) -> Iterator[Comparison]:
    if test.type in ("comparison_operator", "binary_expression") and test.child_count == 3:
        left, operator, right = test.children
        if operator.type in operators:
            if right.type == "call" and Call.at(right).name == "approx":
                right = next(iter(Call.at(right).arguments), right)
            yield Comparison(place, text(nodes.bare(left)), text(nodes.bare(right)))
