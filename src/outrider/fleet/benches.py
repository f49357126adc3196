"""A worker's clones. They are only a cache: each task finds its own as if it were new."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from outrider.base.config.settings import Settings
from outrider.base.errors import OutriderError
from outrider.base.folders import cache_folder
from outrider.base.locks import FolderLock
from outrider.fleet.clones import bring, in_checkout, is_cloned
from outrider.fleet.kits import Kit
from outrider.loop.objects import Objects
from outrider.loop.site import Say, Site


@contextmanager
def bench_for(kit: Kit, settings: Settings, say: Say, halt: threading.Event) -> Iterator[Site]:
    """The repository's own config is never read here."""
    with _free_place(cache_folder() / "fleet" / kit.source.key) as place:
        folder = place / kit.source.key.rpartition("-")[0]
        try:
            _set_up(folder, kit, settings, halt, is_new=not is_cloned(folder))
        except _Spoilt:  # as by a git that was killed
            shutil.rmtree(folder)
            _set_up(folder, kit, settings, halt, is_new=True)
        site = Site(folder, say, settings, halt=halt)
        _clear(site)
        try:
            yield site
        finally:
            with suppress(OutriderError):  # the next task meets that
                _clear(site)


class _Spoilt(Exception):
    pass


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


def _set_up(folder: Path, kit: Kit, settings: Settings, halt: threading.Event, is_new: bool) -> None:
    objects = Objects(folder / ".git")
    try:
        if is_new or not objects.commit_of(kit.tip):
            bring(kit.source, folder, settings.fleet.clone_timeout_sec, halt.is_set)
        if not objects.commit_of(kit.tip):
            raise OutriderError(f"Its remote no longer has {kit.tip[:12]}.")
        objects.unpack(kit.objects)
        in_checkout(folder, "checkout", "--quiet", "--force", "--detach", kit.tip)
        in_checkout(folder, "clean", "-ffdxq")
        for key, value in zip(("user.name", "user.email"), kit.committer or (), strict=False):
            objects.git("config", "--", key, value)
    except OutriderError:
        if is_new or halt.is_set():
            raise
        raise _Spoilt from None


def _clear(site: Site) -> None:
    site.refs.unlock()
    for worktree in site.worktrees.existing():
        site.worktrees.remove(worktree)
    for ref in site.refs.names("refs/outrider/work"):
        site.refs.drop(ref)
