"""`--diff`: the changed definitions, as the core of a reviewer's reading list."""

import codecs
import re
from collections import defaultdict

from outrider.base import git
from outrider.base.errors import UsageError
from outrider.base.text import decode
from outrider.find.core import Match
from outrider.find.parts import Part, enclosing, part_around
from outrider.find.wording import counted, fitting, label, series
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS
from outrider.index.graph import Symbol
from outrider.index.snapshot import Snapshot

_MOST_SYMBOLS = 20  # of one file, whose callers are looked up
_HEADER = re.compile(rb"^(?:--- (.+?)\t?\n\+\+\+ (.+?)\t?$|@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@)", re.MULTILINE)


class Changes:
    """The work tree against the last commit that it shares with `base`, untracked files included."""

    def __init__(self, index: Snapshot, base: str) -> None:
        if not index.tree.git_folder:
            raise UsageError(f"--diff needs a git repository, and {index.root} is not in one: give a query instead.")
        self._index = index
        self._lines: defaultdict[str, set[int]] = defaultdict(set)
        self.removed: list[str] = []
        untracked = git.Command(index.root, "ls-files", "-z", "--others", "--exclude-standard").records()
        is_first = index.tree.head is None and base == "HEAD"
        self._new = set(index.files) if is_first else set(map(decode, untracked))
        if not is_first:
            self._read_patch(self._fork_point(base))

    def matches(self) -> list[Match]:
        """Source before the rest, and then the larger change first."""
        files = self._index.files
        found = [self._match(path) for path in sorted({*self._lines, *self._new}) if path in files]
        found.sort(key=lambda match: (files[match.path].role != "source", -match.score))
        total = sum(match.score for match in found)
        return [match._replace(score=match.score / total) for match in found]

    def _fork_point(self, base: str) -> str:
        try:
            return decode(
                git.Command(self._index.root, "merge-base", "--end-of-options", base, "HEAD").output()
            ).strip()
        except git.GitError:
            raise UsageError(
                f"--diff {base} names no commit that shares history with HEAD: give a branch or commit."
            ) from None

    def _read_patch(self, commit: str) -> None:
        # With these indicators, no line of a file can pass for a header.
        options = (
            "-U0",
            "-M",
            "--no-ext-diff",
            "--no-textconv",
            "--output-indicator-new=>",
            "--output-indicator-old=<",
        )
        root = self._index.root
        arguments = ("diff-index", *options, "--no-prefix", "--ignore-submodules", commit, "--")
        patch = git.Command(root, *arguments, settings=git.filters_off(root)).output()
        path = ""
        for old, new, start, count in _HEADER.findall(patch):
            if new == b"/dev/null":
                self.removed.append(_unquoted(old))
                path = ""
            elif new:
                path = _unquoted(new)
                self._new |= {path} if old == b"/dev/null" else set()
            elif path:
                first = max(1, int(start))  # lines that were only removed count as the line before them
                self._lines[path].update(range(first, first + max(1, int(count or 1))))

    def _match(self, path: str) -> Match:
        index = self._index
        text = index.lines(path)
        changed = range(1, len(text) + 1) if path in self._new else sorted(self._lines[path])
        if path in self._new:
            definitions = [each for each in index.outline(path).definitions if not each.owner]
            parts = [Part(1, len(text), 1)]
        else:
            filled = [line for line in changed if "".join(text[line - 1 : line]).strip()] or changed
            parts = [self._part(path, min(line, len(text))) for line in filled]
            definitions = list(dict.fromkeys(part.definition for part in parts if part.definition))
        definitions.sort(key=lambda each: each.kind in VALUE_KINDS)
        verb = "Adds" if path in self._new else "Changes"
        names = [label(each) for each in definitions] or [counted(len(changed), "line")]
        reason = fitting(*(f"{verb} {series(names, most)}" for most in (3, 2, 1)))
        return Match(
            path, len(changed), parts, reason, True, [Symbol(path, each) for each in definitions[:_MOST_SYMBOLS]]
        )

    def _part(self, path: str, line: int) -> Part:
        definition = enclosing(self._index, path, line)
        is_callable = definition and definition.kind in CALLABLE_KINDS
        return part_around(line, definition) if is_callable else part_around(line, definition, longest=40)


def _unquoted(name: bytes) -> str:
    """Git writes an unusual path as a C string."""
    return decode(codecs.decode(name[1:-1], "unicode_escape").encode("latin-1") if name.startswith(b'"') else name)
