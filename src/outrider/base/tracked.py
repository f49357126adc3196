"""What git tracks in Outrider's folders. A clone brings that with it, so it can come from anyone."""

import os
from functools import lru_cache
from pathlib import Path, PurePosixPath

from outrider.base import git

FOLDERS = (".outrider", ".autospec")

Parts = tuple[str, ...]


def folded(path: str | Path) -> Parts:
    """Its names as a file system that ignores letter case compares them."""
    return PurePosixPath(str(path).casefold()).parts


def tracked_in(checkout: Path) -> dict[Parts, str]:
    """Files, links and submodules: each folded path, and that path as git spells it."""
    if not (checkout / ".git").exists():
        return {}
    try:
        index = (git_folder_of(checkout) / "index").stat()
    except FileNotFoundError:
        return {}
    return _listed(checkout, (index.st_ino, index.st_size, index.st_ctime_ns))


def git_folder_of(checkout: Path) -> Path:
    entry = checkout / ".git"
    if entry.is_dir():
        return entry
    return _linked_git_folder(checkout, entry.read_bytes())


@lru_cache(maxsize=256)
def _linked_git_folder(checkout: Path, link_text: bytes) -> Path:
    """Git is asked again only when `link_text` changes."""
    output = git.Command(checkout, "rev-parse", "--absolute-git-dir").output()
    return Path(os.fsdecode(output.removesuffix(b"\n")))


@lru_cache(maxsize=256)
def _listed(checkout: Path, index_stamp: tuple[int, int, int]) -> dict[Parts, str]:
    """Git is asked again only when `index_stamp` changes."""
    # Git's own `icase` knows only ASCII, while macOS also takes other letters for an "s".
    records = git.Command(checkout, "ls-files", "-z", "--", ".*").records()
    paths = {folded(path): path for path in map(os.fsdecode, records)}
    return {parts: path for parts, path in paths.items() if parts[0] in FOLDERS}
