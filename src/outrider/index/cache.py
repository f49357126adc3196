"""The folders that indexes live in, and clearing out what is no longer needed."""

import hashlib
import os
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from outrider.base.folders import cache_folder
from outrider.base.git import WorkTree
from outrider.base.locks import FolderLock

_SPARE_CONTENTS = 2000


def _code_checksum() -> str:
    """An index is read only by the code that wrote it, so no change to that code can leave stale facts behind."""
    package, checksum = os.path.dirname(__file__), 0
    folders = [package + folder for folder in ("", "/imports", "/languages", "/languages/queries")]
    paths = [
        f"{folder}/{name}"
        for folder in folders
        for name in sorted(os.listdir(folder))
        if name.endswith((".py", ".scm"))
    ]
    for path in (*paths, f"{package}/../base/text.py"):
        with open(path, "rb") as file:
            checksum = zlib.crc32(file.read(), checksum)
    return f"{checksum:08x}"


FORMAT = _code_checksum()


def _folder_name(path: Path) -> str:
    return hashlib.sha1(os.fsencode(path), usedforsecurity=False).hexdigest()[:16]


def remove_folder(folder: Path) -> None:
    import shutil  # it loads three compression libraries

    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


class Place(NamedTuple):
    repository: Path
    tree: Path

    @classmethod
    def of(cls, tree: WorkTree) -> "Place":
        repository = cache_folder() / "index" / _folder_name(tree.git_folder or tree.root)
        return cls(repository, repository / _folder_name(tree.root))

    @property
    def shared(self) -> Path:
        return self.repository / "shared.db"

    @property
    def parsed(self) -> Path:
        return self.repository / "parsed"

    @property
    def text(self) -> Path:
        return self.tree / "text"

    def is_current(self) -> bool:
        return (self.repository / f"format-{FORMAT}").exists()

    def mark_current(self) -> None:
        (self.repository / f"format-{FORMAT}").touch()

    def create(self, tree: WorkTree) -> None:
        self.tree.mkdir()
        (self.tree / "root").write_bytes(os.fsencode(tree.root))
        (self.repository.parent / ".gitignore").write_text("*\n")  # the cache may lie inside a repository

    def clear(self) -> None:
        # The format's mark goes first, so that a half-cleared folder is never taken for an index.
        for entry in sorted(self.repository.iterdir(), key=lambda entry: not entry.name.startswith("format-")):
            if entry.is_dir():
                remove_folder(entry)
            else:
                entry.unlink()


def remove_orphans(own: Place) -> None:
    """Remove the indexes of work trees that are gone. The caller holds its own repository's lock."""
    gone = []
    for record in own.repository.parent.glob("*/*/root"):
        with suppress(OSError):
            if not os.path.isdir(record.read_bytes()):
                gone.append(Place(record.parent.parent, record.parent))
    for place in gone:
        with suppress(OSError), FolderLock(place.repository) as lock:
            if place.repository != own.repository:
                lock.take(alone=True, wait=False)
            remove_folder(place.tree)
            if not any(place.repository.glob("*/root")):
                place.clear()
                place.repository.rmdir()


def forget_unused_contents(db: sqlite3.Connection, place: Place) -> None:
    """Other branches' contents are kept up to twice the work tree's own; past that, the older half goes."""
    (stored,) = db.execute("SELECT count(*) FROM contents").fetchone()
    (in_use,) = db.execute("SELECT count(*) FROM files").fetchone()
    if stored <= 3 * in_use + _SPARE_CONTENTS:
        return
    used = set(db.execute("SELECT key FROM files"))
    for other in set(place.repository.glob("*/tree.db")) - {place.tree / "tree.db"}:
        with suppress(sqlite3.Error), closing(sqlite3.connect(other)) as other_db:
            used.update(other_db.execute("SELECT key FROM files"))
    unused = [key for key in db.execute("SELECT key FROM contents ORDER BY rowid") if key not in used]
    db.executemany("DELETE FROM contents WHERE key = ?", unused[: len(unused) // 2])
    kept = {key.hex() for (key,) in db.execute("SELECT key FROM contents")}
    for file in place.parsed.glob("*"):
        if file.name not in kept:
            file.unlink()
