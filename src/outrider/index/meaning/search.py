"""How near each source file, each of the repository's words and each commit is to a text in meaning."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple

import numpy as np

from outrider.base.errors import UsageError
from outrider.base.folders import state_folder
from outrider.index.meaning import model_folder, store, vectors_folder
from outrider.index.meaning.embedder import Array, Embedder
from outrider.index.meaning.model import fingerprint
from outrider.index.snapshot import Snapshot

_LEAST_SHARE = 0.8  # of the files have vectors, or those that have would be favoured
_NEAREST_WORDS, _NEAREST_COMMITS = 25, 40
_SHARPNESS = 25  # how little a file's other passages add to its best one


class Passage(NamedTuple):
    start: int
    end: int
    similarity: float


class Nearness(NamedTuple):
    passages: dict[str, Passage]  # each file's nearest
    by_passages: dict[str, float]
    by_summary: dict[str, float]
    words: list[tuple[str, float]]  # the nearest first
    commits: list[tuple[str, float]]  # the same, by hash


@cache
def _embedder(fingerprint: str) -> Embedder:
    return Embedder(model_folder())


class Vectors:
    """Those of one snapshot. A changed file stands by its last ones until it has new ones."""

    def __init__(self, index: Snapshot) -> None:
        self._index = index
        self._is_complete = False
        self._files: dict[str, store.Stored] = {}
        self._words: list[tuple[str, bytes]] = []
        self._commits: list[tuple[str, bytes]] = []

    def near(self, text: str) -> Nearness | None:
        try:
            if not self._is_complete:
                self._load()
            if not self._files or not any(letter.isascii() and letter.isalpha() for letter in text):
                return None
            return self._compare(_embedder(fingerprint()).vector(text))
        except (OSError, ValueError, UsageError):  # the cache is damaged, which `index --meaning` tells of
            return None

    def _load(self) -> None:
        keys = store.keys_of(self._index)
        address = store.database_file(vectors_folder(self._index.tree)).as_uri()
        try:
            with closing(sqlite3.connect(f"{address}?mode=rw", uri=True, timeout=0.1)) as db:
                rows = [
                    store.Stored(*row) for row in db.execute("SELECT * FROM files ORDER BY rowid") if row[1] in keys
                ]
                self._words = db.execute("SELECT word, vector FROM words ORDER BY word").fetchall()
                by_commit = dict(db.execute("SELECT hash, vector FROM commits"))
        except sqlite3.DatabaseError:
            rows, by_commit = [], {}
        commits = store.commits_of(self._index)
        self._commits = [(commit, by_commit[commit]) for commit in sorted(commits) if by_commit.get(commit)]
        current = {row.path: row for row in rows if row.key == keys[row.path]}
        files = {row.path: row for row in rows} | current
        self._files = dict(sorted(files.items())) if len(files) >= _LEAST_SHARE * len(keys) else {}
        self._is_complete = len(current) == len(keys) and commits <= by_commit.keys()
        # The loop's worktrees come and go, and differ little from the user's.
        if not self._is_complete and not self._index.root.is_relative_to(state_folder().resolve()):
            from outrider.index.meaning.update import start_in_background

            start_in_background(self._index.tree)

    def _compare(self, query: Array) -> Nearness | None:
        size = len(query)
        summaries = _unpacked([row.vectors[:size] for row in self._files.values()], size)
        passages = _unpacked([row.vectors[size:] for row in self._files.values()], size)
        if not len(passages):
            return None
        similarities = passages @ query
        # What all of a repository's passages have in common tells none of them apart.
        centre = passages.mean(axis=0)
        passages -= centre
        distinctive = passages @ (query - centre) / np.maximum(1e-6, np.linalg.norm(passages, axis=1))
        odds = np.exp(_SHARPNESS * similarities)
        nearest, by_passages, first = {}, {}, 0
        for path, row in self._files.items():
            if count := len(row.vectors) // size - 1:
                own = slice(first, first + count)
                best = int(distinctive[own].argmax())
                start, end = np.frombuffer(row.spans, np.intc).reshape(-1, 2)[1 + best].tolist()
                nearest[path] = Passage(start, end, float(similarities[first + best]))
                by_passages[path] = float(distinctive[first + best] + np.log(odds[own].sum()) / _SHARPNESS) / 2
                first += count
        by_summary = dict(zip(self._files, (summaries @ query).tolist(), strict=True))
        words, commits = _nearest(self._words, query, _NEAREST_WORDS), _nearest(self._commits, query, _NEAREST_COMMITS)
        return Nearness(nearest, by_passages, by_summary, words, commits)


def _nearest(named: list[tuple[str, bytes]], query: Array, count: int) -> list[tuple[str, float]]:
    similarities = _unpacked([vector for _, vector in named], len(query)) @ query
    return [(named[at][0], float(similarities[at])) for at in np.argsort(-similarities, kind="stable")[:count]]


def _unpacked(pieces: Sequence[bytes], size: int) -> Array:
    """Rows of length 1."""
    rows = np.frombuffer(b"".join(pieces), np.int8).reshape(-1, size).astype(np.float32)
    rows /= np.maximum(1, np.linalg.norm(rows, axis=1, keepdims=True))
    return rows
