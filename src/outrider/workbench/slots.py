"""Worktrees that outlast a task, so that what set-up has installed and the tests have built serves the next.

Git knows a slot only while it is in use. Whatever ran in it, it is cleared before each run: see `leftovers.py`.
"""

import os
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from posixpath import basename, dirname, join

import msgspec
from msgspec import Struct

from outrider.base.locks import FolderLock
from outrider.ecosystems.files import BUILT
from outrider.workbench import leftovers
from outrider.workbench.leftovers import Stamps
from outrider.workbench.pruning import UNSAVED, USED
from outrider.workbench.worktrees import Worktrees, remove_path

_OLDEST_SET_UP = 7 * 86_400  # seconds; packages that no lock file pins move on


class Prepared(Struct, frozen=True):
    """What set-up has done in a slot."""

    surroundings: str
    tree: str  # on which it ran with the network
    made_at: float
    left: Stamps
    large_files: tuple[bytes, ...]  # tracked, but filled in
    read: frozenset[bytes] | None  # the tracked files that it read; None if that can't tell when to build again
    built_for: str  # the tree on which it last ran at all
    rebuilt: Stamps = {}  # what it has written since, without the network


class Slot:
    def __init__(self, worktrees: Worktrees, name: str) -> None:
        self.name, self.worktree, self._worktrees = name, worktrees.named(name), worktrees
        self.own = worktrees.folder / name  # out of the reach of what runs in the worktree
        self._record, self._index, self._aside = self.own / "prepared", self.own / "index", self.own / "built"
        self._in_use = ExitStack()
        self._prepared: Prepared | None = None

    @classmethod
    def free(cls, worktrees: Worktrees, kind: str, commit: str) -> "Slot":
        """The first of its kind that nobody uses."""
        slots = (cls(worktrees, f"{kind}-{number}") for number in count(1))
        slot = next(slot for slot in slots if slot.take())
        try:
            slot._open(commit)
        except BaseException:
            slot._in_use.close()
            raise
        return slot

    @classmethod
    def all_in(cls, worktrees: Worktrees) -> list["Slot"]:
        return [cls(worktrees, path.parent.name) for path in sorted(worktrees.folder.glob(f"*/{USED}"))]

    @property
    def prepared(self) -> Prepared | None:
        return self._prepared

    def take(self) -> bool:
        lock = self._in_use.enter_context(FolderLock(self.own))
        with suppress(BlockingIOError):
            lock.take(alone=True, wait=False)
            if not self.has_unsaved_work:
                return True
        self._in_use.close()
        return False

    @property
    def is_in_use(self) -> bool:
        with FolderLock(self.own) as lock, suppress(BlockingIOError):
            lock.take(alone=True, wait=False)
            return False
        return True

    def close(self) -> None:
        """One with an agent's unsaved work stays as it is."""
        with self._in_use:
            if not self.has_unsaved_work:
                if not self._aside.exists():
                    self._save_index()
                self._worktrees.detach(self.worktree)

    def release(self) -> None:
        """After a crash, once whatever an agent wrote in it is saved."""
        self._worktrees.detach(self.worktree)
        self.has_unsaved_work = False

    @property
    def has_unsaved_work(self) -> bool:
        return (self.own / UNSAVED).exists()

    @has_unsaved_work.setter
    def has_unsaved_work(self, has: bool) -> None:
        if has:
            (self.own / UNSAVED).touch()
        else:
            (self.own / UNSAVED).unlink(missing_ok=True)

    def record(self, prepared: Prepared | None) -> None:
        self._prepared = prepared
        self._record.unlink(missing_ok=True)
        if prepared:
            self._record.write_bytes(msgspec.msgpack.encode(prepared))

    def empty(self) -> None:
        self.record(None)
        self.worktree.restore_link()
        for path in (self._aside, self._index, self.worktree.git_folder / "index"):
            remove_path(path)
        for path in self.worktree.folder.iterdir():
            if path.name != ".git":
                remove_path(path)

    def hold(self, tree: str) -> list[bytes]:
        """Its files become exactly that tree's, beside what set-up left. Gives what of that is no longer as it was."""
        tracked, prepared = self._worktrees.objects.paths(tree), self._prepared
        left = prepared.left | prepared.rebuilt if prepared else {}
        was_lent = self._aside.exists()
        self.worktree.restore_link()
        try:
            spoilt = leftovers.clear(self.worktree.folder, tracked, left, () if was_lent else self.built_in(tracked))
        except PermissionError:
            self.empty()
            spoilt = list(left)
        self.worktree.fill(tree)
        if was_lent:
            _move(self.built_in(tracked), self._aside, self.worktree.folder)
            remove_path(self._aside)
        return spoilt + [name for name in map(os.fsencode, tracked) if left.get(name) and name not in self.large_files]

    def survey(self, tree: str) -> Stamps:
        tracked = self._worktrees.objects.paths(tree)
        filled = set(map(os.fsdecode, self.large_files))
        return leftovers.survey(self.worktree.folder, tracked - filled, self.built_in(tracked))

    def lend(self, tree: str) -> None:
        """To an agent or a hook. What the tests have built goes aside, so that no later run gets theirs."""
        self._save_index()
        self._aside.mkdir()
        _move(self.built_in(self._worktrees.objects.paths(tree)), self.worktree.folder, self._aside)

    def copy_built(self, tree: str) -> None:
        """While it is lent: its borrower need not build everything again."""
        for name in self.built_in(self._worktrees.objects.paths(tree)):
            target = self.worktree.folder / name
            if (self._aside / name).is_dir() and target.resolve() == target and not os.path.lexists(target):
                shutil.copytree(self._aside / name, target, symlinks=True)

    @staticmethod
    def built_in(tracked: Collection[str]) -> list[str]:
        """The folders in which build tools keep their results."""
        found = {join(dirname(path), name) for path in tracked for name in BUILT.get(basename(path), ())}
        starts = tuple(f"{folder}/" for folder in found)
        inside = [f"{path}/" for path in tracked if f"{path}/".startswith(starts)]
        return sorted(folder for folder in found if not any(path.startswith(f"{folder}/") for path in inside))

    @property
    def large_files(self) -> tuple[bytes, ...]:
        return self._prepared.large_files if self._prepared else ()

    def _open(self, commit: str) -> None:
        (self.own / USED).touch()
        self._worktrees.attach(self.worktree, commit)
        with suppress(OSError, msgspec.DecodeError):
            prepared = msgspec.msgpack.decode(self._record.read_bytes(), type=Prepared)
            if time.time() - prepared.made_at < _OLDEST_SET_UP:
                shutil.copy2(self._index, self.worktree.git_folder / "index")
                self._prepared = prepared

    def _save_index(self) -> None:
        """It tells git which files need no writing, and a build tool goes by the times of those."""
        with suppress(FileNotFoundError):
            shutil.copy2(self.worktree.git_folder / "index", self.own / "index.new")
            (self.own / "index.new").replace(self._index)


def _move(names: list[str], source: Path, target: Path) -> None:
    for old, new in _real_folders(names, source, target):
        new.parent.mkdir(parents=True, exist_ok=True)
        remove_path(new)
        old.rename(new)


def _real_folders(names: list[str], source: Path, target: Path) -> Iterator[tuple[Path, Path]]:
    for old, new in ((source / name, target / name) for name in names):
        if old.is_dir() and old.resolve() == old and new.parent.resolve() == new.parent:
            yield old, new
