"""Types as the code spells them: `Store`, `List<Store>`, `[]*store.Store`, `Store | None`."""

from typing import NamedTuple

from outrider.base.patterns import lazy

TYPE_NAME = r"\\?[^\W\d]\w*(?:(?:\.|::|\\)[^\W\d]\w*)*"
TYPE_ARGUMENTS = r"<(?:[^<>;(){}]|<(?:[^<>;(){}]|<[^<>;(){}]*+>)*+>)*+>"

_MARKS = lazy(r"(?:[&*!|\s]|\? extends |\?|'\w+,? ?|(?:mut|dyn|impl|const|inout|readonly|out|some|final) )*")
_NAME = lazy(TYPE_NAME)
_SEPARATOR = lazy(r"\.|::|\\")
_GO_SEQUENCE = lazy(r"\[\w*\](?=[\w*\[])|\.\.\.|(?:<-)?chan(?:<-)? ")
_ARRAY = lazy(r"\[\]|\.\.\.")
_COMMA = lazy(r"\s*,")
_CLOSING = lazy(r"\s*[>\])]")
_ALTERNATIVE = lazy(r"[?!]?\s*\|(?!\|) ")
_RESULT_NAME = lazy(r"\s*\w+ (?=[\w*\[])")  # as in Go's `(count int, err error)`
_DEEPEST = 6

# No name in code can be one of these.
SEQUENCE, TUPLE, UNION = "[]", "()", "|"


class WrittenType(NamedTuple):
    parts: tuple[str, ...]  # of its dotted name
    arguments: tuple["WrittenType | None", ...] = ()


def type_at(text: str, offset: int, depth: int = 0) -> tuple[WrittenType | None, int]:
    """The type that begins here, if it is of a form that is understood, and the offset after it."""
    written, offset = _single(text, offset, depth) if depth < _DEEPEST else (None, offset)
    if written and (bar := _ALTERNATIVE.match(text, offset)):
        other, offset = type_at(text, bar.end(), depth + 1)
        return WrittenType((UNION,), (written, other)), offset
    return written, offset


def _single(text: str, offset: int, depth: int) -> tuple[WrittenType | None, int]:
    if marks := _MARKS.match(text, offset):
        offset = marks.end()
    if sequence := _GO_SEQUENCE.match(text, offset):
        element, offset = type_at(text, sequence.end(), depth + 1)
        return WrittenType((SEQUENCE,), (element,)), offset
    if text.startswith(("(", "["), offset):
        name = TUPLE if text[offset] == "(" else SEQUENCE
        arguments, offset = _arguments(text, offset + 1, depth)
        if text.startswith((" =>", " ->"), offset):
            return None, offset
        written = WrittenType((name if len(arguments) < 2 else TUPLE,), arguments)
        if name == TUPLE and len(arguments) == 1 and arguments[0]:
            written = arguments[0]
    elif match := _NAME.match(text, offset):
        arguments, offset = (), match.end()
        if text.startswith(("<", "["), offset) and not text.startswith("[]", offset):
            arguments, offset = _arguments(text, offset + 1, depth)
        if match[0] == "map" and text[offset - 1] == "]":
            value, offset = type_at(text, offset, depth + 1)
            arguments = (*arguments, value)
        written = WrittenType(tuple(filter(None, _SEPARATOR.split(match[0]))), arguments)
    else:
        return None, offset
    while array := _ARRAY.match(text, offset):
        written, offset = WrittenType((SEQUENCE,), (written,)), array.end()
    return written, offset


def _arguments(text: str, offset: int, depth: int) -> tuple[tuple[WrittenType | None, ...], int]:
    """Up to the closing bracket, or to the first thing that is not understood."""
    arguments = []
    while not (closing := _CLOSING.match(text, offset)):
        if text[offset - 1] in "(," and (name := _RESULT_NAME.match(text, offset)):
            offset = name.end()
        argument, offset = type_at(text, offset, depth + 1)
        arguments.append(argument)
        if comma := _COMMA.match(text, offset):
            offset = comma.end()
        elif not _CLOSING.match(text, offset):
            return tuple(arguments), offset
    return tuple(arguments), closing.end()
