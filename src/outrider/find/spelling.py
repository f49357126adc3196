"""Second tries for words that the repository lacks: close spellings, and the words inside a word."""

import re
from collections.abc import Iterator
from itertools import groupby

from outrider.find.query import STOP_TERMS, Query
from outrider.index.graph import Graph
from outrider.index.snapshot import Snapshot
from outrider.index.words import parts, stem, terms

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_SHORTEST = 5  # a shorter word is one slip away from too many others
_LONGEST = 30
_LONG_WORD = {"question": 7, "sentence": 9}  # letters; such a word has few real neighbours
_SUGGESTIONS = 8


def corrections(index: Snapshot, query: Query) -> dict[str, str]:
    """What to search for in place of each of a question's words that occurs nowhere."""
    found = {}
    for word in [] if query.is_report else words_of(query):
        if _SHORTEST <= len(word) <= _LONGEST and word.isascii() and word.isalpha() and not _frequency(index, word):
            slips = [slip for slip in _slips(word) if index.text.count("names", stem(slip))]
            slips = [slip for slip in slips if _is_a_likely_slip(query, word, slip)]
            halves = _split(index, word) if query.kind == "question" and not _is_a_proper_name(query, word) else ""
            if better := max(slips, key=lambda slip: _frequency(index, slip), default=halves):
                found[word] = better
    return found


def _is_a_likely_slip(query: Query, typed: str, meant: str) -> bool:
    """As opposed to another word: "Stripe" is no slip for "strip", nor "puppy" for "poppy"."""
    is_swap = sorted(typed) == sorted(meant)
    is_doubling = [letter for letter, _ in groupby(typed)] == [letter for letter, _ in groupby(meant)]
    if is_swap or is_doubling or max(len(typed), len(meant)) >= _LONG_WORD[query.kind]:
        return True
    has_another_ending = meant.startswith(typed[:-1])
    return " " not in query.title and not has_another_ending and not _is_a_proper_name(query, typed)


def _is_a_proper_name(query: Query, word: str) -> bool:
    return bool(re.search(rf"\b{word.capitalize()}\b", query.title))


def respell(text: str, better: dict[str, str]) -> str:
    """`text` with the corrections made, in the letter case that it had."""

    def replace(match: re.Match[str]) -> str:
        word = better.get(match[0].lower(), match[0])
        if match[0].isupper():
            return word.upper()
        return word.capitalize() if match[0].istitle() else word

    return re.sub(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", replace, text)


def terms_that_occur(index: Snapshot, query: Query) -> list[str]:
    """Defined names that resemble the query's words; or else the types and functions of its most imported files."""
    words = [*query.title_names, *words_of(query)][:8]
    names = [name for word in words for name in index.close_spellings("defines", word, 0.7)[:2]]
    if not names:
        graph = index.view(Graph)
        source = [path for path, file in index.files.items() if file.role == "source"][:2000]
        for path in sorted(source, key=lambda path: -graph.importer_count(path))[:_SUGGESTIONS]:
            public = [
                definition for definition in index.outline(path).definitions if not definition.name.startswith("_")
            ]
            names += [
                definition.name
                for definition in sorted(public, key=lambda definition: definition.start - definition.end)[:2]
            ]
    return list(dict.fromkeys(names))[:_SUGGESTIONS]


def words_of(query: Query) -> list[str]:
    return [word for word in dict.fromkeys(parts(query.title)) if STOP_TERMS.isdisjoint(terms(word))]


def _frequency(index: Snapshot, word: str) -> int:
    return index.text.count("body", stem(word)) + index.text.count("path", stem(word))


def _slips(word: str) -> Iterator[str]:
    """Every word one swap, omission, addition or replacement away, the likelier slips first."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    yield from (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    yield from (left + right[1:] for left, right in cuts if right)
    yield from (left + letter + right for left, right in cuts for letter in _LETTERS)
    if len(word) > _SHORTEST:
        yield from (left + letter + right[1:] for left, right in cuts if right for letter in _LETTERS)


def _split(index: Snapshot, word: str) -> str:
    pairs = [(word[:at], word[at:]) for at in range(3, len(word) - 2)]
    known = [pair for pair in pairs if all(index.text.count("names", stem(half)) for half in pair)]
    return " ".join(max(known, key=lambda pair: min(map(len, pair)), default=()))
