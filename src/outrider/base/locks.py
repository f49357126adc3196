"""A lock between processes, which the system releases when its holder dies."""

import fcntl
import os
from pathlib import Path


class FolderLock:
    """Locks a folder, which it makes if need be. Whoever holds it alone may remove the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._descriptor: int | None = None
        self._alone = False

    def take(self, alone: bool, wait: bool = True) -> None:
        """Others may come in between while a shared lock becomes a sole one. Without `wait`: BlockingIOError."""
        while not self._alone:
            if self._descriptor is None:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._descriptor = os.open(self._folder, os.O_RDONLY)
            fcntl.flock(self._descriptor, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | (0 if wait else fcntl.LOCK_NB))
            if self._folder.exists() and os.path.samestat(os.fstat(self._descriptor), self._folder.stat()):
                self._alone = alone
                return
            self.release()

    def __enter__(self) -> "FolderLock":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor, self._alone = None, False
