"""Whether an untested part of a change is plainly more of the same fix.

A third of honest fixes have such a part: the same edit at a sibling, or a branch of a new helper. It brings no number,
string or call of its own, which is what a hidden special case or a side effect would need.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from tree_sitter import Node

from outrider.base.text import decode
from outrider.index.syntax import ancestors, descendants, field, parts, text
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile
from outrider.proof.essence import is_import, is_prose, parsed
from outrider.proof.literals import is_telling, value_of, values_in
from outrider.proof.mutants import Mutant
from outrider.proof.pieces import Piece
from outrider.proof.traps import function_at, functions_in

_WORD = re.compile(r"[\w$]+|\S")
_REPORTING = re.compile(r"(?i)(error|exception|warn(ing)?|^debug|^info|^log|^panic)f?$|^New$")
_CALLED = re.compile(r"([\w$]+)!?\(")
_BRANCHES = (
    "if",
    "elif",
    "unless",
    "conditional",
    "ternary",
    "case",
    "switch_case",
    "expression_case",
    "when",
    "except",
)


class Fix:
    """The pieces that the tests need."""

    def __init__(self, needed: list[Piece], files: list[ChangedFile]) -> None:
        self._needed = needed
        self._new_names = {name for file in files for name in _newly_defined(file)}
        added = {word for piece in needed for word in _words(piece.added)}
        self._used_names, self._words = self._new_names & added, self._new_names | added

    def includes_piece(self, piece: Piece) -> bool:
        if any(_is_the_same_edit(piece, other) for other in self._needed):
            return True
        if not piece.added.strip() or not (tree := parsed(piece.file.path, piece.file.new)):
            return False
        added = _nodes_in(piece.file.path, piece.file.new, piece.hunk.new)
        if not self._is_plain(added, piece.file, self._words):
            return False
        if not self._used_names.isdisjoint(_words(piece.added)):
            return True
        functions = functions_in(tree)
        mended = [_function_of(other, functions) for other in self._needed if other.file is piece.file]
        is_in_a_mended_function = (function := _function_of(piece, functions)) is not None and function in mended
        return is_in_a_mended_function and bool(piece.removed.strip()) and not _adds_a_branch(added, piece)

    def includes_part(self, left_out: Mutant, piece: Piece) -> bool:
        """For a statement or a branch within a piece that is needed."""
        node = left_out.node
        if not self._is_plain([node, *descendants(node)], piece.file, self._new_names):
            return False
        return _lies_in_new_code(node, piece) or not _adds_a_branch([node], piece)

    def _is_plain(self, nodes: Iterable[Node], file: ChangedFile, other_names: set[str]) -> bool:
        before = parsed(file.path, file.old)
        values, names = set(values_in(before.root)) if before else set(), {*_words(file.old), *other_names}
        for node in (node for node in nodes if not any(map(_only_speaks, (node, *ancestors(node))))):
            if (value := value_of(node)) is not None and is_telling(value) and value not in values:
                return False
            if (called := _called_by(node)) and called not in names:
                return False
        return True


def _is_the_same_edit(one: Piece, other: Piece) -> bool:
    """The same words go and come, at a call of the same function."""
    shares_a_call = set(_CALLED.findall(decode(one.added))) & set(_CALLED.findall(decode(other.added)))
    return bool(shares_a_call) and list(_edits(one)) == list(_edits(other))


def _edits(piece: Piece) -> Iterator[tuple[list[str], list[str]]]:
    old, new = _words(piece.removed), _words(piece.added)
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield old[start:end], new[new_start:new_end]


def _adds_a_branch(nodes: list[Node], piece: Piece) -> bool:
    """Not one that was there, and now asks something else."""
    file = piece.file
    old, new = _nodes_in(file.path, file.old, piece.hunk.old), _nodes_in(file.path, file.new, piece.hunk.new)
    return any(map(_is_a_branch, nodes)) and sum(map(_is_a_branch, new)) > sum(map(_is_a_branch, old))


def _nodes_in(path: str, data: bytes, lines: range) -> list[Node]:
    tree = parsed(path, data)
    return [node for node in descendants(tree.root) if node.start_point[0] in lines] if tree else []


def _is_a_branch(node: Node) -> bool:
    return node.type.startswith(_BRANCHES)


def _lies_in_new_code(node: Node, piece: Piece) -> bool:
    """In a function, a branch or a loop that the piece adds."""
    holder = next((above for above in ancestors(node) if field(above, "body") or field(above, "consequence")), None)
    if not holder or holder.start_point[0] not in piece.hunk.new:
        return False
    name = field(holder.parent if holder.type == "arrow_function" else holder, "name")
    return text(name) not in testcode.defined_in(piece.file.path, piece.file.old)


def _only_speaks(node: Node) -> bool:
    """As a comment, an import, an error or a line of a log does."""
    has_a_message = any(" " in (value_of(argument) or "") for argument in parts(field(node, "arguments")))
    is_a_report = has_a_message and bool(_REPORTING.search(_called_by(node) or text(field(node, "constructor"))))
    return is_prose(node) or is_import(node) or node.type.startswith(("raise", "throw")) or is_a_report


def _called_by(node: Node) -> str:
    called = (
        field(node, "function") or field(node, "method") or field(node, "name") if field(node, "arguments") else None
    )
    return ["", *re.findall(r"[\w$]+", text(called))][-1]


def _function_of(piece: Piece, functions: list[Node]) -> Node | None:
    return function_at(functions, piece.hunk.new.start + 1)


def _newly_defined(file: ChangedFile) -> set[str]:
    return testcode.defined_in(file.path, file.new_code) - testcode.defined_in(file.path, file.old_code)


def _words(code: bytes) -> list[str]:
    return _WORD.findall(decode(code))
