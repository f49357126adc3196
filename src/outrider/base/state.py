"""`.outrider/state.db`, which owns the facts that outlast a run."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from outrider.base.errors import OutriderError, UsageError
from outrider.base.repository import Repository

# A database's `user_version` counts the steps that it has had. Add steps; never change a released one.
MIGRATIONS = (
    """
    CREATE TABLE spending (
        key TEXT PRIMARY KEY, run TEXT NOT NULL, at TEXT NOT NULL, agent TEXT NOT NULL, role TEXT NOT NULL,
        tier TEXT NOT NULL, outcome TEXT NOT NULL, input INTEGER NOT NULL, cached INTEGER NOT NULL,
        output INTEGER NOT NULL, cost_usd REAL, estimated INTEGER NOT NULL
    )
    """,
    "CREATE INDEX spending_by_run ON spending (run)",
    """
    CREATE TABLE issues (
        tracker TEXT NOT NULL, number INTEGER NOT NULL, key TEXT, record TEXT NOT NULL, PRIMARY KEY (tracker, number)
    )
    """,
    """
    CREATE TABLE reviews (
        tracker TEXT NOT NULL, issue INTEGER NOT NULL, text_hash TEXT NOT NULL, outcome TEXT NOT NULL,
        reasons TEXT NOT NULL, approved INTEGER NOT NULL, at TEXT NOT NULL, PRIMARY KEY (tracker, issue)
    )
    """,
    "CREATE TABLE copies (tracker TEXT PRIMARY KEY, as_of TEXT NOT NULL)",
    """
    CREATE TABLE ledger (
        key TEXT PRIMARY KEY, round INTEGER NOT NULL, source TEXT NOT NULL, title TEXT NOT NULL,
        norm_title TEXT NOT NULL, complexity TEXT NOT NULL, confidence REAL NOT NULL, issue INTEGER NOT NULL,
        pr INTEGER NOT NULL, outcome TEXT NOT NULL, reason TEXT NOT NULL, ts TEXT NOT NULL, fingerprint TEXT NOT NULL
    )
    """,
    "CREATE TABLE rounds (round INTEGER PRIMARY KEY, at TEXT NOT NULL)",
    "CREATE TABLE verdicts (claim TEXT PRIMARY KEY, files TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT NOT NULL)",
    """
    CREATE TABLE findings (
        fingerprint TEXT PRIMARY KEY, title TEXT NOT NULL, keys TEXT NOT NULL, dismissed_at TEXT, reason TEXT
    )
    """,
    "CREATE TABLE visits (prompt TEXT, path TEXT, visit INTEGER NOT NULL, PRIMARY KEY (prompt, path))",
    "CREATE TABLE sandboxes (key TEXT PRIMARY KEY, sandbox TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE loop_runs (key TEXT PRIMARY KEY, sandbox TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE loop_rounds (key TEXT PRIMARY KEY, sandbox TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE loop_work (key TEXT PRIMARY KEY, sandbox TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE answers (question TEXT PRIMARY KEY, run TEXT NOT NULL, agent TEXT NOT NULL, answer TEXT NOT NULL)",
    "CREATE TABLE readings (tracker TEXT, issue INTEGER, text_hash TEXT NOT NULL, PRIMARY KEY (tracker, issue))",
    "CREATE TABLE funnels (round INTEGER PRIMARY KEY, record TEXT NOT NULL, dropped TEXT)",
    "CREATE TABLE fleet (key TEXT PRIMARY KEY, record TEXT NOT NULL)",
)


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
