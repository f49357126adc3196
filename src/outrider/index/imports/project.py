"""What a resolver may look at, and what it gives back."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from outrider.index.facts import Import, Outline
from outrider.index.files import LeftOut, read_source
from outrider.index.imports.paths import name_of


class Target(NamedTuple):
    place: str  # a file or a unit
    member: str  # the dotted name to look up there; "" for the place itself; a last part `*` means all members
    alias: str = ""  # the name that it gets if the statement spells none


class Project:
    """The indexed files. A link may depend on their paths, packages and roles, and on what `read` gives."""

    def __init__(self, db: sqlite3.Connection, root: Path) -> None:
        self._db, self._root = db, root
        self.manifests_read: set[str] = set()

    @cached_property
    def roles(self) -> dict[str, str]:
        """Every path, with its role."""
        return dict(self._db.execute("SELECT path, role FROM files"))

    def packages(self, *languages: str) -> dict[str, str]:
        """The files in these languages, each with its declared package."""
        marks = ", ".join("?" * len(languages))
        return dict(self._db.execute(f"SELECT path, package FROM files WHERE language IN ({marks})", languages))

    def outline(self, path: str) -> Outline:
        """Only the importing file's own, since a change to another would not bring its links up to date."""
        query = "SELECT outline FROM files JOIN contents USING (key) WHERE path = ?"
        return msgspec.msgpack.decode(self._db.execute(query, (path,)).fetchone()[0], type=Outline)

    def first(self, candidates: Iterable[str]) -> str | None:
        return next(filter(self.roles.__contains__, candidates), None)

    def ending_with(self, tail: str) -> list[str]:
        """The paths whose last parts are `tail`, sorted."""
        return [path for path in self._by_name.get(name_of(tail), ()) if path == tail or path.endswith(f"/{tail}")]

    def under_folders(self, names: Container[str], tail: str) -> list[str]:
        """The paths that are `tail` within a folder of one of these names; "" is the root."""
        return [path for path in self.ending_with(tail) if name_of(path.removesuffix(tail)[:-1]) in names]

    def read(self, path: str) -> str:
        """A manifest's text; empty if it is not indexed."""
        if path not in self.roles:
            return ""
        self.manifests_read.add(path)
        try:
            return read_source(self._root, path).decode()
        except LeftOut:  # it changed since the scan
            return ""

    def load(self, path: str, parse: Callable[[str], object]) -> dict[str, Any]:
        """A manifest's top table; empty if it is broken."""
        try:
            return as_table(parse(self.read(path)))
        except (ValueError, RecursionError):
            return {}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in sorted(self.roles):
            by_name.setdefault(name_of(path), []).append(path)
        return by_name


def as_table(value: object, *keys: str) -> dict[str, Any]:
    """The table under these keys; empty if there is anything else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


class Resolver(ABC):
    def __init__(self, project: Project) -> None:
        self.project = project

    @abstractmethod
    def resolve(self, path: str, statement: Import) -> Target | None:
        """None if what it names is not in the repository."""

    def resolve_all(self, path: str, statements: Sequence[Import]) -> list[Target | None]:
        return [self.resolve(path, statement) for statement in statements]

    def unit(self, path: str) -> str:
        """The unit that this file belongs to, if any."""
        return ""
