"""The core of a reading list: the best matches, with their relevant parts."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from outrider.base.text import shorten
from outrider.find.doubt import strength
from outrider.find.evidence import Evidence
from outrider.find.focus import relevant_parts
from outrider.find.mentions import Mentions
from outrider.find.parts import Part, enclosing, main_parts, part_around, trimmed
from outrider.find.query import Query, parse_query, topic_terms
from outrider.find.ranking import Ranked, rank
from outrider.find.reasons import definitions_reason, match_reason
from outrider.find.records import Level, Relation, Strength
from outrider.find.relevance import Relevance, effective_role
from outrider.find.wording import fitting, label
from outrider.index.graph import Symbol
from outrider.index.graph.records import is_type
from outrider.index.meaning import nearness
from outrider.index.snapshot import Snapshot
from outrider.index.words import terms

if TYPE_CHECKING:
    from outrider.index.meaning.search import Nearness

QUICK_FILES = 5
_CONTEXT = 2  # lines around some text that is in no definition
_LONGEST_AROUND_TEXT = 60  # lines of a definition that is listed whole for some text in it
_MOST_SYMBOLS = 4  # of one file, whose callers are looked up
_MOST_FACETS = 4
_LONGEST_FACET = 7  # words
_MANY_NAMESAKES = 20


class Match(NamedTuple):
    path: str
    score: float
    parts: list[Part]  # best first
    reason: str
    is_core: bool  # else a runner-up
    symbols: list[Symbol]  # what its callers would call
    relation: Relation | None = None


class _Limits(NamedTuple):
    core: int
    files: int
    least_share: float  # of the best file's score


_LIMITS: dict[Level, _Limits] = {
    "medium": _Limits(3, 5, 0.04),
    "thorough": _Limits(4, 8, 0.02),
    "very-thorough": _Limits(6, 20, 0.002),
}
_CORE_SHARE = 0.4
_QUICK_SHARE = 0.2


class Search:
    """One query, ranked."""

    def __init__(
        self, index: Snapshot, query: Query, among: Sequence[str] | None, depth: int = 30, uses_meaning: bool = True
    ) -> None:
        self.index, self.query = index, query
        self._among, self._depth, self._mentions = among, depth, Mentions(index, query)
        self.strength: Strength
        self._rank(None)
        if uses_meaning and self._may_gain_by_meaning() and (near := nearness(index, query.prose)):
            self._rank(near)
            if query.is_report and self.ranked:  # its doubt was not fitted with vectors
                self.strength = "weak"

    def _rank(self, near: "Nearness | None") -> None:
        self.evidence = Evidence(self.index, self.query, self._among, self._depth, near, self._mentions)
        self.relevance = Relevance(self.evidence)
        self.ranked = rank(self.evidence, self.relevance)
        self.strength = strength(self.evidence, self.relevance, self.ranked)

    def _may_gain_by_meaning(self) -> bool:
        """Loading the model doubles a query's time. Names and pasted text have no meaning that it knows."""
        mentions, query = self.evidence.mentions, self.query
        if mentions.exact or mentions.messages or (query.title in query.title_names[:1] and not query.title.isalpha()):
            return False
        return query.kind == "sentence" or self.strength != "strong"

    @property
    def is_pasted(self) -> bool:
        """Whether some file has all of the query as it was typed."""
        return any(holder.text == self.query.typed for holder in self.evidence.mentions.exact.values())

    def best(self, count: int) -> list[Match]:
        return [self.match(ranked, is_core=self._is_core(ranked, self.ranked[0])) for ranked in self.ranked[:count]]

    def quick(self) -> tuple[list[Match], bool]:
        """Definitions first. Also says whether more files match than are given."""
        if holders := [file for file in self.ranked if file.path in self.evidence.mentions.exact]:
            return self._quick_for_text(holders), len(holders) > QUICK_FILES
        ranked = self._subjects()
        ranked = [file for file in ranked if self.relevance.is_the_query(file.path)] or ranked
        named = self.evidence.mentions.symbols
        defining = [file for file in ranked if any(name.in_title for name in named.get(file.path, ()))]
        defining = [] if self.evidence.mentions.messages else defining
        whole = [file for file in ranked if self.relevance.has_title_in_one_place(file.path)]
        if self.relevance.entity:
            whole = self._users(defining, ranked)
        close = [file for file in ranked if file.score >= _QUICK_SHARE * ranked[0].score]
        matching = list({file.path: file for file in [*defining, *close, *whole]}.values())
        given = [
            self.match(file, is_core=place == 0 or file.score >= 0.5 * matching[0].score, least_share=0.6)
            for place, file in enumerate(matching[:QUICK_FILES])
        ]
        return given, len(matching) > QUICK_FILES

    def core(self, level: Level) -> list[Match]:
        limits = _LIMITS[level]
        holders = min(len(self.evidence.mentions.exact), 2 * limits.files)
        ranked = self._subjects()[: max(limits.files, holders)]
        matches = []
        for place, file in enumerate(ranked):
            share = file.score / ranked[0].score
            is_whole = level == "very-thorough" and self.relevance.has_title_in_one_place(file.path)
            if share >= limits.least_share or is_whole:
                is_core = place < limits.core and self._is_core(file, ranked[0])
                # A report's fix may lie in several places of the file, and a question's answer seldom does.
                lines = (350 if self.query.is_report else 150) * max(0.25, share**0.5)
                match = self.match(file, is_core, int(lines), (0.06 if self.query.is_report else 0.2) / share**0.25)
                if is_core or not self._is_one_of_many(match):
                    matches.append(match)
        return matches

    def match(self, ranked: Ranked, is_core: bool, lines: int = 80, least_share: float = 0.4) -> Match:
        path = ranked.path
        if self.relevance.is_the_query(path) and not self.evidence.mentions.paths[path][1]:
            return self._whole_file(ranked, is_core)
        if path in self.evidence.mentions.exact:
            return self._holder(ranked, is_core)
        parts = relevant_parts(self.evidence, path, lines, least_share)
        definitions = list(dict.fromkeys(part.definition for part in parts if part.definition))
        symbols = [Symbol(path, definition) for definition in definitions[:_MOST_SYMBOLS]]
        return Match(path, ranked.score, parts, match_reason(self.evidence, path, parts), is_core, symbols)

    def meeting_place(self) -> list[Match]:
        """The source file with the one definition that has the most of the query, if the file has all of it."""
        whole = [ranked for ranked in self._subjects() if self.relevance.coverage(ranked.path) == 1]

        def together(ranked: Ranked) -> float:
            return max(self.evidence.title_chunks(ranked.path).values(), default=0)

        return [self.match(max(whole, key=together), is_core=True)] if whole else []

    def is_named_for_topic(self, path: str, best: str) -> bool:
        """Whether a file defines something whose name fits the title as well as the best file's does."""
        evidence = self.evidence
        own, of_best = (max(evidence.name_scores(file, evidence.title).values(), default=0) for file in (path, best))
        return own > 0 and own >= 0.9 * of_best

    def matches_only_by(self, path: str, symbols: list[Symbol]) -> bool:
        """Whether all that the file has of the query's topic is in these definitions' names."""
        in_names = {term for symbol in symbols for term in terms(f"{symbol.path} {symbol.definition.qualified_name}")}
        return self.relevance.topic & self.evidence.postings(path).keys() <= in_names

    def are_apart(self, subjects: list["Search"]) -> bool:
        """Whether two subjects lie more than two imports apart, and no subject's best file has them all."""
        first, *others = (search.ranked[0].path for search in subjects)
        if self.relevance.coverage(self.ranked[0].path) == 1 and self.ranked[0].path in (first, *others):
            return False
        graph = self.evidence.graph

        def around(path: str) -> set[str]:
            found = (path, *graph.imports(path), *graph.importers(path))
            return {
                neighbour for neighbour in found if neighbour == path or self.index.files[neighbour].role == "source"
            }

        return any(around(first).isdisjoint(around(other)) for other in others)

    def _users(self, defining: list[Ranked], ranked: list[Ranked]) -> list[Ranked]:
        """The files that have the name; where a qualifier picks among its namesakes, those that use that one."""
        name = self.relevance.entity
        if name in self.query.title_names:
            return ranked
        mentioned = self.evidence.mentions.symbols
        symbols = [
            Symbol(file.path, named.definition)
            for file in defining
            for named in mentioned[file.path]
            if named.definition.name == name
        ]
        graph, paths = self.evidence.graph, {file.path for file in ranked}
        using = {edge.path for symbol in symbols for edge in graph.callers(symbol, paths.__contains__)}
        return [file for file in ranked if file.path in using]

    def _quick_for_text(self, holders: list[Ranked]) -> list[Match]:
        """Text that only prose has may be meant as a topic, so the best code follows it."""
        given = [self.match(file, self._is_core(file, holders[0])) for file in holders[:QUICK_FILES]]
        if not any(self.index.files[file.path].role in ("source", "config") for file in holders):
            others = [file for file in self._subjects() if file not in holders][:2]
            given += [self.match(file, is_core=False) for file in others]
        return given[:QUICK_FILES]

    def _holder(self, ranked: Ranked, is_core: bool) -> Match:
        path, holder = ranked.path, self.evidence.mentions.exact[ranked.path]
        parts = [self._around_text(path, line, line + holder.text.count("\n")) for line in holder.lines]
        definitions = list(dict.fromkeys(part.definition for part in parts if part.definition))
        where = f" in {label(parts[0].definition)}" if parts[0].definition else ""
        has = "Has the text's key" if holder.is_key else "Has the text"
        reason = fitting(*(f'{has} "{shorten(holder.text, width)}"{where}' for width in (70, 30, 15)))
        return Match(path, ranked.score, parts, reason, is_core, [Symbol(path, own) for own in definitions])

    def _around_text(self, path: str, first: int, last: int) -> Part:
        if not (definition := enclosing(self.index, path, first)):
            return trimmed(self.index, path, Part(max(1, first - _CONTEXT), last + _CONTEXT, first))
        part = part_around(first, definition, _LONGEST_AROUND_TEXT)
        return part._replace(end=max(part.end, last))

    def _whole_file(self, ranked: Ranked, is_core: bool) -> Match:
        path, length = ranked.path, len(self.index.lines(ranked.path))
        parts = main_parts(self.index, path, length)
        symbols = [Symbol(path, part.definition) for part in parts[:_MOST_SYMBOLS] if part.definition]
        return Match(path, ranked.score, [Part(1, length, 1)], definitions_reason(parts), is_core, symbols)

    def _is_one_of_many(self, match: Match) -> bool:
        """Such as one of a project's migrations: they follow a pattern, and don't explain it."""
        types = [symbol.definition for symbol in match.symbols[:1] if is_type(symbol.definition)]
        return any(len(self.index.defining(definition.name)) > _MANY_NAMESAKES for definition in types)

    def _is_core(self, ranked: Ranked, best: Ranked) -> bool:
        return ranked.score >= _CORE_SHARE * best.score

    def _subjects(self) -> list[Ranked]:
        """Files other than source are the subject only where the query is about them, or one of them ranks first."""
        exact = self.evidence.mentions.exact
        about = {*self.query.about, *(self.index.files[top.path].role for top in self.ranked[:1] if not exact)}
        kept = [
            ranked
            for ranked in self.ranked
            if effective_role(self.index, ranked.path) in {"source", *about}
            or self.relevance.is_the_query(ranked.path)
            or ranked.path in exact
            or (not self.query.is_report and ranked is self.ranked[0] and ranked.path in self.evidence.mentions.symbols)
        ]
        kept = [ranked for ranked in kept if self.relevance.has_entity(ranked.path)] or kept
        return kept or self.ranked


def facets(query: Query) -> list[Query]:
    """The subjects that a question joins, as in "how do X and Y interact"; none if it has only one."""
    pieces = [] if query.is_report else re.split(r",| & | (?:and|with|versus|vs\.?) ", query.title)
    pieces = [piece for piece in pieces if topic_terms(piece)]
    if any(len(piece.split()) > _LONGEST_FACET for piece in pieces):  # it joins clauses
        return []
    return [parse_query(piece) for piece in pieces] if 1 < len(pieces) <= _MOST_FACETS else []
