"""Results in a terminal: the same text as in a pipe, with colour and clickable paths."""

import re
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console
from rich.text import Text

from outrider.base.text import printable
from outrider.cli.output import shown

_HEADINGS = {"MUST READ:": "bold red", "SHOULD READ:": "bold yellow", "REFERENCE:": "bold blue"}


def print_coloured(lines: Iterable[tuple[str, str]]) -> None:
    """Each line comes with its style."""
    console = Console(highlight=False)
    styled = list(lines)
    for line, (_, style) in zip(shown(line for line, _ in styled), styled, strict=True):
        console.print(Text(line, style), soft_wrap=True)


def print_styled(lines: Iterable[str], paths: list[str], root: Path) -> None:
    console = Console(highlight=False)
    links = {printable(path): (root / path).as_uri() for path in sorted(paths, key=len, reverse=True)}
    entry = re.compile(rf"(?:- )?({'|'.join(map(re.escape, links))})(:[\d,-]+)?(?: - |: )")
    fence = previous = ""
    for line in shown(lines):
        text = Text(line)
        if fence or re.fullmatch("```+", line):
            text.highlight_regex(r"^\s*\d+|^`+$", "dim")
            fence = "" if line == fence else fence or line
        elif line in _HEADINGS or line.startswith(("## ", "**Thoroughness**")):
            text.stylize(_HEADINGS.get(line, "bold"))
        elif links and (match := entry.match(line)):
            text.stylize(f"cyan link {links[match[1]]}", *match.span(1))
            text.stylize("green", match.end(1), max(match.end(1), match.end(2)))
        console.print(text, soft_wrap=previous != "## OVERVIEW")
        previous = line
