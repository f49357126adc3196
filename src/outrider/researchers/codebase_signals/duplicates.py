"""The same key, case, member, condition or branch twice, where only one can count."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.index.syntax import Tree, field, marks_before, parts, quoted, text
from outrider.researchers.codebase_signals.faults import Fault, Pattern, bare, bug, is_pure, repeats

_IFS = ("if_statement", "if_expression")


def _otherwise(node: Node) -> Node | None:
    """The block or the further `if` after its `else`."""
    other = field(node, "alternative")
    return next(iter(parts(other)[-1:]), None) if other and other.type == "else_clause" else other


def _repeated_conditions(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    if not field(node, "alternative") or (node.parent and node.parent.type in ("else_clause", *_IFS)):
        return
    chain = [node, *(child for child in node.children if child.type == "elif_clause")]
    while tree.family != "python" and (following := _otherwise(chain[-1])) and following.type in _IFS:
        chain.append(following)
    if any(field(each, "initializer") for each in chain[1:]):  # Go's may give the names new values
        return
    tests = [bare(test) for each in chain if (test := field(each, "condition"))]
    for later, first in repeats((test.text, test) for test in tests):
        if all(map(_only_asks, tests[tests.index(first) : tests.index(later)])):
            yield Fault(later, f"The second branch for {quoted(later)} can never be taken", first)


def _only_asks(test: Node) -> bool:
    asking = ("len(", "isinstance(", ".startswith(", ".startsWith(", ".starts_with(", ".includes(", ".is_empty(")
    return is_pure(test) or (text(test).count("(") == 1 and any(each in text(test) for each in asking))


def _lines(node: Node) -> list[str]:
    return [line.strip() for line in text(node).split("\n")]


def _identical_branches(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    then, otherwise = field(node, "consequence"), _otherwise(node)
    if not then or not otherwise or not parts(then) or _lines(then) != _lines(otherwise):
        return
    if re.search(r"typeof |instanceof |isArray", text(field(node, "condition"))):
        return  # TypeScript picks another overload in each branch
    # A comment, or a place at the end of a chain, shows a case that is spelled out on purpose.
    is_chained = node.parent is not None and node.parent.type in ("else_clause", *_IFS)
    if not is_chained and not tree.find("comment", "line_comment", "block_comment", within=node):
        yield Fault(node, f"Both branches of {quoted(field(node, 'condition'))} are the same", otherwise)


def _spelling(node: Node) -> str:
    """The same for a string in either kind of quotes."""
    return f'"{text(node)[1:-1]}"' if node.type == "string" else text(node)


def _duplicate_members(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    keyed = []
    for member in parts(node):
        name = (
            member if member.type == "shorthand_property_identifier" else field(member, "key") or field(member, "name")
        )
        if (
            name
            and name.type != "computed_property_name"
            and not member.type.endswith(("signature", "field_definition"))
        ):
            manner = tuple(
                child.type for child in member.children if child.type in ("get", "set", "static", "static get")
            )
            keyed.append(((_spelling(name).removeprefix('"').removesuffix('"'), manner), member))
    for later, first in repeats(keyed):
        if node.type == "class_body":
            yield Fault(later, f"The method {quoted(field(later, 'name'))} is defined twice", first)
        elif text(field(later, "value") or later) != text(field(first, "value") or first):
            name = field(later, "key") or field(later, "name") or later
            yield Fault(later, f"The key {quoted(name)} is given two values", first)


def _duplicate_cases(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    cases: list[Node] = []
    for arm in parts(node):
        if value := field(arm, "pattern"):
            if not any(mark.type == "attribute_item" for mark in (*marks_before(arm), *arm.children)):
                cases.append(value)
        elif arm.type in ("switch_case", "expression_case") and (value := field(arm, "value")):
            cases += parts(value) if value.type == "expression_list" else [value]
    for later, first in repeats((_spelling(case), case) for case in cases):
        if is_pure(later):
            yield Fault(later, f"The second case for {quoted(later)} can never be taken", first)


PATTERNS = (
    Pattern(
        bug(
            "repeated-condition",
            "silent-wrong",
            "The earlier branch always wins, and the case that was meant is not handled.",
            "repeated conditions",
        ),
        "python javascript go rust",
        " ".join(_IFS),
        _repeated_conditions,
        "no-dupe-else-if staticcheck SA4014 gocritic ifs_same_cond",
        "Correct the later condition, or delete its branch.",
    ),
    Pattern(
        bug(
            "identical-branches",
            "correctness",
            "The condition has no effect, so one branch is probably wrong.",
            "identical branches",
        ),
        "javascript go rust",
        " ".join(_IFS),
        _identical_branches,
        "no-all-duplicated-branches gocritic revive if_same_then_else",
        "Correct one branch, or drop the condition.",
    ),
    Pattern(
        bug("duplicate-key", "silent-wrong", "The later value silently replaces the earlier one.", "duplicate keys"),
        "javascript",
        "object",
        _duplicate_members,
        "no-dupe-keys",
        "Correct the key, or delete the entry that is not wanted.",
    ),
    Pattern(
        bug(
            "duplicate-method",
            "correctness",
            "The later method silently replaces the earlier one, which never runs.",
            "duplicate class members",
        ),
        "javascript",
        "class_body",
        _duplicate_members,
        "no-dupe-class-members",
        "Delete or rename one of the two.",
    ),
    Pattern(
        bug(
            "duplicate-case",
            "silent-wrong",
            "The earlier case always wins, and the one that was meant is not handled.",
            "duplicate cases",
        ),
        "javascript go rust",
        "switch_body expression_switch_statement match_block",
        _duplicate_cases,
        "no-duplicate-case gocritic staticcheck unreachable_patterns unused",
        "Correct the later case, or delete it.",
    ),
)
