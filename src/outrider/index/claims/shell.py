"""The command lines in a document, each with the folder that it is run in."""

import re
import shlex
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from outrider.index.claims.documents import english_spans
from outrider.index.claims.markup import Document, Piece

_SHELLS = frozenset({"", "sh", "bash", "zsh", "fish", "shell", "console", "shell-session", "terminal", "text"})
_PROMPT = re.compile(r"\s*(?:\([\w.-]+\) )?[$%] ")
_PROSE = re.compile(r"^[^\"']* (?:the|can|will|is|are) ")
_QUOTED_VALUE = re.compile(r"""=(?:"[^"]*"|'[^']*')""")  # the lexer would split it at its spaces
_WRAPPER = re.compile(r"\w+=.*|sudo|time|env|npx|bunx|uvx")
_RUNNERS = frozenset({"uv", "poetry", "pipenv", "pdm", "pipx"})
_LONGEST_LINE = 2000


class Invocation(NamedTuple):
    words: list[str]
    piece: Piece
    start: int
    end: int
    folder: str = ""  # as the block's `cd`s spell it


def invocations(document: Document) -> Iterator[Invocation]:
    for piece in (*(block for block in document.blocks if block.language in _SHELLS), *english_spans(document)):
        folder = ""
        for start, end, line in _lines(piece) if " " in piece.text or "\n" in piece.text else ():
            for words in split(line):
                if words[0] == "cd":
                    folder += f"{words[1] if words[1:] else '~'}/"
                else:
                    yield Invocation(words, piece, start, end, folder)


def _lines(piece: Piece) -> Iterator[tuple[int, int, str]]:
    """Continued lines are joined. Where there are prompts, the other lines are output."""
    lines = piece.text.split("\n")
    has_prompts = any(map(_PROMPT.match, lines))
    start, pending = piece.line, ""
    for number, line in enumerate(lines, piece.line):
        if not pending:
            prompt, start = _PROMPT.match(line), number
            is_prose = not piece.language and _PROSE.search(line.partition("#")[0])  # indented, as in an admonition
            if not prompt and (has_prompts or is_prose or piece.language == "text"):
                continue
            line = line[prompt.end() :] if prompt else line
        pending = pending[:_LONGEST_LINE] + line.removesuffix("\\") + " "
        if not line.endswith("\\"):
            yield start, number, pending
            pending = ""


def split(line: str) -> Iterator[list[str]]:
    """The simple commands of a line, without what only wraps them. Quoted words keep their quotes."""
    line = _QUOTED_VALUE.sub("=_", re.sub(r"(^|\s)#.*", "", line[:_LONGEST_LINE]))
    lexer = shlex.shlex(line, punctuation_chars=";&|()")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # an open quote
        return
    for is_operator, group in groupby(tokens, lambda token: not token.strip(";&|()")):
        words = [] if is_operator else list(group)
        while words and (_WRAPPER.fullmatch(words[0]) or (words[0] in _RUNNERS and words[1:2] == ["run"])):
            words = words[2 if words[0] in _RUNNERS else 1 :]
        if words:
            yield words
