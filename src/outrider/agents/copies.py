"""A throw-away copy of a work tree, for a reader that nothing else keeps from writing."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from outrider.base.confinement.trees import copy_files, listed_files

_MOST_FILES_EACH = 500  # a larger tree takes too long to copy for every reader

Stamps = dict[str, tuple[int, int, int]]


class Copy:
    """Holds what git lists, as it is on disk, and no link that leads out of it."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.folder, self._root = folder, root
        self._lock = threading.Lock()
        names = listed_files(root)
        links = {name for name in names if os.path.islink(f"{root}/{name}")}
        self.is_shared = len(names) > _MOST_FILES_EACH
        self.is_spoilt = False
        copy_files(root, folder, [name for name in names if name not in links])
        for name in links:
            if (target := Path(os.path.realpath(root / name))).is_relative_to(root):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).symlink_to(folder / target.relative_to(root))
        self._known = self._stamps()

    def counterpart(self, word: str) -> str:
        """A word of a command, with a copied file for the user's own: a script finds the repository from its path."""
        copied = f"{self.folder}{word.removeprefix(str(self._root))}"
        return copied if f"{word}/".startswith(f"{self._root}/") and os.path.exists(copied) else word

    def changed(self) -> list[str]:
        """The files that changed since this was last asked."""
        with self._lock:
            before, self._known = self._known, self._stamps()
            changed = sorted({path for path, _ in before.items() ^ self._known.items()})
            self.is_spoilt |= bool(changed)
            return changed

    def _stamps(self) -> Stamps:
        stamps: Stamps = {}
        start = len(str(self.folder)) + 1
        for folder, _, names in os.walk(self.folder):
            for path in (f"{folder}/{name}" for name in names):
                with suppress(OSError):  # another reader may be removing it
                    status = os.lstat(path)
                    stamps[path[start:]] = (status.st_size, status.st_ctime_ns, status.st_ino)
        return stamps
