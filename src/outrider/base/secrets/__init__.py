"""Masking secrets in text that Outrider writes or sends. docs/confinement.md says where, and what counts as one."""

from collections.abc import Iterator
from typing import Any

from outrider.base.secrets.names import named_secrets
from outrider.base.secrets.shapes import Span, shaped_secrets
from outrider.base.secrets.variables import secrets_of_variables

MASK = "[masked]"

_MASKS = (MASK, r"\[masked\]")  # also as Markdown escapes it
_MOST_PASSES = 4


def masked(text: str) -> str:
    """`text` with each secret replaced by MASK. Lines keep their numbers, and masking it again changes nothing."""
    # A mask is shorter and plainer than what it hides, which can make its surroundings match.
    for _ in range(_MOST_PASSES):
        if not (spans := _spans_in(text)):
            break
        text = _replaced(text, spans)
    return text


def secrets_in(text: str) -> set[str]:
    return {text[start:end] for start, end in _spans_in(text)}


def masked_value(value: Any) -> Any:
    """A value that JSON can hold, with each string masked alone, so that its structure stays whole."""
    if not _spans_in("\n\0\n".join(_strings(value))):  # one search is much quicker than one for each string
        return value
    return _masked_strings(value)


def _spans_in(text: str) -> list[Span]:
    found = [*shaped_secrets(text), *named_secrets(text), *secrets_of_variables(text)]
    return sorted(span for span in found if not text.startswith(_MASKS, span[0]))


def _replaced(text: str, spans: list[Span]) -> str:
    """Spans that overlap get one mask."""
    parts, done = [], 0
    for start, end in spans:
        if start >= done:
            parts += [text[done:start], MASK]
        if end > done:
            parts.append("\n" * text.count("\n", max(start, done), end))
            done = end
    return "".join(parts) + text[done:]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value))
        yield from _strings(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)


def _masked_strings(value: Any) -> Any:
    if isinstance(value, dict):
        return {_masked_strings(key): _masked_strings(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_masked_strings, value))
    return masked(value) if isinstance(value, str) else value
