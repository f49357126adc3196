"""Where an index lives, and how it stays whole while processes read it, update it and get killed.

    CACHE/index/REPOSITORY/shared.db    facts by content, and commits
                           TREE/tree.db the work tree's files and resolved imports
                           TREE/text/   its text index

Readers share the repository's lock and a writer holds it alone. An update commits the text index first, then both
databases in one transaction that records the text index's files. If they differ from that record, because a writer
was killed in between or something else wrote there, the work tree's part is built again from the shared facts.
"""

import os
import shutil
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import msgspec

from outrider.base.errors import OutriderError, UsageError
from outrider.base.locks import FolderLock
from outrider.index import links
from outrider.index.cache import Place, forget_unused_contents, remove_orphans
from outrider.index.history import HistoryUpdate, history_stamp
from outrider.index.scan import UNSETTLED, Listing, Scan
from outrider.index.snapshot import Snapshot
from outrider.index.text import TextWriter, create_text_index

T = TypeVar("T")
Progress = Callable[[int, int], None]  # files parsed, files to parse

_MOST_FILES_KEPT = 3000

_SHARED_SCHEMA = """
CREATE TABLE shared.contents (
    key BLOB PRIMARY KEY, package TEXT, imports BLOB, fields BLOB, outline BLOB, calls BLOB, terms BLOB
);
CREATE TABLE shared.commits (hash TEXT PRIMARY KEY, subject TEXT, paths BLOB) WITHOUT ROWID;
"""
_TREE_SCHEMA = """
CREATE TABLE stamps (path TEXT PRIMARY KEY, stamp INTEGER, left_out TEXT) WITHOUT ROWID;
CREATE TABLE files (path TEXT PRIMARY KEY, key BLOB, language TEXT, role TEXT, package TEXT, imports BLOB);
CREATE TABLE ancestors (hash TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT);
"""


class Kept:
    """A snapshot that outlives its query, with all that it has read, until a file changes. It is for one thread."""

    def __init__(self) -> None:
        self._state: object = None
        self._snapshot: Snapshot | None = None

    def snapshot(self, state: object, open_snapshot: Callable[[], Snapshot]) -> Snapshot:
        if not self._snapshot or state != self._state or self._snapshot.files_read() > _MOST_FILES_KEPT:
            self.close()
            self._state, self._snapshot = state, open_snapshot()
        return self._snapshot

    def close(self) -> None:
        if self._snapshot:
            self._snapshot.db.close()
        self._snapshot = None


def read_index(
    source: Path | Scan,
    work: Callable[[Snapshot], T],
    progress: Progress | None = None,
    rebuild: bool = False,
    kept: Kept | None = None,
) -> T:
    """Bring the index of the work tree at `source` up to date, and run `work` on it. `work` may be run twice."""
    scan = source if isinstance(source, Scan) else Scan(source)
    place = Place.of(scan.tree)
    try:
        listing = scan.listing()
        with FolderLock(place.repository) as lock, closing(Kept()) as own:
            store, kept = _Store(place, scan, listing, lock, progress or (lambda done, total: None)), kept or own
            if not rebuild:
                try:
                    return work(store.snapshot(kept))
                except BaseException as error:
                    if not _is_damage(error):
                        raise
            lock.take(alone=True)
            kept.close()
            place.clear()
            return work(store.snapshot(kept))
    except (OSError, sqlite3.OperationalError) as error:
        raise UsageError(
            f"The index in {place.repository} can't be written ({error}): free some space, or set OUTRIDER_HOME to a "
            "folder that you can write to."
        ) from error


def _is_damage(error: BaseException) -> bool:
    """Damaged data can fail in any way, tantivy's panics included. A real fault shows again after the rebuild."""
    return not isinstance(error, OutriderError | KeyboardInterrupt | SystemExit | MemoryError)


class _Store:
    def __init__(self, place: Place, scan: Scan, listing: Listing, lock: FolderLock, progress: Progress) -> None:
        self._place, self._tree, self._listing, self._lock, self._progress = place, scan.tree, listing, lock, progress
        stamps = msgspec.msgpack.encode(listing.stamps)
        self._wanted = {"files": f"{zlib.crc32(stamps)} {zlib.adler32(stamps)}", "history": history_stamp(scan.tree)}

    def snapshot(self, kept: Kept) -> Snapshot:
        self._lock.take(alone=False)
        if UNSETTLED in self._listing.stamps.values() or not (state := self._state()).items() >= self._wanted.items():
            self._lock.take(alone=True)
            self._update()
            state = self._state()
        tree, left_out = self._tree, self._listing.left_out
        return kept.snapshot(
            (tree, state, left_out), lambda: Snapshot(tree, self._connect(), self._place.text, left_out)
        )

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._place.tree / "tree.db")
        db.execute("ATTACH ? AS shared", (os.fsencode(self._place.shared),))
        return db

    def _state(self) -> dict[str, str]:
        """What the index was last brought up to; empty if it is absent, unfinished or was written by other code."""
        if not (self._place.is_current() and self._place.text.is_dir()):
            return {}
        with closing(self._connect()) as db:
            state = dict(db.execute("SELECT name, value FROM state"))
        return state if state.get("text") == self._text_stamp() else {}

    def _text_stamp(self) -> str:
        files = [each for each in os.scandir(self._place.text) if not each.name.startswith(".")]
        return repr(sorted((each.name, each.stat().st_size, each.stat().st_mtime_ns) for each in files))

    def _update(self) -> None:
        from outrider.index.update import Update

        state = self._state() or self._create()
        with closing(self._connect()) as db, db:
            history = None if state.get("history") == self._wanted["history"] else HistoryUpdate(db, self._tree)
            with TextWriter(self._place.text) as text:
                Update(db, text, self._tree.root).apply(self._listing.stamps, history, self._progress)
            db.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", self._wanted.items())
            db.execute("INSERT OR REPLACE INTO state VALUES ('text', ?)", (self._text_stamp(),))
            forget_unused_contents(db, self._place)
        remove_orphans(self._place)

    def _create(self) -> dict[str, str]:
        place = self._place
        is_new = not place.is_current()
        if is_new:
            place.clear()
        shutil.rmtree(place.tree, ignore_errors=True)
        place.create(self._tree)
        with closing(self._connect()) as db:
            db.execute("PRAGMA shared.page_size = 16384")
            db.executescript(f"BEGIN; {_SHARED_SCHEMA if is_new else ''} {_TREE_SCHEMA} {links.SCHEMA}; COMMIT")
        create_text_index(place.text)
        place.mark_current()
        return {}
