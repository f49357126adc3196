"""What lies in a worktree beside its tracked files. All that set-up left must stay as it is, and the rest must go."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from outrider.ecosystems.paths import folders_above
from outrider.workbench.worktrees import remove_path

Stamps = dict[bytes, int]  # by path; 0 for a folder


def survey(root: Path, tracked: Collection[str], skipped: Collection[str]) -> Stamps:
    own = _encoded(tracked) | _holding(tracked)
    entries = _walk(os.fsencode(root), b"", {b".git", *_encoded(skipped)})
    return {name: stamp(entry) for name, entry in entries if name not in own}


def clear(root: Path, tracked: Collection[str], left: Mapping[bytes, int], skipped: Collection[str]) -> list[bytes]:
    """Removes all else. Gives those of `left` that were changed or are missing."""
    files, folders, unseen = _encoded(tracked), _holding(tracked), set(left)
    for name, entry in _walk(os.fsencode(root), b"", {b".git", *_encoded(skipped)}):
        if name in left:
            if stamp(entry) == left[name]:
                unseen.remove(name)
        elif name not in (folders if entry.is_dir(follow_symlinks=False) else files) and not _is_filled(
            name, files, entry
        ):
            remove_path(Path(os.fsdecode(entry.path)))
    return sorted(unseen)


def stamp(entry: os.DirEntry[bytes]) -> int:
    """No program can set the time of a change. But that also moves when an installer links a file once more."""
    if entry.is_dir(follow_symlinks=False):
        return 0
    facts = entry.stat(follow_symlinks=False)
    return facts.st_ctime_ns if facts.st_nlink == 1 else -facts.st_mtime_ns - facts.st_size - 1


def _is_filled(name: bytes, files: Collection[bytes], entry: os.DirEntry[bytes]) -> bool:
    """A submodule is tracked as one entry, and is a folder."""
    return name in files and entry.is_dir(follow_symlinks=False)


def _walk(folder: bytes, prefix: bytes, skipped: Collection[bytes]) -> Iterator[tuple[bytes, os.DirEntry[bytes]]]:
    """A folder comes before what is in it, and may be removed meanwhile."""
    try:
        entries = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        if (name := prefix + entry.name) not in skipped:
            yield name, entry
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, name + b"/", skipped)


def _encoded(paths: Collection[str]) -> set[bytes]:
    return set(map(os.fsencode, paths))


def _holding(paths: Collection[str]) -> set[bytes]:
    nearest = {path[: path.rfind("/") + 1] for path in paths}
    return _encoded({folder for place in nearest for folder in folders_above(place)})
