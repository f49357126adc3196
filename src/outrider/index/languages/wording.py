"""Turns stretches of source into the short texts that facts hold: names, summaries and values."""

import re

from outrider.base.patterns import lazy
from outrider.base.text import shorten

_SUMMARY_WIDTH = 160
_SUMMARY_SEARCH_BYTES = 800
_VALUE_BYTES = 60

_OPENING_QUOTES = lazy(r"""\A(?:@\w*doc\s+)?(?:~[sS]|[rRuU])?(?:"{3}|'{3}|["'])""")
_COMMENT_MARKERS = lazy(
    r"^[ \t]*(?:/{2,}!?|/\*+!?|\*+(?!/)|#+:?|--+(?:\[=*\[| ?[|^])?|\{-+ ?\|?|=begin|=end)|(?:\*+/|-\}|\]=*\])[ \t\r]*$",
    re.M,
)
_XML_REFERENCE = lazy(r"""<\w+ \w+="(?:\w:)?([^"]*)"\s*/>""")
_MARKUP = lazy(r"</?(?:summary|remarks|para|p|c|code|b|i|em|strong|tt|br|a|see|inheritdoc)\b[^<>]*>|[@\\]brief\b")
_INLINE_TAG = lazy(r"\{@\w+\s+#?([^{}]*)\}")
_TAG_LINE = lazy(r"[@\\]\w|:\w[^:]*:(?!`)|<(?:param|typeparam|returns|exception)\b|- (?:Parameters?|Returns|Throws)\b")
_DIRECTIVE = lazy(
    r"go:\w|nolint|eslint-|prettier-|noqa|type: |pylint:|shellcheck |rubocop:|frozen_string_literal|MARK:"
)
_WORD = lazy(r"[^\W_]")
_SENTENCE_END = lazy(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?](?= )|。")

_STRING = rb"""[a-zA-Z]?(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`$\n]*+`)"""
_LITERAL = lazy(_STRING + rb"|[Tt]rue|[Ff]alse|:\w+")
_ARITHMETIC = lazy(rb"(?=.*(?<![\w.])\.?\d)(?!.*\w \w)(?:[-+*/%|~() ]|<<|>>|(?:[\w.']|::)++(?! ?\())++")
_DURATION = lazy(rb"(?i)(?=.*\d)[\w.:]*(?:duration|timedelta|timespan|seconds|minutes)[\w.:]*\([\w=,.* ]+\)")

_TYPE_ARGUMENTS = lazy(r"<[^<>]*>|\[[^\[\]]*\]|\([^()]*\)")
_IDENTIFIER = lazy(r"[\w$]+")
_OPERATOR = lazy(r"\boperator\b")
_PARAMETERS = lazy(r"(?<=[\w*&>])(?<!operator)\s*\(.*", re.S)  # of `operator bool() const`
_PATH_SEPARATOR = lazy(r"::|[.:]")


def summary(documentation: bytes) -> str:
    """The first sentence of a docstring or of comments."""
    text = documentation[:_SUMMARY_SEARCH_BYTES].decode(errors="ignore")
    if quotes := _OPENING_QUOTES.match(text):
        text = text[quotes.end() :].rstrip().removesuffix(quotes[0][-1] * 2).removesuffix(quotes[0][-1])
    else:
        text = _COMMENT_MARKERS.sub("", text)
    if "<" in text or "brief" in text:
        text = _MARKUP.sub("", _XML_REFERENCE.sub(r"\1", text))
    paragraph = _first_paragraph(text)
    if "{@" in paragraph:
        paragraph = _INLINE_TAG.sub(r"\1", paragraph)
    end = _SENTENCE_END.search(paragraph)
    return shorten(paragraph[: end.end()] if end else paragraph, _SUMMARY_WIDTH)


def _first_paragraph(text: str) -> str:
    lines: list[str] = []
    for line in map(str.strip, text.split("\n")):
        if _TAG_LINE.match(line):
            break
        if _WORD.search(line) and not _DIRECTIVE.match(line):
            lines.append(line)
        elif lines:
            break
    return " ".join(lines)


def literal(value: bytes) -> str:
    """The value, if it is a short literal, arithmetic with a number in it, or a duration. Otherwise ""."""
    if len(value) > _VALUE_BYTES:
        return ""
    value = value.strip().removesuffix(b" as const").removesuffix(b".freeze")
    if _LITERAL.fullmatch(value) or _ARITHMETIC.fullmatch(value) or _DURATION.fullmatch(value):
        return value.decode(errors="replace")
    return ""


def unquoted(text: str) -> str:
    """The content of a string or a symbol; any other text as it is."""
    if len(text) > 1 and text[0] + text[-1] in ('""', "''", "``"):
        return text[1:-1]
    return text[1:] if text.startswith(":") and text[1:2].isalpha() else text


def without_type_arguments(text: str) -> str:
    for _ in range(8):  # as deep as real types nest
        text, removed = _TYPE_ARGUMENTS.subn("", text)
        if not removed:
            break
    return " ".join(text.split())


def bare_name(type_text: str) -> str:
    """`Bar` for `&mut foo::Bar<T>`, and for `Bar.prototype`."""
    words = _IDENTIFIER.findall(without_type_arguments(type_text).removesuffix(".prototype"))
    return str(words[-1]) if words else ""


def split_path(path: str) -> tuple[str, str]:
    """The owner and the name in `a::Foo<T>::bar`."""
    operator = _OPERATOR.search(path)
    if operator:
        return bare_name(path[: operator.start()]), " ".join(_PARAMETERS.sub("", path[operator.start() :]).split())
    *owners, name = _PATH_SEPARATOR.split(without_type_arguments(path))
    return bare_name(owners[-1]) if owners else "", name.strip()
