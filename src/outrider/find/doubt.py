"""How sure a ranking is. Signs of a good match are weighed like signals, by `benchmarks/fit.py`."""

import math
import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice, pairwise

from outrider.find.evidence import Evidence, all_path_terms
from outrider.find.query import VAGUE_TERMS, significant
from outrider.find.ranking import Ranked, model_name, weights_of
from outrider.find.records import Strength
from outrider.find.relevance import GENERIC_TERMS, Relevance
from outrider.index.roles import Role
from outrider.index.text import rarity_among
from outrider.index.words import whole_term

_FILES_LOOKED_AT = 5
_CHUNKS_LOOKED_AT = 4
_NEAREST_WORDS = 8


class Case:
    """What the signs read."""

    def __init__(self, evidence: Evidence, relevance: Relevance, ranked: list[Ranked]) -> None:
        self.evidence, self.relevance, self.ranked = evidence, relevance, ranked
        self.index, self.query, self.first = evidence.index, evidence.query, ranked[0].path
        self.leading = [file.path for file in ranked[:_FILES_LOOKED_AT]]

    @cached_property
    def shares(self) -> dict[str, float]:
        """Each term's share of the title. One that occurs nowhere weighs most."""
        text = self.index.text
        sought = self.query.title_terms.keys() - VAGUE_TERMS or self.query.title_terms.keys()
        rarities = {
            term: rarity_among(text.count("body", term), text.file_count) for term in map(self._as_found, sought)
        }
        return {term: rarities[term] / math.fsum(rarities.values()) for term in sorted(rarities)}

    def _as_found(self, term: str) -> str:
        """The first file may have it shortened or joined: `auth` for "authentication", `timeout` for "time out"."""
        found = {*self.evidence.postings(self.first), *all_path_terms(self.first)}
        others = sorted(found & self.evidence.title_and_kin.keys() - self.query.title_terms.keys())
        forms = (other for other in others if term in other or term[:-2].startswith(other))
        return term if term in found else next(forms, term)


Sign = Callable[[Case], float]
SIGNS: dict[str, Sign] = {}


def strength(evidence: Evidence, relevance: Relevance, ranked: list[Ranked]) -> Strength:
    if not ranked:
        return "none"
    case = Case(evidence, relevance, ranked)
    if is_certain(case):
        return "strong"
    if case.first not in evidence.wanted:  # a test or a document has some of the words, and the source has fewer
        return "weak"
    weights = weights_of(f"{model_name(evidence)} doubt")
    return "strong" if sum(weight * SIGNS[name](case) for name, weight in weights.items()) >= 0 else "weak"


def is_certain(case: Case) -> bool:
    """The query points at the first file outright, or is a few words that it has in one place."""
    mentions, relevance = case.evidence.mentions, case.relevance
    if relevance.entity or any(case.first in by for by in (mentions.exact, mentions.messages, mentions.frames)):
        return True
    if case.first in mentions.paths or case.first in mentions.modules:
        return True
    if case.query.is_report:
        defined = {whole_term(definition.name) for definition in case.index.outline(case.first).definitions}
        return not defined.isdisjoint(case.shares.keys() - GENERIC_TERMS)
    return case.query.kind == "question" and case.evidence.has_in_one_place(case.first, case.shares)


def _sign(function: Sign) -> Sign:
    return SIGNS.setdefault(function.__name__, function)


@_sign
def always(case: Case) -> float:
    """Its weight sets the line between strong and weak."""
    return 1


@_sign
def first_stands_out(case: Case) -> float:
    return case.ranked[0].score


@_sign
def share_in_one_place(case: Case) -> float:
    """A feature that is not there leaves its words scattered, if they occur at all."""
    return max(case.evidence.best_place(path, case.shares) for path in case.leading)


@_sign
def weight_in_one_place(case: Case) -> float:
    """About 1 for three rare words."""
    rarest = rarity_among(0, case.index.text.file_count)
    return case.evidence.best_place(case.first, case.evidence.title) / (3 * rarest)


@_sign
def share_absent(case: Case) -> float:
    return sum(case.shares.get(term, 0) for term in case.relevance.absent)


@_sign
def share_not_in_source(case: Case) -> float:
    roles: list[Role] = ["source", *case.query.about]
    return sum(share for term, share in case.shares.items() if not case.index.text.occurs_in(roles, term))


@_sign
def name_is_missed(case: Case) -> float:
    """The query has a name, such as a product's, and the best files have nothing of it."""
    found = {term for path in case.leading for term in (*case.evidence.postings(path), *all_path_terms(path))}
    return float(any(own and found.isdisjoint(own) for own in map(significant, case.query.title_names)))


@_sign
def pairs_stand_together(case: Case) -> float:
    words = [term for term in significant(case.query.title) if term not in VAGUE_TERMS]
    sought, found = set(map(frozenset, pairwise(words))), set()
    for path in case.leading:
        for number in case.evidence.best_chunks(case.evidence.title_chunks(path), _CHUNKS_LOOKED_AT):
            chunk = case.index.terms(path).chunks[number]
            text = " ".join(case.index.lines(path)[chunk.start - 1 : chunk.end])
            found |= sought.intersection(map(frozenset, pairwise(significant(text))))
    return len(found) / max(1, len(sought))


@_sign
def tells_a_story(case: Case) -> float:
    """Who tells in several sentences what happened has met the feature. Who asks may only hope for it."""
    return float("?" not in case.query.title and bool(re.search(r"\w\w[.!] \w", case.query.title)))


@_sign
def first_is_near(case: Case) -> float:
    near = case.evidence.near
    return 2 * near.passages[case.first].similarity if near and case.first in near.passages else 0


@_sign
def one_word_is_near(case: Case) -> float:
    """Where one word is as near as any passage, that word is all that they share."""
    return 2 * max((similarity for _, similarity in case.evidence.near.words), default=0) if case.evidence.near else 0


@_sign
def nearest_words_are_in_first(case: Case) -> float:
    weights = dict(islice(case.evidence.nearest_terms.items(), _NEAREST_WORDS))
    found = case.index.terms(case.first).postings
    return sum(weight for term, weight in weights.items() if term in found) / (sum(weights.values()) or 1)
