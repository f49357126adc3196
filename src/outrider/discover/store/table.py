"""The rows of `kept_findings`. None is ever deleted: what is stale here may hold on another branch."""

import sqlite3
from collections.abc import Callable, Mapping

import msgspec

from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.discover.store.records import Kept

Change = Callable[[Kept], Kept]

_decode = msgspec.json.Decoder(Kept).decode


def load(repository: Repository) -> list[Kept]:
    with reading(repository) as db:
        return [_decode(record) for (record,) in db.execute("SELECT record FROM kept_findings ORDER BY fingerprint")]


def row(repository: Repository, fingerprint: str) -> Kept | None:
    with reading(repository) as db:
        return _row(db, fingerprint)


def update(repository: Repository, changes: Mapping[str, Change], new_rows: Mapping[str, Kept] = {}) -> None:
    """Both are by fingerprint. A change is given its row as it is now, since another cycle may have written it.

    Where there is no row yet, the one in `new_rows` is added.
    """
    if not changes:
        return
    with transaction(repository) as db:
        for fingerprint, change in changes.items():
            old = _row(db, fingerprint)
            if kept := change(old) if old else new_rows.get(fingerprint):
                record = msgspec.json.encode(kept).decode()
                db.execute("INSERT OR REPLACE INTO kept_findings VALUES (?, ?)", (fingerprint, record))


def _row(db: sqlite3.Connection, fingerprint: str) -> Kept | None:
    found = db.execute("SELECT record FROM kept_findings WHERE fingerprint = ?", (fingerprint,)).fetchone()
    return _decode(found[0]) if found else None
