"""A repository, and Outrider's own folder in it."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.errors import GuardError, unwritable
from outrider.base.files import replace_file
from outrider.base.folders import cache_folder, state_folder
from outrider.base.identity import has_private_folder, make_private_folder, private_folder
from outrider.base.tracked import folded, tracked_in

PRIMARY_RECORD = "primary"  # a file beside the loop's worktrees
DATABASE_FILES = ("state.db", "state.db-journal", "state.db-wal", "state.db-shm")

# People write these, and may commit them. `config/trust.py` says what they may do.
_AUTHORED = ("config.toml", "competitors.yml", "explore-constitution.md", "templates")
# Outrider writes these. Any other name is set aside too when git tracks it, but with no notice.
_WORKING = (
    *DATABASE_FILES, "loop", "explore", "style-normalization", "written", "replaced", "explore-mode.json",
    "explore-loop.json", "explore-summary.md", "explore-specialists.json", "explore-qa-gate.json", "qa-verdict.json",
)  # fmt: skip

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
        # Git can't say which checkout a loop's worktree belongs to if its data lies elsewhere, as a submodule's does.
        place = folder.resolve()
        record = place.parent / PRIMARY_RECORD
        loops = ((folder / "loops").resolve() for folder in (state_folder(), cache_folder()))
        if record.exists() and place.parent.parent.parent in loops:
            return cls(place, Path(os.fsdecode(record.read_bytes())))
        return cls.of(git.locate(folder))

    @classmethod
    def of(cls, tree: git.WorkTree) -> "Repository":
        shared = tree.git_folder
        return cls(tree.root, shared.parent if shared and shared.name == ".git" else tree.root)

    def own(self, *names: str) -> Path:
        """A path in `.outrider/`, or in the state folder if a clone has brought something in its place."""
        return self._place(".outrider", names)

    @property
    def is_autospec(self) -> bool:
        return (self.primary / ".autospec").is_dir()

    def named(self, *names: str) -> Path:
        """One of the files that autospec has too. They lie in its folder, where that exists."""
        return self._place(".autospec" if self.is_autospec else ".outrider", names)

    @property
    def loop_folder(self) -> Path:
        """For the loop's worktrees and checkpoints."""
        return state_folder() / "loops" / hashlib.sha256(os.fsencode(self.primary)).hexdigest()[:12]

    @property
    def loop_cache(self) -> Path:
        """For its packages, prepared worktrees and runs of the tests."""
        return (cache_folder() / "loops" / self.loop_folder.name).resolve()

    def is_set_aside(self, name: str) -> bool:
        """Whether this entry of `.outrider/` is kept in the state folder."""
        return self.own(name) != self.primary / ".outrider" / name

    def is_brought(self, path: Path) -> bool:
        """Whether git tracks this path in Outrider's folders, something in it, or a link or submodule above it."""
        if not path.is_relative_to(self.primary):
            return False
        parts = folded(path.relative_to(self.primary))
        return any(parts[: len(other)] == other[: len(parts)] for other in tracked_in(self.primary))

    def ignored_paths(self) -> list[str]:
        """What git tracks where Outrider would keep its working files, and tracked links that lead out."""
        found = set()
        for parts, path in tracked_in(self.primary).items():
            is_in_the_way = len(parts) == 1 or parts[1] in _WORKING
            if is_in_the_way or (parts[1] in _AUTHORED and not self._holds(self.primary / path)):
                found.add("/".join(path.split("/")[:2]))
        return sorted(found)

    def inside(self, path: Path) -> Path:
        """A link must not lead Outrider to read or write somewhere else."""
        if not self._holds(path) and not path.is_relative_to(state_folder() / "checkouts"):
            raise GuardError(f"{path} leads out of the repository through a symbolic link: remove the link.")
        return path

    def prepare(self) -> None:
        """Makes the folders that working files are written to."""
        folder = self.primary / ".outrider"
        try:
            if self.ignored_paths():
                self._aside(".outrider").mkdir(parents=True, exist_ok=True)
            if (".outrider",) not in tracked_in(self.primary) and not os.path.lexists(folder / ".gitignore"):
                replace_file(self.inside(folder / ".gitignore"), _IGNORED, 0o644)
        except OSError as error:
            raise unwritable(folder, error, "use a writable checkout") from None

    def _place(self, folder: str, names: tuple[str, ...]) -> Path:
        usual = self.primary.joinpath(folder, *names)
        if names and names[0] in _AUTHORED:
            is_set_aside = self.is_brought(usual) and not self._holds(usual)
        else:
            is_set_aside = self._is_taken(folder, names[:1])
        return self._aside(folder).joinpath(*names) if is_set_aside else self.inside(usual)

    def _is_taken(self, folder: str, entry: tuple[str, ...]) -> bool:
        if not entry:
            return (folder,) in tracked_in(self.primary)
        usual = self.primary.joinpath(folder, *entry)
        # SQLite would play a stranger's journal into the user's database.
        belonging = map(usual.with_name, DATABASE_FILES) if entry == ("state.db",) else [usual]
        if any(map(self.is_brought, belonging)):
            return True
        # What was set aside stays in use after git has taken the stranger's file away again.
        if usual.exists() or not has_private_folder(self.primary):
            return False
        return private_folder(self.primary).joinpath(folder, *entry).exists()

    def _aside(self, folder: str) -> Path:
        return make_private_folder(self.primary) / folder

    def _holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if any(map(os.path.islink, (real, *real.parents))):  # links that go round in a circle
            return False
        return any(real.is_relative_to(tree.resolve()) for tree in self)
