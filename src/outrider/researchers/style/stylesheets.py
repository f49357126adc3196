"""The declarations of CSS, SCSS and Less, and of the style blocks in other files."""

import re
from collections.abc import Iterator
from typing import Any

import tinycss2

from outrider.researchers.style.records import Declaration

_LINE_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*'|url\([^)\n]*\)|/\*(?s:.*?)\*/)|//[^\n]*""")
_STYLE_BLOCK = re.compile(r"(?is)<style\b[^>]*>(.*?)</style>")
_WHOLE_APP = re.compile(r"(?::root|html|body|:host|@theme(?: \w+)?|@layer \w+|[\s,])*")
_NOT_THE_LOOK = re.compile(r"@(?:-\w+-)?(?:keyframes|font-face)|@media print|forced-colors")
_DEEPEST = 30


def declarations(text: str, first_line: int = 1, is_theme: bool = False) -> Iterator[Declaration]:
    """In a theme's file, a token counts as shared under any selector."""
    tokens = tinycss2.parse_component_value_list(_LINE_COMMENT.sub(lambda found: found[1] or "", text), True)
    return _in_block(tokens, (), first_line - 1, is_theme)


def in_style_blocks(text: str) -> Iterator[Declaration]:
    for block in _STYLE_BLOCK.finditer(text):
        yield from declarations(block[1], 1 + text.count("\n", 0, block.start(1)))


def _in_block(tokens: list[Any], selectors: tuple[str, ...], offset: int, is_theme: bool) -> Iterator[Declaration]:
    """Statements are told apart by their semicolons and braces alone, which all dialects share."""
    statement: list[Any] = []
    for token in [*tokens, None]:
        if token is not None and token.type == "{} block" and not (statement and statement[-1] == "#"):
            selector = _text(statement)
            if not _NOT_THE_LOOK.search(selector) and len(selectors) < _DEEPEST:
                yield from _in_block(token.content, (*selectors, selector), offset, is_theme)
            statement = []
        elif token is None or token == ";":
            is_shared = is_theme or all(map(_WHOLE_APP.fullmatch, selectors))
            yield from _declared(statement, offset, is_shared)
            statement = []
        elif token.type != "error" and (statement or token.type != "whitespace"):
            statement.append(token)


def _declared(statement: list[Any], offset: int, is_shared: bool) -> Iterator[Declaration]:
    if (colon := next((at for at, token in enumerate(statement) if token == ":"), 0)) == 0:
        return
    name, value = _text(statement[:colon]), re.sub(r"\s*!\s*\w+$", "", _text(statement[colon + 1 :]))
    line = offset + statement[0].source_line
    if re.fullmatch(r"(--|[$@])[\w-]+", name):
        yield Declaration(f"var({name})" if name[0] == "-" else name, value, line, True, is_shared)
    elif re.fullmatch(r"[\w-]+", name):
        yield Declaration(name.lower(), value, line)


def _text(tokens: list[Any]) -> str:
    return " ".join(tinycss2.serialize(tokens).replace("/**/", "").split())
