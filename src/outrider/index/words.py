"""From text to terms: identifiers are split and stemmed, in the same way for files and for queries."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import tantivy

from outrider.base.patterns import lazy

LONGEST_WORD = 80
_MOST_KNOWN_WORDS = 300_000

_SEPARATORS = bytes(byte if chr(byte).isalnum() or byte == ord("_") or byte > 127 else 32 for byte in range(256))
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters, written without spaces
_FIRST_UNSPACED = "\u3040"
_PARTS = lazy(rf"[A-Z]{{2,}}s(?![a-z])|[A-Z]+(?![^\WA-Z\d_{_UNSPACED}])|[A-Z]?[^\WA-Z\d_{_UNSPACED}]+|\d+")
_ASCII_PARTS = lazy(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")  # the same, and far sooner compiled
_UNSPACED_PAIRS = lazy(rf"(?=([{_UNSPACED}]{{2}}))")
_stem = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.stemmer("english")).build()


def parts(identifier: str) -> list[str]:
    """`parseHTTPHeader_v2` gives parse, http, header, v and 2."""
    return [part.lower() for part in (_ASCII_PARTS if identifier.isascii() else _PARTS).findall(identifier)]


def stem(word: str) -> str:
    return "".join(_stem.analyze(word))


def whole_term(identifier: str) -> str:
    """The one term that `QuerySet`, `query_set` and `queryset` share."""
    return stem("".join(parts(identifier)))


def _split_and_stem(word: bytes) -> tuple[str, ...]:
    text = word.decode(errors="replace")
    if text.isalpha() and text[1:].islower() and len(text) <= LONGEST_WORD and max(text) < _FIRST_UNSPACED:
        return tuple(_stem.analyze(text.lower()))  # most words; they need no splitting
    pairs = () if text.isascii() else tuple(_UNSPACED_PAIRS.findall(text))
    if len(text) > LONGEST_WORD:
        return pairs
    pieces = parts(text)
    kept = [piece for piece in pieces if (3 <= len(piece) <= 6 if piece.isdigit() else len(piece) > 1)]
    # Beyond ASCII a word can hold punctuation, and then it is no single identifier.
    if len(pieces) > 1 and text.isidentifier():
        kept.append("".join(pieces))
    return (*_stem.analyze(" ".join(kept)), *pairs)


class _KnownWords(dict[bytes, tuple[str, ...]]):
    """Every word of every file is looked up here, at half the cost of `functools.cache`."""

    def __missing__(self, word: bytes) -> tuple[str, ...]:
        if len(self) > _MOST_KNOWN_WORDS:
            self.clear()
        self[word] = found = _split_and_stem(word)
        return found


_word_terms = _KnownWords().__getitem__


def _terms(text: bytes) -> Iterator[str]:
    return chain.from_iterable(map(_word_terms, text.translate(_SEPARATORS).split()))


def count_terms(text: bytes) -> Counter[str]:
    return Counter(_terms(text))


def terms(text: str) -> list[str]:
    return list(_terms(text.encode(errors="replace")))


def name_terms(name: str) -> tuple[set[str], int]:
    """A defined name's terms with its joined form, and the number of its distinct parts."""
    known = _word_terms(name.encode()) if name.isascii() and name.isidentifier() else ()
    if len(known) > 1:  # it was split for the file's text already, and the joined form is the last
        return set(known), len(set(known[:-1]))
    own = part_terms(name)
    return {*own, whole_term(name)} - {""}, len(own)


def part_terms(name: str) -> list[str]:
    """A name's distinct terms, without the joined forms."""
    return list(dict.fromkeys(_terms(" ".join(parts(name)).encode())))
