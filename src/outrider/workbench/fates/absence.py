"""Whether a file still has what it had before a change, at every place that the change edits."""

import tempfile
from pathlib import Path

from outrider.base.git import GitError
from outrider.workbench.fates.commits import Commit
from outrider.workbench.objects import Objects


def is_absent(objects: Objects, change: Commit, path: str, at: str) -> bool:
    """In the commit `at`. It is False where that can't be told, as after a rename or an edit of the next line."""
    try:
        now, new, old = (objects.read(commit, path) for commit in (at, change.id, f"{change.id}^"))
        if now in (new, old):
            return now != new
        return bool(now and new and old) and _taken_out(objects, now, new, old) == now.encode()
    except GitError:  # the file is binary, or a partial clone lacks it
        return False


def _taken_out(objects: Objects, now: str, new: str, old: str) -> bytes:
    """`now`, with the old lines wherever the change has put new ones."""
    with tempfile.TemporaryDirectory(prefix="outrider-") as folder:
        files = [Path(folder, name) for name in ("now", "new", "old")]
        for file, text in zip(files, (now, new, old), strict=True):
            file.write_bytes(text.encode())
        return objects.git("merge-file", "--stdout", "--theirs", *map(str, files))
