"""Assertions that are written down but can't fail."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.index.syntax import FUNCTIONS, enclosing, field, parts, quoted, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.assertions import ASSERTING, Assertions, in_block
from outrider.researchers.quality_resilience.cases import TRUSTING_MAINTAINERS, Case
from outrider.researchers.quality_resilience.comparisons import comparisons, expected_of
from outrider.researchers.quality_resilience.no_assertion import is_smoke_test
from outrider.researchers.quality_resilience.nodes import Call
from outrider.researchers.quality_resilience.self_computed import SAMENESS
from outrider.researchers.rules import Rule

VACUOUS = Rule(
    "vacuous-assertion", "correctness", 0.9, TRUSTING_MAINTAINERS,
    "It reads like a check, but it passes whatever the code does.",
    "Lint the tests for assertions with no effect (ruff's F631, B015 and PGH005; ESLint's valid-expect).",
)  # fmt: skip
SWALLOWED = Rule(
    "swallowed-assertion", "correctness", 0.7, TRUSTING_MAINTAINERS,
    "A failed assertion is an exception, so the handler catches it and the test passes.",
    "Keep assertions out of `try` blocks that catch everything.",
)  # fmt: skip
RETURNED = Rule(
    "test-returns-verdict", "correctness", 0.85, TRUSTING_MAINTAINERS,
    "Test runners ignore what a test returns, so a false result passes.",
    "Fail on a test that returns a value (pytest's `-W error::pytest.PytestReturnNotNoneWarning`).",
)  # fmt: skip
_MOCK_TYPO = re.compile(r"(called_once|called_once_with|called_with|not_called|has_calls|any_call)")
_CONSTANT = re.compile(r"[Tt]rue|[Ff]alse|\d+")
_TRUTH = re.compile(r"(assert |(assert!?|(self\.)?assertTrue|assert\.(ok|True))\()(t, )?([Tt]rue|1)\b ?(\)|,|$)")
_VALUES = ("integer", "float", "list", "dictionary", "tuple", "set", "true", "false")


class _Fault(NamedTuple):
    node: Node
    problem: str
    remedy: str


def check(case: Case, assertions: Assertions) -> Proposal | None:
    for rule, summary, faults in (
        (VACUOUS, "has an assertion that can't fail", _ineffective(case, assertions)),
        (SWALLOWED, "swallows its own failures", _swallowed(case)),
        (RETURNED, "returns its verdict instead of asserting it", _returned(case)),
    ):
        if fault := next(faults, None):
            where = nodes.head(case.tree, fault.node, 12)
            return rule.finding(f"Test {case.label} {summary}", where, fault.problem, fault.remedy)
    return None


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
    for statement in (each for each in case.statements if each.type == "expression_statement"):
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
        if _CONSTANT.fullmatch(comparison.left) or not SAMENESS.search(case.intent)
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


def _swallowed(case: Case) -> Iterator[_Fault]:
    if "try" not in case.source or re.search(r"expect\.(assertions|hasAssertions)", case.source):
        return
    if re.search(r"(?i)\b(flak\w+|skipping|best.effort|gracefully|graceful)\b", case.source):  # it is meant to go on
        return
    for attempt in nodes.own(case.tree, case.function, "try_statement"):
        body = field(attempt, "body")
        handlers = [node for node in parts(attempt) if node.type in nodes.HANDLERS]
        catching = next((handler for handler in handlers if _catches_failures(handler)), None)
        inside = [node for node in in_block(case.tree, body) if _is_exposed(node, attempt)] if body else []
        is_checked_after = any(in_block(case.tree, node) for node in parts(attempt) if node.type == "finally_clause")
        if (
            catching
            and inside
            and not is_checked_after
            and _is_silent(case, catching)
            and not enclosing(attempt, *nodes.LOOPS)
        ):
            problem = f"{quoted(inside[0])} stands in a `try` whose handler neither raises nor fails."
            yield _Fault(attempt, problem, "Remove the `try`, or catch only the error that is expected.")


def _catches_failures(handler: Node) -> bool:
    caught = field(handler, "value")
    return caught is None or bool(re.search(r"\b(Exception|BaseException|AssertionError)\b", text(caught)))


def _is_exposed(assertion: Node, attempt: Node) -> bool:
    # pytest's own outcomes do not derive from Exception.
    is_outcome = text(assertion).startswith("pytest.")
    return not is_outcome and not any(node.type in FUNCTIONS for node in nodes.between(assertion, attempt))


def _is_silent(case: Case, handler: Node) -> bool:
    """Whether it does no more than print. One that keeps the error may check it later."""
    if case.tree.find(*nodes.RAISES, *nodes.BINDINGS, "assert_statement", "augmented_assignment", within=handler):
        return False
    done = (Call.at(node) for each in case.tree.find("expression_statement", within=handler)
            if (node := nodes.bare(each)).type in nodes.CALLS)  # fmt: skip
    return all(re.match(r"print|console\.|log|traceback\.|warn", call.dotted) for call in done)


def _returned(case: Case) -> Iterator[_Fault]:
    if case.tree.family != "python" or "return " not in case.source:
        return
    for statement in nodes.own(case.tree, case.function, "return_statement"):
        value = next(map(nodes.bare, parts(statement)), None)
        is_verdict = value and value.type in ("false", "comparison_operator")
        if is_verdict and not case.is_named_again and not any(ASSERTING.match(call.name) for call in case.calls):
            yield _Fault(statement, f"{quoted(statement)} does not fail the test.", "Assert the condition.")
