"""A repository's vectors on disk. They are keyed by content, so its branches and work trees share them."""

import hashlib
import sqlite3
from pathlib import Path
from typing import NamedTuple

import numpy as np

from outrider.index.meaning.embedder import Array
from outrider.index.meaning.model import fingerprint
from outrider.index.meaning.passages import RECIPE
from outrider.index.snapshot import Snapshot

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS files (key BLOB PRIMARY KEY, path TEXT, spans BLOB, vectors BLOB);
CREATE TABLE IF NOT EXISTS words (word TEXT PRIMARY KEY, vector BLOB);
CREATE TABLE IF NOT EXISTS commits (hash TEXT PRIMARY KEY, vector BLOB);
"""
_SPARE_FILES = 2000


class Stored(NamedTuple):
    """One file's. The first vector, and the first span, are for the whole file."""

    key: bytes
    path: str
    spans: bytes  # the first and last line of each passage
    vectors: bytes


def database_file(folder: Path) -> Path:
    """Vectors of another model or recipe can't be compared, so they have another file."""
    return folder / f"vectors-{RECIPE}-{fingerprint()[:16]}.db"


def connect(folder: Path) -> sqlite3.Connection:
    """For the one writer. Readers never wait for it."""
    own = database_file(folder)
    for other in folder.glob("vectors-*"):
        if not other.name.startswith(own.name):
            other.unlink()
    db = sqlite3.connect(own)
    db.executescript(_SCHEMA)
    return db


def keys_of(index: Snapshot) -> dict[str, bytes]:
    """Of the files that get vectors, by path. A file's name is in its texts, so it is in the key too."""
    rows = index.db.execute("SELECT path, key FROM files WHERE role = 'source' ORDER BY path")
    return {path: hashlib.sha1(key + path.encode(), usedforsecurity=False).digest() for path, key in rows}


def commits_of(index: Snapshot) -> set[str]:
    return {commit for (commit,) in index.db.execute("SELECT hash FROM ancestors JOIN commits USING (hash)")}


def packed(vector: Array) -> bytes:
    """A byte for each number. Only a vector's direction counts."""
    scaled: Array = np.rint(127 * vector / (np.abs(vector).max() or 1))
    return scaled.astype(np.int8).tobytes()


def forget_unused(db: sqlite3.Connection, in_use: set[bytes]) -> None:
    """Those of other branches are kept up to twice the work tree's own; past that, the older half goes."""
    unused = [row for row in db.execute("SELECT key FROM files ORDER BY rowid") if row[0] not in in_use]
    if len(unused) > 2 * len(in_use) + _SPARE_FILES:
        db.executemany("DELETE FROM files WHERE key = ?", unused[: len(unused) // 2])
