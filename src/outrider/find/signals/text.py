"""The query's words in a file's text."""

import math
import re
from collections import Counter, defaultdict
from itertools import pairwise

from outrider.find.evidence import Evidence, Scores, Weights, path_terms
from outrider.find.query import EVERYDAY_TERMS, significant
from outrider.find.signals.table import (
    against_best,
    among_wanted,
    signal,
    weight_of,
)
from outrider.index.content import NO_DEFINITION
from outrider.index.facts import CALLABLE_KINDS
from outrider.index.text import TYPICAL_LENGTH, rarity_among, saturation
from outrider.index.words import terms, whole_term

_FUNCTIONS_TRIED = 15
_CHUNKS_FOR_PAIRS = 4
_MOST_WORDS = 60
_OPENING_TERMS = 25
_SHORT_FILE, _TYPICAL_DEFINITION = 1000, 300  # terms


@signal
def title_in_file(evidence: Evidence) -> Scores:
    return against_best(evidence, lambda path: evidence.file_score(path, evidence.title))


@signal
def backticked_in_file(evidence: Evidence) -> Scores:
    weights = evidence.weigh(evidence.query.backticked_terms, "body")
    return against_best(evidence, lambda path: evidence.file_score(path, weights))


@signal
def title_covered(evidence: Evidence) -> Scores:
    return against_best(evidence, lambda path: weight_of(evidence.postings(path), evidence.title))


@signal
def title_in_documentation(evidence: Evidence) -> Scores:
    def measure(path: str) -> float:
        length = evidence.index.terms(path).length / TYPICAL_LENGTH
        found = evidence.postings(path).items()
        return sum(
            evidence.title.get(term, 0) * saturation(posting.in_documentation, length) for term, posting in found
        )

    return against_best(evidence, measure)


@signal
def title_in_comments(evidence: Evidence) -> Scores:
    def measure(path: str) -> float:
        length = evidence.index.terms(path).length / _SHORT_FILE
        counts = {term: posting.count - posting.in_code for term, posting in evidence.postings(path).items()}
        return sum(evidence.title.get(term, 0) * saturation(count, length) for term, count in counts.items())

    return against_best(evidence, measure)


@signal
def title_is_dense(evidence: Evidence) -> Scores:
    """How much more of the file the words make up than of the repository. A long file has many words by chance."""

    def measure(path: str) -> float:
        length = evidence.index.terms(path).length + _TYPICAL_DEFINITION
        found = ((evidence.title.get(term), posting.count) for term, posting in evidence.postings(path).items())
        return sum(math.log1p(30 * count / length * math.exp(rarity)) for rarity, count in found if rarity)

    return against_best(evidence, measure)


@signal
def title_in_one_place(evidence: Evidence) -> Scores:
    return against_best(evidence, lambda path: evidence.best_place(path, evidence.title))


@signal
def opening_in_one_place(evidence: Evidence) -> Scores:
    """A report says first what it is about, and later what machine it was seen on."""
    weights = defaultdict[str, float](float)
    for place, term in enumerate(evidence.query.opening_terms):
        if term in evidence.whole and term not in EVERYDAY_TERMS:
            weights[term] += evidence.index.text.rarity("body", term) * math.exp(-place / _OPENING_TERMS)
    return among_wanted(evidence, lambda path: evidence.best_place(path, weights))


@signal
def title_in_best_function(evidence: Evidence) -> Scores:
    return among_wanted(evidence, lambda p: _best_function(evidence, p, evidence.title_chunks(p), evidence.title))


@signal
def report_in_best_function(evidence: Evidence) -> Scores:
    return among_wanted(evidence, lambda p: _best_function(evidence, p, evidence.whole_chunks(p), evidence.whole))


def _best_function(evidence: Evidence, path: str, scores: dict[int, float], weights: Weights) -> float:
    """A function is read with its name, its type's and its file's, which supply the words that its body leaves out."""
    definitions, chunks = evidence.index.outline(path).definitions, evidence.index.terms(path).chunks
    found, best = evidence.postings(path), 0.0
    for number in evidence.best_chunks(scores, _FUNCTIONS_TRIED):
        if (place := chunks[number].definition) != NO_DEFINITION and definitions[place].kind in CALLABLE_KINDS:
            setting = weights.keys() & set(terms(definitions[place].qualified_name)).union(*path_terms(path))
            repeated = {term for term in setting if term in found and number in found[term].by_chunk}
            best = max(best, scores[number] + 0.9 * weight_of(setting, weights) - 0.5 * weight_of(repeated, weights))
    return best


@signal
def title_as_written(evidence: Evidence) -> Scores:
    """Not stemmed, not split, and in its own letter case."""
    words = {word: evidence.title.get(whole_term(word), 0) for word in re.findall(r"\w+", evidence.query.title)}
    counts = _counts_of(evidence, [word for word, weight in words.items() if weight])
    return among_wanted(evidence, lambda path: sum(words[w] * saturation(n, 2) for w, n in counts[path].items()))


@signal
def names_as_written(evidence: Evidence) -> Scores:
    names = dict.fromkeys(step for name in evidence.query.names for step in name.split(".") if len(step) > 2)
    counts = _counts_of(evidence, list(names))
    spread = Counter(name for own in counts.values() for name in own)
    rarity = evidence.index.text.rarity
    weights = {name: rarity_among(n, len(counts)) * rarity("body", whole_term(name)) for name, n in spread.items()}
    return among_wanted(evidence, lambda path: sum(weights[w] * saturation(n, 1) for w, n in counts[path].items()))


def _counts_of(evidence: Evidence, words: list[str]) -> dict[str, dict[str, int]]:
    """How often each wanted file has each of these whole words."""
    index = evidence.index
    # A pattern that begins with the word itself is found many times faster.
    sought = [(w, whole_term(w), re.compile(rf"{re.escape(w)}(?<!\w.{{{len(w)}}})(?!\w)")) for w in words[:_MOST_WORDS]]
    return {
        path: {
            word: count
            for word, term, pattern in sought
            if term in index.terms(path).postings and (count := len(pattern.findall(index.source(path))))
        }
        for path in evidence.wanted
    }


@signal
def word_pairs(evidence: Evidence) -> Scores:
    """Words that are next to each other both in the report and in one of the file's best chunks."""
    index, sought = evidence.index, {pair for pair in pairwise(evidence.query.opening_terms) if pair[0] != pair[1]}

    def pairs_in(path: str) -> Counter[tuple[str, str]]:
        chunks = index.terms(path).chunks
        best = (chunks[number] for number in evidence.best_chunks(evidence.whole_chunks(path), _CHUNKS_FOR_PAIRS))
        text = " ".join(line for chunk in best for line in index.lines(path)[chunk.start - 1 : chunk.end])
        return Counter(filter(sought.__contains__, pairwise(significant(text))))

    counts = {path: pairs_in(path) for path in evidence.wanted}
    spread = Counter(pair for own in counts.values() for pair in own)
    rarity = index.text.rarity
    weights = {pair: rarity_among(n, len(counts)) * min(rarity("body", t) for t in pair) for pair, n in spread.items()}
    return among_wanted(evidence, lambda path: sum(weights[w] * saturation(n, 1) for w, n in counts[path].items()))
