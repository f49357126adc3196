"""Reading a CMake script as a list of commands."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r'(?s)(?P<comment>#\[(?P<a>=*)\[.*?\](?P=a)\]|#[^\n]*)|\[(?P<b>=*)\[.*?\](?P=b)\]|"(?:[^"\\]|\\.)*+"'
    r'|(?:[^\s()#"\\]|\\.)++|[()]'
)
_OPENING = ("if", "foreach", "while", "function", "macro", "block")
_CLOSING = tuple(f"end{name}" for name in _OPENING)


class Command(NamedTuple):
    name: str  # in lower case
    arguments: tuple[str, ...]  # without their quotes
    start: int
    end: int
    inside: tuple[str, ...]  # the headings of the blocks around it, outermost first

    @property
    def first(self) -> str:
        return self.arguments[0] if self.arguments else ""

    @property
    def written(self) -> str:
        return f"{self.name}({' '.join(self.arguments)})"


def commands_in(script: str) -> list[Command]:
    found: list[Command] = []
    blocks: list[str] = []
    arguments: list[str] = []
    name, start, depth = "", 0, 0
    for token in _TOKEN.finditer(script):
        if token["comment"]:
            continue
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == ")" and depth <= 0:
            command = Command(name, tuple(arguments[1:]), start, token.end(), tuple(blocks))
            found.append(command)
            _follow(blocks, command)
            arguments, depth = [], 0
        elif depth:
            arguments.append(token[0].strip('"'))
        else:
            name, start = token[0].lower(), token.start()
    return found


def _follow(blocks: list[str], command: Command) -> None:
    if command.name in _OPENING:
        blocks.append(command.written)
    elif blocks and command.name in ("else", "elseif"):
        blocks[-1] += f" {command.written}"
    elif blocks and command.name in _CLOSING:
        blocks.pop()
