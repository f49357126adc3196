"""Assertions that are written down but can't fail."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.index.syntax import enclosing, field, parts, quoted, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.assertions import Assertions, in_block
from outrider.researchers.quality_resilience.cases import TRUSTING_MAINTAINERS, Case
from outrider.researchers.quality_resilience.comparisons import comparisons, expected_of
from outrider.researchers.quality_resilience.no_assertion import is_smoke_test
from outrider.researchers.rules import Rule

VACUOUS = Rule(
    "vacuous-assertion", "correctness", 0.9, TRUSTING_MAINTAINERS,
    "It reads like a check, but it passes whatever the code does.",
    "Lint the tests for assertions with no effect (ruff's F631, B015 and PGH005; ESLint's valid-expect).",
)  # fmt: skip
# Here a value is compared with itself on purpose.
_SAMENESS = re.compile(
    r"\b(determin\w+|stable|stability|consisten\w+|cach\w+|memo\w*|idempoten\w+|same|identi\w+|equality|eq|"
    r"equal|hash\w*|singleton|twice|repeat\w*|reproduc\w+|pure|seed\w*|reflexiv\w+|compar\w+|again|reus\w+|"
    r"unchanged|mutat\w+|multiple|intern\w*|shared?|once|lazy|clone|copy|second)\b"
)
_MOCK_TYPO = re.compile(r"(called_once|called_once_with|called_with|not_called|has_calls|any_call)")
_CONSTANT = re.compile(r"[Tt]rue|[Ff]alse|\d+")
_TRUTH = re.compile(r"(assert |(assert!?|(self\.)?assertTrue|assert\.(ok|True))\()(t, )?([Tt]rue|1)\b ?(\)|,|$)")
_VALUES = ("integer", "float", "list", "dictionary", "tuple", "set", "true", "false")


class _Fault(NamedTuple):
    node: Node
    problem: str
    remedy: str


def check(case: Case, assertions: Assertions) -> Proposal | None:
    fault = next(_ineffective(case, assertions), None)
    if not fault:
        return None
    title = f"Test {case.label} has an assertion that can't fail"
    return VACUOUS.finding(title, nodes.head(case.tree, fault.node, 12), fault.problem, fault.remedy)


def _ineffective(case: Case, assertions: Assertions) -> Iterator[_Fault]:
    if case.tree.family == "python":
        yield from _python_slips(case, assertions)
    elif case.tree.family == "javascript":
        yield from _unfinished_expectations(case)
    yield from _tautologies(case)


def _python_slips(case: Case, assertions: Assertions) -> Iterator[_Fault]:
    for statement in case.asserts:
        if (tested := parts(statement)[0]).type == "tuple" and parts(tested):
            yield _Fault(statement, "It asserts a tuple, which is always true.", "Remove the parentheses.")
    for call in case.calls:
        if call.name == "assertTrue" and len(given := call.arguments) == 2:
            is_value = given[1].type in _VALUES or text(given[1]) in ("expected", "want")
            if is_value and given[0].type not in ("comparison_operator", "not_operator", "boolean_operator"):
                problem = f"assertTrue takes {quoted(given[1])} as its message, and compares nothing."
                yield _Fault(call.node, problem, "Use assertEqual.")
        elif call.receiver and _MOCK_TYPO.fullmatch(call.name) and not assertions.callees.defining(call.name):
            problem = f"Mocks have no method {call.name}; before Python 3.12 the call gives a new mock, which is true."
            yield _Fault(call.node, problem, f"Call assert_{call.name}.")
    for statement in case.statements:
        if statement.type != "expression_statement":
            continue
        node = statement.named_children[0]
        if node.type == "comparison_operator":
            yield _Fault(statement, f"The result of {quoted(node)} is thrown away.", "Put `assert` before it.")
        elif node.type == "attribute" and text(field(node, "attribute")).startswith("assert_"):
            yield _Fault(statement, f"{quoted(node)} is never called.", "Add the parentheses.")


def _unfinished_expectations(case: Case) -> Iterator[_Fault]:
    for call in case.calls:
        # Some libraries take the matcher as words: `expect(x, "to be", 1)`.
        is_worded = any(re.match(r"[\"'`](not |to |when |was )", text(argument)) for argument in call.arguments[1:])
        if call.name == "expect" and not call.receiver and call.arguments and not is_worded:
            node = call.node
            while node.parent and node.parent.type in ("member_expression", "await_expression"):
                node = node.parent
            # Chai's matchers are properties (`.to.be.true`); Jest's begin with `to` and a capital.
            last = text(field(nodes.bare(node), "property"))
            is_statement = node.parent is not None and node.parent.type == "expression_statement"
            is_query = re.search(r"\b(get|find)(All)?By", text(call.node))  # it throws when it finds nothing
            if is_statement and not is_query and re.fullmatch(r"|to[A-Z]\w+|not|resolves|rejects", last):
                yield _Fault(node, f"{quoted(node)} calls no matcher.", "Call a matcher, such as `.toBe(expected)`.")


def _tautologies(case: Case) -> Iterator[_Fault]:
    """Only where the test has nothing else: `assert True` also marks a branch as the good one."""
    same = [
        comparison
        for comparison in comparisons(case)
        if comparison.left == comparison.right and re.fullmatch(r"\w+", comparison.left)
    ]
    found = [
        comparison.node
        for comparison in same
        if _CONSTANT.fullmatch(comparison.left) or not _SAMENESS.search(case.intent)
    ]
    found = [node for node in found if not enclosing(node, *nodes.LOOPS) and "await " not in text(node)]
    if "rue" in case.source or "assert 1" in case.source:
        named = [call.node for call in case.calls if call.name in ("assert", "assertTrue", "ok", "True")]
        found += [node for node in [*case.asserts, *named] if _TRUTH.match(text(node))]
        found += [call.node for call in case.calls if call.name == "toBeTruthy" and text(expected_of(call)) == "true"]
    if not found:
        return
    others = [
        node
        for node in in_block(case.tree, case.function)
        if not any(one.start_byte <= node.start_byte < one.end_byte for one in found)
    ]
    if not others and not is_smoke_test(case) and "placeholder" not in case.label.lower():
        yield _Fault(found[0], f"{quoted(found[0])} is always true, and is all that it checks.", "Assert on a result.")
