"""A changelog in Markdown, reStructuredText or plain text, as headings with their entries. No character is lost."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

Key = tuple[str, int]  # a block's words, and how many below it in its section have the same

_HASHES = re.compile(r"#{1,6}(?=\s)")
_RULE = re.compile(r"([-=~^*+#\"'_.])\1{2,}\s*$")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^`~]*$")
_RELEASE = re.compile(r"\[?(?:unreleased\]?|(?:version |v)?\d+[.-]\d\S*(?: .{0,30})?)\s*$", re.IGNORECASE)
_LABEL = re.compile(r"(?:\S.{0,40}:|\*\*.+\*\*)\s*$")
_PLAIN_RANK, _LABEL_RANK = 100, 101  # of headings with no markup, as "1.2.0" and "Fixed:"


@dataclass
class Block:
    kind: Literal["file", "heading", "item", "line"]
    text: str
    gap: str = ""  # the blank lines before it; of the file, those at its end
    rank: int = 0  # of a heading; the highest is 1
    entries: "dict[Key, Block]" = field(default_factory=dict)
    sections: "dict[Key, Block]" = field(default_factory=dict)

    @property
    def shape(self) -> str:
        return f"{self.kind} {self.rank}"


def outlines(versions: Sequence[str]) -> list[Block]:
    """They are read together, since an underline's rank is the order in which its style first appears."""
    styles: list[str] = []
    found = []
    for text in versions:
        lines = re.findall(r"[^\n]*\n", text)
        ending = ""
        while lines and not lines[-1].strip():
            ending = lines.pop() + ending
        found.append(_nested(Block("file", "", ending), list(_blocks(lines, styles))))
    return found


def _blocks(lines: list[str], styles: list[str]) -> Iterator[Block]:
    at = 0
    while at < len(lines):
        start = _next_filled(lines, at)
        gap = "".join(lines[at:start])
        rank, length = _heading(lines, start, styles)
        at = start + length if rank else _end_of_entry(lines, start)
        text = "".join(lines[start:at])
        yield Block("heading" if rank else "item" if _BULLET.match(text) else "line", text, gap, rank)


def _heading(lines: list[str], at: int, styles: list[str]) -> tuple[int, int]:
    """Its rank and its number of lines; the rank is 0 if no heading begins here."""
    line = lines[at]
    if hashes := _HASHES.match(line):
        return len(hashes[0]), 1
    if length := _ruled_length(lines, at):
        if (style := lines[at + length - 1][0] * length) not in styles:
            styles.append(style)
        return 1 + styles.index(style), length
    if _indent(line) or _BULLET.match(line) or _FENCE.match(line) or (at and lines[at - 1].strip()):
        return (_LABEL_RANK if _LABEL.match(line) and _is_above_a_list(lines, at) else 0), 1
    if _RELEASE.match(line.rstrip().removesuffix(":")):
        return _PLAIN_RANK, 1
    if _is_above_a_list(lines, at):
        return (_LABEL_RANK if _LABEL.match(line) else _PLAIN_RANK if len(line) < 80 else 0), 1
    return 0, 1


def _ruled_length(lines: list[str], at: int) -> int:
    """Of a heading with a rule below it, and perhaps one above."""
    first, second, third = (*lines[at : at + 3], "", "")[:3]
    if _RULE.match(first):
        return 3 if second.strip() and third.strip() == first.strip() else 0
    return 2 if _RULE.match(second) and not _BULLET.match(first) and not _indent(first) else 0


def _is_above_a_list(lines: list[str], at: int) -> bool:
    below = _next_filled(lines, at + 1)
    return not _BULLET.match(lines[at]) and below < len(lines) and bool(_BULLET.match(lines[below]))


def _end_of_entry(lines: list[str], start: int) -> int:
    """An entry has all that is indented below it, and an item also the text that runs on from it."""
    is_item, end = _BULLET.match(lines[start]), _past(lines, start)
    while (at := _next_filled(lines, end)) < len(lines):
        line = lines[at]
        begins_another = any(mark.match(line) for mark in (_BULLET, _HASHES, _RELEASE, _LABEL))
        runs_on = is_item and at == end and not begins_another and not _ruled_length(lines, at)
        is_below = _indent(line) > _indent(lines[start]) and (is_item or not _BULLET.match(line))
        if not (runs_on or is_below or _FENCE.match(line)):
            break
        end = _past(lines, at)
    return end


def _past(lines: list[str], at: int) -> int:
    """The line after this one, or after the fenced code that it opens."""
    if not (fence := _FENCE.match(lines[at])):
        return at + 1
    return next((end + 1 for end in range(at + 1, len(lines)) if lines[end].strip().startswith(fence[1])), at + 1)


def _next_filled(lines: list[str], at: int) -> int:
    while at < len(lines) and not lines[at].strip():
        at += 1
    return at


def _indent(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


def _nested(parent: Block, blocks: list[Block]) -> Block:
    """Puts the blocks that stand below `parent` into it."""
    entries: list[Block] = []
    sections: list[tuple[Block, list[Block]]] = []
    for block in blocks:
        if block.rank and (not sections or block.rank <= sections[-1][0].rank):
            sections.append((block, []))
        else:
            (sections[-1][1] if sections else entries).append(block)
    parent.entries = _keyed(entries)
    parent.sections = _keyed([_nested(heading, below) for heading, below in sections])
    return parent


def _keyed(blocks: list[Block]) -> dict[Key, Block]:
    names = list(map(_name, blocks))
    left, keyed = Counter(names), {}
    for name, block in zip(names, blocks, strict=True):
        left[name] -= 1
        keyed[name, left[name]] = block
    return keyed


def _name(block: Block) -> str:
    """A heading is the same whatever the length of its rule."""
    lines = block.text.replace("\r\n", "\n").split("\n")
    if block.rank:
        return " ".join(line.strip() for line in lines if not _RULE.match(line))
    return "\n".join(lines)
