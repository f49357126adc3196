"""Reading reStructuredText into a document's pieces."""

import re
from collections.abc import Iterator
from itertools import takewhile
from textwrap import dedent

from outrider.index.claims.markup import LONGEST_CONTEXT, Document, Piece

_SPAN = re.compile(r"``([^`\n]+)``|:(?:file|func|meth|class|mod):`[~!]?([^`<\n]+)`")
_LINK = re.compile(r"<([^<>\s]+)>`_")
_DIRECTIVE = re.compile(r"\s*\.\. +([\w:-]+):: *(.*)")
_RULE = re.compile(r"([=~^\"'`#*+-])\1{2,}\s*")
_CODE = frozenset({"code", "code-block", "sourcecode", "console", "doctest", "testcode"})
_PAST = frozenset({"deprecated", "versionchanged", "versionremoved"})


def read_restructured(document: Document) -> None:
    lines = document.text.split("\n")
    levels: list[str] = []
    outline: dict[int, str] = {}
    before, at = "", 0
    while at < len(lines):
        if not lines[at].strip():
            at += 1
            continue
        headings = tuple(outline.values())
        directive = _DIRECTIVE.match(lines[at])
        paragraph = [lines[at]] if directive else list(takewhile(str.strip, _from(lines, at)))
        start, at, text = at + 1, at + len(paragraph), "\n".join(paragraph)[:LONGEST_CONTEXT]
        name, argument = directive.groups() if directive else ("", "")
        if len(paragraph) in (2, 3) and _RULE.fullmatch(paragraph[-1]):
            levels += [] if (style := f"{paragraph[-1][0]}{len(paragraph)}") in levels else [style]
            level = levels.index(style)
            outline = {depth: title for depth, title in outline.items() if depth < level} | {level: paragraph[-2]}
        elif name in ("include", "literalinclude", "image", "figure"):
            document.links.append(Piece(argument.strip(), start, headings))
        elif not directive:
            for number, line in enumerate(paragraph, start):
                place = Piece("", number, headings, text)
                document.spans += [place._replace(text=one or other) for one, other in _SPAN.findall(line)]
                document.links += [place._replace(text=target) for target in _LINK.findall(line)]
        before = before if directive else text
        if name in _CODE or name in _PAST or (not directive and paragraph[-1].endswith("::")):
            body = _indented(lines, at, _indent(paragraph[-1]))
            if name not in _PAST:
                language = "console" if name == "console" else argument.strip().lower()
                document.blocks.append(Piece(dedent("\n".join(body)), at + 1, headings, before, language=language))
            at += len(body)


def _from(lines: list[str], start: int) -> Iterator[str]:
    return (lines[at] for at in range(start, len(lines)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _indented(lines: list[str], start: int, beyond: int) -> list[str]:
    return list(takewhile(lambda line: not line.strip() or _indent(line) > beyond, _from(lines, start)))
