"""Plain text, from markup and from what hides in Unicode."""

import html
import re
import sys
import unicodedata

_REFERENCE = re.compile(r"(?i)&#(x[0-9a-f]+|[0-9]+);?")
TAG = re.compile(r"</?[a-zA-Z][^<>]{0,2000}>")
SCRIPT = re.compile(r"(?is)<(script|style)\b[^<>]*>[^<]*+(?:<(?!/\1)[^<]*+)*+")


def plain(text: str) -> str:
    """On one line, without invisible characters."""
    words = " ".join(unicodedata.normalize("NFKC", text).split())
    return words if words.isprintable() else "".join(word for word in words if unicodedata.category(word)[0] != "C")


def without_markup(fragment: str) -> str:
    return plain(html.unescape(with_valid_references(TAG.sub(" ", SCRIPT.sub(" ", fragment)))))


def with_valid_references(markup: str) -> str:
    """Parsers raise on one that names no character, such as half of an emoji."""

    def valid(found: re.Match[str]) -> str:
        digits = found[1].lstrip("xX0")[:8] or "0"
        number = int(digits, 16 if found[1][0] in "xX" else 10)
        return f"&#{0xFFFD if number > sys.maxunicode or 0xD800 <= number <= 0xDFFF else number};"

    return _REFERENCE.sub(valid, markup)
