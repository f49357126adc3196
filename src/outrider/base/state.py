"""`.outrider/state.db`, which owns the facts that outlast a run."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from outrider.base.errors import OutriderError, UsageError
from outrider.base.migrations import MIGRATIONS
from outrider.base.repository import Repository


@contextmanager
def transaction(repository: Repository) -> Iterator[sqlite3.Connection]:
    repository.prepare()
    with _opened(path := repository.own("state.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        yield _migrated(db, path)


@contextmanager
def reading(repository: Repository) -> Iterator[sqlite3.Connection]:
    """It changes no file. Where there is no state yet, its tables are empty; an older one is migrated in memory."""
    path = repository.own("state.db")
    with _opened(path if path.exists() else ":memory:") as db:
        db.execute("BEGIN")
        if _version(db) == len(MIGRATIONS):
            yield db
            return
        with closing(sqlite3.connect(":memory:")) as copy:
            db.backup(copy)
            yield _migrated(copy, path)


@contextmanager
def _opened(path: Path | str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db, db:
            yield db
    except sqlite3.Error as error:
        raise OutriderError(f"{path} can't be used ({error}): restore it, or move it away to start afresh.") from error


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrated(db: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    if (version := _version(db)) > len(MIGRATIONS):
        raise UsageError(f"{path} was written by a newer Outrider: upgrade this one.")
    for step, statement in enumerate(MIGRATIONS[version:], version + 1):
        db.execute(statement)
        db.execute(f"PRAGMA user_version = {step}")
    return db
