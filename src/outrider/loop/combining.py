"""Putting one change on top of another."""

import re

from outrider.loop.testcode import role
from outrider.loop.worktrees import Worktree

# In the diff3 style, with nothing between the bars and the equals signs: both sides only added, at the same place.
_BOTH_ADDED = re.compile(
    rb"^<{7} [^\n]*\n((?:(?![|]{7})[^\n]*\n)*)[|]{7}[^\n]*\n={7}\r?\n((?:(?!>{7})[^\n]*\n)*)>{7} [^\n]*\n", re.MULTILINE
)


def combine(worktree: Worktree, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
    """The tree, and the files in it that are still in conflict. Where both added tests at one place, both stay."""
    conflicts = worktree.combine(base, ours, theirs)
    left = [path for path in conflicts if not _keep_both(worktree, path)]
    return worktree.stage(conflicts), left


def _keep_both(worktree: Worktree, path: str) -> bool:
    file = worktree.folder / path
    if file.is_symlink() or not file.is_file():
        return False

    def both(found: re.Match[bytes]) -> bytes:
        is_tests = role(path) == "test" or all(re.match(rb"\s*#\[(\w+::)?test\b", side) for side in found.groups())
        return found[1] + found[2] if is_tests else found[0]

    text, count = _BOTH_ADDED.subn(both, file.read_bytes())
    if is_resolved := bool(count) and not re.search(rb"^<{7} ", text, re.MULTILINE):
        file.write_bytes(text)
    return is_resolved
