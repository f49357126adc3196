"""Rewrites what a grammar would stumble over, since one error can cost all the definitions after it.

A rewrite keeps every byte in its place, so that names and comments are still read from the real source.
"""

import re

from outrider.base.patterns import lazy
from outrider.index.languages.preprocessor import blank, without_preprocessing

_CPP_ONLY = lazy(rb"^[ \t]*(?:namespace\s+[\w{]|template\s*<|class\s+\w[\w :,<>]*\s*[{;]|public:|using\s+\w)", re.M)
_BATS_TEST = lazy(rb"""^([ \t]*)@test([ \t]+(?:".*"|'.*'|\w+)[ \t]+)\{""", re.M)
_KOTLIN_KEYWORD_AS_NAME = lazy(rb"where(?=\??\.| = )|(?<=[})] )[gs]et(?= \w)")
_KOTLIN_STRING_PREFIX = lazy(rb'(\$\$++)(?=")')
_KOTLIN_ANNOTATION_ARGUMENTS = lazy(rb"^@[\w.]++(\(.*\))(?=\r?$)", re.M)
_KOTLIN_WHEN_GUARD = lazy(rb"\n[ \t]*+(?:!?is|in) [\w.<>*?]++ (if (?:[^{}\n]|(?<=[(&|])\r?\n|\n(?=\s*\)))*?) ->")


def for_grammar(source: bytes, language: str) -> tuple[bytes, str]:
    """The text to parse, and the language to parse it as: a `.h` file may be C++."""
    if language in ("c", "cpp"):
        return without_preprocessing(source), "cpp" if _CPP_ONLY.search(source) else language
    if language == "bash":
        # A bats test becomes a function called `_`, whose first command is the test's title.
        return _BATS_TEST.sub(rb"\1_(){ \2;", source), language
    if language == "kotlin":
        return _simpler_kotlin(source), language
    return source, language


def _simpler_kotlin(source: bytes) -> bytes:
    text = bytearray(_KOTLIN_KEYWORD_AS_NAME.sub(lambda keyword: keyword[0].upper(), source))
    for pattern in (_KOTLIN_WHEN_GUARD, _KOTLIN_STRING_PREFIX):
        for match in pattern.finditer(source):
            blank(text, *match.span(1))
    # Outside a class, `@Name(x) open class A {}` reads as an expression. `@Name___` does not.
    for match in _KOTLIN_ANNOTATION_ARGUMENTS.finditer(source):
        text[match.start(1) : match.end(1)] = b"_" * len(match[1])
    return bytes(text)
