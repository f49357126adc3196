"""Bytes to text, and text that is safe to show."""

import codecs
import re

from outrider.base.errors import UsageError
from outrider.base.patterns import lazy
from outrider.base.secrets import masked

_CONTROLS = lazy(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_CODING_LINE = lazy(rb"(?:[^\n]{0,500}\n)?[ \t]*#[^\n]{0,200}?coding[:=]")
_LONE_SURROGATE = lazy("[\ud800-\udfff]")


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")


def as_utf8(data: bytes) -> bytes:
    """A file's bytes, converted if a BOM or a coding line declares another encoding. Nothing is guessed."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", errors="replace").encode()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace").encode()
    if not _CODING_LINE.match(data) or data.isascii():
        return data
    from tokenize import detect_encoding

    # Python and Ruby share this line. Its reader would stop at a name in the declared encoding.
    first_lines = data[:1000].decode("ascii", errors="ignore").encode().splitlines(keepends=True)
    try:
        return data.decode(detect_encoding(iter(first_lines).__next__)[0], errors="replace").encode()
    except (SyntaxError, LookupError, UnicodeError):  # it names no encoding of text
        return data


def decode_strictly(data: bytes, source: str) -> str:
    """For what a user hands in, where a replaced character would be lost. `source` names it in the error."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{source} is not UTF-8 in line {line}: save it as UTF-8.") from None
    if "\0" in text:
        raise UsageError(f"{source} holds NUL bytes, so it is binary or UTF-16: save it as UTF-8.")
    return text.replace("\r\n", "\n")


def well_formed(text: str) -> str:
    """Without the lone surrogates that JSON escapes and arguments in another encoding can hold."""
    return _LONE_SURROGATE.sub("\ufffd", text)


def printable(line: str) -> str:
    """Escape whatever could start a new line or steer a terminal."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), line)


def without_blank_ends(markdown: str) -> str:
    """Its first line keeps its indent, which may make it code."""
    start = len(markdown) - len(markdown.lstrip())
    return markdown[markdown.rfind("\n", 0, start) + 1 :].rstrip()


def fence_for(text: str, least: int = 3) -> str:
    """A run of backticks that nothing in `text` can close."""
    return "`" * max(least, 1 + max(map(len, re.findall("`+", text)), default=0))


def first_bytes(text: str, count: int) -> str:
    """The start of `text` that fits in `count` bytes of UTF-8."""
    return text.encode()[:count].decode(errors="ignore")


def shorten(text: str, width: int) -> str:
    """`text` on one line of at most `width` characters, cut between words where it can be.

    Secrets are masked first, since no pattern knows one that was cut.
    """
    text = " ".join(masked(text).split())
    if len(text) <= width:
        return text
    return (text[:width].rpartition(" ")[0] or text[: width - 1]).rstrip(",;:") + "…"
