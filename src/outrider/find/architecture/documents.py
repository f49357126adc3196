"""What the README and the documents on the architecture say, without badges, markup and instructions."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from outrider.base.secrets import masked
from outrider.index.snapshot import Snapshot

_LONGEST = 100_000  # characters that are read of a document
_MOST_READ = 12
_MOST_ON_DESIGN = 2
_LEAST_WORDS = 6
_OPENING = 8  # lines of a section in which its introduction begins
_LONG_README = 10  # lines

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_README = re.compile(r"(?:^|/)readme(?:\.(?:md|markdown|mdx|rst|txt|adoc))?$", re.IGNORECASE)
_DESIGN_FILE = re.compile(
    r"(?:(?:[\w-]*doc[^/]*|\.github)/(?:[^/]+/){0,3})?(?:\d+[_-])?"
    r"(?:architecture|internals|design|hacking|(?:code|directory|project)[_-]?structure)"
    r"(?:[_-]overview|/(?:index|readme|overview))?\.\w+",
    re.IGNORECASE,
)
_DEVELOPERS_FILE = re.compile(r"(?:^|/)(?:contributing|develop\w*|agents|claude)\.\w+$", re.IGNORECASE)
_DESIGN_HEADING = re.compile(
    r"architectur|internals|how it works|\bcode ?(?:base|map)\b|^(?:structure|layout|design)$"
    r"|\b(?:project|repo\w*|code|directory|directories|folder|source|workspace) "
    r"(?:structure|layout|map|organi[sz]ation|crates)",
    re.IGNORECASE,
)
_INTRODUCTION = re.compile(r"\W*(?:about|overview|intro\w*|what|why|description|summary|features)\b", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_RST_RULE = re.compile(r"^([=~^*#+-])\1{2,}[ \t]*$", re.MULTILINE)
_RST_LINK = re.compile(r"(?::\w+:)?`([^`<]+?)\s*(?:<[^>]*>)?`_+")


class Passage(NamedTuple):
    path: str
    start: int  # of the section to read
    end: int
    line: int  # of the quotation
    text: str  # empty if the section has no sentences, as when it is a drawing of the folders
    heading: str


class _Block(NamedTuple):
    line: int
    end: int
    text: str
    level: int = 0  # of a heading; 0 for prose


def passages(index: Snapshot, paths: list[str]) -> list[Passage]:
    """The README's introduction, and then the sections that describe the design."""
    documents = sorted((path for path in paths if index.files[path].role == "docs"), key=lambda p: (p.count("/"), p))
    readmes = [path for path in documents if _README.search(path)][:1]
    readmes = [path for path in readmes if _is_for_all(path, paths)]
    named = [path for path in documents if _DESIGN_FILE.fullmatch(path)]
    others = [path for path in documents if _DEVELOPERS_FILE.search(path) and path.count("/") <= 3]
    found = [passage for path in readmes for passage in _introduction(index, path)]
    on_design = []
    for path in list(dict.fromkeys([*named, *readmes, *others]))[:_MOST_READ]:
        on_design += _on_design(path, _blocks(index, path), len(index.lines(path)), is_whole=path in named)
    return [*found, *on_design[:_MOST_ON_DESIGN]]


def _is_for_all(readme: str, paths: list[str]) -> bool:
    folder = readme[: readme.rfind("/") + 1]
    return folder in ("docs/", ".github/") or all(path.startswith(folder) for path in paths)


def _introduction(index: Snapshot, path: str) -> Iterator[Passage]:
    """The first prose that is no instruction. One that says what the title is comes before announcements."""
    blocks = _blocks(index, path)
    title = next((block.text for block in blocks if block.level), "")
    name = re.escape(next(iter(re.findall(r"\w[\w-]*", title)), "\0"))
    heading, headings, opening, defining = "", 0, [], []
    for block in blocks:
        if block.level:
            heading, headings = block.text, headings + 1
        elif headings <= 1 or _INTRODUCTION.match(heading):
            opening.append(block)
        if not block.level and headings <= 3 and re.match(rf"\W*{name}\b[^.]{{0,40}} is an? ", block.text, re.I):
            defining.append(block)
    if first := next(iter(defining or opening), None):
        end = next((other.line - 1 for other in blocks if other.level and other.line > first.line), first.end)
        yield Passage(path, first.line, max(first.end, min(end, first.line + 30)), first.line, first.text, "")
    elif (length := len(index.lines(path))) >= _LONG_README:
        yield Passage(path, 1, min(length, 40), 1, "", "")


