"""Where an index lives, and how it stays whole while processes read it, update it and get killed.

    CACHE/index/REPOSITORY/shared.db    facts by content, and commits
                           parsed/      the facts of skimmed files that queries have needed, by content
                           TREE/tree.db the work tree's files and resolved imports
                           TREE/text/   its text index

Readers share the repository's lock and a writer holds it alone. An update commits the text index first, then both
databases in one transaction that records the text index's files. If they differ from that record, because a writer
was killed in between or something else wrote there, the work tree's part is built again from the shared facts.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from outrider.base.errors import OutriderError, UsageError
from outrider.base.git import WorkTree
from outrider.base.locks import FolderLock
from outrider.index import links
from outrider.index.cache import Place, forget_unused_contents, remove_folder, remove_orphans
from outrider.index.history import HistoryUpdate, history_stamp
from outrider.index.scan import Listing, Scan, Scanning
from outrider.index.snapshot import Snapshot
from outrider.index.text import TextWriter, create_text_index

T = TypeVar("T")
Progress = Callable[[int, int], None]  # files parsed, files to parse

_MOST_FILES_KEPT = 3000

_SHARED_SCHEMA = """
CREATE TABLE shared.contents (
    key BLOB PRIMARY KEY, is_generated INTEGER, package TEXT, imports BLOB, fields BLOB,
    outline BLOB, calls BLOB, terms BLOB
);
CREATE TABLE shared.commits (hash TEXT PRIMARY KEY, subject TEXT, paths BLOB) WITHOUT ROWID;
"""
_TREE_SCHEMA = """
CREATE TABLE stamps (path TEXT PRIMARY KEY, stamp INTEGER, left_out TEXT) WITHOUT ROWID;
CREATE TABLE files (
    path TEXT PRIMARY KEY, key BLOB, language TEXT, role TEXT, name TEXT, module TEXT, package TEXT, imports BLOB
);
CREATE INDEX files_by_name ON files (name);
CREATE INDEX files_by_module ON files (module);
CREATE TABLE ancestors (hash TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT);
"""


class _State(NamedTuple):
    tree: WorkTree
    stored: dict[str, str]
    left_out: dict[str, str]


class Kept:
    """A snapshot that outlives its query, with all that it has read, until a file changes. It is for one thread."""

    def __init__(self) -> None:
        self._state: _State | None = None
        self._snapshot: Snapshot | None = None

    def snapshot(self, state: _State, open_snapshot: Callable[[], Snapshot]) -> Snapshot:
        if not self._snapshot or state != self._state or self._snapshot.files_read() > _MOST_FILES_KEPT:
            self.close()
            self._state, self._snapshot = state, open_snapshot()
        return self._snapshot

    def last(self, stored: Callable[[], dict[str, str]]) -> Snapshot | None:
        """The one that is kept, unless another process has updated the index since."""
        return self._snapshot if self._state and self._state.stored == stored() else None

    def close(self) -> None:
        if self._snapshot:
            self._snapshot.db.close()
        self._snapshot = None


def read_index(
    source: Path | Scanning,
    work: Callable[[Snapshot], T],
    progress: Progress | None = None,
    rebuild: bool = False,
    kept: Kept | None = None,
) -> T:
    """Bring the index of the work tree at `source` up to date, and run `work` on it. `work` may be run twice."""
    scan = Scan(source) if isinstance(source, Path) else source
    place = Place.of(scan.tree)
    try:
        with FolderLock(place.repository) as lock, closing(Kept()) as own:
            store, kept = _Store(place, scan, lock, progress or (lambda done, total: None)), kept or own
            if not rebuild:
                try:
                    return store.read(kept, work)
                except BaseException as error:
                    if not _is_damage(error):
                        raise
            lock.take(alone=True)
            kept.close()
            place.clear()
            return store.read(kept, work)
    except (OSError, sqlite3.OperationalError) as error:
        raise UsageError(
            f"The index in {place.repository} can't be written ({error}): free some space, or set OUTRIDER_HOME to a "
            "folder that you can write to."
        ) from error


def read_own_index(root: Path, work: Callable[[Snapshot], T], progress: Progress | None = None) -> T:
    """The same with submodules left out, for whatever reports on the repository's code or changes it."""
    return read_index(Scan(root, enters_submodules=False), work, progress)


def _read(snapshot: Snapshot, work: Callable[[Snapshot], T]) -> T:
    with snapshot.db:
        snapshot.db.execute("BEGIN")  # or SQLite locks its files for each statement
        return work(snapshot)


def _is_damage(error: BaseException) -> bool:
    """Damaged data can fail in any way, tantivy's panics included. A real fault shows again after the rebuild."""
    return not isinstance(error, OutriderError | KeyboardInterrupt | SystemExit | MemoryError)


class _Store:
    def __init__(self, place: Place, scan: Scanning, lock: FolderLock, progress: Progress) -> None:
        self._place, self._scan, self._tree, self._lock, self._progress = place, scan, scan.tree, lock, progress

    @cached_property
    def _listing(self) -> Listing:
        return self._scan.listing()

    @cached_property
    def _wanted(self) -> dict[str, str]:
        return {"files": self._listing.checksum, "history": history_stamp(self._tree)}

    def read(self, kept: Kept, work: Callable[[Snapshot], T]) -> T:
        """Mostly nothing has changed, so a kept snapshot is read while the files are still being listed."""
        self._lock.take(alone=False)
        early: list[T] = []
        if last := kept.last(self._state):
            with suppress(Exception):  # it may have met a changed file; a real fault shows again
                early.append(_read(last, work))
        snapshot = self._snapshot(kept)
        return early[0] if early and snapshot is last else _read(snapshot, work)

    def _snapshot(self, kept: Kept) -> Snapshot:
        if not self._listing.checksum or not (state := self._state()).items() >= self._wanted.items():
            self._lock.take(alone=True)
            kept.close()
            self._update()
            state = self._state()
        tree, left_out = self._tree, self._listing.left_out
        return kept.snapshot(
            _State(tree, state, left_out), lambda: Snapshot(tree, self._connect(), self._place, left_out)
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
        files = [entry for entry in os.scandir(self._place.text) if not entry.name.startswith(".")]
        return repr(sorted((entry.name, entry.stat().st_size, entry.stat().st_mtime_ns) for entry in files))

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
        remove_folder(place.tree)
        place.create(self._tree)
        with closing(self._connect()) as db:
            db.execute("PRAGMA shared.page_size = 16384")
            db.executescript(f"BEGIN; {_SHARED_SCHEMA if is_new else ''} {_TREE_SCHEMA} {links.SCHEMA}; COMMIT")
        create_text_index(place.text)
        place.mark_current()
        return {}
