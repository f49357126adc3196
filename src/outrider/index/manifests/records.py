"""What manifests and lock files say, in one shape for all ecosystems."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from outrider.index.gaps import GapCheck
from outrider.index.locations import Location

Ecosystem = Literal["PyPI", "npm", "crates.io", "Go"]  # as OSV spells them


class Dependency(NamedTuple):
    ecosystem: Ecosystem
    name: str  # in the registry; normalised for PyPI
    place: Location  # with its `code`
    version: str = ""  # if it is exact
    wanted: str = ""  # the range, as written
    alias: str = ""  # what the code calls it, if it is renamed
    direct: bool = True
    dev: bool = False
    private: bool = False  # from git, a path or another registry
    held: bool = False  # a comment, a marker or a renaming suggests that an old version is meant
    requires: tuple[str, ...] = ()  # in a lock file

    @property
    def still_there(self) -> GapCheck | None:
        code = self.place.code.strip()
        return GapCheck("present", code, self.place.path) if code else None


class Manifest(NamedTuple):
    ecosystem: Ecosystem
    path: str
    dependencies: Sequence[Dependency] = ()
    name: str = ""  # of the project itself
    is_lock: bool = False
    includes: Sequence[str] = ()  # the paths of further requirement files
    computed: bool = False  # some of its dependencies are known only by running it
    other_index: bool = False  # any of its dependencies may come from a private index

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


def python_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
