"""A worker's clones. They are only a cache: each task finds its own as if it were new."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from outrider.base.config.settings import Settings
from outrider.base.errors import OutriderError
from outrider.base.folders import cache_folder
from outrider.base.locks import FolderLock
from outrider.base.progress import Say
from outrider.fleet.clones import Unfetched, bring, in_checkout, is_cloned
from outrider.fleet.kits import Kit
from outrider.loop.assembly import Parts
from outrider.loop.tasks.notes import Notes
from outrider.workbench.objects import Objects
from outrider.workbench.slots import Slot


@contextmanager
def clone_for(kit: Kit, settings: Settings, say: Say, halt: threading.Event) -> Iterator[Parts]:
    """The repository's own config is never read here."""
    with _free_place(cache_folder() / "fleet" / kit.source.key) as place:
        folder = place / kit.source.key.rpartition("-")[0]
        fetch = partial(bring, kit.source, seconds=settings.fleet.clone_timeout_sec, should_stop=halt.is_set)
        was_there = is_cloned(folder)
        try:
            _set_up(folder, kit, fetch)
        except OutriderError:  # a git that was killed may have spoilt it
            if not was_there or halt.is_set():
                raise
            fetch(folder, anew=True)
            _set_up(folder, kit, fetch)
        parts = Parts(folder, say, settings, halt=halt)
        _clear(parts)
        try:
            yield parts
        finally:
            with suppress(OutriderError):  # the next task meets that
                parts.bench.close()
                _clear(parts)
            parts.bench.objects.close()


@contextmanager
def _free_place(folder: Path) -> Iterator[Path]:
    for number in count():
        with FolderLock(place := folder / str(number)) as lock:
            try:
                lock.take(alone=True, wait=False)
            except BlockingIOError:
                continue
            yield place
            return


def _set_up(folder: Path, kit: Kit, fetch: Callable[[Path], None]) -> None:
    objects = Objects(folder / ".git")
    if not is_cloned(folder) or not objects.commit_of(kit.tip):
        fetch(folder)
        if not objects.commit_of(kit.tip):
            raise Unfetched(f"Its remote no longer has {kit.tip[:12]}.")
    objects.unpack(kit.objects)
    in_checkout(folder, "checkout", "--quiet", "--force", "--detach", kit.tip)
    in_checkout(folder, "clean", "-ffdxq")
    for key, value in zip(("user.name", "user.email"), kit.committer or (), strict=False):
        objects.git("config", "--", key, value)


def _clear(parts: Parts) -> None:
    parts.refs.unlock()
    for task in (notes := Notes(parts.bench)).tasks():
        notes.forget(task)
    for slot in Slot.all_in(parts.bench.slots):
        slot.release()
    for worktree in parts.bench.worktrees.existing():
        parts.bench.worktrees.remove(worktree)
    for ref in parts.refs.names("refs/outrider/work"):
        parts.refs.drop(ref)
