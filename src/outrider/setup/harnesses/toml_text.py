"""Changing one table of a TOML file. All other text stays as it is."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

_COMMENT_LINE = re.compile(r"^[ \t]*#.*", re.MULTILINE)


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
    del parent[path[-1]]
    shorter = tomlkit.dumps(document)
    # tomlkit counts the comments below a table as part of it, though they speak of what follows.
    with suppress(ValueError):
        if load(by_lines := _without_table(text, path)) == load(shorter):
            return by_lines
    if _COMMENT_LINE.findall(shorter) != _COMMENT_LINE.findall(text):
        raise ValueError(f"a comment would be lost, so remove `{'.'.join(path)}` by hand")
    return shorter


def _without_table(text: str, path: Sequence[str]) -> str:
    """Less its lines and its subtables', and the blank line above each header. Lines of comment stay."""
    kept, is_inside, was_unended = list[str](), False, False
    for line in re.findall(r".*\n|.+", text):
        if header := re.fullmatch(r"\s*\[+([^\[\]]+)\]+\s*(?:#.*\s*)?", line):
            is_inside = [name.strip(" \t\"'") for name in header[1].split(".")][: len(path)] == list(path)
            if is_inside and kept[-1:] == ["\n"]:
                kept.pop()
            elif is_inside and kept:
                was_unended = True
        if not is_inside or line.strip()[:1] in ("", "#"):
            kept.append(line)
            was_unended = False
    rest = "".join(kept)
    return rest.removesuffix("\n") if was_unended else rest  # `put` had ended the file's last line


def _appendix(text: str, path: Sequence[str], value: dict[str, Any]) -> str:
    gap = "\n" if text else ""
    return f"{gap}[{'.'.join(path)}]\n{tomlkit.dumps(value)}"
