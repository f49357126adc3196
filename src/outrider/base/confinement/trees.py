"""What a confined program sees of a work tree: no ignored file, and git's objects and refs without remotes' logins."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.confinement.profile import Profile
from outrider.base.text import decode

_GIT_DATA = ("HEAD", "index", "objects", "refs", "packed-refs", "reftable", "shallow", "info", "commondir", "gitdir")
_LISTED = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
# A folder outside git seldom has ignore rules of its own.
_IGNORED_OUTSIDE_GIT = ("node_modules/", ".venv/", "venv/", "__pycache__/", ".tox/", ".hg/", ".svn/", ".env", ".env.*")
_LARGE, _MOST_LARGE = 4 * 1024 * 1024, 200


class View(NamedTuple):
    folder: Path  # where the program finds the tree
    profile: Profile


def view_of(root: Path, copy: Path, *, writable: bool) -> View:
    """Fills `copy`, which is seen in the tree's place. So an ignored file that appears meanwhile is not seen either."""
    names = listed_files(root)
    sizes = {name: _size_of(root / name) for name in names}
    large = sorted((name for name in names if sizes[name] > _LARGE), key=sizes.__getitem__)[-_MOST_LARGE:]
    copy_files(root, copy, [name for name in names if name not in large])
    lent = Profile(readable=tuple(root / name for name in large), copies={root: copy})
    own = Profile(writable=(copy,)) if writable else Profile(readable=(copy,))
    # Seatbelt can't show a folder in another place.
    return View(root if sys.platform == "linux" else copy, own + lent + git_data(root))


def git_data(root: Path) -> Profile:
    """Read-only. The rest of git's folder has hooks, git-crypt's keys, sockets, and URLs with their logins."""
    entry = root / ".git"
    if not os.path.exists(entry):
        return Profile()
    asked = ("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
    own, shared = map(Path, os.fsdecode(git.Command(root, *asked).output()).split("\n")[:2])
    return git_data_in(own, shared, entry)


def git_data_in(own: Path, shared: Path, entry: Path) -> Profile:
    """For a work tree whose folders are known. `entry` is its `.git`."""
    readable = [folder / name for folder in {own, shared} for name in _GIT_DATA]
    readable += [*own.glob("sharedindex.*"), *_borrowed_objects(shared / "objects")]
    if entry.is_file():
        readable.append(entry)
    real = [path for path in readable if not path.is_symlink() or path.name in ("objects", "refs", "packed-refs")]
    return Profile(readable=tuple(real), hidden=(shared,), cleaned=(shared / "config", own / "config.worktree"))


def _borrowed_objects(objects: Path) -> Iterator[Path]:
    with suppress(OSError):
        for line in decode((objects / "info/alternates").read_bytes()).splitlines():
            if (folder := (objects / line).resolve()).name == "objects":
                yield folder


def listed_files(root: Path) -> list[str]:
    """What git lists, also in submodules and other repositories inside. Outside git, ignore files count too."""
    if os.path.exists(root / ".git"):
        records = git.Command(root, *_LISTED).records()
    else:
        with tempfile.TemporaryDirectory(prefix="outrider-") as empty:
            git.Command(Path(empty), "init", "--quiet", "--bare", "--template=").output()
            excluded = [f"--exclude={name}" for name in _IGNORED_OUTSIDE_GIT]
            records = git.Command(root, f"--git-dir={empty}", "--work-tree=.", *_LISTED, *excluded).records()
    found = []
    for name in dict.fromkeys(os.fsdecode(record).rstrip("/") for record in records):
        path = f"{root}/{name}"
        if os.path.islink(path) or not os.path.isdir(path):
            found.append(name)
        elif os.path.exists(f"{path}/.git"):
            with suppress(git.GitError):  # a submodule whose data is gone
                found += [f"{name}/{inner}" for inner in listed_files(root / name)]
    return found


def copy_files(root: Path, target: Path, names: list[str]) -> None:
    """As they are on disk. A link stays a link, and nothing is read through one."""
    target.mkdir(parents=True)
    folders = {name.rpartition("/")[0] for name in names}
    real = {folder for folder in folders if os.path.realpath(root / folder) == str(root / folder)}
    for folder in real:
        (target / folder).mkdir(parents=True, exist_ok=True)
    for name in names:
        if name.rpartition("/")[0] in real:
            with suppress(FileNotFoundError, PermissionError):
                _copy_file(f"{root}/{name}", f"{target}/{name}")


def _copy_file(source: str, target: str) -> None:
    """With half the system calls of `shutil.copy2`, which is half the time. Build tools go by the times."""
    facts = os.lstat(source)
    if stat.S_ISLNK(facts.st_mode):
        os.symlink(os.readlink(source), target)
    elif stat.S_ISREG(facts.st_mode):
        made = os.open(target, os.O_WRONLY | os.O_CREAT, stat.S_IMODE(facts.st_mode))
        with open(made, "wb", buffering=1 << 16) as copy, open(source, "rb", buffering=0) as original:
            while data := original.read(1 << 18):
                copy.write(data)
            copy.flush()
            os.utime(made, ns=(facts.st_atime_ns, facts.st_mtime_ns))


def _size_of(path: Path) -> int:
    """0 for what can't be lent as it is: a file that is gone, or that is reached through a link."""
    with suppress(OSError):
        if (size := path.lstat().st_size) > _LARGE and path.resolve() == path:
            return size
    return 0
