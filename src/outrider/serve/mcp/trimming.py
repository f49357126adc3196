"""Shortening JSON of any shape so that it still fits its schema, and naming what it lost."""

import re
from collections.abc import Iterator
from typing import Any

_CHARACTERS_FOR_AN_ITEM = 500  # where a list may keep one item, a text may keep this much
_CODE_KEYS = ("code", "signature", "test", "mend", "patch", "diff", "command")  # given whole or not at all
# As in Markdown, a block that is never closed runs to the end. So no text is searched twice.
_FENCED_BLOCK_OR_LINE = re.compile(
    r"^ *+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:^ *+(?P=fence)[`~ \r]*+$|\Z)|[^\n]+", re.MULTILINE | re.DOTALL
)


def capped(value: Any, most: int, key: str = "") -> Any:
    """With that many items in each list at most, and texts in proportion: so the longest lose their ends first."""
    if isinstance(value, dict):
        return {name: capped(part, most, name) for name, part in value.items()}
    if isinstance(value, list | tuple):
        is_pair = len(value) == 2 and isinstance(value[0], int)  # such as a range of lines
        return value if is_pair else [capped(item, most, key) for item in value[:most]]
    if isinstance(value, str) and len(value) > (length := most * _CHARACTERS_FOR_AN_ITEM):
        return "" if key in _CODE_KEYS else _start_of(value, length)
    return value


def _start_of(text: str, length: int) -> str:
    """It ends with a line, and not inside a block of code. Only a first line that is too long is cut."""
    end = 0
    for piece in _FENCED_BLOCK_OR_LINE.finditer(text):
        if piece.end() > length:
            return text[: end if end or piece["fence"] else length]
        end = piece.end()
    return text[:end]


def losses(whole: Any, kept: Any) -> list[str]:
    """Places are named by their keys, as in `definitions.callers`, and those of one name are counted together."""
    items_lost: dict[str, int] = {}
    for place, count in _differences(whole, kept, ()):
        items_lost[place] = items_lost.get(place, 0) + count
    return [f"{count:,} of `{place}`" if count else f"some of `{place}`" for place, count in items_lost.items()]


def _differences(whole: Any, kept: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    """Each place that lost something, with the number of items if it is a list."""
    if whole == kept:
        return
    if isinstance(whole, str) or (keys and keys[-1] in _CODE_KEYS):
        yield ".".join(keys), 0
    elif isinstance(whole, dict):
        for name, part in whole.items():
            yield from _differences(part, kept.get(name), (*keys, name))
    elif isinstance(whole, list | tuple):
        if len(kept) < len(whole):
            yield ".".join(keys), len(whole) - len(kept)
        for item, kept_item in zip(whole, kept, strict=False):
            yield from _differences(item, kept_item, keys)
