"""The indexed files. Each is looked up when it is asked for, so a query's cost does not grow with their number."""

import sqlite3
from collections.abc import Iterator, Mapping
from functools import cached_property

from outrider.index.roles import File

PACKAGE_FILES = ("__init__", "index", "mod", "init")


def module_of(path: str) -> str:
    """`a/b.py` and `a/b/__init__.py` are both `a/b`."""
    module = path.rpartition(".")[0]
    folder, _, name = module.rpartition("/")
    return folder if name in PACKAGE_FILES else module


def names_of(file: File) -> tuple[str, str | None]:
    """The two names that it is found by: its own, and its module's last."""
    return file.path.rpartition("/")[2], module_of(file.path).rpartition("/")[2] if file.language else None


class Catalogue(Mapping[str, File]):
    """By path, in their order."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._known: dict[str, File] = {}
        self._asked: set[str] = set()

    def __getitem__(self, path: str) -> File:
        if path not in self._known and path not in self._asked and "_paths" not in vars(self):
            self._asked.add(path)
            self._select("path = ?", path)
        return self._known[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def named(self, name: str) -> list[str]:
        return self._select("name = ?", name)

    def modules_named(self, name: str) -> list[str]:
        return self._select("module = ?", name)

    def has_source(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM files WHERE language != '' OR role = 'source' LIMIT 1").fetchone())

    @cached_property
    def _paths(self) -> list[str]:
        return self._select("TRUE")

    def _select(self, condition: str, *values: str) -> list[str]:
        query = f"SELECT path, language, role FROM files WHERE {condition} ORDER BY path"
        rows = self._db.execute(query, [value.encode(errors="replace").decode() for value in values])
        found = {row[0]: File(*row) for row in rows}
        self._known |= found
        return list(found)
