"""Text that is given as words, or piped in."""

import sys
from typing import BinaryIO

from outrider.base.errors import UsageError
from outrider.base.secrets import MASK, masked
from outrider.base.text import decode_strictly
from outrider.cli.output import notify
from outrider.find.request import LARGEST_QUERY

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def query_argument(words: tuple[str, ...]) -> str:
    """The words as one text; for `-`, standard input."""
    if words != ("-",):
        return " ".join(words)
    if sys.stdin is None:
        raise UsageError("Standard input is closed: pipe the text in, or give it as an argument.")
    return read_text(sys.stdin.buffer, "Standard input")


def text_argument(words: tuple[str, ...]) -> str:
    """Likewise, for a goal or report. That is kept, and branches and files are named after it, so it is masked."""
    return masked_with_notice(checked_argument(query_argument(words)))


def checked_argument(typed: str) -> str:
    """An argument can come from a file too, as in "$(cat report.txt)"."""
    return decode_strictly(typed.encode(errors="surrogateescape"), "An argument")


def masked_with_notice(text: str) -> str:
    if (kept := masked(text)) != text:
        notify(f"The text holds what looks like a secret, which is kept as {MASK}.")
    return kept


def read_text(file: BinaryIO, source: str) -> str:
    data = file.read(len(_BYTE_ORDER_MARK) + LARGEST_QUERY + 1)
    if len(data.removeprefix(_BYTE_ORDER_MARK)) > LARGEST_QUERY:
        raise UsageError(f"{source} is over the limit of {LARGEST_QUERY >> 20} MB: keep the part that matters.")
    return decode_strictly(data, source)
