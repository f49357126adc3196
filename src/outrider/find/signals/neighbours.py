"""A file's place among the other matches."""

from collections import defaultdict
from posixpath import dirname

from outrider.find.evidence import Evidence, Scores
from outrider.find.signals.table import against_best, signal


@signal
def imported_by_leaders(evidence: Evidence) -> Scores:
    """The best matches often only pass the call on."""
    sums = defaultdict[str, float](float)
    for leader, share in evidence.leaders.items():
        for path in set(evidence.graph.direct_imports(leader)) - {leader}:
            sums[path] += share
    return sums


@signal
def folder_matches(evidence: Evidence) -> Scores:
    by_folder = defaultdict[str, list[float]](list)
    for path, score in evidence.rough_scores.items():
        by_folder[dirname(path)].append(score)
    return against_best(evidence, lambda path: sum(sorted(by_folder[dirname(path)])[-3:]))
