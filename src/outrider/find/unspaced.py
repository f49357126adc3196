"""Splitting Chinese and Japanese into words, with the repository as the dictionary.

The index knows such text by its pairs of neighbouring characters. A pair that occurs in it lies within a word.
"""

import re
from itertools import pairwise

from outrider.base.patterns import lazy
from outrider.index.snapshot import Snapshot

_RUN = lazy(r"[\u3040-\u30ff\u3400-\u9fff]+")
_HIRAGANA = lazy(r"[\u3040-\u309f]+")  # in a question, mostly particles and endings
_ASKING = lazy(
    "[为為]什[么麼]|什[么麼]|怎[么麼][样樣]?|怎[样樣]|如何|在?哪[里裡儿个個些]?|是否|是不是|有[没沒]有|[请請][问問]|[这這那][个個]"
    "|[实實][现現]|[吗嗎呢]"
)
_PUNCTUATION = lazy(r"[\u3000-\u3003\u300c-\u3011！，：；？（）]")


def spaced(index: Snapshot, text: str) -> str:
    """`text` with spaces between the words, and without those that only ask."""

    def occurs(pair: str) -> bool:
        return bool(index.text.count("body", pair) or index.text.count("path", pair))

    def words(run: str) -> list[str]:
        joins = [occurs(left + right) for left, right in pairwise(run)]
        is_known = [before or after for before, after in pairwise([False, *joins, False])]
        # What no known pair covers stays together, as a word that the repository lacks.
        cuts = (not joins[at] and (is_known[at] or is_known[at + 1]) for at in range(len(joins)))
        rest = "".join(f" {letter}" if cut else letter for letter, cut in zip(run[1:], cuts, strict=True))
        return f"{run[0]}{rest}".split()

    def split(match: re.Match[str]) -> str:
        found = [word for run in _ASKING.sub(" ", match[0]).split() for word in words(run) if len(word) > 1]
        # Of the words that the repository lacks, only the stems say anything.
        stems = " ".join(word if occurs(word[:2]) else _HIRAGANA.sub(" ", word) for word in found).split()
        found = [word for word in stems if len(word) > 1 and not _HIRAGANA.fullmatch(word)]
        return f" {' '.join(found)} "

    return (_RUN.search(text) and _RUN.sub(split, _PUNCTUATION.sub(" ", text)).strip()) or text
