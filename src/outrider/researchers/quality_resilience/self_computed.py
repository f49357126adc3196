"""Tests whose expected value comes from the very call that they check."""

import re

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.index.syntax import quoted, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.callees import Callees
from outrider.researchers.quality_resilience.cases import TRUSTING_MAINTAINERS, Case
from outrider.researchers.quality_resilience.comparisons import Comparison, comparisons
from outrider.researchers.rules import Rule

SELF_COMPUTED = Rule(
    "self-computed-expectation", "correctness", 0.6, TRUSTING_MAINTAINERS,
    "Both sides of the comparison change together, so the test passes however wrong the result is.",
    "Write expected values as literals, or compute them by other means than the code under test.",
)  # fmt: skip

# Here two equal calls are the point.
SAMENESS = re.compile(
    r"\b(determin\w+|stable|stability|consisten\w+|cach\w+|memo\w*|idempoten\w+|same|identi\w+|equality|eq|"
    r"equal|hash\w*|singleton|twice|repeat\w*|reproduc\w+|pure|seed\w*|reflexiv\w+|compar\w+|again|reus\w+|"
    r"unchanged|mutat\w+|multiple|intern\w*|shared?|once|lazy|clone|copy|second)\b"
)
_CONTRAST = re.compile(r"NotEqual|assert_ne|\.not\.|notS?t?r?i?c?t?Equal|assert .{0,200}(!=| is not (?!None))|IsNot\(")
_REPEATABLE = re.compile(r"determin|cach|idempot|stable|consisten|identical|singleton|reproduc")
_ORACLE = re.compile(r"\b(exp|expect\w*|want\w*|golden|correct|truth|reference|ref|oracle|should|answer)\b")
_CALLED = re.compile(r"(?<![\w$])([\w$]+)\(")


def check(case: Case, callees: Callees) -> Proposal | None:
    values: dict[str, list[Node]] | None = None
    for comparison in comparisons(case):
        orders = (comparison.left, comparison.right), (comparison.right, comparison.left)
        if comparison.left != comparison.right and not any(_is_bound_alike(case, *pair) for pair in orders):
            continue
        values = nodes.bound(case.tree, case.function) if values is None else values
        left, left_at = _origin(comparison.left, comparison, values)
        right, right_at = _origin(comparison.right, comparison, values)
        if left.split() != right.split() or (comparison.left == comparison.right and comparison.left != left):
            continue
        called = [name for name in _CALLED.findall(left) if _is_under_test(case, name, callees)]
        if not called or "&mut " in left or _acts_between(case, left_at, right_at) or _is_deliberate(case, comparison):
            continue
        return SELF_COMPUTED.finding(
            f"Test {case.label} compares {called[0]}() with itself",
            nodes.head(case.tree, case.node, 12)
            if len(case.statements) < 6
            else nodes.head(case.tree, comparison.node),
            f"Both the actual and the expected value of {quoted(comparison.node)} are `{left}`, with no step between.",
            f"Replace the expected value with what {called[0]}() should give, worked out independently.",
        )
    return None


def _is_bound_alike(case: Case, name: str, other: str) -> bool:
    """A quick look: a variable on one side, and on the other a variable or a call that is spelled twice."""
    return name.isidentifier() and (other.isidentifier() or ("(" in other and case.source.count(other) > 1))


def _origin(side: str, comparison: Comparison, values: dict[str, list[Node]]) -> tuple[str, Node]:
    """The expression that gives this side its value, and where it is evaluated."""
    node = comparison.node
    for _ in range(2):  # `result = f(x)`, `expected = result`
        if len(given := values.get(side, [])) == 1:
            side, node = text(given[0]), given[0]
    return side, node


def _is_under_test(case: Case, name: str, callees: Callees) -> bool:
    """Comparing two new objects tests their equality, so only functions count."""
    index = callees.code.index
    sources = (path for path in callees.defining(name) if index.files[path].role == "source")
    kinds = {
        definition.kind for path in sources for definition in index.outline(path).definitions if definition.name == name
    }
    return bool(kinds & {"function", "method"}) and not re.match(r"(new|New|default|from)\b", name)


def _acts_between(case: Case, one: Node, other: Node) -> bool:
    first, second = sorted((one, other), key=lambda node: node.start_byte)
    steps = case.tree.find(*nodes.CALLS, *nodes.BINDINGS, "augmented_assignment", "delete_statement",
                           "with_statement", "await", "await_expression", within=case.function)  # fmt: skip
    for step in steps:
        if first.end_byte <= step.start_byte < second.start_byte:
            is_second = step.end_byte >= second.end_byte and step.type != "with_statement"
            if not is_second and not re.match(r"t\.(Fatal|Error)|(require|assert)\.NoError", text(step)):
                return True
    return False


def _is_deliberate(case: Case, comparison: Comparison) -> bool:
    """In a long test, a comment may give the reason for one comparison of many."""
    sides = (comparison.left, comparison.right)
    # `first` and `second` are compared to show that they agree; `expected` is taken for the truth.
    if all(map(str.isidentifier, sides)) and not any(_ORACLE.search(nodes.words(side)) for side in sides):
        return True
    # `toBe` of what a method gives asks whether it is the very same object.
    if re.search(r"\.\w+\([^()]*\)\)\.toBe\(", text(comparison.node)) and not _ORACLE.search(nodes.words(sides[1])):
        return True
    said = case.intent if len(list(comparisons(case))) > 2 else nodes.words(case.name)
    is_explained = _REPEATABLE.search(f"{case.intent} {case.source.lower()}")
    return bool(is_explained or SAMENESS.search(said) or _CONTRAST.search(case.source))
