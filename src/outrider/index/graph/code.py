"""A file's text without its comments and strings, and the small pieces of syntax that the facts don't record."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from io import StringIO
from itertools import accumulate

from outrider.base.patterns import lazy
from outrider.index.facts import Definition
from outrider.index.graph.dialects import Dialect

REACH = 4000  # how many characters are read to find a bracket's partner

_BRACKET = lazy(r"[()\[\]{}]")
_NAME = lazy(r"[$@]?[^\W\d]\w*")
_INNERMOST_BRACKETS = lazy(r"<[\w\s,.?:&*'~]*>|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_BRACE = lazy(r"[{}]")
_QUOTED_TYPE = lazy(r"""["'][\w.]*[A-Z][\w.\[\], |]*["']""")
_ANNOTATION = lazy(r"(?:-> |[(,\s]\w+: )(?:[\w.]+\[)*$")


def _blank(match: re.Match[str]) -> str:
    text = match[0]
    return ('""' if text[-1] in "\"'`" and text[0] not in "#/-" else " ") + "\n" * text.count("\n")


def _blank_unless_type(match: re.Match[str]) -> str:
    """Python's annotations may stand in quotes."""
    start = match.start()
    is_type = _QUOTED_TYPE.fullmatch(match[0]) and _ANNOTATION.search(match.string, max(0, start - 60), start)
    return match[0][1:-1] if is_type else _blank(match)


def past_brackets(text: str, start: int, opening: str = "([{") -> int:
    """The offset after the partner of the bracket at `start`; 0 if there is none within reach."""
    depth = 0
    for match in _BRACKET.finditer(text, start, start + REACH):
        depth += 1 if match[0] in opening else -1
        if not depth:
            return match.end()
    return 0


def between_commas(text: str) -> list[str]:
    """The parts of a list of parameters or arguments, less what they have in brackets."""
    removed = "," in text
    while removed:
        text, count = _INNERMOST_BRACKETS.subn("~", text)
        removed = bool(count)
    return [part.strip() for part in text.split(",") if part.strip()]


class Code:
    """Offsets are into `text`, whose lines are the file's but whose columns are not."""

    def __init__(self, source: str, dialect: Dialect) -> None:
        blank = _blank_unless_type if dialect.family == "python" else _blank
        self.text = re.sub(dialect.prose, blank, source, flags=re.DOTALL)
        if dialect.family != "ruby":  # elsewhere it marks a decorator, and is no part of a name
            self.text = self.text.replace("@", " ")

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, StringIO(self.text, newline="\n")), initial=0))

    @cached_property
    def _blocks(self) -> tuple[list[int], list[int], dict[int, int]]:
        """The offset of each brace, where the block after it starts, and where each block ends."""
        offsets = [match.start() for match in _BRACE.finditer(self.text)]
        starts, ends, opened = [0], {}, []
        for offset in offsets:
            if self.text[offset] == "{":
                opened.append(offset)
            elif opened:
                ends[opened.pop()] = offset
            starts.append(opened[-1] if opened else 0)
        return offsets, starts, ends

    def block(self, offset: int) -> range:
        """From the opening to the closing brace of the innermost block around this offset."""
        offsets, starts, ends = self._blocks
        start = starts[bisect_right(offsets, offset)]
        return range(start, ends.get(start, len(self.text)) if start else len(self.text))

    def offset(self, line: int) -> int:
        return self._starts[max(0, min(line, len(self._starts)) - 1)]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def line(self, number: int) -> str:
        return self.text[self.offset(number) : self.offset(number + 1)]

    def before(self, offset: int) -> str:
        """What precedes it on its line."""
        start = max(0, offset - 160)
        return self.text[start:offset].rpartition("\n")[2]

    def statement(self, line: int) -> range:
        """The lines up to the one that closes the bracket which this line leaves open."""
        text, start = self.line(line), self.offset(line)
        opening = max(text.rfind("("), text.rfind("{"))
        end = past_brackets(self.text, start + opening) if opening >= 0 else 0
        return range(line, max(line, self.line_at(end - 1)) + 1)

    def are_in_one_block(self, one: int, other: int) -> bool:
        """Whether some brace stays open all the way from one line to the other."""
        first, last = sorted((one, other))
        depth = self.text.count("{", 0, self.offset(first)) - self.text.count("}", 0, self.offset(first))
        for text in map(self.line, range(first, last)):
            depth += text.count("{") - text.count("}")
            if depth <= 0:
                return False
        return True

    def occurrences(self, name: str, start: int, end: int) -> Iterator[int]:
        """Where the whole word stands between two offsets, last first."""
        text = self.text
        while name and (found := text.rfind(name, start, end)) >= 0:
            before, after = text[found - 1 : found], text[found + len(name) : found + len(name) + 1]
            if not (before.isalnum() or after.isalnum() or before in ("_", "$", "@") or after == "_"):
                yield found
            end = found

    def names(self, first: int, last: int) -> Iterator[tuple[str, int]]:
        """The words in these lines, each with its offset."""
        return (
            (match[0], match.start()) for match in _NAME.finditer(self.text, self.offset(first), self.offset(last + 1))
        )

    def parameters(self, definition: Definition) -> range:
        """The offsets of a function's parameter list, brackets included; empty if it has none."""
        start, end = self.offset(definition.line), self.offset(definition.line + 1)
        line = self.text[start:end]
        if " " in definition.name:  # a test or a route: the parameters are its callback's
            own = re.search(r"\([^()]*\)(?= *(?:=>|\{|:))", line)
            return range(start + own.start(), start + own.end()) if own else range(0)
        name = re.search(r"\)\s*\w+[(\[]", line) if line.startswith("func (") else None  # past a Go receiver
        opening = self.text.find("(", start + (name.start() if name else max(0, line.find(definition.name))), end)
        return range(opening, past_brackets(self.text, opening)) if opening >= 0 else range(0)

    def parameter_texts(self, definition: Definition) -> list[str]:
        span = self.parameters(definition)
        return between_commas(self.text[span.start + 1 : span.stop - 1]) if span else []
