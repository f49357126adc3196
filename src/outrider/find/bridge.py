"""From a user's words to the code's, by way of the docs and the screens' texts, which have both side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from outrider.find.query import EVERYDAY_TERMS, STOP_TERMS
from outrider.index.roles import Role
from outrider.index.words import terms

if TYPE_CHECKING:
    from outrider.find.evidence import Evidence

_FILES, _CHUNKS, _PASSAGES, _TERMS = 8, 3, 5, 15  # the best of each are taken
_LINES_IN_A_PARAGRAPH = 4
_LONGEST_LINE = 600
_WORDY = 150  # terms; a passage of so many counts half


def bridged_terms(evidence: "Evidence") -> dict[str, float]:
    """The terms of names and paths that stand beside the title's."""
    in_docs = _beside_title(evidence, ["docs"], _LINES_IN_A_PARAGRAPH)
    in_tables = _beside_title(evidence, ["data", "config"], 1)
    return {term: in_docs.get(term, 0) + in_tables.get(term, 0) for term in sorted({*in_docs, *in_tables})}


def _beside_title(evidence: "Evidence", roles: Sequence[Role], line_count: int) -> dict[str, float]:
    text, weights = evidence.index.text, defaultdict[str, float](float)
    best = sorted(_passages(evidence, roles, line_count), reverse=True)[:_PASSAGES]
    for score, found in best:
        for term in set(found).difference(evidence.title, STOP_TERMS, EVERYDAY_TERMS):
            if score and text.names_something(term):
                weights[term] += (score / best[0][0]) ** 3 * text.rarity("body", term)
    return {term: weights[term] for term in sorted(weights, key=lambda term: (-weights[term], term))[:_TERMS]}


def _passages(evidence: "Evidence", roles: Sequence[Role], line_count: int) -> Iterator[tuple[float, list[str]]]:
    """The score and the terms of each good chunk's best run of lines."""
    index, title = evidence.index, evidence.title

    def score(found: set[str]) -> float:
        return sum(weight for term, weight in title.items() if term in found) / (1 + len(found) / _WORDY)

    for path, _ in index.text.best({"words": title}, _FILES, roles, evidence.among):
        for number in evidence.best_chunks(evidence.title_chunks(path), _CHUNKS):
            chunk = index.terms(path).chunks[number]
            lines = [terms(line[:_LONGEST_LINE]) for line in index.lines(path)[chunk.start - 1 : chunk.end]]
            runs = (set[str]().union(*lines[at : at + line_count]) for at in range(len(lines)))
            found = max(runs, key=score, default=set())
            yield score(found), sorted(found)
