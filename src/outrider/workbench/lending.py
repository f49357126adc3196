"""Untracked files of the user's checkout that a command expects at their place in its worktree."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from outrider.base import git


def untracked_among(paths: Iterable[Path], checkout: Path) -> list[Path]:
    """Relative to the checkout. A folder counts only if git tracks nothing in it."""
    inside = [path.relative_to(checkout) for path in paths if checkout in path.parents and path.exists()]
    if not inside:
        return []
    listing = git.Command(checkout, "ls-files", "-z", "--", *(f":(literal){name}" for name in inside))
    tracked = [Path(os.fsdecode(record)) for record in listing.records()]
    return [name for name in inside if not any(file.is_relative_to(name) for file in tracked)]


@contextmanager
def lent(names: Iterable[Path], checkout: Path, worktree: Path) -> Iterator[None]:
    """As links, and only for the while, so that they never count as part of a change."""
    links = []
    try:
        for name in names:
            link = worktree / name
            if link.parent.resolve() == link.parent and not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(checkout / name)
                links.append(link)
        yield
    finally:
        for link in links:
            if link.parent.resolve() == link.parent and link.is_symlink():
                link.unlink()
