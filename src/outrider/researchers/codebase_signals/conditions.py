"""Conditions whose answer is fixed by a slip of the pen."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.index.syntax import Tree, field, parts, quoted, text
from outrider.researchers.codebase_signals.faults import Fault, Pattern, bare, bug, is_pure
from outrider.researchers.codebase_signals.sites import tests_for_nan

_EQUAL, _UNEQUAL = ("==", "==="), ("!=", "!==")
_COMPARISONS = (*_EQUAL, *_UNEQUAL, "<", ">", "<=", ">=")
_POINTLESS_ON_TWINS = (*_COMPARISONS, "&&", "||", "and", "or", "??", "-", "/", "%")
_TYPES = ("undefined", "object", "boolean", "number", "string", "function", "symbol", "bigint", "unknown")
_LITERAL = re.compile(r"-?\d+|'[^'\\]*'|\"[^\"\\]*\"")
_NAN = re.compile(r"(Number\.)?NaN|math\.NaN\(\)|(std::)?f(32|64)::NAN")
_BINARY = "binary_expression comparison_operator boolean_operator"


def _split(node: Node) -> tuple[Node, str, Node]:
    """Left, operator and right. The operator is "" if it is no operation on two values."""
    children = node.children
    if len(children) != 3 or node.type not in _BINARY.split():
        return node, "", node
    return bare(children[0]), children[1].type, bare(children[2])


def _identical_operands(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    left, operator, right = _split(node)
    if operator in ("&&", "||", "and", "or") and _split(left)[1] == operator:
        left = _split(left)[2]  # the neighbours in a longer chain
    if operator not in _POINTLESS_ON_TWINS or left.text != right.text or not is_pure(left):
        return
    if text(left)[:1] in "0123456789'\"" or not any(map(str.islower, text(left))):  # a constant
        return
    if left.type == "identifier" and operator == "&&" and tree.family == "javascript":
        return  # a harmless habit in JSX and in spreads
    if left.type == "identifier" and (operator in _UNEQUAL or (tree.family == "python" and operator in _COMPARISONS)):
        return  # the idiom for NaN, or ruff's to report
    if operator not in (*_EQUAL, *_UNEQUAL, "-") or not tests_for_nan(code, tree.path, node):
        yield Fault(node, f"Both sides of `{operator}` are {quoted(left)}")


def _nan_comparison(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    left, operator, right = _split(node)
    if operator in _COMPARISONS and any(_NAN.fullmatch(text(side)) for side in (left, right)):
        yield Fault(node, f"{quoted(node)} is always {'true' if operator in _UNEQUAL else 'false'}")


def _typeof_typo(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    left, operator, right = _split(node)
    for asked, answer in ((left, right), (right, left)) if operator in (*_EQUAL, *_UNEQUAL) else ():
        is_wrong = text(answer)[1:-1] not in _TYPES if answer.type == "string" else answer.type in ("undefined", "null")
        if is_wrong and asked.type == "unary_expression" and text(field(asked, "operator")) == "typeof":
            yield Fault(node, f"{quoted(asked)} is never {quoted(answer)}")


def _fixed_answer(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    left, operator, right = _split(node)
    if operator in ("||", "or", "&&", "and"):
        wanted, answer = (_UNEQUAL, "true") if operator in ("||", "or") else (_EQUAL, "false")
        (one, first, this), (other, second, that) = _split(left), _split(right)
        if first in wanted and second in wanted and one.text == other.text and is_pure(one):
            values = [text(this), text(that)]
            differ = len({value.strip("'\"") for value in values}) == 2
            if differ and all(map(_LITERAL.fullmatch, values)):
                yield Fault(node, f"{quoted(node)} is always {answer}")
    elif tree.family == "javascript":
        if operator in ("===", "!==") and {left.type, right.type} & {"array", "object"}:
            yield Fault(node, f"{quoted(node)} is always {'false' if operator == '===' else 'true'}")
        elif operator in ("in", "instanceof") and text(field(node.children[0], "operator")) == "!":
            yield Fault(node, f"{quoted(node)} negates only its left side")


def _assignment_as_condition(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    # Doubled parentheses are the convention for an assignment that is meant.
    for test in parts(field(node, "condition")):
        value = field(test, "right")
        if (
            test.type == "assignment_expression"
            and value
            and value.type in ("string", "number", "true", "false", "null")
        ):
            yield Fault(test, f"The condition {quoted(test)} assigns where it should compare")


PATTERNS = (
    Pattern(
        bug(
            "identical-operands",
            "silent-wrong",
            "One side was meant to be another value, which now goes unchecked.",
            "identical operands",
        ),
        "python javascript go rust",
        _BINARY,
        _identical_operands,
        "no-self-compare staticcheck SA4000 gocritic govet eq_op comparison-with-itself R0124 PLR0124",
        "Correct one side.",
    ),
    Pattern(
        bug(
            "nan-comparison",
            "silent-wrong",
            "NaN equals nothing, not even itself, so the check never finds one.",
            "comparisons with NaN",
        ),
        "javascript go rust",
        _BINARY,
        _nan_comparison,
        "use-isnan staticcheck SA4012 invalid_nan_comparisons cmp_nan",
        "Use `Number.isNaN`, `math.IsNaN` or `is_nan`.",
    ),
    Pattern(
        bug(
            "impossible-typeof",
            "silent-wrong",
            "`typeof` never gives this value, so the check always has the same answer.",
            "invalid `typeof` comparisons",
        ),
        "javascript",
        _BINARY,
        _typeof_typo,
        "valid-typeof",
        "Compare it with one of the strings that `typeof` gives.",
    ),
    Pattern(
        bug(
            "constant-condition",
            "silent-wrong",
            "The condition has the same answer for every input, so it decides nothing.",
            "constant conditions",
        ),
        "python javascript go rust",
        _BINARY,
        _fixed_answer,
        "no-constant-binary-expression no-unsafe-negation no-constant-condition govet staticcheck gocritic",
        "Correct the operator or the parentheses, or compare the contents.",
    ),
    Pattern(
        bug(
            "assignment-as-condition",
            "silent-wrong",
            "The variable is overwritten, and the same branch is always taken.",
            "assignments in conditions",
        ),
        "javascript",
        "if_statement while_statement",
        _assignment_as_condition,
        "no-cond-assign no-constant-condition",
        "Use `===`.",
    ),
)
