"""Finds the comments, decorators and other prefixes that lead up to a definition.

Grammars put these in many places (children, siblings, siblings of a wrapper), so they are matched by position.
"""

from bisect import bisect_left
from typing import NamedTuple

from tree_sitter import Node

from outrider.base.patterns import lazy
from outrider.base.text import shorten
from outrider.index.languages.grammar import Matches

Span = tuple[int, int]  # bytes, the end excluded

_DECORATOR_WIDTH = 100
# White space, then keywords that the definition's node leaves out, such as `export const`.
_GAP = lazy(rb"\s*+[\w \t]*+")
# A shebang and the documentation of a Rust module are not about the next definition.
_UNATTACHED = lazy(rb"#!|//!")


class Preamble(NamedTuple):
    start: int  # the line
    comments: bytes
    decorators: tuple[str, ...]


class _Piece(NamedTuple):
    start: int
    end: int
    role: str
    node: Node


class Preambles:
    def __init__(self, matches: Matches, source: bytes) -> None:
        self._source = source
        by_start = {
            node.start_byte: _Piece(*node.byte_range, role, node)
            for role in ("comment", "doc", "prefix", "decorator")
            for node in matches.nodes(role)
        }
        pieces = [by_start[start] for start in sorted(by_start)]
        self.comments: list[Span] = [piece[:2] for piece in pieces if piece.role == "comment"]
        self.comment_starts = [start for start, _ in self.comments]
        self.documentation: list[Span] = [piece[:2] for piece in pieces if piece.role == "doc"]
        self._pieces = self._outermost(pieces)
        self._starts = [piece.start for piece in self._pieces]
        self._claimed: set[int] = set()
        for node in matches.nodes("documented"):
            self.claim(node, node.start_byte)

    def claim(self, node: Node, name_start: int) -> Preamble | None:
        """What leads up to `node` or stands in it before its name. Its comments become documentation."""
        inside = bisect_left(self._starts, name_start)
        if not inside:
            return None
        above = bisect_left(self._starts, node.start_byte, 0, inside)
        pieces = self._leading_pieces(above, node.start_byte)
        if not pieces and above == inside:
            return None
        start = (pieces[0].node if pieces else node).start_point[0] + 1
        pieces += [piece for piece in self._pieces[above:inside] if piece.role == "decorator"]
        comments = [piece[:2] for piece in pieces if piece.role in ("comment", "doc")]
        self.documentation += comments
        return Preamble(
            start,
            b"\n".join([self._source[start:end].rstrip() for start, end in comments]),
            tuple([self._decorator_text(piece) for piece in pieces if piece.role == "decorator"]),
        )

    def _outermost(self, pieces: list[_Piece]) -> list[_Piece]:
        """A comment in a decorator, or after it on its line, becomes part of the decorator."""
        kept = pieces[:1]
        for piece in pieces[1:]:
            last = kept[-1]
            if piece.start < last.end:
                continue
            is_first_comment = piece.role == "comment" and last.role != "comment"
            if is_first_comment and not self._source[last.end : piece.start].strip(b" \t"):
                kept[-1] = last._replace(end=piece.end)
            else:
                kept.append(piece)
        return kept

    def _leading_pieces(self, index: int, position: int) -> list[_Piece]:
        pieces: list[_Piece] = []
        while index and index not in self._claimed:
            piece = self._pieces[index - 1]
            if piece.end > position or not _GAP.fullmatch(self._source, piece.end, position):
                break
            if piece.role == "comment" and not self._comment_leads_to(piece, position):
                break
            self._claimed.add(index)
            pieces.append(piece)
            position = piece.start
            index -= 1
        return pieces[::-1]

    def _comment_leads_to(self, comment: _Piece, position: int) -> bool:
        source = self._source
        # Some grammars count the line feed as part of the comment.
        if source.count(b"\n", comment.end - 1, position) > 1 or _UNATTACHED.match(source, comment.start):
            return False
        return not source[source.rfind(b"\n", 0, comment.start) + 1 : comment.start].strip()

    def _decorator_text(self, decorator: _Piece) -> str:
        text, position = b"", decorator.start
        first, last = (bisect_left(self.comment_starts, limit) for limit in decorator[:2])
        for start, end in self.comments[first:last]:
            text += self._source[position:start]
            position = end
        text += self._source[position : decorator.end]
        return shorten(text.decode(errors="replace"), _DECORATOR_WIDTH)
