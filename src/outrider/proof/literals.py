"""The numbers and strings that are written out in code."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.index.syntax import descendants, text

_LITERAL = re.compile(r"(\w+_)?(string|integer|int|float|number|char|character|rune)(_literal)?")
_QUOTED = re.compile(r"""^\w*(["'`]+)(.*)\1$""", re.DOTALL)
_USUAL = {"0", "1", "0.0", "1.0"}


def value_of(node: Node) -> str | None:
    """Without its quotes. None if it is no literal."""
    return _QUOTED.sub(r"\2", text(node)) if _LITERAL.fullmatch(node.type) else None


def values_in(node: Node) -> Iterator[str]:
    return (value for value in map(value_of, (node, *descendants(node))) if value is not None)


def is_telling(value: str) -> bool:
    """Edge cases such as 0, 1, "" and a lone sign are what any code may ask for."""
    return value not in _USUAL and (len(value) > 1 or value.isdecimal()) and not re.fullmatch(r"\\.", value)
