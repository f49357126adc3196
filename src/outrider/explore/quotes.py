"""Finding a quote in a file's text, whatever its white space, and judging whether it is enough to be evidence."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

WIDEST = 80  # lines; a wider citation is narrowed to its quote
_MOST_PLACES = 2000
# Characters of a quote, white space aside: what is enough anywhere, and what is enough if it occurs just once.
_ENOUGH, _ENOUGH_ONCE = 10, 5
_LONG_WORD = 8
_MAY_BE_CUT = 24  # a quote this long may have been shortened in mid-word
_INSIDE_WORD = re.compile(r"(?<=\w)\w|(?<=\d)\.\d", re.ASCII)
_LINE_NUMBER = re.compile(r"^[ \t]*\d+(?:[:|→\t]| {2}| ?\|)", re.MULTILINE)


class Text(NamedTuple):
    lines: list[str]
    squeezed: str  # without white space
    ends: list[int]  # of each line, in that

    @classmethod
    def of(cls, source: str) -> "Text":
        lines = source.removesuffix("\n").split("\n")
        squeezed = [_squeeze(line) for line in lines]
        return cls(lines, "".join(squeezed), list(accumulate(map(len, squeezed))))

    def places(self, quote: str) -> Iterator[tuple[int, int]]:
        """The first and last line of each occurrence. `allow` does not occur in `disallow`, nor `= 3` in `= 30`."""
        position = -1
        may_be_cut = len(quote) >= _MAY_BE_CUT and not quote[-1].isdigit()
        while quote and (position := self.squeezed.find(quote, position + 1)) >= 0:
            end = position + len(quote)
            if not self._is_inside_word(position) and (may_be_cut or not self._is_inside_word(end)):
                yield bisect_right(self.ends, position) + 1, bisect_right(self.ends, end - 1) + 1

    def _is_inside_word(self, position: int) -> bool:
        if not position or not _INSIDE_WORD.match(self.squeezed, position):
            return False
        line = bisect_right(self.ends, position)
        offset = position - (self.ends[line - 1] if line else 0)
        return offset not in accumulate(map(len, self.lines[line].split()), initial=0)


def _squeeze(text: str) -> str:
    return "".join(text.split())


def identifies(quote: str, places: int) -> bool:
    quote = re.sub("[\u3040-\ud7ff]", " xx ", quote)  # in Chinese, Japanese and Korean, each character is about a word
    words, length = re.findall(r"\w+", quote), len(_squeeze(quote))
    if len(words) > 1:
        return length >= (_ENOUGH_ONCE if places == 1 else _ENOUGH)
    return bool(words) and (len(words[0]) >= _LONG_WORD if places == 1 else length >= 2 * _LONG_WORD)


def places_of(text: Text, quote: str, reach: int) -> list[tuple[int, int]]:
    """As it is; else without line numbers or backticks that were copied along; else in pieces around an ellipsis."""
    bare = _LINE_NUMBER.sub("", quote).strip().strip("`")
    for form in dict.fromkeys((quote, bare)):
        if places := list(islice(text.places(_squeeze(form)), _MOST_PLACES)):
            return places
    pieces = [piece for piece in re.split(r"\.{3}|…", bare) if piece.strip()]
    if not 0 < len(pieces) <= 5 or not all(identifies(piece, 2) for piece in pieces):
        return []
    places, *later = (list(islice(text.places(_squeeze(piece)), 200)) for piece in pieces)
    for following in later:
        joined = (
            (first, next((b for a, b in following if last <= a <= first + min(reach, WIDEST)), 0))
            for first, last in places
        )
        places = [place for place in joined if place[1]]
    return places
