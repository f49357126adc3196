"""What the grammars cannot read as it is written: C++ in a `.h` file, macros as keywords, bats tests.

Rewrites keep every byte in its place, so that names and comments are still read from the real source.
"""

import re

_CPP_ONLY = re.compile(
    rb"^[ \t]*(?:namespace\s+[\w{]|template\s*<|class\s+\w[\w :,<>]*\s*[{;]|public:|using\s+\w)", re.M
)

_MACRO = rb"(?:[A-Z][A-Z0-9]*+_[A-Z0-9_]++|_+[A-Z][A-Z0-9_]*+|[A-Z]*(?:API|CALL|EXPORT|DECL))\b"
_DECLARATION = rb"""(?: (?:auto|void|char|short|int|long|unsigned|float|double|bool|const|constexpr|static|inline|extern
                          |explicit|friend|virtual|struct|class|enum|template|typedef|using|namespace|operator)\b
                      | [A-Za-z_][\w:]*+ (?: < | [ \t*&]++ [A-Za-z_~] ) )"""
# The first group of each is a macro that stands for a keyword, an attribute or nothing.
_MACRO_KEYWORDS = [
    re.compile(pattern % {b"macro": _MACRO, b"declaration": _DECLARATION}, re.M | re.X)
    for pattern in (
        rb"\n (%(macro)s) [ \t\r]*+ \n (?! \s*+ [,;:)}{=|] )",  # FMT_BEGIN_NAMESPACE
        rb"[ \t\n] (%(macro)s) (?= [ \t]++ %(declaration)s )",  # UV_EXTERN int f()
        rb"\n [ \t]++ (%(macro)s) (?= [ \t]++ ~?[A-Za-z_]\w*+ \( )",  # FMT_CONSTEXPR buffer()
        rb"(?:class|struct) [ \t]++ (%(macro)s) (?= [ \t]++ (?!final\b) \w++ \s*+ (?:final\s*+)? [:{] )",
    )
]
_BATS_TEST = re.compile(rb"""^([ \t]*)@test([ \t]+["'].*["'][ \t]+)\{""", re.M)


def for_grammar(source: bytes, language: str) -> tuple[bytes, str]:
    """The text to parse, and the language to parse it as."""
    if language in ("c", "cpp"):
        return _without_macro_keywords(source), "cpp" if _CPP_ONLY.search(source) else language
    if language == "bash":
        # A function called `_`, whose first command is the test's title.
        return _BATS_TEST.sub(rb"\1_(){ \2;", source), language
    return source, language


def _without_macro_keywords(source: bytes) -> bytes:
    text = bytearray(source)
    for pattern in _MACRO_KEYWORDS:
        for match in pattern.finditer(source):
            start, end = match.span(1)
            if not _in_directive(source, start):
                text[start:end] = b" " * (end - start)
    return bytes(text)


def _in_directive(source: bytes, position: int) -> bool:
    line_start = source.rfind(b"\n", 0, position) + 1
    continued = source.endswith((b"\\\n", b"\\\r\n"), 0, line_start)
    return continued or source[line_start:position].lstrip().startswith(b"#")
