"""A file's text without its comments and strings, and the small pieces of syntax that the facts don't record."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from io import StringIO
from itertools import accumulate
from typing import NamedTuple

from outrider.base.patterns import lazy
from outrider.index.facts import LONGEST_CHAIN, Definition
from outrider.index.graph.dialects import Dialect

_REACH = 4000  # how many characters are read to find a bracket's partner

_BRACKET = lazy(r"[()\[\]{}]")
_NAME = lazy(r"[$@]?[^\W\d]\w*")
_STEP = lazy(r"([$@]?[^\W\d]\w*)(?:(?:::)?<[^()\n;=]*>(?=\(|::))?")
_JOINT = lazy(r"[?!]*\s*(?:&?\.|->|::|\\)(?=[^\W\d])")
_REVERSED_STEP = lazy(r"(?:>[^()\n;=]*?<(?:::)?)?(\w+[$@]?)")
_REVERSED_JOINT = lazy(r"(?:\.(?!\.)&?|>-|::|\\)\s*[?!]*")


class Step(NamedTuple):
    """One part of an expression such as `a.b().c`."""

    name: str
    called: bool = False


def _blank(match: re.Match[str]) -> str:
    text = match[0]
    return ('""' if text[-1] in "\"'`" and text[0] not in "#/-" else " ") + "\n" * text.count("\n")


def _past_brackets(text: str, start: int, opening: str = "([{") -> int:
    """The offset after the partner of the bracket at `start`; 0 if there is none within reach."""
    depth = 0
    for match in _BRACKET.finditer(text, start, start + _REACH):
        depth += 1 if match[0] in opening else -1
        if not depth:
            return match.end()
    return 0


class Code:
    """Offsets are into `text`, whose lines are the file's but whose columns are not."""

    def __init__(self, source: str, dialect: Dialect) -> None:
        self.text = re.sub(dialect.prose, _blank, source, flags=re.DOTALL)
        if dialect.family != "ruby":  # elsewhere it marks a decorator, and is no part of a name
            self.text = self.text.replace("@", " ")

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, StringIO(self.text, newline="\n")), initial=0))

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
        end = _past_brackets(self.text, start + opening) if opening >= 0 else 0
        return range(line, max(line, self.line_at(end - 1)) + 1)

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
        return range(opening, _past_brackets(self.text, opening)) if opening >= 0 else range(0)

    def parameter_count(self, definition: Definition) -> int:
        span = self.parameters(definition)
        text, removed = self.text[span.start + 1 : span.stop - 1] if span else "", 1
        while removed:
            text, removed = re.subn(r"<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}", "", text)
        return sum(1 for part in text.split(",") if part.strip())

    def expression_at(self, offset: int) -> list[Step]:
        """The chain of names and calls that begins here; empty if there is more to it, such as an index."""
        steps, text = [], self.text
        while match := _STEP.match(text, offset):
            offset = match.end()
            called = text.startswith(("(", "{", " {"), offset)
            if called and not (offset := _past_brackets(text, offset)):
                break
            steps.append(Step(match[1], called))
            if not (joint := _JOINT.match(text, offset)):
                return [] if text.startswith(("[", "(", "!("), offset) else steps
            offset = joint.end()
        return []

    def receiver_at(self, offset: int) -> list[Step] | None:
        """The chain that the name at `offset` is a member of; empty if there is none, None if it is no plain chain."""
        if self.text[offset - 1 : offset] not in (".", ">", ":", "\\"):
            return []
        text = self.text[max(0, offset - _REACH) : offset][::-1]
        steps: list[Step] = []
        position = 0
        while joint := _REVERSED_JOINT.match(text, position):
            if len(steps) == LONGEST_CHAIN:
                return None
            position = joint.end()
            called = text.startswith(")", position)
            if called and not (position := _past_brackets(text, position, ")]}")):
                return None
            if not (match := _REVERSED_STEP.match(text, position)):
                return steps[::-1] if joint[0].startswith(("\\", "::")) and not called else None
            steps.append(Step(match[1][::-1], called))
            position = match.end()
        return steps[::-1]
