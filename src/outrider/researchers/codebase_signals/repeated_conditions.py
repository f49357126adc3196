"""One condition twice in a chain of `else if`, so that its second branch is never taken."""

from collections.abc import Iterator

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.discover.records import Proposal
from outrider.index.locations import Location
from outrider.index.syntax import Tree, descendants, field, line, parts, quoted, text
from outrider.researchers.codebase_signals.sites import site
from outrider.researchers.codebase_signals.suppressions import Suppressions
from outrider.researchers.rules import Rule

REPEATED_CONDITION = Rule(
    "repeated-condition",
    "silent-wrong",
    0.9,
    "whoever runs this code",
    "The earlier branch always wins, and the case that was meant is not handled.",
    "Run a linter that reports repeated conditions in CI.",
)

_IFS = ("if_statement", "if_expression")
_LINTERS = frozenset({"no-dupe-else-if", "staticcheck", "SA4014", "gocritic", "ifs_same_cond"})
_EFFECTS = frozenset({
    "call", "call_expression", "new_expression", "macro_invocation", "await", "await_expression", "yield_expression",
    "update_expression", "assignment_expression", "augmented_assignment_expression", "named_expression", "regex",
})  # fmt: skip
_QUESTIONS = ("len(", "isinstance(", ".startswith(", ".startsWith(", ".starts_with(", ".includes(", ".is_empty(")


def findings(code: Code, tree: Tree, suppressions: Suppressions) -> Iterator[Proposal]:
    for node in tree.find(*_IFS):
        for first, later in _repeats(_conditions(tree, node)):
            is_guess = (node.parent or node).has_error  # as the tree is, near a syntax error
            if is_guess or suppressions.hide(tree, later, _LINTERS):
                continue
            fault = f"The second branch for {quoted(later)} can never be taken"
            yield REPEATED_CONDITION.finding(
                f"{fault} in {site(code, tree.path, line(later))}",
                [_first_lines(tree, later), _first_lines(tree, first)],
                f"{fault}; see also line {line(first)}.",
                "Correct the later condition, or delete its branch.",
            )


def _conditions(tree: Tree, node: Node) -> list[Node]:
    """Of the chain that begins with this `if`."""
    if not field(node, "alternative") or (node.parent and node.parent.type in ("else_clause", *_IFS)):
        return []
    chain = [node, *(child for child in node.children if child.type == "elif_clause")]
    while tree.family != "python" and (following := _otherwise(chain[-1])) and following.type in _IFS:
        chain.append(following)
    if any(field(branch, "initializer") for branch in chain[1:]):  # Go's may give the names new values
        return []
    return [_bare(test) for branch in chain if (test := field(branch, "condition"))]


def _repeats(conditions: list[Node]) -> Iterator[tuple[Node, Node]]:
    """Each pair of equal conditions between which nothing can have changed the answer."""
    first_seen: dict[str, int] = {}
    for at, condition in enumerate(conditions):
        first = first_seen.setdefault(text(condition), at)
        if first != at and all(map(_only_asks, conditions[first:at])):
            yield conditions[first], condition


def _otherwise(node: Node) -> Node | None:
    """The block or the further `if` after its `else`."""
    other = field(node, "alternative")
    if other and other.type == "else_clause":
        return next(reversed(parts(other)), None)
    return other


def _bare(node: Node) -> Node:
    while node.type == "parenthesized_expression" and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def _only_asks(condition: Node) -> bool:
    source = text(condition)
    if source.count("(") == 1 and any(question in source for question in _QUESTIONS):
        return True
    return "<-" not in source and not any(node.type in _EFFECTS for node in (condition, *descendants(condition)))


def _first_lines(tree: Tree, node: Node) -> Location:
    place = tree.place(node)
    return Location(place.path, place.start, min(place.end, place.start + 5))
