"""What git says of the time since a finding was made."""

import os
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from outrider.base import git


class Arrivals(NamedTuple):
    """The files that a commit did not have."""

    renamed: dict[str, str]  # new paths by old ones, where the rename is committed or staged
    paths: list[str]  # all of them, also the untracked


class History:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.arrivals_since = cache(self._arrivals_since)
        self.is_ancestor = cache(self._is_ancestor)

    @cached_property
    def head(self) -> str:
        """Empty outside git, and before the first commit."""
        return git.locate(self._root).head or ""

    def _is_ancestor(self, commit: str, of: str) -> bool:
        """A commit is its own ancestor. One that this clone lacks is no other's."""
        if commit == of:
            return True
        if not commit or not of:
            return False
        merge_base = git.Command(self._root, "merge-base", "--end-of-options", commit, of)
        try:
            return merge_base.output(allow_status=1).decode().strip() == commit
        except git.GitError:
            return False

    def _arrivals_since(self, commit: str) -> Arrivals:
        if not commit:
            return Arrivals({}, [])
        asked = ("--cached", "--name-status", "-z", "--end-of-options", commit, "--")
        try:
            renames = self._words("diff-index", "--find-renames", "--diff-filter=R", *asked)
            added = self._words("diff-index", "--no-renames", "--diff-filter=A", *asked)[1::2]
        except git.GitError:  # this clone lacks the commit, so any file may be new
            return Arrivals({}, self._words("ls-files", "-z") + self._untracked)
        return Arrivals(dict(zip(renames[1::3], renames[2::3], strict=True)), added + self._untracked)

    @cached_property
    def _untracked(self) -> list[str]:
        return self._words("ls-files", "-z", "--others", "--exclude-standard")

    def _words(self, *arguments: str) -> list[str]:
        return [os.fsdecode(word) for word in git.Command(self._root, *arguments).records()]
