"""Text that is given as words, or piped in."""

import sys

from outrider.base.errors import UsageError
from outrider.base.text import decode
from outrider.find.request import LARGEST_QUERY


def text_argument(words: tuple[str, ...]) -> str:
    """The words as one text; for `-`, standard input."""
    if words != ("-",):
        return " ".join(words)
    if sys.stdin is None:
        raise UsageError("Standard input is closed: pipe the text in, or give it as an argument.")
    # Enough to tell that it is past the limit, also after a byte order mark.
    return decode(sys.stdin.buffer.read(LARGEST_QUERY + 4))
