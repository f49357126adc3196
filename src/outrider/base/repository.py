"""A repository, and Outrider's own folder in it."""

from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.errors import GuardError, UsageError
from outrider.base.files import replace_file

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
        return cls(tree.root, shared.parent if shared and shared.name == ".git" else tree.root)

    def own(self, *names: str) -> Path:
        """A path in `.outrider/`."""
        return self.inside(self.primary.joinpath(".outrider", *names))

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
