"""Whether a match is a find at all: not noise, and not only a comment, a log string or an unused name."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from outrider.base.patterns import lazy
from outrider.find.evidence import Evidence, path_terms
from outrider.find.query import STOP_TERMS
from outrider.index.facts import VALUE_KINDS
from outrider.index.roles import Role
from outrider.index.snapshot import Snapshot
from outrider.index.words import terms, whole_term

_KEYWORDS = frozenset(
    terms(
        "class const def else end false fn func function import int let new nil none null private pub public return "
        "self static str string true use var void"
    )
)
# Nearly every repository has these, so beside words that it lacks they prove nothing.
GENERIC_TERMS = _KEYWORDS | frozenset(
    terms(
        "add all app application call check code component config create data error file find get handle handler "
        "helper implementation list logic main make manager method module name object process run service set system "
        "test thing type util value work"
    )
)
_ROLE_TERMS = frozenset(
    terms(
        "test spec unit integration case suite cover coverage config configuration setting file value doc "
        "documentation documented example"
    )
)
_SETTINGS_PATH = lazy(r"(^|/)(config|configuration|conf|settings)(\.\w+$|/)|[._-](config|settings)\.\w+$")
_ASSIGNMENT = lazy(r"^\s*(?:[\w<>\[\]]+\s+){0,4}\$?(\w+)\s*(?::[^=]{1,80})?:?=(?![=>])(?!.*,\s*$)")
_DECLARED = lazy(r"(?:\b(?:let(?: mut)?|var|val|const)|[{;] *(?:int|long|bool|boolean|double|String)) +(\w+)")
_PLAIN_COMMENT = lazy(r"\s*(#|//(?![/!]))")
_FEW_USES = 4
_NEAR, _VERY_NEAR = 0.15, 0.35  # cosine similarities


def effective_role(index: Snapshot, path: str) -> Role:
    """A module of settings is config, though it is written in a programming language."""
    role = index.files[path].role
    if role == "source" and _SETTINGS_PATH.search(path):
        kinds = {definition.kind for definition in index.outline(path).definitions}
        return "config" if kinds and kinds <= VALUE_KINDS else role
    return role


class Relevance:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._index, self._query = evidence, evidence.index, evidence.query
        present = set(evidence.whole) if self._query.is_report else {*evidence.title, *evidence.kin}
        signal = {term for term in present if not self._is_noise(term)}
        self.topic = signal - GENERIC_TERMS or signal
        self.absent = sorted(term for term in self._query.title_terms if not self._occurs(term))
        self._in_code = cache(self._has_topic_in_code)
        self._is_find = self._topic_is_here()
        # Names are short and in English, so only comments and messages can have other words.
        is_foreign = not all(term.isascii() for term in self.topic)
        self._prose_counts = is_foreign or self._query.about_logging or self._query.kind == "sentence"

    def counts(self, path: str) -> bool:
        if self._is_named(path) or self._is_near(path):
            return True
        if not self._is_find:
            return False
        found = [posting for term, posting in self._evidence.postings(path).items() if term in self.topic]
        if self._in_code(path) or (found and self._prose_counts):
            return True
        # Documentation says what a definition does, and may be the only place that has the reader's words.
        if not any(posting.in_documentation for posting in found) or self._is_in_some_code:
            return False
        return any(not _PLAIN_COMMENT.match(text) for _, text in self._lines_with_topic(path))

    def passing_mentions(self) -> list[str]:
        """The candidates that have the topic, but not so that it counts."""
        found = (path for path in self._evidence.candidates if self.topic & self._evidence.postings(path).keys())
        return [path for path in found if not self.counts(path)] if self._is_find else []

    def coverage(self, path: str, ignoring: frozenset[str] = frozenset()) -> float:
        """The share of the title's weight that the file's text or path has."""
        weights = {t: w for t, w in self._evidence.title.items() if t in self._query.title_terms and t not in ignoring}
        found = frozenset(self._evidence.postings(path)).union(*path_terms(path))
        covered = sum(weight for term, weight in weights.items() if term in found)
        return covered / sum(weights.values()) if weights else 1

    def has_title_in_one_place(self, path: str) -> bool:
        """Whether one chunk has all of the title's terms that the path lacks."""
        return self._evidence.has_in_one_place(path, self._query.title_terms.keys() & self._evidence.title.keys())

    @cached_property
    def entity(self) -> str:
        """The defined name that the query consists of, without its qualifiers; else ""."""
        query = self._query
        if query.is_report or len(query.title_names) != 1 or self._evidence.mentions.exact:
            return ""
        name = query.title_names[0].rpartition(".")[2]
        defined = {mention.definition.name for named in self._evidence.mentions.symbols.values() for mention in named}
        return name if name in defined and query.title_terms.keys() <= set(terms(query.title_names[0])) else ""

    def has_entity(self, path: str) -> bool:
        """For a query that is a name, the words inside that name are no match."""
        term = whole_term(self.entity)
        if term not in self._evidence.title:
            return True
        posting = self._evidence.postings(path).get(term)
        if not (posting and posting.in_code > 0) and term not in path_terms(path)[0]:
            return False
        # A stem is not enough: `Paginator` shares its with "pagination". A plain word may be meant as a topic.
        text = f"{path} {self._index.source(path)}".lower().replace("_", "")
        return (self.entity.isalpha() and self.entity.islower()) or self.entity.lower().replace("_", "") in text

    def is_the_query(self, path: str) -> bool:
        """The query is this file's path and nothing else."""
        return not self._query.is_report and " " not in self._query.title and path in self._evidence.mentions.paths

    def is_asked_for(self, path: str) -> bool:
        about = self._query.about
        if self.is_the_query(path):
            return True
        return bool(about) and effective_role(self._index, path) in about and self.coverage(path, _ROLE_TERMS) >= 0.75

    def _occurs(self, term: str) -> bool:
        return bool(self._index.text.count("body", term) or self._index.text.count("path", term))

    def _is_noise(self, term: str) -> bool:
        text = self._index.text
        if term in STOP_TERMS:
            return True
        is_everywhere = term in _KEYWORDS or text.count("body", term) > max(10, 0.6 * text.file_count)
        return is_everywhere and not self._index.text.names_something(term)

    def _topic_is_here(self) -> bool:
        specific = self.topic - GENERIC_TERMS
        if not self.absent or self._query.is_report:
            return bool(self.topic)
        typed = specific & self._query.title_terms.keys()
        return any(map(self._index.text.names_something, specific)) or len(typed) > len(self.absent)

    def _is_near(self, path: str) -> bool:
        """Some passage is always the nearest, so where the words find nothing it must be very near."""
        near, least = self._evidence.near, _NEAR if self._is_find else _VERY_NEAR
        return near is not None and path in near.passages and near.passages[path].similarity >= least

    def _is_named(self, path: str) -> bool:
        mentions = self._evidence.mentions
        if any(
            path in by for by in (mentions.exact, mentions.paths, mentions.frames, mentions.modules, mentions.symbols)
        ):
            return True
        if path in mentions.messages and " " in self._query.title.partition(" ")[2]:  # two words are just a topic
            return True
        # A title that happens to stand in a comment quotes nothing; one that stands in a string does.
        return any(
            quoted.text not in self._query.title
            or re.search("[\"'`“]", self._query.title)
            or re.search("[\"'`]", self._index.lines(path)[quoted.line - 1].partition(quoted.text)[0])
            for quoted in mentions.quotes.get(path, ())
        )

    def _has_topic_in_code(self, path: str) -> bool:
        if any(self.topic & own for own in path_terms(path)):
            return True
        uses = sum(
            max(0, posting.in_code) for term, posting in self._evidence.postings(path).items() if term in self.topic
        )
        if uses > _FEW_USES or self._query.is_report:
            return uses > 0
        return uses > 0 and not self._is_only_in_unused_names(path, uses)

    @cached_property
    def _is_in_some_code(self) -> bool:
        return any(
            self._in_code(path) for path in self._evidence.candidates if self._index.files[path].role == "source"
        )

    def _lines_with_topic(self, path: str) -> Iterator[tuple[int, str]]:
        chunks, found = self._index.terms(path).chunks, self._evidence.postings(path)
        for number in {number for term in self.topic & found.keys() for number in found[term].by_chunk}:
            start, end = chunks[number].start, chunks[number].end
            lines = enumerate(self._index.lines(path)[start - 1 : end], start)
            yield from ((line, text) for line, text in lines if not self.topic.isdisjoint(terms(text)))

    def _is_only_in_unused_names(self, path: str, uses: int) -> bool:
        index = self._index
        if not index.files[path].language or effective_role(index, path) == "config":
            return False
        outline = index.outline(path)

        def occurs_once(name: str) -> bool:
            return len(re.findall(rf"\b{re.escape(name)}\b", index.source(path))) == 1

        unused = []
        for line, text in self._lines_with_topic(path):
            if imports := [statement for statement in outline.imports if statement.line == line]:
                is_exported = path.endswith("__init__.py") or any(statement.kind != "import" for statement in imports)
                if not is_exported and all(statement.alias and occurs_once(statement.alias) for statement in imports):
                    unused.append(text)
                continue
            for name in filter(occurs_once, {*_DECLARED.findall(text), *_ASSIGNMENT.findall(text)}):
                is_local = all(definition.name != name for definition in outline.definitions)
                is_value = all(
                    definition.kind in VALUE_KINDS for definition in outline.definitions if definition.name == name
                )
                if is_local or (is_value and not self._is_used_elsewhere(name, path)):
                    unused.append(name)
        return uses <= sum(term in self.topic for text in unused for term in terms(text))

    def _is_used_elsewhere(self, name: str, path: str) -> bool:
        others = [other for other in self._index.containing(name) if other != path]
        return len(others) > _FEW_USES or any(name in self._index.source(other) for other in others)
