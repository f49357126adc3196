"""Gathering the candidate files for a query, and what is known about each. The signals read only this."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING

from outrider.find.bridge import bridged_terms
from outrider.find.mentions import Mentions
from outrider.find.query import Query
from outrider.index.catalogue import PACKAGE_FILES
from outrider.index.content import Posting
from outrider.index.graph import Graph
from outrider.index.history import commit_facts
from outrider.index.roles import Role
from outrider.index.snapshot import Snapshot
from outrider.index.text import TYPICAL_LENGTH, Field, saturation
from outrider.index.words import parts, stem, terms

if TYPE_CHECKING:
    from outrider.index.meaning.search import Nearness

Weights = dict[str, float]  # by term
Scores = dict[str, float]  # by path

_MOST_TERMS = 100
_TYPICAL_CHUNK = 120  # terms
_SIMILAR_COMMITS = 100
_PROSE_SHARE = 0.15  # beside the title, in the search for similar commits
_MOST_SORTED = 500
_LEADERS = 5
_TESTS = 12
_SHORTEST_PREFIX = 4
_KIN_SHARE = 0.6  # of a term's weight


class Evidence:
    def __init__(
        self,
        index: Snapshot,
        query: Query,
        among: Sequence[str] | None = None,
        depth: int = 30,
        near: "Nearness | None" = None,
        mentions: Mentions | None = None,
    ) -> None:
        """`among` confines the search to those paths, and `depth` is how many files each search may add."""
        self.index, self.query, self.graph = index, query, index.view(Graph)
        self.mentions = mentions or Mentions(index, query)
        self.searches: list[tuple[str, int]] = []  # what was searched, and how many files it gave
        self.among, self._depth, self.near = among, depth, near
        self.title = self.weigh(query.title_terms + self._joined_words(), "body")
        self.kin = self._kin()
        self.whole = self.weigh(query.all_terms + query.title_terms + self._joined_words(), "body") | self.title
        self.postings = cache(self._postings)
        self.title_and_kin = self.title | self.kin
        self.title_chunks = cache(lambda path: self.chunk_scores(path, self.title))
        self.whole_chunks = cache(lambda path: self.chunk_scores(path, self.whole))
        self.candidates = self._gather()
        self.wanted = self.wanted_among(self.candidates)

    def wanted_among(self, paths: list[str]) -> list[str]:
        """Source, and the other kinds of file that the query asks for."""
        roles, files = ("source", *self.query.about), self.index.files
        return [path for path in paths if (file := files.get(path)) and file.role in roles]

    def file_score(self, path: str, weights: Weights) -> float:
        """BM25."""
        relative_length = self.index.terms(path).length / TYPICAL_LENGTH
        found = self.postings(path).items()
        return sum(
            weights[term] * saturation(posting.count, relative_length) for term, posting in found if term in weights
        )

    def chunk_scores(self, path: str, weights: Weights) -> dict[int, float]:
        """BM25 of each of the file's chunks that has a term."""
        chunks = self.index.terms(path).chunks
        scores: defaultdict[int, float] = defaultdict(float)
        for term, posting in self.postings(path).items():
            if weight := weights.get(term):
                for number, count in posting.by_chunk.items():
                    scores[number] += weight * count / (count + 0.6 + 0.6 * chunks[number].length / _TYPICAL_CHUNK)
        return scores

    def has_in_one_place(self, path: str, wanted: Iterable[str]) -> bool:
        """Whether one chunk has all of these terms that the path lacks."""
        found = self.postings(path)
        places = [set(found[term].by_chunk) if term in found else set() for term in set(wanted) - all_path_terms(path)]
        return not places or bool(set.intersection(*places))

    def best_place(self, path: str, weights: Weights) -> float:
        """The weight that the path and one chunk have together. It matters little how often they have a term."""
        chunks, in_path = self.index.terms(path).chunks, all_path_terms(path)
        scores: defaultdict[int, float] = defaultdict(float)
        for term, posting in self.postings(path).items():
            if term in weights and term not in in_path:
                for number, count in posting.by_chunk.items():
                    scores[number] += (
                        weights[term] * count / (count + 0.3 + 0.3 * chunks[number].length / _TYPICAL_CHUNK)
                    )
        return max(scores.values(), default=0) + sum(weight for term, weight in weights.items() if term in in_path)

    @staticmethod
    def best_chunks(scores: dict[int, float], count: int) -> list[int]:
        return sorted(scores, key=lambda number: (-scores[number], number))[:count]

    @cached_property
    def rough_scores(self) -> Scores:
        """Of the wanted files, from 0 to 4 and with no fitted weight, for the signals that build on other matches."""
        measures = [
            {path: self.file_score(path, self.title) for path in self.wanted},
            {path: max(self.whole_chunks(path).values(), default=0) for path in self.wanted},
            {path: sum(self.whole.get(term, 0) for term in sorted(path_terms(path)[0])) for path in self.wanted},
            {path: math.sqrt(self.title_history.get(path, 0)) for path in self.wanted},
        ]
        tops = [max(measure.values(), default=0) or 1 for measure in measures]
        return {p: sum(measure[p] / top for measure, top in zip(measures, tops, strict=True)) for p in self.wanted}

    @cached_property
    def leaders(self) -> Scores:
        """The few best of those, with shares that sum to 1."""
        odds = {path: math.exp(2 * self.rough_scores[path]) for path in _best(self.rough_scores)[:_LEADERS]}
        return {path: own / sum(odds.values()) for path, own in odds.items()}

    @cached_property
    def matching_tests(self) -> Scores:
        """The test files whose best chunk matches best, as shares of the first."""
        hits = self.index.text.best({"body": self.whole, "names": self.title, "path": self.title}, _TESTS, ["test"])
        scores = {path: max(self.whole_chunks(path).values(), default=0) for path, _ in hits}
        return {path: scores[path] / max(scores.values()) for path in _best(scores)[:_LEADERS] if scores[path]}

    def name_scores(self, path: str, weights: Weights) -> dict[int, float]:
        """For each definition, the weight of the terms in its name, less the more other words the name has."""
        stored = self.index.terms(path)
        matched: defaultdict[int, list[float]] = defaultdict(list)
        for term, weight in weights.items():
            for number in stored.names.get(term, ()):
                matched[number].append(weight)
        return {n: sum(found) * min(1, len(found) / max(1, stored.name_lengths[n])) for n, found in matched.items()}

    @cached_property
    def title_history(self) -> Scores:
        """The files that commits with similar subjects touched."""
        weights = self.weigh(self.query.title_terms, "subject")
        for term, weight in self.weigh(self.query.prose_terms, "subject").items():
            weights[term] = weights.get(term, 0) + _PROSE_SHARE * weight
        hits = self.index.text.best({"subject": weights}, _SIMILAR_COMMITS)
        scores: defaultdict[str, float] = defaultdict(float)
        for commit, score in hits:
            for path in (paths := self.wanted_among(commit_facts(self.index.db, commit)[1])):
                scores[path] += (score / hits[0][1]) ** 3 / len(paths)
        return scores

    @cached_property
    def bridged(self) -> Weights:
        return bridged_terms(self)

    @cached_property
    def nearest_terms(self) -> Weights:
        """Of the repository's words that are nearest to the query in meaning."""
        weights: Weights = {}
        for word, similarity in self.near.words if self.near else ():
            weights.setdefault(stem(word), similarity**2 * self.index.text.rarity("body", stem(word)))
        return weights

    def best_of_role(self, role: Role, limit: int) -> list[str]:
        weights: dict[Field, Weights] = {"body": self.title or self.whole, "path": self.title}
        return self._search(f"{role} files", weights, limit, [role])

    def weigh(self, counts: Counter[str], field: Field) -> Weights:
        rarity = self.index.text.rarity
        common_first = sorted(counts, key=lambda term: (-counts[term], term))[: 20 * _MOST_TERMS]
        weights = {term: rarity(field, term) * (1 + math.log(counts[term])) for term in common_first}
        heaviest = sorted(weights, key=lambda term: -weights[term])[:_MOST_TERMS]
        return {term: weights[term] for term in heaviest if weights[term]}

    def _joined_words(self) -> Counter[str]:
        """A title with "query set" also looks for `QuerySet`."""
        words = parts(self.query.title)
        joined = {stem("".join(words[at : at + n])) for n in (2, 3) for at in range(len(words) - n + 1)}
        return Counter(filter(self.index.text.names_something, joined - self.query.title_terms.keys()))

    def _kin(self) -> Weights:
        """Terms in paths and names that stemming keeps apart from the title's: auth, parser for "parsing"."""
        text = self.index.text
        kin = {}
        for term in sorted(self.query.title_terms)[:_MOST_TERMS]:
            shorter = [term[:length] for length in range(_SHORTEST_PREFIX, len(term))]
            longer = [term + ending for ending in ("er", "or", term[-1] + "er", "r")]
            if len(term) >= _SHORTEST_PREFIX:
                longer += text.vocabulary("path", term)
            for other in {*shorter, *longer} - self.title.keys():
                if text.count("path", other) or (other in longer and text.count("names", other)):
                    kin[other] = _KIN_SHARE * min(text.rarity("body", other) or 99, self.title.get(term) or 5)
        return dict(sorted(kin.items()))

    def _postings(self, path: str) -> dict[str, Posting]:
        stored = self.index.terms(path)
        return {term: stored.posting(term) for term in self._sought if term in stored.postings}

    @cached_property
    def _sought(self) -> list[str]:
        return sorted({*self.whole, *self.query.backticked_terms, *self.kin})

    def _gather(self) -> list[str]:
        depth, mentions = self._depth, self.mentions
        title = self.title_and_kin
        found = [
            *self._search("the title in files' text", {"body": self.title, "names": title, "path": title}, depth),
            *self._search("the title in paths", {"path": title, "body": _scaled(self.title, 0.3)}, depth // 3),
        ]
        if self.query.is_report:
            found += self._search("the whole text in files' text", {"body": self.whole}, depth)
        found = self._without_needless(found)
        if self.query.kind == "sentence":
            found += self._for_plain_words()
        if self.near:
            found += self._take("passages near in meaning", _best(self.near.by_passages), depth)
            found += self._take("files near in meaning", _best(self.near.by_summary), depth // 3)
        for role in sorted(self.query.about):
            found += self.best_of_role(role, depth // 2)
        symbols = {path: sum(name.certainty for name in named) for path, named in mentions.symbols.items()}
        found += self._take("past commits with similar subjects", _best(self.title_history), depth // 3)
        found += self._take("names", _best(symbols), depth // 2)
        found += self._take("paths, modules and frames", [*mentions.frames, *mentions.paths, *mentions.modules], depth)
        found += self._take("quoted text", [*reversed(mentions.messages), *sorted(mentions.quotes)], depth // 2)
        found += self._take("the exact text", mentions.exact, len(mentions.exact))
        return sorted(set(found))

    def _without_needless(self, paths: list[str]) -> list[str]:
        """Tests and data are costly to read, and can't rise above so many source files by their words alone."""
        if len(set(self.wanted_among(paths))) < self._depth // 3:
            return paths
        return [path for path in paths if self.index.files[path].role not in {"test", "data"} - self.query.about]

    def _for_plain_words(self) -> list[str]:
        """Docs have more of a sentence than any source file, and would crowd those out."""
        named = {term: weight for term, weight in self.title.items() if self.index.text.names_something(term)}

        def in_source(what: str, weights: Weights, limit: int) -> list[str]:
            return self._search(what, {"body": weights, "names": weights, "path": weights}, limit, ["source"])

        return [
            *in_source("the title in source files", self.title, self._depth),
            *in_source("the words that name something", named, self._depth),
            *in_source("the words that docs have beside them", self.bridged, self._depth // 3),
        ]

    def _search(self, what: str, weights: Mapping[Field, Weights], limit: int, roles: Sequence[Role] = ()) -> list[str]:
        hits = self.index.text.best(weights, limit, roles, self.among)
        self.searches.append((what, len(hits)))
        return [path for path, _ in hits]

    def _take(self, what: str, paths: Iterable[str], limit: int) -> list[str]:
        allowed = self.index.files if self.among is None else set(self.among)
        first = islice((path for path in paths if path in allowed), _MOST_SORTED)
        taken = sorted(first, key=lambda path: self.index.files[path].role != "source")
        self.searches.append((what, len(taken[:limit])))
        return taken[:limit]


@cache
def path_terms(path: str) -> tuple[frozenset[str], frozenset[str]]:
    """The terms of a file's own name, and of its folders. An `__init__` or `index` file is named by its folder."""
    *folders, name = path.split("/")
    name = name.rpartition(".")[0] or name
    if folders and name in PACKAGE_FILES:
        name = folders.pop()
    return frozenset(terms(name)), frozenset(terms(" ".join(folders)))


def all_path_terms(path: str) -> frozenset[str]:
    return frozenset.union(*path_terms(path))


def _scaled(weights: Weights, factor: float) -> Weights:
    return {term: weight * factor for term, weight in weights.items()}


def _best(scores: Scores) -> list[str]:
    return sorted(scores, key=lambda path: (-scores[path], path))
