"""The parts of a Markdown, MDX or reStructuredText document that make claims about code."""

from dataclasses import dataclass, field
from typing import NamedTuple

LONGEST_CONTEXT = 2000


class Piece(NamedTuple):
    """A code span, a link's target, a code block or an unticked box."""

    text: str
    line: int
    headings: tuple[str, ...]  # outermost first
    context: str = ""  # the paragraph or table row that it stands in; for a block, the one before
    lead: str = ""  # the paragraph that introduces its list or table
    language: str = ""  # of a block
    is_term: bool = False  # it opens a list item, a table row or a heading


@dataclass
class Document:
    path: str
    text: str
    on_site: bool = False  # a site generator publishes it
    spans: list[Piece] = field(default_factory=list)
    links: list[Piece] = field(default_factory=list)
    blocks: list[Piece] = field(default_factory=list)
    boxes: list[Piece] = field(default_factory=list)

    def line(self, number: int) -> str:
        return "".join(self.text.split("\n", number)[number - 1 : number]).strip()
