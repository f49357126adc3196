"""How deep and how large a TOML or YAML file may be. A short one can cost its parser gigabytes, so this comes first."""

import re
import tomllib
from typing import Any

DEEPEST = 16
MOST_ITEMS = 10_000
LONGEST_WORD = 200

# Strings and comments come first, so that what is in them does not count. One that is never closed runs to the end.
_TOML_TOKEN = (
    r'(?s)"""(?:[^"\\]++|\\.?|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.?)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+"
    r"|(?P<word>[\w-]++)"
    r"|(?P<mark>[][{}.,=\n])"
)


class OverLimit(ValueError):
    def __init__(self, limit: str) -> None:
        super().__init__(f"over the limit of {limit}")


def load_toml(text: str, most_items: float = float("inf")) -> dict[str, Any]:
    """Raises ValueError. Items cost in proportion to the text, and a lock file has many, so they need no limit."""
    nesting = dots_in_key = items = 0
    for token in re.finditer(_TOML_TOKEN, text):
        mark = token["mark"]
        if mark == ".":
            dots_in_key += 1
        elif mark:
            dots_in_key = 0
        if mark in ("[", "{"):
            nesting += 1
        elif mark in ("]", "}"):
            nesting = max(0, nesting - 1)
        if mark in (".", ",", "=", "[", "{"):
            items += 1
        if nesting > DEEPEST or dots_in_key >= DEEPEST:
            raise OverLimit(f"{DEEPEST} levels of keys, tables or lists")
        if items > most_items:
            raise OverLimit(f"{most_items:,} keys and values")
        if len(token["word"] or "") > LONGEST_WORD:
            raise OverLimit(f"{LONGEST_WORD} characters for a bare key or a number")
    return tomllib.loads(text)


def require_small_yaml(text: str) -> None:
    """An alias counts as all that it stands for, and a long value as several. Raises OverLimit or YAMLError."""
    import yaml

    items = 0
    unclosed: list[tuple[str | None, int]] = []  # each list's or table's anchor, and how many items came before it
    items_by_anchor: dict[str | None, int] = {}
    for event in yaml.parse(text, yaml.BaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            items_by_anchor[event.anchor] = 1 + len(event.value) // LONGEST_WORD
            items += items_by_anchor[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            items_by_anchor[event.anchor] = MOST_ITEMS  # an alias of it inside it has no end
            unclosed.append((event.anchor, items))
            items += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            items_by_anchor[anchor] = items - before
        elif isinstance(event, yaml.AliasEvent):
            items += items_by_anchor.get(event.anchor, 1)
        if len(unclosed) > DEEPEST:
            raise OverLimit(f"{DEEPEST} levels of tables or lists")
        if items > MOST_ITEMS:
            raise OverLimit(f"{MOST_ITEMS:,} keys and values")
