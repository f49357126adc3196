"""`.outrider/state.db`, which owns the facts that outlast a run."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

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
)


@contextmanager
def transaction(repository: Repository) -> Iterator[sqlite3.Connection]:
    repository.prepare()
    path = repository.own("state.db")
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > len(MIGRATIONS):
                raise UsageError(f"{path} was written by a newer Outrider: upgrade this one.")
            for step, statement in enumerate(MIGRATIONS[version:], version + 1):
                db.execute(statement)
                db.execute(f"PRAGMA user_version = {step}")
            yield db
    except sqlite3.Error as error:
        raise OutriderError(f"{path} can't be used ({error}): restore it, or move it away to start afresh.") from error
