"""The query's words in a file's path, and in the names that it defines."""

import math
import re

from outrider.find.evidence import Evidence, Scores, Weights, all_path_terms, path_terms
from outrider.find.query import STOP_TERMS
from outrider.find.signals.table import against_best, signal, weight_of
from outrider.index.text import saturation
from outrider.index.words import terms, whole_term


@signal
def title_spells_file_name(evidence: Evidence) -> Scores:
    """The share of the file's name that the title has."""
    names = {path: path_terms(path)[0] for path in evidence.candidates}
    return {path: (len(name & evidence.title_and_kin.keys()) / len(name)) ** 2 for path, name in names.items() if name}


@signal
def title_in_folders(evidence: Evidence) -> Scores:
    weights = evidence.title_and_kin
    return against_best(evidence, lambda path: weight_of(path_terms(path)[1] - path_terms(path)[0], weights))


@signal
def report_in_path(evidence: Evidence) -> Scores:
    return against_best(evidence, lambda path: weight_of(all_path_terms(path), evidence.whole))


@signal
def title_in_names(evidence: Evidence) -> Scores:
    return against_best(evidence, lambda path: _in_names(evidence, path, evidence.title_and_kin))


@signal
def docs_lead_to_names(evidence: Evidence) -> Scores:
    weights = evidence.bridged
    return against_best(evidence, lambda p: _in_names(evidence, p, weights) + weight_of(path_terms(p)[0], weights))


def _in_names(evidence: Evidence, path: str, weights: Weights) -> float:
    stored = evidence.index.terms(path)
    names, length = stored.names, len(stored.name_lengths) / 40
    return sum(weight * saturation(len(names[term]), length) for term, weight in weights.items() if term in names)


@signal
def first_words_in_names(evidence: Evidence) -> Scores:
    """A title begins with its subject."""
    words = [term for term in terms(evidence.query.title) if term in evidence.title]
    weights = {term: evidence.title[term] * math.exp(-place / 3) for place, term in enumerate(words)}

    def measure(path: str) -> float:
        return max(evidence.name_scores(path, weights).values(), default=0) + weight_of(path_terms(path)[0], weights)

    return against_best(evidence, measure)


@signal
def title_has_eponym(evidence: Evidence) -> Scores:
    """A word of the title, though not marked as code, is both in the file's name and something that it defines."""
    words = {word.lower(): whole_term(word) for word in re.findall(r"\w+", evidence.query.title)}
    found = {}
    for path in evidence.wanted:
        if named := {word for word, term in words.items() if term in path_terms(path)[0] - STOP_TERMS}:
            found[path] = float(
                any(definition.name.lower() in named for definition in evidence.index.outline(path).definitions)
            )
    return found
