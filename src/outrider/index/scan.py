"""Which files a work tree has now. Light to import, so that they are listed while the rest is being loaded."""

import marshal
import os
import stat
import time
import zlib
from pathlib import Path
from typing import NamedTuple, Protocol

from outrider.base import git
from outrider.base.errors import UsageError
from outrider.base.folders import cache_folder

MOST_FILES = 500_000
UNSETTLED = 0  # the stamp of a file that changed so lately that its times might not show a further change

_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
# A folder outside git seldom has ignore rules of its own.
_IGNORED_OUTSIDE_GIT = ("node_modules", ".venv", "venv", "__pycache__", ".tox", ".hg", ".svn")


class Listing(NamedTuple):
    packed: bytes  # the stamps, which only an update needs one by one
    checksum: str  # "" while a file is unsettled
    left_out: dict[str, str]  # all but the regular files, with the reason

    @property
    def stamps(self) -> dict[str, int]:
        """For each regular file, a number that changes when the file does."""
        return dict(marshal.loads(self.packed))


class Scanning(Protocol):
    """A scan that is under way."""

    @property
    def tree(self) -> git.WorkTree: ...

    def listing(self) -> Listing: ...


class Scan:
    """Starts listing the files at once; `listing` waits for the result."""

    def __init__(self, folder: Path, enters_submodules: bool = True) -> None:
        self.tree, self._enters_submodules = git.locate(folder), enters_submodules
        self._started = _start_listing(self.tree.root) if self.tree.git_folder else []

    def listing(self) -> Listing:
        root, stamps, left_out = self.tree.root, dict[str, int](), dict[str, str]()
        submodules: list[str] = []
        for names in map(git.Command.records, self._started) if self._started else [_outside_git(root)]:
            submodules += _stamp(root, names, stamps, left_out)
        while submodules:
            path = submodules.pop()
            if not self._enters_submodules or os.path.realpath(root / path) != str(root / path):
                left_out[path] = "submodule"
                continue
            try:
                submodules += _stamp(root, _in_submodule(root, path), stamps, left_out)
            except git.GitError:
                left_out[path] = "a submodule that git can't read"
        packed = marshal.dumps(stamps, 2)  # later versions also record which strings are shared
        checksum = "" if UNSETTLED in stamps.values() else f"{zlib.crc32(packed)} {zlib.adler32(packed)}"
        return Listing(packed, checksum, left_out)


def _start_listing(folder: Path, *options: str) -> list[git.Command]:
    """The tracked files, and the others. Listing runs no filter."""
    untracked = git.Command(folder, *options, *_UNTRACKED)  # the slower one starts first
    return [git.Command(folder, *options, "ls-files", "-z"), untracked]


def _in_submodule(root: Path, path: str) -> list[bytes]:
    # Its config can't move the work tree elsewhere, and git doesn't take a broken one for a folder of its parent.
    commands = _start_listing(root / path, "--git-dir=.git", "--work-tree=.")
    return [f"{path}/".encode() + name for command in commands for name in command.records()]


def _outside_git(root: Path) -> list[bytes]:
    """Git applies the folder's ignore rules when it is lent an empty repository."""
    import tempfile

    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as empty:
        git.Command(Path(empty), "init", "--quiet", "--bare", "--template=").output()

        def below(folder: bytes) -> list[bytes]:
            excluded = [f"--exclude={name}/" for name in _IGNORED_OUTSIDE_GIT]
            place = root / os.fsdecode(folder)
            found = git.Command(place, f"--git-dir={empty}", "--work-tree=.", *_UNTRACKED, *excluded).records()
            # Git names a repository that it meets with a trailing slash, and doesn't enter it.
            return [path for name in found for path in (below(folder + name) if name[-1:] == b"/" else [folder + name])]

        return below(b"")


def _stamp(root: Path, names: list[bytes], stamps: dict[str, int], left_out: dict[str, str]) -> list[str]:
    """Enters each name in `stamps` or `left_out`, except the submodules that are checked out, which it returns."""
    if len(names) + len(stamps) > MOST_FILES:
        raise UsageError(
            f"{root} has more than the limit of {MOST_FILES:,} files: ignore some, or pick a smaller tree."
        )
    now, submodules = time.time_ns(), []
    prefix = os.fsencode(root) + b"/"
    for name in names:
        try:
            path = name.decode()
            status = os.lstat(prefix + name)
        except UnicodeDecodeError:
            left_out[name.decode(errors="backslashreplace")] = "its name is not UTF-8"
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            left_out[path] = f"unreadable: {error.strerror}"
        else:
            if stat.S_ISREG(status.st_mode):
                changed = status.st_ctime_ns
                clock_tick = 50_000_000 if changed % 1_000_000_000 else 2_000_000_000
                stamp = hash((status.st_size, status.st_mtime_ns, changed, status.st_ino))
                stamps[path] = UNSETTLED if abs(now - changed) < clock_tick else stamp
            elif stat.S_ISLNK(status.st_mode):
                left_out[path] = "symbolic link"
            elif not stat.S_ISDIR(status.st_mode):
                left_out[path] = "not a regular file"
            elif path.endswith("/"):
                left_out[path] = "a repository or work tree of its own"
            elif os.path.lexists(prefix + name + b"/.git"):
                submodules.append(path)
            elif not os.listdir(prefix + name):
                left_out[path] = "a submodule that is not checked out"
    return submodules
