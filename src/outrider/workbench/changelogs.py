"""Merging a changelog by its headings and entries, where git sees only lines that touch."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

from outrider.index.roles import role
from outrider.workbench.outline import Block, Key, outlines

T = TypeVar("T")

_NAME = r"(?:change[-_ ]?logs?|changes|history|news|releases|release[-_ ]?notes|whats[-_]?new)"
_TEXT = r"\.(?:md|markdown|rst|txt)"
_CHANGELOG = re.compile(rf"(?:.*/)?{_NAME}(?:(?:[-_./][^/]+)?{_TEXT})?", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_BYTE_ORDER_MARK = "\ufeff"

_Place = tuple[Key, ...]  # a block's key, after those of the headings above it
_Neighbours = tuple[_Place | str | None, _Place | str]  # each by its place or its shape; None is any block


class _Conflict(Exception):
    pass


def is_changelog(path: str) -> bool:
    return bool(_CHANGELOG.fullmatch(path)) and role(path) != "test"


def merged_changelog(ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
    """With all that either side added or took out. None if both may have changed the same entry."""
    if any(b"\0" in data or data.startswith(b"#!") for data in (ours, base, theirs)):
        return None
    texts = [data.decode(errors="surrogateescape") for data in (ours, base, theirs)]
    mark = _BYTE_ORDER_MARK * _changed(*(text.startswith(_BYTE_ORDER_MARK) for text in texts))
    texts = [text.removeprefix(_BYTE_ORDER_MARK) for text in texts]
    is_crlf = [2 * text.count("\r\n") > text.count("\n") for text in texts]
    newline = "\r\n" if (_changed(*is_crlf) if all(texts) else any(is_crlf)) else "\n"
    own, old, other = outlines([text + newline if text and not text.endswith("\n") else text for text in texts])
    if _is_retitled(old, own) or _is_retitled(old, other):
        return None
    try:
        merged = _merged(own, old, other)
    except _Conflict:
        return None
    return (mark + _written(merged, (own, old, other), newline)).encode(errors="surrogateescape")


def _changed(ours: T, base: T, theirs: T) -> T:
    return theirs if ours == base else ours


def _is_retitled(old: Block, new: Block) -> bool:
    """Every entry would then seem to have moved."""
    return len(old.sections) == len(new.sections) == 1 and old.sections.keys() != new.sections.keys()


def _merged(ours: Block, base: Block, theirs: Block) -> Block:
    """A heading that one side took out stays for as long as the other side has put something below it."""
    _require_apart(ours.entries, base.entries, theirs.entries)
    _require_apart(ours.sections, base.sections, theirs.sections)
    merged = Block(ours.kind, _changed(ours.text, base.text, theirs.text), rank=ours.rank)
    for key in _in_order(list(ours.entries), list(base.entries), list(theirs.entries), theirs_on_top=False):
        if key not in base.entries:
            merged.entries[key] = ours.entries.get(key) or theirs.entries[key]
        elif key in ours.entries and key in theirs.entries:
            merged.entries[key] = _changed(ours.entries[key], base.entries[key], theirs.entries[key])
    for key in _in_order(list(ours.sections), list(base.sections), list(theirs.sections), theirs_on_top=True):
        known = base.sections.get(key) or theirs.sections.get(key) or ours.sections[key]
        empty = Block(known.kind, known.text, rank=known.rank)
        section = _merged(*(side.sections.get(key, empty) for side in (ours, base, theirs)))
        is_taken_out = key in base.sections and not (key in ours.sections and key in theirs.sections)
        if section.entries or section.sections or not is_taken_out:
            merged.sections[key] = section
    return merged


def _require_apart(ours: Mapping[Key, Block], base: Mapping[Key, Block], theirs: Mapping[Key, Block]) -> None:
    """An edit looks like one block taken out and another added."""
    own, other = ours.keys() - base.keys(), theirs.keys() - base.keys()
    added = [*(ours[key] for key in own), *(theirs[key] for key in other)]
    is_edited_by_both = (
        own != other and base.keys() - ours.keys() - theirs.keys() and not _is_a_placeholder(base, added)
    )
    is_reordered = [key for key in ours if key in theirs] != [key for key in theirs if key in ours]
    # Two paragraphs that share a line would be woven together.
    shares_a_line = own - other and other - own and any(ours[key].kind == "line" for key in own & other)
    if is_edited_by_both or shares_a_line or (is_reordered and _has_moved_one(base, ours, theirs)):
        raise _Conflict


def _is_a_placeholder(base: Mapping[Key, Block], added: list[Block]) -> bool:
    """A lone entry such as "Nothing yet", which shares no word with the entries that take its place."""
    words = {word for block in base.values() for word in _WORD.findall(block.text.lower())}
    is_lone = len(base) == 1 and all(block.kind in ("item", "line") for block in base.values())
    return is_lone and len(words) > 1 and all(words.isdisjoint(_WORD.findall(block.text.lower())) for block in added)


def _has_moved_one(base: Mapping[Key, Block], *sides: Mapping[Key, Block]) -> bool:
    return any([key for key in side if key in base] != [key for key in base if key in side] for side in sides)


def _in_order(ours: list[Key], base: list[Key], theirs: list[Key], theirs_on_top: bool) -> list[Key]:
    """Theirs follow what they followed, after what we added there. With `theirs_on_top`, their first stays first."""
    order, at = list(ours), 0
    only_ours = set(ours) - set(base) - set(theirs)
    for key in theirs:
        if key in order:
            at = order.index(key) + 1
            continue
        while at < len(order) and order[at] in only_ours and (at or not theirs_on_top):
            at += 1
        order.insert(at, key)
        at += 1
    return order


def _flat(section: Block, above: _Place = ()) -> Iterator[tuple[_Place, Block]]:
    yield above, section
    for key, block in (*section.entries.items(), *section.sections.items()):
        yield from _flat(block, (*above, key))


def _written(merged: Block, versions: Sequence[Block], newline: str) -> str:
    """Blocks that were never neighbours get the blank lines that such blocks have elsewhere in the file."""
    own, old, other = map(_gaps, versions)
    gaps = other | own | {pair: gap for pair, gap in other.items() if pair in old and own.get(pair) == old[pair]}
    parts = []
    for (above, upper), (below, lower) in pairwise(_flat(merged)):
        examples: list[_Neighbours] = [(above, below), (upper.shape, below), (above, lower.shape)]
        # Two lines elsewhere may be those of one paragraph.
        examples.append((None, below) if upper.kind == lower.kind == "line" else (upper.shape, lower.shape))
        usual = "" if not above or upper.kind == lower.kind == "item" else newline
        parts += [next((gaps[pair] for pair in examples if pair in gaps), usual), lower.text]
    return "".join(parts) + _changed(*(version.gap for version in versions))


def _gaps(version: Block) -> dict[_Neighbours, str]:
    """The blank lines between neighbours. The topmost example counts."""
    gaps: dict[_Neighbours, str] = {}
    for (above, upper), (below, lower) in pairwise(_flat(version)):
        for first in (above, upper.shape, None):
            for second in (below, lower.shape):
                gaps.setdefault((first, second), lower.gap)
    return gaps
