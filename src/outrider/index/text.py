"""The tantivy index of a work tree: one document for each file and each commit. It finds candidates for ranking.

Tantivy's own BM25 counts deleted documents, so an updated index would score unlike a rebuilt one. Here a term's
saturated frequency is stored as one of five steps, a field for each, and its rarity is counted over live documents.
Scores are sums of whole numbers, which come out the same in any order.
"""

import math
import zlib
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import tantivy
from tantivy import Occur, Query

from outrider.index.facts import Import
from outrider.index.roles import File, Role
from outrider.index.words import terms

# "words" is the body too, with no regard to how often a term occurs.
Field = Literal["body", "words", "names", "path", "defines", "calls", "subject", "touched"]

TYPICAL_LENGTH = 2500  # terms in a source file
_DAMPING, _LENGTH_SHARE = 1.2, 0.75  # BM25's k1 and b
_STEPS = {"body1": 0.0, "body2": 0.3, "body3": 0.55, "body4": 0.75, "body5": 0.88}  # the saturation that each is above
_PRIORS: dict[Role, float] = {
    "source": 1.0, "example": 0.5, "config": 0.5, "test": 0.45, "docs": 0.4, "vendored": 0.4, "data": 0.3,
}  # fmt: skip


def saturation(count: float, relative_length: float) -> float:
    """BM25's worth of a term that occurs `count` times, from 0 to 1."""
    return count / (count + _DAMPING * (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative_length))


def rarity_among(count: int, total: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def file_fields(
    counts: Mapping[str, int],
    name_terms: Iterable[str],
    defined: Iterable[str],
    called: set[str],
    imports: Iterable[Import],
) -> dict[str, str]:
    """The fields that depend on a file's content alone."""
    relative_length = sum(counts.values()) / TYPICAL_LENGTH
    steps: list[list[str]] = [[] for _ in _STEPS]
    floors = list(_STEPS.values())
    by_count = {n: steps[bisect_left(floors, saturation(n, relative_length)) - 1] for n in set(counts.values())}
    for term, count in counts.items():
        by_count[count].append(term)
    return dict(zip(_STEPS, map(" ".join, steps), strict=True)) | {
        "names": " ".join(name_terms),
        "defines": " ".join({name for name in defined if " " not in name}),
        "calls": " ".join(called | {statement.name for statement in imports}),
    }


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("touched", tokenizer_name="raw", index_option="basic")
    builder.add_float_field("prior", fast=True)
    for field in (*_STEPS, "names", "path", "defines", "calls", "subject", "role"):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="basic")
    return builder.build()


_SCHEMA = _schema()
_COMMIT = "commit"  # the role of a commit's document, whose id is its hash after a slash, unlike any path


