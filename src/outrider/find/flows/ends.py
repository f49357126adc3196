"""How well a place fits the words for one end of a flow."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from outrider.find.core import Search
from outrider.find.evidence import path_terms
from outrider.find.flows.hops import Hops
from outrider.find.flows.places import is_test
from outrider.find.flows.records import Place
from outrider.find.query import significant
from outrider.index.graph.records import is_type
from outrider.index.words import terms

_FILES = 25  # whose places are candidates
_OTHER_FILES = 3
_MOST_OF_A_FILE = 8
_RANK_WEIGHT = 0.2  # of the file's rank in an ordinary search, beside the words in the place itself
_TYPICAL_LENGTH = 300  # terms
_DECAY = 0.8  # of a word's worth, for each step that it lies from the end
_NEIGHBOURS_SHARE = 0.6
_TOPIC_SHARE = 0.4
_BEST_FIT = 1.1  # a place that the search missed may fit better than all that it found

# People tell a flow's ends by what they do and see, and code has other words for it.
_IN_CODE = {
    "press click tap button submit type dialog form": "click submit button form onclick onsubmit input",
    "database db row table sql": "sql db database repository exec insert",
    "insert stored saved written persisted": "insert save create write",
    "query": "select query sql filter",
    "disk": "write file",
    "download fetch outgoing": "download fetch http request",
    "email mail inbox": "mail email smtp",
    "sent going": "send",
    "upload": "upload file import",
    "render shown displayed": "render template view",
    "new": "new create add",
    "deleted wipe remove": "delete remove",
}
_KIN = [(frozenset(terms(said)), frozenset(terms(written))) for said, written in _IN_CODE.items()]
_BY_HAND = frozenset(terms("press click tap button submit typing dialog form browser page screen editor drag"))
_ON_SERVER = frozenset(terms("server backend database db sql row table disk"))
_SETTING = frozenset(terms("server browser client backend frontend user someone visitor site machine app code first"))
_ROLES = _BY_HAND | _SETTING
_INTERFACE = re.compile(
    r"\.(?:[jt]sx|vue|svelte|html?|erb|twig|ejs|hbs|j2|jinja|razor|astro)$"
    r"|(?:^|/)(?:static|assets|frontend|web|client)/.*\.[jt]s$"
)


class _Word(NamedTuple):
    term: str
    weight: float
    spellings: dict[str, float]  # the terms that stand for it, each with how well


class End:
    def __init__(self, search: Search, named: list[Place], hops: Hops, topic: str = "") -> None:
        """`search` is for the end's words. If it names places outright, only those fit.

        `topic` is what else the question is about: of many places that insert a row, the one for notes is meant.
        """
        self.search, self.named, self._places = search, named, hops.places
        self._words = self._weigh(search.query.title)
        self._own_words = len(self._words)
        subject = " ".join(word for word in topic.split() if _ROLES.isdisjoint(terms(word)))
        self._words += [word._replace(weight=_TOPIC_SHARE * word.weight) for word in self._weigh(subject)]
        self._interface_factor = _interface_factor(search.query.title)
        self.is_by_hand = self._interface_factor > 1
        files = [ranked.path for ranked in search.ranked if self._places.counts(ranked.path)]
        self._ranks = {path: rank for rank, path in enumerate(files)}
        self._presences: Callable[[Place], list[float]] = cache(self._find_presences)
        self._likeness: Callable[[Place], float] = cache(self._find_likeness)
        found = named or [
            place
            for path in dict.fromkeys([*files[:_FILES], *self._in_other_words()])
            for place in hops.places_in(path)
        ]
        self.candidates = sorted(found, key=lambda place: -self._likeness(place))
        if not named:
            self.candidates = _varied([place for place in self.candidates if self._likeness(place)])
        self._best = max(map(self._likeness, self.candidates[:1]), default=0) or 1

    def fit(self, place: Place) -> float:
        """1 for the best of the candidates, and 0 for a place that has nothing of it."""
        if self.named:
            return float(place in self.named)
        return min(_BEST_FIT, self._likeness(place) / self._best)

    def fit_of_way(self, places: list[Place]) -> float:
        """The same for the first of `places`, where the steps after it may bring the words that it lacks."""
        if self.named:
            return self.fit(places[0])
        own, *others = map(self._presences, places)
        gain = sum(
            max(0, *(_DECAY**distance * other[word] - own[word] for distance, other in enumerate(others, 1)))
            for word in range(len(own))
        )
        return self.fit(places[0]) + _NEIGHBOURS_SHARE * gain / self._best

    def is_on(self, places: list[Place]) -> bool:
        """Whether these places have most of its words. A fit cannot tell, being a share of the best."""
        said = [own for word in self.search.query.title.split() if (own := set(significant(word)) - _SETTING)]
        found = {
            word.term
            for place in places
            for word, presence in zip(self._words, self._presences(place), strict=True)
            if presence
        }
        return bool(self.named) or 2 * sum(not own.isdisjoint(found) for own in said) >= len(said)

    def _in_other_words(self) -> list[str]:
        """The files that have most of the words, as code would spell them."""
        weights = {term: word.weight * share for word in self._words for term, share in word.spellings.items()}
        hits = self.search.index.text.best(
            {"names": weights, "path": weights, "body": weights}, _OTHER_FILES, ["source"]
        )
        return [path for path, _ in hits if self._places.counts(path)]

    def _weigh(self, text: str) -> list[_Word]:
        rarity, kin = self.search.index.text.rarity, self.search.evidence.kin
        words = []
        for term in dict.fromkeys(significant(text)):
            spellings = {other: 0.6 for said, written in _KIN if term in said for other in written}
            weight = 2.0 if spellings else min(rarity("body", term), 4.0)
            spellings |= {other: 0.7 for other in kin if other.startswith(term) or term.startswith(other)}
            if weight:
                words.append(_Word(term, 1.0 if term in _SETTING else 1 + weight, spellings | {term: 1.0}))
        return words

    def _find_presences(self, place: Place) -> list[float]:
        """How much the place has of each word, from 0 to 1, times the word's share of all."""
        body = self._places.terms(place)
        name = set(terms(place.definition.name if place.definition else place.name))
        file, folders = path_terms(place.path)
        around = file.union(terms(place.definition.owner)) if place.definition else file
        damping = 0.6 + body.total() / _TYPICAL_LENGTH

        def presence(term: str) -> float:
            in_name = 0.7 if term in name else 0
            in_path = 0.6 if term in around else 0.45 if term in folders else 0
            in_body = 0.7 * body[term] / (body[term] + damping)
            return 1 - (1 - in_name) * (1 - in_path) * (1 - in_body)

        total = sum(word.weight for word in self._words)
        return [
            word.weight / total * max(share * presence(term) for term, share in word.spellings.items())
            for word in self._words
        ]

    def _find_likeness(self, place: Place) -> float:
        definition = place.definition
        if is_test(place):
            return 0.0
        presences = self._presences(place)
        likeness = sum(presences) if any(presences[: self._own_words]) else 0.0  # the topic alone makes no end
        if place.path in self._ranks:
            likeness += _RANK_WEIGHT * 3 / (3 + self._ranks[place.path]) * min(1, 0.3 + 4 * likeness)
        if _INTERFACE.search(place.path):
            likeness *= self._interface_factor
        return likeness * (0.7 if definition and (is_type(definition) or definition.value) else 1)


def _interface_factor(text: str) -> float:
    """For pages and their scripts: a button is pressed there, and no row is written there."""
    is_by_hand, is_on_server = (not words.isdisjoint(terms(text)) for words in (_BY_HAND, _ON_SERVER))
    if is_by_hand == is_on_server:
        return 1.0
    return 1.25 if is_by_hand else 0.5


def _varied(places: list[Place]) -> list[Place]:
    """A file whose name has the words would otherwise fill the list."""
    taken: Counter[str] = Counter()
    kept = []
    for place in places:
        taken[place.path] += 1
        if taken[place.path] <= _MOST_OF_A_FILE:
            kept.append(place)
    return kept
