"""Bringing a work tree's index up to date with its files."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from outrider.index.analysing import analysing
from outrider.index.catalogue import names_of
from outrider.index.content import Content, content_key
from outrider.index.files import LeftOut, has_generated_name, read_source
from outrider.index.history import HistoryUpdate
from outrider.index.jobs import Job
from outrider.index.languages import indexed_language
from outrider.index.links import update_links
from outrider.index.roles import File, role_of
from outrider.index.scan import UNSETTLED
from outrider.index.text import TextWriter

_decode_fields = msgspec.msgpack.Decoder(dict[str, str]).decode


class Update:
    """Changes to an index's files and commits. The caller commits them."""

    def __init__(self, db: sqlite3.Connection, text: TextWriter, root: Path) -> None:
        self._db, self._text, self._root = db, text, root
        self._changed: set[str] = set()
        self._reshaped = False

    def apply(
        self, stamps: dict[str, int], history: HistoryUpdate | None, progress: Callable[[int, int], None]
    ) -> None:
        db, root = self._db, self._root
        known = dict(db.execute("SELECT path, stamp FROM stamps"))
        touched = {path: stamp for path, stamp in stamps.items() if stamp == UNSETTLED or known.get(path) != stamp}
        for path in known.keys() - stamps.keys():
            db.execute("DELETE FROM stamps WHERE path = ?", (path,))
            self._remove(path)
        db.executemany("INSERT OR REPLACE INTO stamps VALUES (?, ?, NULL)", touched.items())

        can_reuse = db.execute("SELECT 1 FROM contents").fetchone()
        jobs = list(filter(None, map(self._reuse if can_reuse else self._first_job, sorted(touched))))
        with analysing(root, jobs) as results:
            if history:
                history.apply(self._text)
            for done, (job, result) in enumerate(results, 1):
                if isinstance(result, Content):
                    db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?, ?, ?, ?, ?, ?, ?)", result)
                    self._add(job.path, job.language, *result[:5])
                else:
                    self._leave_out(job.path, result)
                progress(done, len(jobs))
        if self._changed:
            update_links(db, root, self._changed, self._reshaped)

    def _first_job(self, path: str) -> Job | None:
        """With no contents stored, reading a file here would only keep the workers waiting."""
        with suppress(OSError):
            if "." in path.rpartition("/")[2][1:]:  # else its first line tells its language
                return Job(path, indexed_language(path), os.lstat(f"{self._root}/{path}").st_size)
        return self._reuse(path)

    def _reuse(self, path: str) -> Job | None:
        """Settle the file without parsing if that can be done; else give the job that parses it."""
        try:
            source = read_source(self._root, path)
        except LeftOut as reason:
            self._leave_out(path, str(reason))
            return None
        language = indexed_language(path, source[:200].partition(b"\n")[0])
        key = content_key(path, source, language)
        if self._db.execute("SELECT 1 FROM files WHERE path = ? AND key = ?", (path, key)).fetchone():
            return None
        stored = "SELECT is_generated, package, imports, fields FROM contents WHERE key = ?"
        if row := self._db.execute(stored, (key,)).fetchone():
            self._add(path, language, key, *row)
            return None
        return Job(path, language, len(source))

    def _add(
        self, path: str, language: str, key: bytes, is_generated: bool, package: str, imports: bytes, fields: bytes
    ) -> None:
        before = self._db.execute("SELECT package, imports, language FROM files WHERE path = ?", (path,)).fetchone()
        if before:
            self._text.remove_file(path)
        # Like borrowed code, generated code ranks low, and no one is to fault it or edit it.
        file = File(path, language, "vendored" if is_generated or has_generated_name(path) else role_of(path, language))
        row = (path, key, language, file.role, *names_of(file), package, imports)
        self._db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._text.add_file(file, _decode_fields(fields))
        self._reshaped |= not before or before[0] != package
        # Most edits leave the links as they are. Rust's also depend on the file's inline modules.
        is_manifest = self._db.execute("SELECT 1 FROM manifests WHERE path = ?", (path,)).fetchone()
        if before != (package, imports, language) or language == "rust" or is_manifest:
            self._changed.add(path)

    def _leave_out(self, path: str, reason: str) -> None:
        self._db.execute("UPDATE stamps SET left_out = ? WHERE path = ?", (reason, path))
        self._remove(path)

    def _remove(self, path: str) -> None:
        if self._db.execute("DELETE FROM files WHERE path = ?", (path,)).rowcount:
            self._text.remove_file(path)
            self._changed.add(path)
            self._reshaped = True
