"""Statements that do nothing, never run, or run too early."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.index.syntax import Tree, enclosing, field, parts, quoted, text
from outrider.researchers.codebase_signals.faults import Fault, Pattern, bug, is_pure
from outrider.researchers.rules import Rule

_JUMPS = (
    "return_statement raise_statement throw_statement break_statement continue_statement "
    "return_expression break_expression continue_expression"
)
_BLOCKS = ("block", "statement_block", "statement_list", "switch_case", "switch_default")
_DECLARED_AHEAD = re.compile(r"_item$|^(generator_)?function_|^(type_alias|interface|use)_decl|^macro_def|^empty_")
# What is written to satisfy a compiler or a linter, or to make a function a generator.
_FORMALITY = re.compile(
    r"(pass|break|continue|\.\.\.|return( (None|null|undefined|nil|true|false|True|False|0))?|var \w+);?"
    r"|(yield|assert False|unreachable!|panic|raise AssertionError|['\"]).*",
    re.DOTALL,
)
_SWITCHED_OFF = re.compile(r"(?i)not ?implemented|disabled?\b|deprecat|temporar|for now")
_PURE_IN_GO = re.compile(r"errors\.New|fmt\.(Errorf|Sprintf?)|strings\.(Replace(All)?|To(Lower|Upper)|Trim\w*)")


def _next_statement(node: Node) -> Node | None:
    following = node.next_named_sibling
    while following and following.type.endswith("comment"):
        following = following.next_named_sibling
    return following


def _unreachable(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    jump = node.parent if node.parent and node.parent.type == "expression_statement" else node
    if not _next_statement(jump) or not jump.parent or jump.parent.type not in _BLOCKS:
        return
    if (before := jump.prev_named_sibling) and before.type == "attribute_item":
        return  # the jump is compiled only sometimes
    rest = [part for part in parts(jump.parent) if part.start_byte >= jump.end_byte]
    dead = [each for each in rest if not _DECLARED_AHEAD.search(each.type) and not _FORMALITY.fullmatch(text(each))]
    around = code.index.lines(tree.path)[max(0, jump.start_point[0] - 1) : jump.end_point[0] + 1]
    if (
        dead
        and not any(each.type == "labeled_statement" for each in rest)
        and not _SWITCHED_OFF.search("\n".join(around))
        and not re.search(r"#|//|AssertionError|NotImplemented|^\s*raise$", around[-1])  # it parks what follows
    ):
        yield Fault(dead[0], f"{quoted(dead[0])} can never run after `{node.children[0].type}`", jump)


def _self_assignment(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    left, right = field(node, "left"), field(node, "right")
    if not left or not right or left.text != right.text or text(field(node, "operator")) not in ("", "="):
        return
    # In JavaScript a property's setter may be the point (`img.src = img.src`), and Svelte redraws on `x = x`.
    if tree.family == "javascript" and not (
        text(field(enclosing(node, "method_definition"), "name")) == "constructor"
        and (left.type == "identifier" or text(field(left, "object")) == "this")
    ):
        return
    if is_pure(left):
        yield Fault(node, f"{quoted(left)} is assigned to itself")


def _discarded_result(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    for value in parts(node)[:1]:
        if tree.family == "go" and _PURE_IN_GO.fullmatch(text(field(value, "function"))):
            yield Fault(node, f"The result of {quoted(value)} is thrown away")
        elif value.type == "new_expression" and re.fullmatch(r"(\w*[a-z])?Error", text(field(value, "constructor"))):
            yield Fault(node, f"{quoted(value)} is made but not thrown")


def _early_defer(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    closed = re.fullmatch(r"defer (\w+)(\.\w+)?\.Close\(\)", text(node))
    opening, check = node.prev_named_sibling, _next_statement(node)
    while opening and opening.type == "comment":
        opening = opening.prev_named_sibling
    names = [text(part) for part in parts(field(opening, "left"))]
    if (
        closed
        and closed[1] in names[:-1]
        and text(field(check, "condition")) == f"{names[-1]} != nil"
        and not field(check, "initializer")
    ):
        yield Fault(node, f"{quoted(node)} comes before the check of `{names[-1]}`", check)


def _late_add(code: Code, tree: Tree, node: Node) -> Iterator[Fault]:
    body = field(field(next(iter(parts(node)), None), "function"), "body")
    first = [statement for inner in parts(body) for statement in parts(inner)][:2]
    added = re.fullmatch(r"([\w.]+)\.Add\(1\)", text(first[0])) if len(first) == 2 else None
    if added and text(first[1]) == f"defer {added[1]}.Done()":
        yield Fault(first[0], f"{quoted(first[0])} runs inside the goroutine that it counts", node)


PATTERNS = (
    Pattern(
        Rule(
            "unreachable-code",
            "nicety",
            0.4,
            "whoever reads this code",
            "Readers take it for code that runs; either it is left over, or something that should happen does not.",
            "Run a linter that reports unreachable code in CI.",
        ),
        "python javascript go rust",
        _JUMPS,
        _unreachable,
        "no-unreachable unreachable W0101 govet revive unreachable_code unused",
        "Delete it, or move it before the jump if it should run.",
    ),
    Pattern(
        bug("self-assignment", "silent-wrong", "The value that was meant is never stored.", "self-assignments"),
        "javascript go rust",
        "assignment_expression assignment_statement",
        _self_assignment,
        "no-self-assign govet staticcheck SA4018 self_assignment",
        "Correct one side, or delete the statement.",
    ),
    Pattern(
        bug(
            "discarded-result",
            "silent-wrong",
            "Making the value has no other effect, so the code carries on without it.",
            "unused results",
        ),
        "javascript go",
        "expression_statement",
        _discarded_result,
        "no-new govet staticcheck SA4017 errcheck",
        "Return, throw or assign the value.",
    ),
    Pattern(
        bug(
            "defer-before-error-check",
            "stability",
            "When the call fails the value is nil, and closing it can panic.",
            "a `defer` before the error check",
        ),
        "go",
        "defer_statement",
        _early_defer,
        "govet staticcheck SA5001",
        "Move the `defer` below the check.",
    ),
    Pattern(
        bug(
            "waitgroup-add-in-goroutine",
            "stability",
            "`Wait` can return before the goroutine has been counted.",
            "a late `WaitGroup.Add`",
        ),
        "go",
        "go_statement",
        _late_add,
        "govet staticcheck SA2000",
        "Call `Add` before the `go` statement.",
    ),
)
