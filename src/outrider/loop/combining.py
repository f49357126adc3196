"""Putting one change on top of another."""

import re

from outrider.loop.testcode import role
from outrider.loop.worktrees import Worktree

# In the diff3 style: ours, what both came from, and theirs.
_CONFLICT = re.compile(
    rb"^<{7} [^\n]*\n((?:(?![|]{7})[^\n]*\n)*)[|]{7}[^\n]*\n((?:(?!={7})[^\n]*\n)*)"
    rb"={7}\r?\n((?:(?!>{7})[^\n]*\n)*)>{7} [^\n]*\n",
    re.MULTILINE,
)


def combine(worktree: Worktree, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
    """The tree, and the files in it that are still in conflict. Tests that only stand side by side are no conflict."""
    conflicts = worktree.combine(base, ours, theirs)
    left = [path for path in conflicts if not _resolve_tests(worktree, path)]
    return worktree.stage(conflicts), left


def _resolve_tests(worktree: Worktree, path: str) -> bool:
    file = worktree.folder / path
    if file.is_symlink() or not file.is_file():
        return False

    def resolved(found: re.Match[bytes]) -> bytes:
        ours, base, theirs = sides = found.groups()
        if role(path) != "test" and not all(re.match(rb"\s*(#\[(\w+::)?test\b|$)", side) for side in sides):
            return found[0]
        if not base:
            return ours + theirs
        if not (ours and theirs):  # one side took a test out, and the other put one beside it
            kept = ours + theirs
            if kept.startswith(base) or kept.endswith(base):
                return kept.removeprefix(base) if kept.startswith(base) else kept.removesuffix(base)
        return found[0]

    text, count = _CONFLICT.subn(resolved, file.read_bytes())
    if is_resolved := bool(count) and not re.search(rb"^<{7} ", text, re.MULTILINE):
        file.write_bytes(text)
    return is_resolved
