"""From text to terms: identifiers are split and stemmed, in the same way for files and for queries."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain

import tantivy

LONGEST_WORD = 80

_SEPARATORS = bytes(byte if chr(byte).isalnum() or byte == ord("_") or byte > 127 else 32 for byte in range(256))
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters, written without spaces
_PARTS = re.compile(rf"[A-Z]{{2,}}s(?![a-z])|[A-Z]+(?![^\WA-Z\d_{_UNSPACED}])|[A-Z]?[^\WA-Z\d_{_UNSPACED}]+|\d+")
_UNSPACED_PAIRS = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_stem = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.stemmer("english")).build()


def parts(identifier: str) -> list[str]:
    """`parseHTTPHeader_v2` gives parse, http, header, v and 2."""
    return [part.lower() for part in _PARTS.findall(identifier)]


def stem(word: str) -> str:
    return "".join(_stem.analyze(word))


def whole_term(identifier: str) -> str:
    """The one term that `QuerySet`, `query_set` and `queryset` share."""
    return stem("".join(parts(identifier)))


@cache
def _word_terms(word: bytes) -> tuple[str, ...]:
    text = word.decode(errors="replace")
    if word.isalpha() and word[1:].islower() and len(word) <= LONGEST_WORD:  # most words; they need no splitting
        return tuple(_stem.analyze(text.lower()))
    pairs = () if text.isascii() else tuple(_UNSPACED_PAIRS.findall(text))
    if len(text) > LONGEST_WORD:
        return pairs
    pieces = parts(text)
    kept = [piece for piece in pieces if (3 <= len(piece) <= 6 if piece.isdigit() else len(piece) > 1)]
    # Beyond ASCII a word can hold punctuation, and then it is no single identifier.
    if len(pieces) > 1 and text.isidentifier():
        kept.append("".join(pieces))
    return (*_stem.analyze(" ".join(kept)), *pairs)


def _terms(text: bytes) -> Iterator[str]:
    return chain.from_iterable(map(_word_terms, text.translate(_SEPARATORS).split()))


def count_terms(text: bytes) -> Counter[str]:
    return Counter(_terms(text))


def terms(text: str) -> list[str]:
    return list(_terms(text.encode(errors="replace")))


def part_terms(name: str) -> list[str]:
    """A name's distinct terms, without the joined forms."""
    return list(dict.fromkeys(term for part in parts(name) for term in _word_terms(part.encode())))
