"""A definition's statements, told from its brackets and indentation, since a warm query loads no parser."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from outrider.base.patterns import lazy
from outrider.base.secrets import masked
from outrider.index.facts import Definition
from outrider.index.graph.dialects import DIALECTS, PLAIN_TEXT, Dialect
from outrider.index.snapshot import Snapshot

_MOST_LINES = 600
_LONGEST_LINE = 1000
_LONGEST_STATEMENT = 80  # lines; a bracket that stays open for longer was misread, or holds data
_DEEPEST = 12

_COMMENT = lazy(r"//|/\*|#|--|\{-|=begin")
_CLOSING = lazy(r"(?:[\s)\]};,]|end\b(?!\s*[-+:=.(\[]))*")
_GOES_ON = lazy(r"(?:[\\=]|&&|\|\||=>|\s[+?]|[\w)]\.)$")
_CONTINUES = lazy(r"\??\.\w|&&|\|[|>]|[?:+] |->|\{$")
_DATA_OPENS = lazy(r"(?:[(\[,=?]|[\w?]:|\b(?:return|const|let|var))\s*\{$|[\w\]}]\{$")
_STRUCT_OPENS = lazy(r"(?:^|\(|= |: |return )(?:\w+::)*[A-Z]\w* \{$")
_DECORATOR = lazy(r"@[\w.]+(?:\(.*\))?|#\[.*\]")
_CONTROL = lazy(r"(?:\} ?)?(?:if|else|for|while|try|do|case|default|catch|finally|switch)\b")


class Statement(Struct):
    line: int
    end: int
    text: str  # on one line, without comments
    code: str  # the same, with each string's content blanked, so that offsets agree
    comments: tuple[str, ...] = ()  # with their markers: the one above it, and those within a condition
    inner: list["Statement"] = []  # the block that it opens


class _Line(NamedTuple):
    number: int
    indent: int
    text: str
    code: str
    comment: str


def statements_of(index: Snapshot, path: str, definition: Definition) -> list[Statement]:
    """Its heading, and then the statements of its body."""
    lines = index.lines(path)[definition.line - 1 : min(definition.end, definition.line + _MOST_LINES)]
    return read_statements("\n".join(lines), definition.line, DIALECTS.get(index.files[path].language, PLAIN_TEXT))


def read_statements(source: str, first_line: int, dialect: Dialect) -> list[Statement]:
    # Masked before it is cut up, since a secret may be known only by the name before it.
    lines = _lines(masked(source), first_line, dialect)
    outermost: list[Statement] = []
    around: list[tuple[int, Statement]] = []
    for indent, statement in _joined(lines, dialect.family):
        while around and (around[-1][0] >= indent or len(around) > _DEEPEST):
            around.pop()
        (around[-1][1].inner if around else outermost).append(statement)
        if len(outermost) > 1:  # the heading is not given the body
            around.append((indent, statement))
    return outermost


def past_bracket(code: str, start: int) -> int:
    """The offset after the partner of the bracket at `start`; 0 if it has none."""
    depth = 0
    for at in range(start, len(code)):
        depth += (code[at] in "([{") - (code[at] in ")]}")
        if not depth:
            return at + 1
    return 0


def _lines(source: str, first_line: int, dialect: Dialect) -> list[_Line]:
    comments: dict[int, str] = {}

    def without_comment(match: re.Match[str]) -> str:
        if not _COMMENT.match(match[0]):
            return match[0]
        comments[source.count("\n", 0, match.start())] = match[0]
        return re.sub(r"[^\n]", " ", match[0])

    def blanked(match: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " " if _COMMENT.match(match[0]) else '"', match[0])

    prose = re.compile(dialect.prose, re.DOTALL)
    texts, codes = prose.sub(without_comment, source).split("\n"), prose.sub(blanked, source).split("\n")
    lines = []
    for at, (text, code) in enumerate(zip(texts, codes, strict=True)):
        indent = len(text) - len(text.lstrip())
        shown = slice(indent, min(len(text.rstrip()), indent + _LONGEST_LINE))
        lines.append(_Line(first_line + at, indent, text[shown], code[shown], comments.get(at, "")))
    return lines


def _joined(lines: list[_Line], family: str) -> Iterator[tuple[int, Statement]]:
    """Each statement with its indentation. What only closes a block is none."""
    comments: list[str] = []
    own: list[_Line] = []
    depth = last_comment = 0
    following = {one.number: other for one, other in pairwise(line for line in lines if line.text)}
    for line in lines:
        if line.comment and (not own or _CONTROL.match(own[0].code)):
            goes_on = comments and last_comment == line.number - 1 and not (line.text and own)
            comments.append(f"{comments.pop()}\n{line.comment}" if goes_on else line.comment)
            last_comment = line.number
        after = following.get(line.number)
        if not own:
            line = _past_closing(line)
        if not line.text:
            continue
        own.append(line)
        depth += sum(map(line.code.count, "([{")) - sum(map(line.code.count, ")]}"))
        if after and len(own) < _LONGEST_STATEMENT and _goes_on(line, after, depth, family):
            continue
        text, code = _on_one_line(own)
        if re.search(r"\w", code) and not re.fullmatch(r"\d+,", code) and not _DECORATOR.fullmatch(code):
            yield own[0].indent, Statement(own[0].number, line.number, text, code, tuple(comments))
        comments, own, depth = [], [], 0


def _past_closing(line: _Line) -> _Line:
    """Of `} else {` the `else {`; of `}, 100);` nothing."""
    closing = _CLOSING.match(line.code)
    start = closing.end() if closing else 0
    if line.code.startswith((".", "?")) or (start and not _CONTROL.match(line.code, start)):
        start = start if line.code.endswith("{") else len(line.code)
    return line._replace(text=line.text[start:], code=line.code[start:])


def _goes_on(line: _Line, after: _Line, depth: int, family: str) -> bool:
    if family not in ("python", "ruby", "elixir", "lua") and line.code.endswith("{"):
        is_data = _DATA_OPENS.search(line.code[-40:]) or (family == "rust" and _STRUCT_OPENS.search(line.code))
        return bool(is_data or (line.code == "{" and depth > 1)) and not _CONTROL.match(line.code)
    is_in_a_string = line.code.endswith('"') and after.code.startswith('"') and not after.text.startswith(("'", '"'))
    return depth > 0 or is_in_a_string or bool(_GOES_ON.search(line.code[-3:]) or _CONTINUES.match(after.code))


def _on_one_line(lines: list[_Line]) -> tuple[str, str]:
    text = code = ""
    for line in lines:
        if code.endswith(",") and line.code.startswith((")", "]", "}")):
            text, code = text[:-1], code[:-1]
        is_tight = not code or code.endswith(("(", "[", ".")) or line.code.startswith((")", "]", ".", "?."))
        joint = "" if is_tight else " "
        text, code = text + joint + line.text, code + joint + line.code
    return text, code
