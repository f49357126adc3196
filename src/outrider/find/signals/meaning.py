"""How near a file's meaning is to the query's. These speak only where `outrider index --meaning` was run."""

import math
from collections import defaultdict
from collections.abc import Mapping

from outrider.find.evidence import Evidence, Scores
from outrider.find.signals.table import against_best, roots, signal
from outrider.index.history import commit_facts
from outrider.index.text import saturation

OF_MEANING = ("means_the_same_in_places", "means_the_same_as_a_whole", "nearest_words_in_file", "commits_mean_the_same")
_SHARPNESS = 15  # how little the less near commits count
_SPAN = 0.25  # of similarity; a file that is further below the best gets nothing
_SHORT_FILE = 800  # terms


@signal
def means_the_same_in_places(evidence: Evidence) -> Scores:
    return _below_best(evidence, evidence.near.by_passages) if evidence.near else {}


@signal
def means_the_same_as_a_whole(evidence: Evidence) -> Scores:
    return _below_best(evidence, evidence.near.by_summary) if evidence.near else {}


@signal
def nearest_words_in_file(evidence: Evidence) -> Scores:
    """The query, widened with the repository's own words for it."""

    def measure(path: str) -> float:
        stored = evidence.index.terms(path)
        found = ((term, weight) for term, weight in evidence.nearest_terms.items() if term in stored.postings)
        return sum(
            weight * saturation(stored.posting(term).count, stored.length / _SHORT_FILE) for term, weight in found
        )

    return against_best(evidence, measure)


@signal
def commits_mean_the_same(evidence: Evidence) -> Scores:
    """A file that changes often is in many near commits by chance."""
    commits, sums = evidence.near.commits if evidence.near else [], defaultdict[str, float](float)
    for commit, similarity in commits:
        for path in (paths := evidence.wanted_among(commit_facts(evidence.index.db, commit)[1])):
            sums[path] += math.exp(_SHARPNESS * (similarity - commits[0][1])) / len(paths)
    changes = evidence.index.text.commits_of
    return roots(evidence, {path: total / math.sqrt(5 + changes(path)) for path, total in sums.items()})


def _below_best(evidence: Evidence, similarities: Mapping[str, float]) -> Scores:
    best = max(similarities.values())
    known = {p: max(0, 1 - (best - similarities[p]) / _SPAN) for p in evidence.candidates if p in similarities}
    # A new file, whose vectors are still to be made, is taken for an average candidate.
    return dict.fromkeys(evidence.wanted, sum(known.values()) / max(1, len(known))) | known
