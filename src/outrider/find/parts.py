"""Stretches of a file that follow its definitions."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from outrider.find.records import Range
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition
from outrider.index.snapshot import Snapshot

LONGEST_WHOLE = 150  # lines; of a longer definition only the relevant windows are listed
_LONGEST_HEAD = 40
_MOST_MAIN = 5


class Part(NamedTuple):
    start: int
    end: int
    line: int  # where to open it
    definition: Definition | None = None

    @property
    def size(self) -> int:
        return self.end - self.start + 1


def line_at(lines: list[str], line: int) -> str:
    """Counted from 1. Empty past the end, since a file may have changed after it was indexed."""
    return "".join(lines[line - 1 : line])


def enclosing(index: Snapshot, path: str, line: int) -> Definition | None:
    around = [
        definition for definition in index.outline(path).definitions if definition.start <= line <= definition.end
    ]
    return around[-1] if around else None


def part_around(line: int, definition: Definition | None, longest: int = LONGEST_WHOLE) -> Part:
    """The definition that holds a line; if there is none or it is long, the line's surroundings."""
    if definition is None:
        return Part(line, line, line)
    if definition.end - definition.start < longest:
        return Part(definition.start, definition.end, line, definition)
    return Part(max(definition.start, line - 10), min(definition.end, line + 10), line, definition)


def part_of(index: Snapshot, path: str, definition: Definition, longest: int = LONGEST_WHOLE) -> Part:
    """A definition, or the head of a long one: for a type, what comes before its first method."""
    end = definition.end
    if end - definition.line >= longest:
        inner = (member for member in index.outline(path).definitions if member.kind in CALLABLE_KINDS)
        first = min((member.start for member in inner if definition.line < member.start <= end), default=end + 1)
        end = min(first - 1, definition.line + _LONGEST_HEAD)
    return trimmed(index, path, Part(definition.start, end, definition.line, definition))


def main_parts(index: Snapshot, path: str, most_lines: int) -> list[Part]:
    """A file's chief definitions, for when it is the topic as a whole: public before private, and then the longest."""
    definitions = index.outline(path).definitions
    modules = {definition.name for definition in definitions if definition.kind == "module"} - {"test", "tests"}
    local_types = {definition.name for definition in definitions} - modules
    outer = [
        definition
        for definition in definitions
        if definition.kind != "module" and definition.owner not in (*local_types, "tests")
    ]
    members = Counter(definition.owner for definition in definitions)
    outer.sort(
        key=lambda definition: (
            definition.name.startswith("_"),
            definition.kind in VALUE_KINDS,
            definition.line - definition.end - 10 * members[definition.name],
        )
    )
    outer = [definition for definition in outer if definition.kind not in VALUE_KINDS or definition.value] or outer
    parts: list[Part] = []
    for part in (part_of(index, path, definition, most_lines) for definition in outer[:_MOST_MAIN]):
        if not parts or sum(taken.size for taken in parts) + part.size <= most_lines:
            parts.append(part)
    return parts


def merged(parts: Iterable[Part], lines: list[str]) -> tuple[Range, ...]:
    """Ranges in order; those that only blank lines keep apart are joined."""
    ranges: list[Range] = []
    for start, end in sorted(span for part in parts for span in _spans(part)):
        end = min(end, len(lines))
        if ranges and not "".join(lines[ranges[-1][1] : start - 1]).strip():
            ranges[-1] = (ranges[-1][0], max(end, ranges[-1][1]))
        elif start <= end:
            ranges.append((start, end))
    return tuple(ranges)


def _spans(part: Part) -> list[Range]:
    """Of a doc comment that runs to pages, only the opening is listed."""
    definition = part.definition
    if definition and part.start + LONGEST_WHOLE < definition.line <= part.line:
        return [(part.start, part.start + _LONGEST_HEAD), (definition.line - len(definition.decorators), part.end)]
    return [(part.start, part.end)]


def trimmed(index: Snapshot, path: str, part: Part) -> Part:
    lines = index.lines(path)
    filled = [at for at in range(part.start, min(part.end, len(lines)) + 1) if lines[at - 1].strip()] or [part.start]
    return Part(filled[0], filled[-1], min(max(part.line, filled[0]), filled[-1]), part.definition)


def runs(lines: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each stretch of consecutive lines."""
    for _, run in groupby(enumerate(lines), key=lambda numbered: numbered[1] - numbered[0]):
        stretch = [line for _, line in run]
        yield stretch[0], stretch[-1]
