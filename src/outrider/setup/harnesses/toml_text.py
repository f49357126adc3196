"""Changing one table of a TOML file. All other text stays as it is."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit


def load(text: str) -> Any:
    """Raises ValueError."""
    return tomllib.loads(text)


def put(text: str, path: Sequence[str], value: Any) -> str:
    """A new table goes at the end, where it takes over no comment of another's."""
    if value == {}:
        return text  # a table's parent needs no header
    if isinstance(value, dict):
        with suppress(ValueError):  # its parent is an inline table
            load(longer := text + _appendix(text, path, value))
            return longer
    document = tomlkit.parse(text)
    if isinstance(value, dict):
        (inline := tomlkit.inline_table()).update(value)
        value = inline
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return tomlkit.dumps(document)


def remove(text: str, path: Sequence[str]) -> str:
    document = tomlkit.parse(text)
    parent = reduce(lambda table, name: table.get(name, {}), path[:-1], document)
    if path[-1] not in parent:
        return text
    # tomlkit counts the comments below a table as part of it, though they speak of what follows.
    lines = tomlkit.dumps(parent[path[-1]]).split("\n")
    while lines and lines[-1].strip()[:1] in ("", "#"):
        lines.pop()
    own = "\n".join([f"[{'.'.join(path)}]", *lines, ""])
    del parent[path[-1]]
    shorter = tomlkit.dumps(document)
    with suppress(ValueError):
        if load(exact := text.replace(own if text.startswith(own) else f"\n{own}", "", 1)) == load(shorter):
            return exact
    return shorter


def _appendix(text: str, path: Sequence[str], value: dict[str, Any]) -> str:
    return "\n" * bool(text) + f"[{'.'.join(path)}]\n{tomlkit.dumps(value)}"
