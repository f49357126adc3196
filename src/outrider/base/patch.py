"""What differs between the work tree, or a commit, and the last commit that it shares with a base."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from outrider.base import git
from outrider.base.errors import UsageError
from outrider.base.text import decode

# With these indicators, no line of a file can pass for a header.
_OPTIONS = ("-U0", "-M", "--no-ext-diff", "--no-textconv", "--output-indicator-new=>", "--output-indicator-old=<")
_HEADER = re.compile(
    rb"^(?:--- (.+?)\t?\n\+\+\+ (.+?)\t?$|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@|rename from (.+)\nrename to (.+))",
    re.MULTILINE,
)


class Hunk(NamedTuple):
    old: range
    new: range  # if lines were only removed, it is empty and starts at the line before them


class Patch:
    """Untracked files count as new. `flag` is the option that named `base`; `paths` are all of the work tree's.

    With `end`, that commit takes the place of the work tree, and an empty `base` is the time before all commits.
    """

    def __init__(self, tree: git.WorkTree, base: str, flag: str, paths: Iterable[str], end: str = "") -> None:
        if not tree.git_folder:
            raise UsageError(f"{flag} needs a git repository, and {tree.root} is not in one: leave it out.")
        self.hunks: defaultdict[str, list[Hunk]] = defaultdict(list)
        self.former_paths: dict[str, str] = {}  # of the files that were moved
        self.removed: list[str] = []
        self.commit, self._text = "", b""
        untracked = [] if end else git.Command(tree.root, "ls-files", "-z", "--others", "--exclude-standard").records()
        is_first = tree.head is None and base == "HEAD"
        self.new = set(paths) if is_first else set(map(decode, untracked))
        if is_first:
            return
        nothing = ("hash-object", "-t", "tree", "--stdin")
        asked = nothing if end and not base else ("merge-base", "--end-of-options", base, end or "HEAD")
        try:
            shared = git.Command(tree.root, *asked).output()
        except git.GitError:
            raise UsageError(
                f"{flag} {base} names no commit that shares history with {end[:12] or 'HEAD'}: give a branch or commit."
            ) from None
        self.commit = decode(shared).strip()
        compared = ("diff-tree", "-r", self.commit, end) if end else ("diff-index", self.commit)
        arguments = (compared[0], *_OPTIONS, "--no-prefix", "--ignore-submodules", *compared[1:], "--")
        self._text = git.Command(tree.root, *arguments, settings=git.filters_off(tree.root)).output()
        self._read()

    def removed_text(self) -> str:
        return decode(b"\n".join(re.findall(rb"^<(.*)", self._text, re.MULTILINE)))

    def _read(self) -> None:
        path = ""
        for old, new, old_start, old_count, start, count, moved_from, moved_to in _HEADER.findall(self._text):
            if moved_to:
                self.former_paths[_unquoted(moved_to)] = _unquoted(moved_from)
            elif new == b"/dev/null":
                self.removed.append(_unquoted(old))
                path = ""
            elif new:
                path = _unquoted(new)
                if old == b"/dev/null":
                    self.new.add(path)
            elif path:
                self.hunks[path].append(Hunk(_span(old_start, old_count), _span(start, count)))


def _span(start: bytes, count: bytes) -> range:
    return range(int(start), int(start) + int(count or 1))


def _unquoted(name: bytes) -> str:
    """Git writes an unusual path as a C string."""
    return decode(codecs.decode(name[1:-1], "unicode_escape").encode("latin-1") if name.startswith(b'"') else name)
