"""Putting one change on top of another."""

import re

from outrider.index.roles import role
from outrider.workbench.changelogs import is_changelog, merged_changelog
from outrider.workbench.objects import FILE_MODE, Blob, Objects
from outrider.workbench.worktrees import Worktree

# In the diff3 style: ours, what both came from, and theirs.
_CONFLICT = re.compile(
    rb"^<{7} [^\n]*\n((?:(?![|]{7})[^\n]*\n)*)[|]{7}[^\n]*\n((?:(?!={7})[^\n]*\n)*)"
    rb"={7}\r?\n((?:(?!>{7})[^\n]*\n)*)>{7} [^\n]*\n",
    re.MULTILINE,
)


def combine(worktree: Worktree, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
    """The tree, and the files in it that are still in conflict.

    Tests that only stand side by side are no conflict, and nor are a changelog's entries.
    """
    conflicts = worktree.combine(base, ours, theirs)
    changelogs = _merged_changelogs(worktree.objects, base, ours, theirs)
    left = [path for path in conflicts if path not in changelogs and not _resolve_tests(worktree, path)]
    tree = worktree.stage(conflicts)
    if changelogs:
        worktree.fill(tree := worktree.objects.overlay(tree, changelogs))
    return tree, left


def _merged_changelogs(objects: Objects, base: str, ours: str, theirs: str) -> dict[str, Blob]:
    """Also those in which git finds no conflict, since it may keep a new heading twice, or drop one that is needed."""
    changed = {change.path: change for change in objects.changes(base, theirs) if is_changelog(change.path)}
    merged = {}
    for path, old, own in objects.changes(base, ours) if changed else ():
        if path not in changed or own == (other := changed[path].new):
            continue
        if any(blob and blob.mode != FILE_MODE for blob in (own, old, other)):
            continue
        if not (own and other) and not _has_never_had(objects, theirs if own else ours, base, path):
            continue
        if text := merged_changelog(*map(objects.data, (own, old, other))):
            merged[path] = objects.store(text)
    return merged


def _has_never_had(objects: Objects, side: str, base: str, path: str) -> bool:
    """Else that side has deleted or moved the file, which is for git to judge."""
    fork = objects.merge_base(side, base)
    return bool(fork) and path not in objects.paths(fork)


def _resolve_tests(worktree: Worktree, path: str) -> bool:
    file = worktree.folder / path
    if file.is_symlink() or not file.is_file():
        return False

    def resolved(found: re.Match[bytes]) -> bytes:
        sides = found.groups()
        is_tests = role(path) == "test" or all(re.match(rb"\s*(#\[(\w+::)?test\b|$)", side) for side in sides)
        merged = side_by_side(*sides) if is_tests else None
        return found[0] if merged is None else merged

    text, count = _CONFLICT.subn(resolved, file.read_bytes())
    if is_resolved := bool(count) and not re.search(rb"^<{7} ", text, re.MULTILINE):
        file.write_bytes(text)
    return is_resolved


def side_by_side(ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
    """Whole tests that either side added or took out. None if both may have changed the same one."""
    own, old, other = map(_items, (ours, base, theirs))
    if old.keys() - own.keys() - other.keys() and (own | other).keys() - old.keys():
        return None
    is_removed = (old.keys() - (own.keys() & other.keys())).__contains__
    merged = other | own if own.keys() <= other.keys() else own | other
    return b"".join(text for item, text in merged.items() if not is_removed(item))


def _items(text: bytes) -> dict[bytes, bytes]:
    """Each with the blank lines before it, by its bare text."""
    indent = re.match(rb"(?:\s*\n)?([ \t]*)", text)
    after_a_line = rb"(?:(?<=[^\r\n]\n)|(?<=[^\r\n]\r\n))"
    parts = re.split(rb"%b(?=(?:\r?\n)+%b[^\s})\]])" % (after_a_line, indent[1] if indent else b""), text)
    return {part.strip(): part for part in parts if part}
