"""The table of signals, and the scales that they share."""

import math
from collections.abc import Callable, Iterable

from outrider.find.evidence import Evidence, Scores, Weights

Signal = Callable[[Evidence], Scores]
SIGNALS: dict[str, Signal] = {}  # by name; `weights.json` says which of them count for which kind of query


def signal(function: Signal) -> Signal:
    return SIGNALS.setdefault(function.__name__, function)


def against_best(evidence: Evidence, measure: Callable[[str], float]) -> Scores:
    """Measures as shares of the best source file's. Tests and docs repeat a report, and would flatten the rest."""
    scores = {path: measure(path) for path in evidence.candidates}
    best = max(max((scores[path] for path in evidence.wanted), default=0), max(scores.values(), default=0) / 2)
    return {path: score / best for path, score in scores.items()} if best else {}


def among_wanted(evidence: Evidence, measure: Callable[[str], float]) -> Scores:
    """The same for a costly measure, which is taken only of the kinds of file that are asked for."""
    scores = {path: measure(path) for path in evidence.wanted}
    best = max(scores.values(), default=0)
    return {path: score / best for path, score in scores.items()} if best else {}


def roots(evidence: Evidence, sums: Scores) -> Scores:
    """For sums of votes, of which the first few say the most."""
    return against_best(evidence, lambda path: math.sqrt(sums.get(path, 0)))


def weight_of(found: Iterable[str], weights: Weights) -> float:
    return math.fsum(weights.get(term, 0) for term in found)
