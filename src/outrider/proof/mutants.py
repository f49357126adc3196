"""Small faults to put into code, to see whether tests notice them."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tree_sitter import Node

from outrider.base.text import decode, printable, shorten
from outrider.index.syntax import Tree, ancestors, descendants, field, line, parts, text
from outrider.proof.essence import is_import, is_prose, parsed, words_of
from outrider.proof.traps import inserted

_OPPOSITES = {
    "==": "!=", "!=": "==", "===": "!==", "!==": "===", "is": "is not", "is not": "is", "in": "not in", "not in": "in",
    "<": "<=", "<=": "<", ">": ">=", ">=": ">", "and": "or", "or": "and", "&&": "||", "||": "&&",
    "+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+=",
}  # fmt: skip
_TRUTHS = {"True": "False", "False": "True", "true": "false", "false": "true"}
_NOTHING = {"python": "None", "javascript": "undefined", "ruby": "nil", "php": "null"}
_OPERATIONS = ("binary", "boolean_operator", "comparison_operator", "augmented_assignment", "compound_assignment")
_BLOCKS = (
    "block", "statement_block", "compound_statement", "body_statement", "statement_list", "then", "else",
    "module", "program",
)  # fmt: skip
CHOICES = ("conditional_expression", "ternary_expression", "conditional")
_BRANCHES = ("elif_clause", "except_clause", "case_clause", "switch_case", "expression_case", "when")
_STRINGS = ("string", "template_string", "heredoc_body", "jsx_element")
_TYPES = ("type", "type_annotation")
_MAY_NOT_END = ("while_statement", "while_expression", "loop_expression", "do_statement", "while", "until")
_LOOP_HEADS = ("for_clause",)


class Mutant(NamedTuple):
    path: str
    code: bytes  # without it
    node: Node
    replacement: str

    @property
    def data(self) -> bytes:
        return self.code[: self.node.start_byte] + self.replacement.encode() + self.code[self.node.end_byte :]

    @property
    def only_spaced_out(self) -> bytes:
        """In its place, a change to the same lines that does nothing: their words stand further apart."""
        root, rows = [self.node, *ancestors(self.node)][-1], range(self.node.start_point[0], self.node.end_point[0] + 1)
        starts = {
            child.start_byte
            for node in descendants(root, stop_at=_STRINGS)
            for child in (node.children if node.type not in _STRINGS else ())
            if child.start_point[0] in rows
            and re.search(rb"\S $", self.code[max(0, child.start_byte - 2) : child.start_byte])
        }
        return inserted(self.code, [(start, b" ") for start in starts])

    @property
    def title(self) -> str:
        place, old = f"{printable(self.path)}:{line(self.node)}", shorten(text(self.node), 60)
        if self.replacement in ("", "pass"):
            return f"{place} without `{old}`"
        return f"{place} with `{shorten(self.replacement, 60)}` for `{old}`"


def faults(path: str, data: bytes, lines: Collection[int]) -> list[Mutant]:
    """Another operator, number, truth or result, on these lines. They are counted from 0."""
    code, tree = decode(data).encode(), parsed(path, data)
    if not tree:
        return []
    changes = (change for node in _nodes(tree, lines) for change in _faults_of(node, tree.family))
    return [Mutant(path, code, *change) for change in changes if change[0].start_point[0] in lines]


def omissions(path: str, data: bytes, lines: Collection[int], old: bytes = b"") -> list[Mutant]:
    """Less of the code in these lines that is not in `old`: a statement, a branch, or one of two values."""
    code, tree, before = decode(data).encode(), parsed(path, data), parsed(path, old)
    if not tree:
        return []
    known = {words_of(node) for node in (descendants(before.root) if before else ()) if _can_be_left_out(node)}
    found = []
    for node in _nodes(tree, lines, with_branches=bool(old)):  # the old code has ended without a new branch
        last = node.end_point[0] - (node.end_point[1] == 0)
        if last not in lines or not _can_be_left_out(node) or words_of(node) in known:
            continue
        if node.type in CHOICES:
            arms = (
                [field(node, "consequence"), field(node, "alternative")]
                if field(node, "condition")
                else parts(node)[::2]
            )
            found += [Mutant(path, code, node, text(arm)) for arm in arms if arm]
        else:
            needs_a_filler = tree.language == "python" and node.type not in _BRANCHES
            found.append(Mutant(path, code, node, "pass" if needs_a_filler else ""))
    return found


def _can_be_left_out(node: Node) -> bool:
    if node.type in CHOICES or node.type in _BRANCHES:
        return True
    is_a_statement = node.parent and node.parent.type in _BLOCKS and node.type not in _BLOCKS
    return bool(is_a_statement) and not is_prose(node) and not is_import(node) and text(node) not in ("pass", "...")


def _nodes(tree: Tree, lines: Collection[int], with_branches: bool = False) -> Iterator[Node]:
    """None by which a loop may never end, as it could fill the memory before its deadline."""
    for node in descendants(tree.root, stop_at=_TYPES):
        if node.start_point[0] in lines:
            is_a_mere_branch = (
                with_branches and node.type.startswith(("if", *CHOICES)) and "break" not in words_of(node)
            )
            if is_a_mere_branch or not _may_end_a_loop(node):
                yield node


def _may_end_a_loop(node: Node) -> bool:
    return any(above.type in (*_MAY_NOT_END, *_LOOP_HEADS) for above in ancestors(node)) or _counts_a_loop(node)


def _counts_a_loop(node: Node) -> bool:
    """In `for (…; …; …)`, and in Go's `for`, which may be a `while`."""
    for loop in (above for above in ancestors(node) if above.type == "for_statement"):
        has_a_range = field(loop, "right") or any(part.type == "range_clause" for part in parts(loop))
        is_counted = field(loop, "condition") or any(part.type in _LOOP_HEADS for part in parts(loop))
        body = field(loop, "body")
        if not has_a_range and (not is_counted or not body or node.start_byte < body.start_byte):
            return True
    return False


def _faults_of(node: Node, family: str) -> Iterator[tuple[Node, str]]:
    written = text(node)
    if node.type.startswith(_OPERATIONS):
        yield from ((child, _OPPOSITES[child.type]) for child in node.children if child.type in _OPPOSITES)
    elif not node.named_children and "string" not in node.type:
        if written in _TRUTHS:
            yield node, _TRUTHS[written]
        elif written.isascii() and written.isdecimal() and len(written) < 10:
            yield node, str(int(written) + 1)
    elif node.type.startswith(("if", "elif")) and (condition := field(node, "condition")):
        yield condition, f"not ({text(condition)})" if family == "python" else f"(!({text(condition)}))"
    elif node.type in ("return_statement", "return") and family in _NOTHING:
        yield from ((value, _NOTHING[family]) for value in parts(node)[:1] if text(value) != _NOTHING[family])
