"""Files under one of git's clean filters, such as git-crypt's or LFS's.

Worktrees hold such a file as git stores it, since filters are off there: no agent sees its content, and none can make
git run a script that it has changed. So Outrider commits one only if the user's filter would leave it as it is.
"""

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from outrider.base import git
from outrider.base.text import printable
from outrider.base.wording import series
from outrider.workbench.objects import LINK_MODE, Changed, Objects
from outrider.workbench.worktrees import Worktree

_FILTER_SECONDS = 30
_NO_FILTER = ("unspecified", "unset", "set")


class Filters:
    """Its answers give each file that they name with its filter's name."""

    def __init__(self, objects: Objects, checkout: Path) -> None:
        self._objects, self._checkout = objects, checkout

    def of(self, paths: Sequence[str], trees: Iterable[str]) -> dict[str, str]:
        """Those that have a filter, by the attributes in any of these trees or in the checkout."""
        if not paths:
            return {}
        found: dict[str, str] = {}
        trees_by_attributes = {self._attribute_files(tree, paths): tree for tree in trees}
        trees_by_attributes.pop((), None)
        with tempfile.TemporaryDirectory(prefix="outrider-") as scratch:
            index = f"{scratch}/index"
            for tree in trees_by_attributes.values():
                self._objects.git("read-tree", tree, index=index)
                found |= _attribute(self._checkout, paths, "--cached", index=index)
        return found | _attribute(self._checkout, paths)

    def in_clear(self, changes: Sequence[Changed], trees: Iterable[str]) -> dict[str, str]:
        """The files that these changes store without their filter."""
        files = [change for change in changes if change.new and change.new.mode != LINK_MODE]
        filters = self.of([file.path for file in files], trees)
        return {
            path: filters[path]
            for path, _, blob in files
            if path in filters and not self._passes_unchanged(path, filters[path], self._objects.data(blob))
        }

    def in_a_worktree(self, worktree: Worktree, changed: Sequence[str], trees: Sequence[str]) -> dict[str, str]:
        """Of an agent's changes since `trees[0]`, those that may not be committed."""
        files = [path for path in changed if worktree.is_file(path) and not (worktree.folder / path).is_symlink()]
        new_attributes = {
            path: self._objects.store((worktree.folder / path).read_bytes()) if path in files else None
            for path in changed
            if os.path.basename(path).lower() == ".gitattributes"
        }
        filters = self.of(changed, [*trees, self._objects.overlay(trees[0], new_attributes)])
        refused = {
            path: name
            for path, name in filters.items()
            if path in files and not self._passes_unchanged(path, name, (worktree.folder / path).read_bytes())
        }
        # A filtered file that was removed may have become one of those, under a new name.
        removed = {path: name for path, name in filters.items() if not worktree.is_file(path)}
        return refused | removed if refused else {}

    def _attribute_files(self, tree: str, paths: Sequence[str]) -> tuple[tuple[str, str], ...]:
        """Those that bear on these paths, each with its text."""
        names = {str(folder / ".gitattributes") for path in paths for folder in Path(path).parents}
        return tuple((name, text) for name in sorted(names) if (text := self._objects.read(tree, name)))

    def _passes_unchanged(self, path: str, filter_name: str, content: bytes) -> bool:
        """The filter runs in the user's checkout, as for `git add`. One that is missing or fails passes nothing."""
        if _attribute(self._checkout, [path]).get(path) != filter_name:
            return False

        def hashed(settings: dict[str, str]) -> bytes:
            words = ("hash-object", f"--path={path}", "--stdin")
            hashing = git.Command(self._checkout, *words, stdin=content, settings=settings, shielded=True)
            return hashing.output(seconds=_FILTER_SECONDS)

        try:
            return hashed({f"filter.{filter_name}.required": "true"}) == hashed(git.filters_off(self._checkout))
        except git.GitError:
            return False


def objection(filtered: dict[str, str]) -> str:
    return f"Git stores these files through a filter, so they may not be written: {described(filtered)}."


def described(filtered: dict[str, str]) -> str:
    return series(printable(f"{path} (filter={name})") for path, name in filtered.items())


def _attribute(checkout: Path, paths: Sequence[str], *options: str, index: str = "") -> dict[str, str]:
    asked = git.Command(
        checkout,
        *("check-attr", "-z", "--stdin", *options, "filter"),
        stdin=os.fsencode("".join(f"{path}\0" for path in paths)),
        settings={"core.splitIndex": "false", "core.sparseCheckout": "false"} if index else {},
        variables={"GIT_INDEX_FILE": index} if index else {},
        shielded=True,
    )
    fields = [os.fsdecode(field) for field in asked.records()]
    return {path: name for path, name in zip(fields[::3], fields[2::3], strict=True) if name not in _NO_FILTER}
