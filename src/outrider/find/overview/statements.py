"""A definition's statements, told from its brackets and indentation, since a warm query loads no parser."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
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
_BOUNDS = lazy(r"where(?:$| \w+ ?:)")  # of a heading's type parameters
_CONTINUES = lazy(r"where(?:$| \w+ ?:)|throws \w|\??\.\w|&&|\|[|>]|[?:+] |->|\{$")
_DATA_OPENS = lazy(r"(?:[(\[,=?]|[\w?]:|\b(?:return|const|let|var))\s*\{$|[\w\]}]\{$")
_STRUCT_OPENS = lazy(r"(?:^|\(|= |: |return )(?:\w+::)*[A-Z]\w* \{$")
_DECORATOR = lazy(
    r"@[\w.]+(?:\(.*\))?|#\[.*\]|# *(?:pragma|(?:end)?region|nullable|define|undef|line)\b.*"
)  # or directive
_LABEL = lazy(r"(?!default|else)\w+:")
_NOT_INDENTED = lazy(r"[})\]]|(?:case|default|when|else)\b|\w+:$")  # may stand level with the brace before it
_CONTROL = lazy(r"(?:\} ?)?(?:if|else|for|while|try|do|case|default|catch|finally|switch)\b")


class Statement(Struct):
    line: int
    end: int
    text: str  # on one line, without comments
    code: str  # the same, with each string's content blanked, so that offsets agree
    comments: tuple[str, ...] = ()  # with their markers: those above it, and the one beside it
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
    if not _is_laid_out(lines, dialect.family):
        return [statement for _, _, statement in islice(_joined(lines, dialect.family), 1)]
    outermost: list[Statement] = []
    around: list[tuple[int, Statement]] = []
    for indent, margin, statement in _joined(lines, dialect.family):
        while around and (around[-1][0] >= indent or len(around) > _DEEPEST):
            around.pop()
        (around[-1][1].inner if around else outermost).append(statement)
        if len(outermost) > 1:  # the heading is not given the body
            around.append((margin, statement))
    return outermost


def past_bracket(code: str, start: int) -> int:
    """The offset after the partner of the bracket at `start`; 0 if it has none."""
    depth = 0
    for at in range(start, len(code)):
        depth += (code[at] in "([{") - (code[at] in ")]}")
        if not depth:
            return at + 1
    return 0


def _is_laid_out(lines: list[_Line], family: str) -> bool:
    """Whether indentation shows what governs each line. If not, a step would lose its conditions."""
    written = [line for line in lines if line.text]
    if family in ("c", "csharp", "swift") and any(re.match(r"# *(?:if|el|endif)", line.code) for line in written):
        return False
    return family == "python" or all(
        after.indent > line.indent or _NOT_INDENTED.match(after.code)
        for line, after in pairwise(written)
        if line.code.endswith("{") and _CONTROL.match(line.code) and line.code.count("(") == line.code.count(")")
    )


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
    originals, lines = source.split("\n"), []
    for at, (text, code) in enumerate(zip(texts, codes, strict=True)):
        start = len(text) - len(text.lstrip())
        shown = slice(start, min(len(text.rstrip()), start + _LONGEST_LINE))
        written = originals[at]
        indent = len(written[: len(written) - len(written.lstrip())].expandtabs(4))
        lines.append(_Line(first_line + at, indent, text[shown], code[shown], comments.get(at, "")))
    return lines


def _joined(lines: list[_Line], family: str) -> Iterator[tuple[int, int, Statement]]:
    """Each statement with its indentation, and the one past which its block lies. What only closes a block is none."""
    above: list[_Line] = []  # the lines of comment since the last statement
    own: list[_Line] = []
    depth = 0
    following = {one.number: other for one, other in pairwise(line for line in lines if line.text)}
    for line in lines:
        after = following.get(line.number)
        if not line.text:
            above += [line] if line.comment and not own else []
            continue
        if not own:
            line = _past_closing(line)
        if not line.text:
            above = []
            continue
        own.append(line)
        depth += sum(map(line.code.count, "([{")) - sum(map(line.code.count, ")]}"))
        has_bounds = own[1:] and any(map(_BOUNDS.match, (part.code for part in own))) and line.code[-1] not in "{;"
        if after and len(own) < _LONGEST_STATEMENT and (has_bounds or _goes_on(line, after, depth, family)):
            continue
        text, code = _on_one_line(own)
        is_a_mark = _DECORATOR.fullmatch(code) or (family != "python" and _LABEL.fullmatch(code))
        if re.search(r"\w|^\{$", code) and not is_a_mark:
            indent = own[0].indent
            # After a block that opens within brackets, the rest of the statement is still indented.
            is_cut = depth > 0 and own[1:] and not re.search(r"\(<[A-Za-z>]", code)  # markup is told as one
            margin = max(indent, after.indent - 1) if after and is_cut else indent
            yield indent, margin, Statement(own[0].number, line.number, text, code, _comments_of(own, above))
        above, own, depth = [], [], 0


def _comments_of(own: list[_Line], above: list[_Line]) -> tuple[str, ...]:
    """Not one that ends the block before, nor one beside a part of a longer statement."""
    comments: list[str] = []
    last = 0
    for line in above:
        if line.indent == own[0].indent:
            comments.append(
                f"{comments.pop()}\n{line.comment}" if last == line.number - 1 and comments else line.comment
            )
            last = line.number
    return (*comments, own[0].comment) if len(own) == 1 and own[0].comment else tuple(comments)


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
    if line.code.endswith(";") and depth <= 0:  # a brace on the next line opens a block of its own
        return False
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
