"""Putting text from models, users and repositories into Markdown so that it stays text, and reading sections back."""

import re

from outrider.base.text import fence_for, printable, shorten

_CODE_OR_MARKUP = re.compile(r"(`[^`]+`(?!`))|`+|[<\\\[\]]|&(?=#?\w+;)|(?<!\w)[_*]+(?=\w)|(?<=\w)\*+")
_BLOCK_START = re.compile(r"^(?:(\d+)(?=[.)])|(?=[#>+*=~|_-]))")
_RETIRING = re.compile(r"(?<![^\r\n])([\ufeff ]*retires-test[ \t]*):", re.IGNORECASE)


def prose(text: str, width: int = 4000) -> str:
    """On one line, with no heading, link, image or HTML. Code in backticks stays code."""

    def escaped(match: re.Match[str]) -> str:
        return match[1] or "".join(f"\\{character}" for character in match[0])

    line = _CODE_OR_MARKUP.sub(escaped, printable(shorten(text, width)))
    return retiring_nothing(_BLOCK_START.sub(lambda match: f"{match[1] or ''}\\", line))


def retiring_nothing(markdown: str) -> str:
    """It looks the same. In an issue, a line `Retires-Test: ID` frees that test, which only a person may do."""
    return _RETIRING.sub(r"\1\\:", markdown)


def code(text: str, width: int = 400) -> str:
    line = printable(shorten(text, width)) or " "
    fence = fence_for(line, least=1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def block(lines: list[str], language: str) -> list[str]:
    fence = fence_for("\n".join(lines))
    return [f"{fence}{language}", *map(printable, lines), fence, ""]


def plain(markdown: str) -> str:
    """Undoes the escapes of `prose`."""
    return re.sub(r"(`[^`]+`)|\\([^\w\s]|_)", lambda match: match[1] or match[2], markdown)


def items(markdown: str | None) -> list[str]:
    """The texts of a list's outer items, without their boxes."""
    return re.findall(r"^(?:[-*+]|\d+[.)]) +(?:\[[ xX]\] +)?(.+)", markdown or "", re.MULTILINE)


def section(markdown: str, title: str) -> str | None:
    """The text below the heading that the pattern `title` matches, up to the next heading of its rank or higher."""
    heading = re.search(rf"^(#+) +(?:\d+[.)] *)?(?:{title})[^\n]*\n?", markdown, re.IGNORECASE | re.MULTILINE)
    if not heading:
        return None
    return re.split(rf"^#{{1,{len(heading[1])}}} ", markdown[heading.end() :], flags=re.MULTILINE)[0].strip()
