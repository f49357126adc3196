"""Turning meaning on and off for a repository."""

import os
import sqlite3
from pathlib import Path

from outrider.base import git
from outrider.base.errors import UsageError
from outrider.base.locks import FolderLock
from outrider.index.cache import remove_folder
from outrider.index.meaning import model, vectors_folder
from outrider.index.store import Progress

_MOST_THREADS = 8


def prepare(folder: Path, source: str = "", progress: Progress | None = None) -> int:
    """Returns once all vectors are made, with the number of files. Without a `source`, a model that is here is kept."""
    from outrider.index.meaning.update import update

    tree = git.locate(folder)
    if source or not model.is_fetched():
        model.fetch(source or model.DEFAULT)
    try:
        return update(tree, min(os.cpu_count() or 1, _MOST_THREADS), progress or (lambda done, total: None), wait=True)
    except (OSError, sqlite3.OperationalError) as error:
        raise UsageError(f"{vectors_folder(tree)} can't be written ({error})", remedy="free some space") from None


def forget(folder: Path) -> None:
    """The model stays, for other repositories."""
    if (own := vectors_folder(git.locate(folder))).is_dir():
        with FolderLock(own) as lock:
            lock.take(alone=True)
            remove_folder(own)