def purpose_of(index: Snapshot, passages: list[Passage], names: list[str]) -> tuple[str, str] | None:
    """Where and what the docs say of a folder, in a row of a table, a list or a drawing of the tree."""
    spellings = "|".join(re.escape(name.rstrip("/*")) for name in names if name.rstrip("/*"))
    row = re.compile(rf"[\W_]*(?:{spellings})/?[`*]*(?: *[|:#–—] *| -+ +| {{2,}})(\w[^|]+)")
    for passage in (passage for passage in passages if passage.heading and spellings):
        for number, line in enumerate(index.lines(passage.path)[passage.start - 1 : passage.end], passage.start):
            if (found := row.match(masked(line[:500]))) and " " in found[1].strip():
                return f"{passage.path}:{number}", _plain(_MARKDOWN.parseInline(found[1])[0])[0]
    return None


def _on_design(path: str, blocks: list[_Block], length: int, is_whole: bool) -> list[Passage]:
    heading = next(
        (block for block in blocks if block.level and (is_whole or _DESIGN_HEADING.search(block.text))), None
    )
    if heading is None and not (is_whole and blocks):
        return []
    start, end = 1, length
    if heading and not is_whole:
        later = (block.line - 1 for block in blocks if block.line > heading.line and 0 < block.level <= heading.level)
        start, end = heading.line, next(later, length)
    last = end if is_whole else min(end, start + _OPENING)
    first = next((block for block in blocks if start <= block.line <= last and not block.level), _Block(start, end, ""))
    return [Passage(path, start, end, first.line, first.text, heading.text if heading else "")]


def _blocks(index: Snapshot, path: str) -> list[_Block]:
    """Headings, and paragraphs of prose outside lists, tables and warnings."""
    text = masked("\n".join(index.lines(path))[:_LONGEST]).removeprefix("\ufeff")
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    if path.lower().endswith((".rst", ".txt")):  # its headings and paragraphs are nearly Markdown's
        text = _RST_LINK.sub(r"\1", _RST_RULE.sub(lambda rule: "===" if rule[1] == "=" else "---", text))
    tokens = _MARKDOWN.parse(text)
    blocks = []
    in_lists = 0
    for at, token in enumerate(tokens):
        in_lists += token.nesting if token.tag in ("ul", "ol", "table") else 0
        if not token.map or in_lists:
            continue
        line, end = token.map[0] + 1, token.map[1]
        if token.type == "heading_open":
            blocks.append(_Block(line, end, _plain(tokens[at + 1])[0], int(token.tag[1])))
        elif token.type == "paragraph_open":
            words, linked = _plain(tokens[at + 1])
            blocks += [_Block(line, end, words)] if _is_prose(words) and linked < 0.6 * len(words) else []
        elif token.type == "html_block":
            blocks += _in_html(token.content, line)
    return blocks


def _plain(inline: Token) -> tuple[str, int]:
    """Its text, and how much of that is in links."""
    text, linked, links = "", 0, 0
    for child in inline.children or ():
        links += child.nesting if child.tag == "a" else 0
        piece = {"text": child.content, "code_inline": f"`{child.content}`"}.get(child.type, " " * (child.tag == "br"))
        text, linked = text + piece, linked + len(piece) * bool(links)
    return " ".join(text.split()), linked


def _in_html(markup: str, first_line: int) -> Iterator[_Block]:
    """A centred tag line is often all the introduction that there is."""
    hidden = re.compile(r"<!--.*?(?:-->|\Z)|<(a|table|details|script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.DOTALL)
    text = hidden.sub(lambda found: "\n" * found[0].count("\n"), markup)
    if found := re.search(r"\w.*(?:\n[ \t]*\w.*)*", text):
        line = first_line + text.count("\n", 0, found.start())
        if _is_prose(words := " ".join(html.unescape(found[0]).split())):
            yield _Block(line, line + found[0].count("\n"), words)


def _is_prose(text: str) -> bool:
    """Not a warning, a directive, a row of badges or links, or the lead-in to a command."""
    is_long_enough = (
        len(re.findall(r"[^\W\d]+", text)) >= _LEAST_WORDS or len(re.findall(r"[\u3040-\u9fff]", text)) > 10
    )
    is_markup = re.match(r"\[!|\.\. |[:|!{$]|import ", text) or re.search(r" [|•·] .* [|•·] |https?://", text[:200])
    return is_long_enough and not is_markup and not (text.endswith(":") and ". " not in text)
