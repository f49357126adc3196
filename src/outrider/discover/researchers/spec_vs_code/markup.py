"""The parts of a Markdown, MDX or reStructuredText document that make claims about code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from textwrap import dedent
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token


class Piece(NamedTuple):
    """A code span, a link's target, a code block or an unticked box."""

    text: str
    line: int
    headings: tuple[str, ...]  # outermost first
    context: str = ""  # the paragraph or table row that it stands in; for a block, the one before
    lead: str = ""  # the paragraph that introduces its list or table
    language: str = ""  # of a block
    is_term: bool = False  # it opens a list item, a table row or a heading


@dataclass
class Document:
    path: str
    text: str
    on_site: bool = False  # a site generator publishes it
    spans: list[Piece] = field(default_factory=list)
    links: list[Piece] = field(default_factory=list)
    blocks: list[Piece] = field(default_factory=list)
    boxes: list[Piece] = field(default_factory=list)

    def line(self, number: int) -> str:
        return "".join(self.text.split("\n", number)[number - 1 : number]).strip()


_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# MDX has no indented code, and its tags hold Markdown.
_MDX = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(["code", "html_block"])
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_MDX_COMMENT = re.compile(r"^[ \t]*(\{/\*|<!--).*?(\*/\}|-->|\Z)", re.DOTALL | re.MULTILINE)
_HTML_LINK = re.compile(r'<(?:a|img)\s[^<>]{0,300}?\b(?:href|src)="([^"\n]+)"')
_LONGEST_CONTEXT = 2000


def _blanked(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def read_markdown(document: Document) -> None:
    text, parser = _FRONT_MATTER.sub(_blanked, document.text), _MARKDOWN
    if document.path.endswith(".mdx"):
        # A fence that is indented under a tag would be read as more of its paragraph.
        text, parser = re.sub(r"(?m)^[ \t]+(?=```)", "", _MDX_COMMENT.sub(_blanked, text)), _MDX
    lines = text.split("\n")
    tokens = parser.parse(text)
    outline: dict[str, str] = {}
    lead = before = ""
    for at, token in enumerate(tokens):
        if not token.map:
            continue
        start, headings = token.map[0] + 1, tuple(outline.values())
        if token.type in ("fence", "code_block"):
            language = re.split(r"[^\w-]", token.info.strip().lstrip("{").lower())[0]
            context = f"{before} {token.info}"
            document.blocks.append(Piece(token.content, start + bool(token.markup), headings, context, lead, language))
        elif token.type == "html_block" and "<!--" not in token.content:
            for number, line in enumerate(token.content.split("\n"), start):
                document.links += [Piece(target, number, headings) for target in _HTML_LINK.findall(line)]
        elif token.type == "inline":
            opener = tokens[at - 1]
            before = (lines[start - 1] if opener.tag in ("td", "th") else token.content)[:_LONGEST_CONTEXT]
            if opener.type == "heading_open":
                outline = {tag: title for tag, title in outline.items() if tag < opener.tag} | {opener.tag: before}
            if opener.level == 0:
                lead = ""
            is_item = tokens[at - 2].type == "list_item_open"
            is_term = is_item or opener.type == "heading_open" or tokens[at - 2].type == "tr_open"
            place = Piece("", start, tuple(outline.values()), before, lead, is_term=is_term)
            if is_item and token.content.startswith("[ ] "):
                document.boxes.append(place._replace(text=before[4:].strip()))
            _read_inline(document, token, place, lines)
            if opener.level == 0:
                lead = before


def _read_inline(document: Document, inline: Token, place: Piece, lines: list[str]) -> None:
    line, is_struck, link = place.line, False, ""
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak"):
            line += 1
        elif child.type in ("s_open", "s_close"):
            is_struck = child.type == "s_open"
        elif child.type in ("link_open", "link_close", "image"):
            target = str(child.attrs.get("href") or child.attrs.get("src") or "")
            link = link if child.type == "image" else target
            if target and not is_struck:
                document.links.append(place._replace(text=target, line=line))
        elif child.type == "code_inline" and not is_struck and not link:  # a link's text is judged by its target
            # A span that wraps hides a line break.
            line = next((n for n in range(line, min(line + 3, len(lines) + 1)) if child.content in lines[n - 1]), line)
            document.spans.append(place._replace(text=child.content.strip(), line=line))
        elif child.type == "text" and re.search(r"\w", child.content):
            place = place._replace(is_term=False)


_RST_SPAN = re.compile(r"``([^`\n]+)``|:(?:file|func|meth|class|mod):`[~!]?([^`<\n]+)`")
_RST_LINK = re.compile(r"<([^<>\s]+)>`_")
_RST_DIRECTIVE = re.compile(r"\s*\.\. +([\w:-]+):: *(.*)")
_RST_RULE = re.compile(r"([=~^\"'`#*+-])\1{2,}\s*")
_RST_CODE = frozenset({"code", "code-block", "sourcecode", "console", "doctest", "testcode"})
_RST_PAST = frozenset({"deprecated", "versionchanged", "versionremoved"})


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
        directive = _RST_DIRECTIVE.match(lines[at])
        paragraph = [lines[at]] if directive else list(takewhile(str.strip, _from(lines, at)))
        start, at, text = at + 1, at + len(paragraph), "\n".join(paragraph)[:_LONGEST_CONTEXT]
        name, argument = directive.groups() if directive else ("", "")
        if len(paragraph) in (2, 3) and _RST_RULE.fullmatch(paragraph[-1]):
            levels += [] if (style := f"{paragraph[-1][0]}{len(paragraph)}") in levels else [style]
            level = levels.index(style)
            outline = {each: title for each, title in outline.items() if each < level} | {level: paragraph[-2]}
        elif name in ("include", "literalinclude", "image", "figure"):
            document.links.append(Piece(argument.strip(), start, headings))
        elif not directive:
            for number, line in enumerate(paragraph, start):
                place = Piece("", number, headings, text)
                document.spans += [place._replace(text=one or other) for one, other in _RST_SPAN.findall(line)]
                document.links += [place._replace(text=target) for target in _RST_LINK.findall(line)]
        before = before if directive else text
        if name in _RST_CODE or name in _RST_PAST or (not directive and paragraph[-1].endswith("::")):
            body = _indented(lines, at, _indent(paragraph[-1]))
            if name not in _RST_PAST:
                language = "console" if name == "console" else argument.strip().lower()
                document.blocks.append(Piece(dedent("\n".join(body)), at + 1, headings, before, language=language))
            at += len(body)


def _from(lines: list[str], start: int) -> Iterator[str]:
    return (lines[at] for at in range(start, len(lines)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _indented(lines: list[str], start: int, beyond: int) -> list[str]:
    return list(takewhile(lambda line: not line.strip() or _indent(line) > beyond, _from(lines, start)))