def _open(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    return index


def create_text_index(folder: Path) -> None:
    folder.mkdir()
    tantivy.Index(_SCHEMA, str(folder))


class TextWriter:
    """Commits when its `with` block ends well. It opens the index only if there is something to write."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _writer(self) -> tantivy.IndexWriter:
        return _open(self._folder).writer(heap_size=24_000_000, num_threads=1)

    def __enter__(self) -> "TextWriter":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if "_writer" in vars(self):
            if not error:
                self._writer.commit()
            self._writer.wait_merging_threads()

    def add_file(self, file: File, fields: dict[str, str]) -> None:
        self._add(file.path, _PRIORS[file.role], fields | {"role": file.role, "path": " ".join(terms(file.path))})

    def add_commit(self, commit: str, subject: str, touched: list[str]) -> None:
        words = terms(subject)
        fields = {"role": _COMMIT, "subject": " ".join(words), "touched": touched}
        self._add(f"/{commit}", max(0.25, saturation(1, len(words) / 10)), fields)

    def remove_file(self, path: str) -> None:
        self._writer.delete_documents_by_term("id", path)

    def remove_commit(self, commit: str) -> None:
        self._writer.delete_documents_by_term("id", f"/{commit}")

    def _add(self, name: str, prior: float, fields: Mapping[str, object]) -> None:
        document = tantivy.Document(id=name, **fields)
        # The name breaks ties. Tantivy multiplies a score by log2(2 + prior).
        document.add_float("prior", 2 ** (4 * prior * (1 + zlib.crc32(name.encode()) / 2**40)) - 2)
        self._writer.add_document(document)


def _term(field: str, term: str) -> Query:
    if field in ("body", "words"):
        return Query.boolean_query([(Occur.Should, _term(step, term)) for step in _STEPS])
    return Query.term_query(_SCHEMA, field, term, "basic")


def _filter(query: Query) -> tuple[Occur, Query]:
    return Occur.Must, Query.const_score_query(query, 0.0)


class TextReader:
    def __init__(self, folder: Path) -> None:
        self._searcher = _open(folder).searcher()
        self._counts: dict[tuple[str, str], int] = {}
        self.commit_count = self.count("role", _COMMIT)
        self.file_count = self._searcher.num_docs - self.commit_count

    def count(self, field: Field | Literal["role"], term: str) -> int:
        """How many files, or commits, have the term in that field."""
        if (field, term) not in self._counts:
            self._counts[field, term] = self._searcher.search(_term(field, term), 1).count  # type: ignore[attr-defined]
        return self._counts[field, term]

    def names_something(self, term: str) -> bool:
        """Whether a definition's name or a path has the term."""
        return bool(self.count("names", term) or self.count("path", term))

    def occurs_in(self, roles: Collection[Role], term: str) -> bool:
        """In the text or the path of a file that has one of these roles."""
        anywhere = Query.boolean_query([(Occur.Should, _term(field, term)) for field in ("body", "path")])
        both = [(Occur.Must, anywhere), (Occur.Must, Query.term_set_query(_SCHEMA, "role", list(roles)))]
        return bool(self._searcher.search(Query.boolean_query(both), 1, False).hits)

    def commits_of(self, path: str, term: str = "") -> int:
        """How many commits touched the file; with a term, those that have it in their subject."""
        if not term:
            return self.count("touched", path)
        both = [(Occur.Must, _term("touched", path)), (Occur.Must, _term("subject", term))]
        return int(self._searcher.search(Query.boolean_query(both), 1).count)  # type: ignore[attr-defined]

    def rarity(self, field: Field, term: str) -> float:
        """Among all files, or all commits; 0 for a term that occurs nowhere."""
        count = self.count(field, term)
        total = self.commit_count if field == "subject" else self.file_count
        return rarity_among(count, total) if count else 0.0

    def best(
        self,
        weights: Mapping[Field, Mapping[str, float]],
        limit: int,
        roles: Collection[Role] = (),
        among: Sequence[str] | None = None,
        required: Iterable[str] = (),
    ) -> list[tuple[str, float]]:
        """The paths, or for `subject` the commits, whose terms weigh most, each with its score."""
        scored = [
            (Occur.Should, Query.const_score_query(_term(step, term), height * max(1, round(weight * unit))))
            for field, by_term in weights.items()
            for term, weight in by_term.items()
            for unit, steps in [(100 / len(_STEPS), _STEPS) if field == "body" else (100, [field])]
            for height, step in enumerate(steps, 1)
            if weight > 0
        ]
        if not scored:
            return []
        clauses = [(Occur.Must, Query.boolean_query(scored)), *(_filter(_term("body", term)) for term in required)]
        if roles:
            clauses.append(_filter(Query.term_set_query(_SCHEMA, "role", list(roles))))
        if among is not None:
            clauses.append(_filter(Query.term_set_query(_SCHEMA, "id", among)))
        hits = self._searcher.search(Query.boolean_query(clauses), limit + 1, False, weight_by_field="prior").hits
        # Among documents that tie at the limit, tantivy prefers the older; so none of them is taken.
        floor = hits[limit][0] if len(hits) > limit else 0
        found = [(self._name(address), score) for score, address in hits if score > floor]
        return sorted(found, key=lambda hit: (-hit[1], hit[0]))

    def having(self, field: Field, wanted: Iterable[str]) -> list[str]:
        """The paths of all files, or the commits, that have every one of these terms."""
        query = Query.boolean_query([(Occur.Must, _term(field, term)) for term in wanted])
        hits = self._searcher.search(query, self._searcher.num_docs + 1, False).hits
        return sorted(self._name(address) for _, address in hits)

    def vocabulary(self, field: Field, prefix: str) -> list[str]:
        """The terms that begin with `prefix`. Those of removed files may be among them."""
        return [term for term, _ in self._searcher.terms_with_prefix(field, prefix)]

    def _name(self, address: tantivy.DocAddress) -> str:
        return str(self._searcher.doc(address).get_first("id")).removeprefix("/")
