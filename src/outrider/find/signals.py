"""The ranking's signals. Each gives a number, mostly from 0 to 1, to the candidates that it speaks for."""

import math
from collections import defaultdict
from collections.abc import Callable

from outrider.find.evidence import Evidence, Scores, Weights, path_terms
from outrider.index.roles import Role
from outrider.index.text import TYPICAL_LENGTH, saturation

Signal = Callable[[Evidence], Scores]
SIGNALS: dict[str, Signal] = {}


def _signal(function: Signal) -> Signal:
    SIGNALS[function.__name__] = function
    return function


def _against_best(evidence: Evidence, measure: Callable[[str], float]) -> Scores:
    """Measures as shares of the best source file's. Tests and docs repeat a report, and would flatten the rest."""
    scores = {path: measure(path) for path in evidence.candidates}
    of_source = [score for path, score in scores.items() if evidence.index.files[path].role == "source"]
    best = max(max(of_source, default=0), max(scores.values(), default=0) / 2)
    return {path: score / best for path, score in scores.items()} if best else {}


def _weight_of(found: frozenset[str] | set[str], weights: Weights) -> float:
    return math.fsum(weights.get(term, 0) for term in found)


# Text


@_signal
def title_in_file(evidence: Evidence) -> Scores:
    return _against_best(evidence, lambda path: evidence.file_score(path, evidence.title))


@_signal
def prose_in_file(evidence: Evidence) -> Scores:
    return _against_best(evidence, lambda path: evidence.file_score(path, evidence.prose))


@_signal
def code_in_file(evidence: Evidence) -> Scores:
    return _against_best(evidence, lambda path: evidence.file_score(path, evidence.code))


@_signal
def title_covered(evidence: Evidence) -> Scores:
    return _against_best(evidence, lambda path: _weight_of(set(evidence.postings(path)), evidence.title))


@_signal
def title_in_documentation(evidence: Evidence) -> Scores:
    def measure(path: str) -> float:
        length = evidence.index.terms(path).length / TYPICAL_LENGTH
        found = evidence.postings(path).items()
        return sum(evidence.title.get(term, 0) * saturation(each.in_documentation, length) for term, each in found)

    return _against_best(evidence, measure)


@_signal
def title_in_best_definition(evidence: Evidence) -> Scores:
    return _against_best(evidence, lambda path: max(evidence.chunk_scores(path, evidence.title).values(), default=0))


@_signal
def report_in_best_definition(evidence: Evidence) -> Scores:
    if not evidence.query.is_report:
        return {}
    return _against_best(evidence, lambda path: max(evidence.chunk_scores(path, evidence.whole).values(), default=0))


# Paths and defined names


@_signal
def title_in_file_name(evidence: Evidence) -> Scores:
    weights = evidence.title | evidence.kin
    return _against_best(evidence, lambda path: _weight_of(path_terms(path)[0], weights))


@_signal
def title_spells_file_name(evidence: Evidence) -> Scores:
    """The share of the file's name that the title has."""
    sought = evidence.title.keys() | evidence.kin.keys()
    names = {path: path_terms(path)[0] for path in evidence.candidates}
    return {path: (len(name & sought) / len(name)) ** 2 for path, name in names.items() if name}


@_signal
def title_in_folders(evidence: Evidence) -> Scores:
    weights = evidence.title | evidence.kin
    return _against_best(evidence, lambda path: _weight_of(path_terms(path)[1] - path_terms(path)[0], weights))


@_signal
def report_in_path(evidence: Evidence) -> Scores:
    if not evidence.query.is_report:
        return {}
    return _against_best(evidence, lambda path: _weight_of(frozenset.union(*path_terms(path)), evidence.whole))


@_signal
def title_in_names(evidence: Evidence) -> Scores:
    def measure(path: str) -> float:
        stored = evidence.index.terms(path)
        names, length = stored.names, len(stored.name_lengths) / 40
        return sum(weight * saturation(len(names[term]), length) for term, weight in weights if term in names)

    weights = (evidence.title | evidence.kin).items()
    return _against_best(evidence, measure)


