"""Putting the content of Git LFS's files in the place of their pointers, from the user's store. Nothing is fetched."""

import re
import shutil
from posixpath import basename

from outrider.workbench.objects import Objects
from outrider.workbench.worktrees import Worktree

_POINTER = re.compile(rb"version https://\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize \d+\n")
_LARGEST_POINTER = 1024


def fill_large_files(objects: Objects, tree: str, worktree: Worktree) -> tuple[list[str], list[str]]:
    """Gives those that it has filled, and those whose content the user lacks too."""
    attributes = (objects.read(tree, path) for path in objects.paths(tree) if basename(path) == ".gitattributes")
    if not any("filter=lfs" in text for text in attributes):
        return [], []
    store = objects.git_folder / (objects.word("config", "lfs.storage", allow_status=1) or "lfs") / "objects"
    filled, lacking = list[str](), list[str]()
    for path in worktree.tracked(":(attr:filter=lfs)"):
        file = worktree.folder / path
        if file.is_symlink() or not file.is_file() or file.stat().st_size > _LARGEST_POINTER:
            continue
        if pointer := _POINTER.fullmatch(file.read_bytes()):
            name = pointer[1].decode()
            if (content := store / name[:2] / name[2:4] / name).is_file():
                shutil.copyfile(content, file)
            (filled if content.is_file() else lacking).append(path)
    return filled, lacking
