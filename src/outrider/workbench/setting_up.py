"""Setting a slot up, and telling whether that still holds for another tree."""

import os
import time
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from posixpath import join, normpath
from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.wording import series
from outrider.ecosystems.files import INSTALLED, is_lock_file, only_registers_tests, steers_set_up
from outrider.ecosystems.records import Commands, Part
from outrider.ecosystems.table import ecosystem_of
from outrider.index.roles import role
from outrider.workbench.bench import Workbench
from outrider.workbench.large_files import fill_large_files
from outrider.workbench.objects import SUBMODULE_MODE, Objects
from outrider.workbench.slots import Prepared, Slot
from outrider.workbench.submodules import fill_submodules
from outrider.workbench.worktrees import remove_path


class Failure(NamedTuple):
    part: Part
    why: str
    withheld: str = ""  # what confinement kept from it that is the likely cause


def steering_changes(objects: Objects, old: str, new: str, commands: Commands) -> list[str]:
    """The changed files that say what set-up installs."""
    inputs = {normpath(join(part.folder, path)) for part in commands.projects for path in part.inputs}
    return [
        change.path
        for change in objects.changes(old, new)
        if (steers_set_up(change.path) or change.path in inputs or change.path in commands.setup)
        and not only_registers_tests(change.path, objects.read(old, change.path), objects.read(new, change.path))
    ]


class SetUp:
    def __init__(self, bench: Workbench, slot: Slot, commands: Commands) -> None:
        self._bench, self._objects, self._slot, self._commands = bench, bench.objects, slot, commands

    def reuse_for(self, tree: str) -> bool:
        """Says whether the last set-up holds for this tree too. If so, the slot now has that tree's files."""
        prepared = self._slot.prepared
        if not prepared or prepared.surroundings != self._bench.surroundings(self._commands):
            return False
        if not all(map(self._objects.has_tree, (prepared.tree, prepared.built_for))):
            return False
        if steering_changes(self._objects, prepared.tree, tree, self._commands) or self._needs_filling(prepared, tree):
            return False
        spoilt = self._slot.hold(tree)
        if spoilt and self._rebuilds and not any(map(_is_installed, spoilt)):  # tests may overwrite what set-up built
            self._slot.record(replace(prepared, read=None))
            return True
        return not spoilt

    def afresh(self, tree: str) -> Failure | None:
        """With the network, in an emptied slot."""
        slot, bench, worktree = self._slot, self._bench, self._slot.worktree
        slot.empty()
        worktree.fill(tree)
        large_files = self._fill(tree)
        commands = bench.detector.set_up_at(tree, self._commands)
        runner = bench.runner(worktree, commands)
        (probe := slot.own / "probe").unlink(missing_ok=True)
        probe.write_bytes(b".")
        for part in commands.projects:
            if part.is_borrowed and (ecosystem := ecosystem_of(part)):
                ecosystem.borrow(part, runner.places(part))
            if why := runner.set_up(part, part.setup):
                return Failure(part, why)
        read = self._files_read(tree, probe) if self._rebuilds else frozenset[bytes]()
        if self._rebuilds and not all(map(is_lock_file, worktree.modified())):
            read = None
        filled = tuple(map(os.fsencode, large_files))
        tree, surroundings = self._objects.tree_of(tree), bench.surroundings(self._commands)
        slot.record(prepared := Prepared(surroundings, tree, time.time(), {}, filled, read, tree))
        slot.record(replace(prepared, left=slot.survey(tree)))
        if commands.setup and read is not None:
            worktree.fill(tree)  # an installer may have rewritten its lock file
        return None

    def needs_rebuilding(self, tree: str) -> bool:
        prepared = self._slot.prepared
        if not prepared or not self._rebuilds:
            return False
        if prepared.read is None:
            return True
        changed, known = self._objects.changes(prepared.built_for, tree), self._objects.paths(prepared.tree)
        kinds = {_kind_of(os.fsdecode(name)) for name in prepared.read}
        return any(
            os.fsencode(change.path) in prepared.read if change.path in known else _kind_of(change.path) in kinds
            for change in changed
        )

    def rebuild(self, tree: str) -> bool:
        """Without the network. Says whether that worked. Nothing that it writes reaches a later tree."""
        slot, prepared = self._slot, self._slot.prepared
        assert prepared
        slot.record(None)
        for name in sorted(prepared.rebuilt, reverse=True):
            remove_path(slot.worktree.folder / os.fsdecode(name))
        runner = self._bench.runner(slot.worktree, self._commands)
        if any(runner.set_up(part, part.rebuild, network=False) for part in self._commands.projects):
            return False
        slot.record(prepared)
        now = slot.survey(tree)
        written = {name: stamp for name, stamp in now.items() if prepared.left.get(name) != stamp}
        gone = prepared.left.keys() - now.keys()
        kept = {name: stamp for name, stamp in prepared.left.items() if name not in written and name not in gone}
        after = replace(prepared, left=kept, rebuilt=written, built_for=self._objects.tree_of(tree))
        slot.record(None if any(map(_is_installed, (*written, *gone))) else after)
        return True

    @property
    def _rebuilds(self) -> bool:
        return any(part.rebuild for part in self._commands.projects)

    def _fill(self, tree: str) -> list[str]:
        """Submodules and large files. Gives the latter."""
        bench, worktree = self._bench, self._slot.worktree
        if empty := list(fill_submodules(self._objects, tree, bench.checkout, worktree.folder)):
            names = series(str(folder.relative_to(bench.checkout)) for folder in empty)
            bench.say_once(f"These submodules stay empty until you run `git submodule update --init`: {names}.")
        filled, lacking = fill_large_files(self._objects, tree, worktree)
        if lacking:
            bench.say_once(f"These files stay pointers until you run `git lfs fetch`: {series(lacking)}.")
        worktree.overlook(filled)
        return filled

    def _needs_filling(self, prepared: Prepared, tree: str) -> bool:
        return any(
            os.fsencode(change.path) in prepared.large_files
            or any(blob and blob.mode == SUBMODULE_MODE for blob in (change.old, change.new))
            or self._objects.data(change.new).startswith(b"version https://git-lfs")
            for change in self._objects.changes(prepared.tree, tree)
        )

    def _files_read(self, tree: str, probe: Path) -> frozenset[bytes] | None:
        """A file system notes the first reading of a new file. `probe` shows whether this one does."""
        probe.read_bytes()
        if not _was_read(probe):
            return None
        return frozenset(map(os.fsencode, _read_among(self._objects.paths(tree), self._slot.worktree.folder)))


def _read_among(paths: set[str], folder: Path) -> Iterator[str]:
    return (path for path in paths if not os.path.lexists(folder / path) or _was_read(folder / path))


def _was_read(file: Path) -> bool:
    facts = file.lstat()
    return facts.st_atime_ns > facts.st_mtime_ns


def _kind_of(path: str) -> tuple[str, str]:
    """A new file counts as read if set-up has read others like it."""
    return role(path), PurePosixPath(path).suffix


def _is_installed(name: bytes) -> bool:
    steps = map(PurePosixPath, os.fsdecode(name).split("/"))
    return any(step.match(pattern.strip("/")) for step in steps for pattern in INSTALLED)
