"""Untracked files of the user's checkout that a command expects at their place in its worktree."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from outrider.base import git
from outrider.base.config import included
from outrider.base.repository import Repository
from outrider.base.text import decode
from outrider.ecosystems.files import INSTALLED, LITTER
from outrider.workbench.worktrees import remove_path


def untracked_among(paths: Iterable[Path], checkout: Path) -> list[Path]:
    """Relative to the checkout. A folder counts only if git tracks nothing in it."""
    inside = [path.relative_to(checkout) for path in paths if checkout in path.parents and path.exists()]
    if not inside:
        return []
    listing = git.Command(checkout, "ls-files", "-z", "--", *(f":(literal){name}" for name in inside))
    tracked = [Path(os.fsdecode(record)) for record in listing.records()]
    return [name for name in inside if not any(file.is_relative_to(name) for file in tracked)]


def included_files(repository: Repository) -> list[Path]:
    """The ignored files that a trusted `.worktreeinclude` names."""
    if not (path := included.include_file(repository)) or not included.is_trusted(repository, path):
        return []
    with tempfile.NamedTemporaryFile(prefix="outrider-") as patterns:
        Path(patterns.name).write_text(decode(path.read_bytes()), "utf-8")
        named = _ignored(repository.primary, f"--exclude-from={patterns.name}")
    ignored = set(_ignored(repository.primary, "--exclude-standard")) if named else set()
    files = [Path(name) for name in named if name in ignored and not name.endswith("/")]
    return [file for file in files if file.parts[0] != ".outrider" and not (repository.primary / file).is_symlink()]


def ignored_files_named_in(text: str, checkout: Path, lent_files: Sequence[Path]) -> list[str]:
    """Those that a runner's error may be about: by a file's name, or a module's."""
    words = set(re.findall(r"[\w-]+", text))
    of_tools = {pattern.strip("/*") for pattern in (*INSTALLED, *LITTER, ".outrider", ".autospec")}
    ignored = [Path(name) for name in _ignored(checkout, "--exclude-standard", "--directory")]
    own = [path for path in ignored if of_tools.isdisjoint((*path.parts, path.suffix)) and path not in lent_files]
    by_name = [path for path in own if re.search(rf"(?<![\w.]){re.escape(path.name)}(?![\w-])", text)]
    return list(map(str, by_name or [path for path in own if path.stem in words]))


def _ignored(checkout: Path, *options: str) -> list[str]:
    return list(map(os.fsdecode, git.Command(checkout, "ls-files", "-z", "--others", "--ignored", *options).records()))


@contextmanager
def lent(linked: Iterable[Path], copied: Iterable[Path], checkout: Path, worktree: Path) -> Iterator[None]:
    """Only for the while, so that they never count as part of a change, and no agent's own program sees them."""
    placed = []
    try:
        for name, is_a_copy in ({**dict.fromkeys(copied, True), **dict.fromkeys(linked, False)}).items():
            place = worktree / name
            if place.parent.resolve() == place.parent and not os.path.lexists(place) and (checkout / name).exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                placed.append(place)
                if is_a_copy:
                    shutil.copy2(checkout / name, place)
                else:
                    place.symlink_to(checkout / name)
        yield
    finally:
        for place in placed:
            if place.parent.resolve() == place.parent:
                remove_path(place)
