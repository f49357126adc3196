"""Paths relative to the repository's root, which is itself ""."""

import posixpath
from collections.abc import Iterable, Iterator


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def stem_of(path: str) -> str:
    return name_of(path).partition(".")[0]


def child(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def join(folder: str, relative: str) -> str:
    """A result that leaves the repository begins with `..` or `/`, and so names no indexed file."""
    joined = posixpath.normpath(posixpath.join(folder, relative))
    return "" if joined == "." else joined


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, the root last."""
    while path:
        path = folder_of(path)
        yield path


def shared_depth(path: str, other: str) -> int:
    """How many leading folders the two have in common."""
    return posixpath.commonprefix([path, other]).count("/")


def nearest(path: str, candidates: Iterable[str]) -> str | None:
    """The candidate that shares most folders with `path`, then the shallowest."""
    return min(
        candidates,
        key=lambda candidate: (-shared_depth(path, candidate), candidate.count("/"), candidate),
        default=None,
    )
