"""Blanks out the uses of the C preprocessor that no grammar can follow."""

import re

from outrider.base.patterns import lazy

_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))

_DIRECTIVE = lazy(rb"^[ \t]*+\#[ \t]*+(\w++)((?:[^\n\\]++|\\\r?\n|\\)*+)", re.M)
_COMMENT_START = lazy(rb"/[*/]|\Z")
_INNER_COMMENT = lazy(rb'"(?:[^"\\\n]|\\.)*+"|(/\*[^\n]*?\*/)')
_NOT_CODE = lazy(rb"""//[^\n]*+|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""", re.S)

_MACRO = rb"(?:[A-Z][A-Z0-9]*+_[A-Z0-9_]++|_++[A-Z][A-Z0-9_]*+|[A-Z]{0,12}(?:API|CALL|EXPORT|DECL))\b"
_DECLARATION = rb"""(?: (?:auto|void|char|short|int|long|unsigned|float|double|bool|const|constexpr|static|inline|extern
                          |explicit|friend|virtual|struct|class|enum|template|typedef|using|namespace|operator)\b
                      | [A-Za-z_][\w:]*+ (?: < | [ \t*&]++ [A-Za-z_~] ) )"""
# The first group of each is a macro that stands for a keyword, an attribute, some fields or nothing.
_MACRO_KEYWORDS = [
    lazy(pattern % {b"macro": _MACRO, b"declaration": _DECLARATION}, re.X)
    for pattern in (
        rb"\n (?<![,(=|]\n) [ \t]*+ (%(macro)s) (?= [ \t\r]*+ \n (?! \s*+ [,;:){=|] ) )",  # FMT_BEGIN_NAMESPACE
        rb"\n (%(macro)s \( [^()\n]*+ \)) (?= [ \t\r]*+ \n (?! \s*+ [,;:){=|] ) (?! [ \t]*+ \w++ \( ) )",  # PRAGMA(x)
        rb"(?<!\w) (%(macro)s) (?= [ \t]++ %(declaration)s )",  # UV_EXTERN int f()
        rb"\n [ \t]++ (%(macro)s) (?= [ \t]++ ~?[A-Za-z_]\w*+ \( )",  # FMT_CONSTEXPR buffer()
        rb"(?:class|struct) [ \t]++ (%(macro)s) (?= [ \t]++ (?!final\b) \w++ \s*+ (?:final\s*+)? [:{] )",
    )
]


class _Conditional:
    """An open `#if`."""

    def __init__(self, branch_start: int, *, is_disabled: bool) -> None:
        self.branch_start = branch_start
        self.drops_branch = is_disabled
        self.is_unbalanced = False


def without_preprocessing(source: bytes) -> bytes:
    text = bytearray(source)
    for pattern in _MACRO_KEYWORDS:
        for match in pattern.finditer(source):
            blank(text, *match.span(1))
    directives = list(_DIRECTIVE.finditer(source))
    for directive in directives:
        text[directive.start() : directive.end()] = directive[0]
        if directive[1] == b"define":  # the grammar ends a macro at its first comment
            for part in _INNER_COMMENT.finditer(source, *directive.span(2)):
                if part[1]:
                    blank(text, *part.span())
    _flatten_conditionals(text, directives)
    return bytes(text)


def blank(text: bytearray, start: int, end: int) -> None:
    text[start:end] = text[start:end].translate(_BLANKS)


def _flatten_conditionals(text: bytearray, directives: list[re.Match[bytes]]) -> None:
    """Keep every branch but `#if 0`, unless the branches each open or close the same block."""
    conditionals: list[_Conditional] = []
    for directive in directives:
        word = directive[1]
        if not word.startswith((b"if", b"el", b"endif")):
            continue
        condition = _COMMENT_START.split(directive[2], maxsplit=1)[0]
        blank(text, directive.start(), directive.start(2) + len(condition))
        if word.startswith(b"if"):
            conditionals.append(_Conditional(directive.end(), is_disabled=condition.strip() == b"0"))
        elif conditionals:
            conditional = conditionals.pop() if word == b"endif" else conditionals[-1]
            if conditional.drops_branch:
                blank(text, conditional.branch_start, directive.start())
            elif word != b"endif":
                conditional.is_unbalanced = _is_unbalanced(text[conditional.branch_start : directive.start()])
            conditional.drops_branch = conditional.is_unbalanced
            conditional.branch_start = directive.end()


def _is_unbalanced(branch: bytearray) -> bool:
    code = _NOT_CODE.sub(b"", _DIRECTIVE.sub(b"", branch))
    return code.count(b"{") != code.count(b"}") or code.count(b"(") != code.count(b")")
