"""Changing one member of a JSON file, which may have comments and trailing commas. All other text stays as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
_TOKEN = re.compile(rf"{_COMMENT}|({_STRING}|[\w.+-]+|\S)")


class _Member(NamedTuple):
    name: str
    start: int
    value: int  # where that starts
    end: int
    comma: int  # where the one after it is; 0 if there is none


def load(text: str) -> Any:
    """Raises ValueError."""
    bare = re.sub(rf"({_STRING})|{_COMMENT}", lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
    bare = re.sub(rf"({_STRING}|[{{\[]\s*,)|,(?=\s*[}}\]])", lambda match: match[1] or " ", bare)
    return json.loads(bare) if bare.strip() else {}


def put(text: str, path: Sequence[str], value: Any) -> str:
    """All of `path` but its last name must exist. A new member goes first, where no comment or comma is in its way."""
    if not any(_TOKEN.findall(text)):
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    opening, members, closing = _object(text, path[:-1])
    step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    margin = f"\n{step * len(path)}"
    written = json.dumps(value, indent=step, ensure_ascii=False).replace("\n", margin)
    if old := _named(members, path[-1]):
        return text[: old.value] + written + text[old.end :]
    is_bare = not text[opening + 1 : closing]
    after = ""
    if members:
        after = ","
    elif is_bare:
        after = margin.removesuffix(step)
    return f"{text[: opening + 1]}{margin}{json.dumps(path[-1])}: {written}{after}{text[opening + 1 :]}"


def remove(text: str, path: Sequence[str]) -> str:
    opening, members, closing = _object(text, path[:-1])
    if not (old := _named(members, path[-1])):
        return text
    before = text[: old.start].rstrip(" \t")
    after = text[old.end : old.comma] + text[old.comma + 1 :] if old.comma else text[old.end :]
    if after.startswith("\n") or not text[opening + 1 : old.start].strip():  # else it may be what ends a comment
        before = before.removesuffix("\n")
    if not old.comma and len(members) > 1:
        before = before[: members[-2].comma] + before[members[-2].comma + 1 :]
    if not (text[opening + 1 : old.start] + text[old.end : closing]).strip():
        return text[: opening + 1] + text[closing:]
    return before + after


def _named(members: list[_Member], name: str) -> _Member | None:
    return next((member for member in reversed(members) if member.name == name), None)


def _object(text: str, path: Sequence[str], start: int = 0) -> tuple[int, list[_Member], int]:
    """Where the object at `path` opens, its members, and where it closes."""
    tokens = (match for match in _TOKEN.finditer(text, start) if match[1])
    opening, members = next(tokens).start(), list[_Member]()
    while (name := next(tokens))[0] != "}":
        if name[0] == ",":
            members[-1] = members[-1]._replace(comma=name.start())
            continue
        _, first = next(tokens), next(tokens)
        last, depth = first, int(first[0] in ("{", "["))
        while depth:
            last = next(tokens)
            depth += (last[0] in ("{", "[")) - (last[0] in ("}", "]"))
        members.append(_Member(json.loads(name[0]), name.start(), first.start(), last.end(), 0))
    if path and (inner := _named(members, path[0])):
        return _object(text, path[1:], inner.value)
    return opening, members, name.start()