@_signal
def title_in_best_name(evidence: Evidence) -> Scores:
    weights = evidence.title | evidence.kin
    return _against_best(evidence, lambda path: max(evidence.name_scores(path, weights).values(), default=0))


@_signal
def report_in_names(evidence: Evidence) -> Scores:
    if not evidence.query.is_report:
        return {}

    def measure(path: str) -> float:
        return sum(sorted(evidence.name_scores(path, evidence.whole).values())[-3:])

    return _against_best(evidence, measure)


# What the query names


@_signal
def defines_name_in_title(evidence: Evidence) -> Scores:
    found = evidence.mentions.symbols.items()
    return {path: max((each.certainty for each in named if each.in_title), default=0) for path, named in found}


@_signal
def defines_the_one_name(evidence: Evidence) -> Scores:
    """The query is a name and nothing else."""
    if evidence.query.is_report or " " in evidence.query.title:
        return {}
    return dict.fromkeys(evidence.mentions.symbols, 1.0)


@_signal
def defines_name_in_body(evidence: Evidence) -> Scores:
    return {
        path: math.log1p(sum({each.definition.name: each.certainty for each in named if not each.in_title}.values()))
        for path, named in evidence.mentions.symbols.items()
    }


@_signal
def module_named(evidence: Evidence) -> Scores:
    return evidence.mentions.modules


@_signal
def path_named(evidence: Evidence) -> Scores:
    return {path: certainty for path, (certainty, _) in evidence.mentions.paths.items()}


@_signal
def innermost_frame(evidence: Evidence) -> Scores:
    return {path: 1 / (1 + frames[0][0]) for path, frames in evidence.mentions.frames.items()}


@_signal
def has_quoted_text(evidence: Evidence) -> Scores:
    return {path: max(each.share for each in quoted) for path, quoted in evidence.mentions.quotes.items()}


@_signal
def gives_the_message(evidence: Evidence) -> Scores:
    return _against_best(evidence, lambda path: found.share if (found := evidence.mentions.messages.get(path)) else 0)


# History


@_signal
def title_in_past_commits(evidence: Evidence) -> Scores:
    return _against_best(evidence, lambda path: math.sqrt(evidence.title_history.get(path, 0)))


@_signal
def report_in_past_commits(evidence: Evidence) -> Scores:
    return _against_best(evidence, lambda path: math.sqrt(evidence.whole_history.get(path, 0)))


# The graph, and the file itself


@_signal
def often_imported(evidence: Evidence) -> Scores:
    return _against_best(evidence, lambda path: math.log1p(evidence.graph.importer_count(path)))


@_signal
def imported_by_matching_source(evidence: Evidence) -> Scores:
    """The best matches often only pass the call on."""
    source = [path for path in evidence.candidates if evidence.index.files[path].role == "source"]
    matches = {path: evidence.file_score(path, evidence.whole) for path in source}
    scores: defaultdict[str, float] = defaultdict(float)
    for importer in sorted(matches, key=lambda path: -matches[path])[:5]:
        for path in set(evidence.graph.direct_imports(importer)).intersection(evidence.candidates):
            scores[path] += matches[importer] ** 2 / math.sqrt(1 + evidence.graph.importer_count(path))
    return _against_best(evidence, lambda path: math.sqrt(scores[path]))


@_signal
def size(evidence: Evidence) -> Scores:
    return {path: math.log1p(evidence.index.terms(path).length / 100) / 5 for path in evidence.candidates}


def _unasked(evidence: Evidence, *roles: Role) -> Scores:
    unasked = set(roles) - evidence.query.about
    return {path: 1.0 for path in evidence.candidates if evidence.index.files[path].role in unasked}


@_signal
def is_test(evidence: Evidence) -> Scores:
    return _unasked(evidence, "test")


@_signal
def is_example_or_vendored(evidence: Evidence) -> Scores:
    return _unasked(evidence, "example", "vendored")


@_signal
def is_not_code(evidence: Evidence) -> Scores:
    return _unasked(evidence, "config", "docs", "data")
