"""A file's place among the other matches."""

from collections import defaultdict
from posixpath import dirname

from outrider.find.evidence import Evidence, Scores
from outrider.find.signals.table import against_best, question_signal, report_signal, roots, signal

_TEST_CHUNKS = 6


@report_signal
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


@question_signal
def called_by_matching_tests(evidence: Evidence) -> Scores:
    index, sums = evidence.index, defaultdict[str, float](float)
    found = [(s, test, n) for test in evidence.matching_tests for n, s in evidence.whole_chunks(test).items()]
    best = sorted(found, reverse=True)[:_TEST_CHUNKS]
    defined = {path: {each.name for each in index.outline(path).definitions} for path in evidence.wanted}
    for score, test, number in best:
        chunk = index.terms(test).chunks[number]
        called = {call.name for call in index.calls(test) if chunk.start <= call.line <= chunk.end}
        for path, names in defined.items():
            sums[path] += score**2 * max((1 / index.text.count("defines", name) for name in called & names), default=0)
    return roots(evidence, sums)
