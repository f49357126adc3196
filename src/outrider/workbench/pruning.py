"""Keeping the loop's caches within their age and size. All that is removed here is made again when it is needed."""

import os
import time
from contextlib import suppress
from pathlib import Path

from outrider.base.errors import OutriderError
from outrider.base.locks import FolderLock
from outrider.workbench.worktrees import PREFIX, remove_path

USED = "used"  # a file in a repository's cache, and in each slot, whose time says when
UNSAVED = "unsaved"  # a file in a slot that has an agent's unsaved work
_DAY = 86_400


def prune(own: Path, most_days: int, most_bytes: float) -> None:
    """Of all repositories beside `own`, and that: the least recently used first, and none that is in use."""
    caches = sorted(filter(Path.is_dir, own.parent.glob("*")), key=_last_use, reverse=True)
    for cache in caches:
        idle_slots = [used.parent for used in cache.glob(f"slots/*/{USED}") if _is_old(used.parent, most_days)]
        _remove(cache, [cache] if _is_old(cache, most_days) else [*idle_slots, *map(_worktree_of, idle_slots)])
    measured = own.parent / "measured"
    if caches and (not measured.exists() or time.time() - measured.stat().st_mtime > _DAY):  # it takes seconds
        measured.touch()
        total = 0
        for cache in caches:
            if total + (size := _size_of(cache)) <= most_bytes or not _remove(cache, [cache]):
                total += size


def _remove(cache: Path, folders: list[Path]) -> bool:
    if not folders:
        return False
    with FolderLock(cache) as lock, suppress(BlockingIOError, OutriderError):
        lock.take(alone=True, wait=False)
        if not any(cache.glob(f"slots/*/{UNSAVED}")):
            for folder in folders:
                remove_path(folder)
            return True
    return False


def _worktree_of(slot: Path) -> Path:
    return slot.with_name(f"{PREFIX}{slot.name}")


def _last_use(folder: Path) -> float:
    with suppress(OSError):
        return (folder / USED if (folder / USED).exists() else folder).stat().st_mtime
    return 0


def _is_old(folder: Path, most_days: int) -> bool:
    return time.time() - _last_use(folder) > most_days * _DAY


def _size_of(folder: Path) -> int:
    total = 0
    for place, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += os.lstat(f"{place}/{name}").st_size
    return total
