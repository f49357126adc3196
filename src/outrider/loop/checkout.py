"""Fast-forwarding the user's checkout, wholly or not at all.

Git replaces the files one by one, and stops where it is when the disk is full or a filter fails. So the files are
copied aside first, on the same disk. Putting them back is then a matter of renaming, which needs no room.
"""

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from outrider.base import git
from outrider.base.errors import OutriderError

_MERGE = ("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-squash", "--no-autostash")
_NO_UPKEEP = {"gc.auto": "0", "maintenance.auto": "false"}


def fast_forward(folder: Path, commit: str, changed: Sequence[str]) -> None:
    """`changed` are the paths in which `commit` differs. After a GitError or an OSError, all is as it was."""
    index = Path(_ask(folder, "rev-parse", "--path-format=absolute", "--git-path", "index"))
    with (
        tempfile.TemporaryDirectory(prefix=".outrider-undo-", dir=folder) as beside_files,
        tempfile.TemporaryDirectory(prefix="outrider-undo-", dir=index.parent) as beside_index,
    ):
        saved_files = _Saved([folder.resolve() / path for path in changed], Path(beside_files))
        saved_index = _Saved([index.resolve()], Path(beside_index))
        try:
            git.Command(folder, *_MERGE, commit, settings=_NO_UPKEEP, shielded=True).output()
        except git.GitError:
            if _ask(folder, "rev-parse", "HEAD") == commit:
                return
            is_index_moved = not _ask(folder, "diff-index", "--cached", "--name-only", commit)
            try:
                saved_files.put_back()
                if is_index_moved:  # else a change to it is another git's
                    saved_index.put_back()
            except OSError as error:
                raise OutriderError(
                    f"Git stopped half way in {folder}, and its files can't be put back ({error.strerror}): "
                    "mend that, then restore them with `git reset --hard`."
                ) from None
            raise


class _Saved:
    """Copies of those paths that are files now, and which of their folders do not exist yet."""

    def __init__(self, paths: Sequence[Path], store: Path) -> None:
        self._stamps = {path: _stamp(path) for path in paths}
        self._new_folders = {parent for path in paths for parent in path.parents if not _is_folder(parent)}
        self._copies = {path: store / str(number) for number, path in enumerate(paths) if self._stamps[path]}
        for path, copy in self._copies.items():
            shutil.copy2(path, copy, follow_symlinks=False)

    def put_back(self) -> None:
        touched = [path for path, stamp in self._stamps.items() if _stamp(path) != stamp]
        for path in touched:
            if _stamp(path):
                path.unlink()
        for folder in sorted(self._new_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        for path in touched:
            if path in self._copies:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._copies[path].rename(path)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    """It changes whenever the file or link is replaced. None if there is neither."""
    if not _is_folder(path.parent) or not os.path.lexists(path) or _is_folder(path):
        return None
    facts = path.lstat()
    return facts.st_ino, facts.st_ctime_ns, facts.st_size


def _is_folder(path: Path) -> bool:
    """Not one that a link leads to."""
    return path.is_dir() and path.resolve() == path


def _ask(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git.Command(folder, *arguments, shielded=True).output()).removesuffix("\n")
