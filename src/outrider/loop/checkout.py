"""Fast-forwarding the user's checkout, wholly or not at all.

Git replaces the files one by one, and stops where it is when the disk is full, a filter fails or it is killed. So the
files are copied aside first, on the same disk. Putting them back is then a matter of renaming, which needs no room.
The record of the copies lies in git's own folder, where no clone can bring one, and outlasts a crash.
"""

import json
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.errors import GuardError, OutriderError
from outrider.base.files import replace_file

_MERGE = ("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-squash", "--no-autostash")
_NO_UPKEEP = {"gc.auto": "0", "maintenance.auto": "false"}


def fast_forward(folder: Path, commit: str, changed: Sequence[str]) -> None:
    """`changed` are the paths in which `commit` differs. After a GitError or an OSError, all is as it was."""
    undo_interrupted(folder)
    undo = _Undo(folder)
    try:
        undo.save(commit, changed)
        git.Command(folder, *_MERGE, commit, settings=_NO_UPKEEP, shielded=True).output()
    except git.GitError:
        if _ask(folder, "rev-parse", "HEAD") != commit:
            undo.put_back(spare_edits=False)
            raise
    finally:
        undo.clear()


def undo_interrupted(folder: Path) -> None:
    """Puts back what a fast-forward had written when it was killed. A file that was edited since stays as it is."""
    undo = _Undo(folder)
    if not undo.exists():
        return
    if undo.index_lock.exists():  # that git may still be at work
        raise GuardError(
            f"busy: a promotion was cut off in {folder}, and git's lock is still there: "
            f"if no git is running, remove {undo.index_lock}. Then run this again."
        )
    try:
        undo.put_back(spare_edits=True)
    finally:
        undo.clear()


class _Undo:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        index = Path(_ask(folder, "rev-parse", "--path-format=absolute", "--git-path", "index"))
        self._index, self.index_lock = index.resolve(), index.with_name("index.lock")
        self._beside_files, self._beside_index = self._folder / ".outrider-undo", index.with_name("outrider-undo")
        self._copies, self._record = self._beside_files / "copies", self._beside_index / "record.json"

    def exists(self) -> bool:
        return self._beside_index.exists()

    def save(self, commit: str, changed: Sequence[str]) -> None:
        self._beside_index.mkdir()
        self._beside_files.mkdir(mode=0o700)
        (self._beside_files / ".gitignore").write_text("*\n")
        self._copies.mkdir()
        record = {
            "old": _ask(self._folder, "rev-parse", "HEAD"),
            "new": commit,
            "files": _Saved.of(self._folder, changed, self._copies),
            "index": _Saved.of(self._index.parent, [self._index.name], self._beside_index),
        }
        replace_file(self._record, json.dumps(record))

    def put_back(self, spare_edits: bool) -> None:
        if not self._record.exists():  # git was never started
            return
        record = json.loads(self._record.read_bytes())
        if spare_edits and _ask(self._folder, "rev-parse", "HEAD") != record["old"]:
            return
        is_index_moved = not _ask(self._folder, "diff-index", "--cached", "--name-only", record["new"])

        def is_gits_work(name: str) -> bool:
            return not spare_edits or _is_as_git_left_it(self._folder, name, record["new"])

        try:
            _Saved(*record["files"]).put_back(self._folder, self._copies, is_gits_work)
            if is_index_moved:  # else a change to it is another git's
                _Saved(*record["index"]).put_back(self._index.parent, self._beside_index, lambda name: True)
        except OSError as error:
            raise OutriderError(
                f"Git stopped half way in {self._folder}, and its files can't be put back ({error.strerror}): "
                "mend that, then restore them with `git reset --hard`."
            ) from None

    def clear(self) -> None:
        """The record goes first, as it is wrong without the copies, and those before what hides them from git."""
        self._record.unlink(missing_ok=True)
        for store in (self._copies, self._beside_files, self._beside_index):
            shutil.rmtree(store, ignore_errors=True)


class _Saved(NamedTuple):
    """How some paths under a root were. Those that were files have a copy in the store, under their number."""

    stamps: dict[str, str]
    new_folders: list[str]  # that did not exist yet

    @classmethod
    def of(cls, root: Path, names: Sequence[str], store: Path) -> "_Saved":
        stamps = {name: _stamp(root / name) for name in names}
        for number, (name, stamp) in enumerate(stamps.items()):
            if stamp:
                shutil.copy2(root / name, store / str(number), follow_symlinks=False)
        folders = {parent for name in names for parent in Path(name).parents}
        return cls(stamps, [str(folder) for folder in folders if not _is_folder(root / folder)])

    def put_back(self, root: Path, store: Path, may_replace: Callable[[str], bool]) -> None:
        copies = {name: store / str(number) for number, (name, stamp) in enumerate(self.stamps.items()) if stamp}
        back_already = {name for name, copy in copies.items() if not os.path.lexists(copy)}
        touched = [name for name, stamp in self.stamps.items() if _stamp(root / name) != stamp]
        touched = [name for name in touched if name not in back_already and may_replace(name)]
        for name in touched:
            if _stamp(root / name):
                (root / name).unlink()
        for folder in sorted(self.new_folders, reverse=True):
            with suppress(OSError):
                (root / folder).rmdir()
        for name in touched:
            if name in copies:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                copies[name].rename(root / name)


def _is_as_git_left_it(folder: Path, name: str, commit: str) -> bool:
    """Removed, or written wholly or in part as that commit has it."""
    if not _stamp(path := folder / name):
        return True
    content = os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()
    try:
        return git.Command(folder, "cat-file", "--filters", f"{commit}:{name}").output().startswith(content)
    except git.GitError:  # the commit has no such file
        return False


def _stamp(path: Path) -> str:
    """It changes whenever the file or link is replaced. "" if there is neither."""
    if not _is_folder(path.parent) or not os.path.lexists(path) or _is_folder(path):
        return ""
    facts = path.lstat()
    return f"{facts.st_ino} {facts.st_ctime_ns} {facts.st_size}"


def _is_folder(path: Path) -> bool:
    """Not one that a link leads to."""
    return path.is_dir() and path.resolve() == path


def _ask(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git.Command(folder, *arguments, shielded=True).output()).removesuffix("\n")
