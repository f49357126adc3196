"""A repository, and Outrider's own folder in it."""

import os
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.errors import GuardError, UsageError
from outrider.base.files import replace_file
from outrider.base.folders import state_folder

PRIMARY_RECORD = "primary"  # a file beside the loop's worktrees

_IGNORED = """\
# Outrider's working files stay out of git. What you write here is let in.
*
!/config.toml
!/competitors.yml
!/explore-constitution.md
!/templates/
!/templates/**
"""


class Repository(NamedTuple):
    root: Path  # the work tree that the user is in
    primary: Path  # the checkout that holds `.outrider/` for all of its work trees

    @classmethod
    def at(cls, folder: Path) -> "Repository":
        tree = git.locate(folder)
        shared = tree.git_folder
        if shared and shared.name == ".git":
            return cls(tree.root, shared.parent)
        # Git can't say which checkout a loop's worktree belongs to if its data lies elsewhere, as a submodule's does.
        record = tree.root.parent / PRIMARY_RECORD
        is_loops = shared and tree.root.is_relative_to(state_folder().resolve()) and record.exists()
        return cls(tree.root, Path(os.fsdecode(record.read_bytes())) if is_loops else tree.root)

    def own(self, *names: str) -> Path:
        """A path in `.outrider/`."""
        return self.inside(self.primary.joinpath(".outrider", *names))

    @property
    def is_autospec(self) -> bool:
        return (self.primary / ".autospec").is_dir()

    def named(self, *names: str) -> Path:
        """One of the files that autospec has too. They lie in its folder, where that exists."""
        return self.inside(self.primary.joinpath(".autospec", *names)) if self.is_autospec else self.own(*names)

    def inside(self, path: Path) -> Path:
        """A clone can bring links with it, which must not lead Outrider to read or write somewhere else."""
        if not any(path.resolve().is_relative_to(each.resolve()) for each in self):
            raise GuardError(f"{path} leads out of the repository through a symbolic link: remove the link.")
        return path

    def prepare(self) -> None:
        ignore = self.own(".gitignore")
        try:
            if not ignore.exists():
                replace_file(ignore, _IGNORED, 0o644)
        except OSError as error:
            raise UsageError(f"{ignore.parent} can't be written ({error.strerror}): use a writable checkout.") from None
