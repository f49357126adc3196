"""A checkout's own folder in the user's state folder."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from outrider.base.errors import unwritable
from outrider.base.files import replace_file
from outrider.base.folders import cache_folder, state_folder
from outrider.base.locks import FolderLock
from outrider.base.tracked import git_folder_of

_ID_FILE = "outrider-id"


def private_folder(checkout: Path) -> Path:
    """It stays the same when the checkout is moved, and a new clone in the same place gets another."""
    name = hashlib.sha256(_identity(checkout)).hexdigest()[:32]
    return state_folder() / "checkouts" / name


def has_private_folder(checkout: Path) -> bool:
    """Asking this writes nothing."""
    if (checkout / ".git").exists() and not (git_folder_of(checkout) / _ID_FILE).exists():
        return False
    return private_folder(checkout).is_dir()


def make_private_folder(checkout: Path) -> Path:
    """It also closes the state and cache folders to others, since a loop keeps copies of the code in both."""
    folder = private_folder(checkout)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(state_folder(), error, "set OUTRIDER_HOME to another folder") from None
    keep_private(state_folder())
    with suppress(OSError):  # whoever needs the cache says what is wrong with it
        cache_folder().mkdir(parents=True, exist_ok=True)
    keep_private(cache_folder())
    return folder


def keep_private(path: Path) -> None:
    with suppress(OSError):  # it is absent, or on a disk that can only be read
        mode = path.stat().st_mode
        if mode & 0o077:
            path.chmod(mode & 0o700)


def _identity(checkout: Path) -> bytes:
    """A random word among git's own data, which no clone copies. Where it can't be kept, the path must do."""
    if not (checkout / ".git").exists():
        return os.fsencode(checkout)
    file = git_folder_of(checkout) / _ID_FILE
    try:
        if not file.exists():
            with FolderLock(file.parent) as lock:
                lock.take(alone=True)
                if not file.exists():
                    replace_file(file, f"{os.urandom(16).hex()}\n", 0o644)
        return file.read_bytes()
    except OSError:
        return os.fsencode(checkout)
