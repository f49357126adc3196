"""`.outrider/state.db`, which owns the facts that outlast a run."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from outrider.base.carrying import carry_over
from outrider.base.errors import OutriderError, UsageError
from outrider.base.identity import keep_private
from outrider.base.migrations import MIGRATIONS
from outrider.base.repository import DATABASE_FILES, Repository

_LOCK_SECONDS = 60

_DAMAGED = "restore it, or move it away to start afresh"
_CHECK_RIGHTS = "check that you may write to it and to its folder, and that the disk has room"
# By SQLite's result code. Only a file that is damaged may be given up.
_REMEDIES = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_FULL: "free some space on its disk, and run this again",
    sqlite3.SQLITE_IOERR: "check that its disk has room and works, and run this again",
    sqlite3.SQLITE_BUSY: "another program holds it, so close that or wait for it",
    sqlite3.SQLITE_LOCKED: "another program holds it, so close that or wait for it",
    sqlite3.SQLITE_READONLY: _CHECK_RIGHTS,
    sqlite3.SQLITE_CANTOPEN: _CHECK_RIGHTS,
    sqlite3.SQLITE_PERM: _CHECK_RIGHTS,
}


@contextmanager
def transaction(repository: Repository) -> Iterator[sqlite3.Connection]:
    repository.prepare()
    path = repository.own("state.db")
    with _opened(path) as db:
        db.execute("BEGIN IMMEDIATE")
        version = _migrate(db, path)
        carry_over(repository, db, version)
        yield db


@contextmanager
def reading(repository: Repository) -> Iterator[sqlite3.Connection]:
    """It changes no data. Where there is no state yet, its tables are empty; an older one is migrated in memory."""
    path = repository.own("state.db")
    is_there = path.exists()
    with _opened(path if is_there else None) as db, ExitStack() as copies:
        db.execute("BEGIN")
        version = _version(db)
        current = db
        if version != len(MIGRATIONS):
            current = copies.enter_context(closing(sqlite3.connect(":memory:")))
            db.backup(current)
            _migrate(current, path)
        if is_there or repository.is_set_aside("state.db"):
            with suppress(UsageError):  # all but the rights can be read with no state folder to write to
                carry_over(repository, current, version)
        yield current


@contextmanager
def _opened(path: Path | None) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=_LOCK_SECONDS)) as db, db:
            if path:
                for name in DATABASE_FILES:  # SQLite gives a new journal the rights of its database
                    keep_private(path.with_name(name))
            yield db
    except sqlite3.Error as error:
        remedy = remedy_for(error, "`outrider validate --fast` checks it")
        raise OutriderError(f"{path or 'The state'} can't be used ({error})", remedy=remedy) from error


def remedy_for(error: object, otherwise: str) -> str:
    """For an error of SQLite's."""
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return _REMEDIES.get(primary_code, otherwise)


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: sqlite3.Connection, path: Path) -> int:
    """Gives the version that it had."""
    version = _version(db)
    if version > len(MIGRATIONS):
        raise UsageError(f"{path} was written by a newer Outrider", remedy="upgrade this one")
    for step, statement in enumerate(MIGRATIONS[version:], version + 1):
        db.execute(statement)
        db.execute(f"PRAGMA user_version = {step}")
    return version
