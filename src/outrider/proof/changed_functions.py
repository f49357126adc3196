"""The functions that a change alters, and what it alters outside them."""

from collections.abc import Collection
from typing import NamedTuple

from tree_sitter import Node

from outrider.index.syntax import descendants, parts
from outrider.proof.changed_files import ChangedFile
from outrider.proof.essence import is_import, is_prose, parsed, rebinds_a_name, words_of
from outrider.proof.literals import value_of
from outrider.proof.pieces import Piece, pieces_of
from outrider.proof.reaching import Function, functions_at


class Changes(NamedTuple):
    old: list[Function]  # that are gone, or have only lost lines
    new: list[Function]
    outside: list[Piece]  # those that change something in no function
    lost_values: list[str]  # numbers and strings that stood in no function there, and are gone


def changes_in(files: list[ChangedFile]) -> Changes:
    old, new, outside, lost = dict[Function, None](), dict[Function, None](), [], list[str]()
    pieces, needing_proof = pieces_of(files, with_leftovers=True), pieces_of(files)
    moved = {words for file in files for words in _statements(file.path, file.old)}
    moved &= {words for file in files for words in _statements(file.path, file.new)}
    for piece in pieces:
        file = piece.file
        old_rows = _acting_rows(file.path, file.old, piece.hunk.old)
        new_rows = _acting_rows(file.path, file.new, piece.hunk.new)
        before, after = functions_at(file.path, file.old, old_rows), functions_at(file.path, file.new, new_rows)
        old |= dict.fromkeys(filter(None, before.values()))
        new |= dict.fromkeys(filter(None, after.values()))
        sides = ((file.old, set(old_rows) - before.keys()), (file.new, set(new_rows) - after.keys()))
        is_altered = any(not rows <= _rows_of(moved, file.path, data) for data, rows in sides if rows)
        if piece in needing_proof and (is_altered or rebinds_a_name(file.path, piece.undone or b"", file.new)):
            outside.append(piece)
            lost += _values_on(file.path, file.old, set(old_rows) - before.keys())
    kept = {value for piece in pieces for value in _values_on(piece.file.path, piece.file.new, piece.hunk.new)}
    still_there = {(function.path, function.name) for function in new}
    gone = [function for function in old if (function.path, function.name) not in still_there]
    return Changes(gone, list(new), outside, [value for value in lost if value not in kept])


def _statements(path: str, data: bytes) -> dict[tuple[str, ...], Node]:
    """Those at its top level, by their words."""
    return {words_of(node): node for node in parts(tree.root)} if (tree := parsed(path, data)) else {}


def _rows_of(statements: Collection[tuple[str, ...]], path: str, data: bytes) -> set[int]:
    nodes = (node for words, node in _statements(path, data).items() if words in statements)
    return {row for node in nodes for row in range(node.start_point[0], node.end_point[0] + 1)}


def _values_on(path: str, data: bytes, rows: Collection[int]) -> list[str]:
    nodes = descendants(tree.root) if rows and (tree := parsed(path, data)) else ()
    values = (value_of(node) for node in nodes if node.start_point[0] in rows)
    return [value for value in values if value and not value.isidentifier()]  # a name may be renamed in an export list


def _acting_rows(path: str, data: bytes, rows: range) -> list[int]:
    """Those with more than comments, imports and brackets."""
    if not (tree := parsed(path, data)):
        return list(rows)
    acting, pending = set[int](), [tree.root]
    while pending:
        if not is_prose(node := pending.pop()) and not is_import(node):
            pending += node.children
            if not node.children and node.type not in "(){}[],;":
                acting.update(range(node.start_point[0], node.end_point[0] + 1))
    return [row for row in rows if row in acting]
