"""The user's uncommitted edits, as a tree."""

import os
import stat
from pathlib import Path

from outrider.base import git
from outrider.index.languages import language_of
from outrider.workbench.bench import Workbench
from outrider.workbench.objects import FILE_MODE, Blob

_PROGRAM_MODE = "100755"


def with_edits(bench: Workbench, head: str) -> str:
    """The tree of `head`, with the tracked files as they are now, and the new ones that hold code."""
    root, objects = bench.repository.root, bench.objects

    def listed(*arguments: str) -> list[str]:
        return list(map(os.fsdecode, git.Command(root, *arguments, settings=git.filters_off(root)).records()))

    edited = listed("diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules", head, "--")
    edited += filter(language_of, listed("ls-files", "-z", "--others", "--exclude-standard"))
    filtered = bench.filters.of(edited, [head])  # such a file must not be stored in clear
    plain = [path for path in edited if path not in filtered and not (root / path).is_symlink()]

    def stored(file: Path) -> Blob | None:
        if not file.is_file():
            return None
        return objects.store(file.read_bytes(), _PROGRAM_MODE if file.stat().st_mode & stat.S_IXUSR else FILE_MODE)

    return objects.overlay(head, {path: stored(root / path) for path in plain})
