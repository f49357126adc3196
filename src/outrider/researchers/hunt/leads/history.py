"""Recent commits, and which of today's functions they changed.

A change is placed by its lines that still stand, not by their numbers, so branches, moved files and edits that are
not committed do no harm.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from outrider.base import git
from outrider.base.text import decode
from outrider.discover.evidence import squeezed
from outrider.index.history import paths_by_commit
from outrider.index.imports.paths import name_of
from outrider.index.roles import role
from outrider.index.snapshot import Snapshot
from outrider.researchers.hunt.leads.functions import Function, is_telling

_MOST_COMMITS = 1000  # that changed source
_MOST_COMMITS_SEEN = 4000
_SMALL_COMMIT = 40  # lines of source, added and removed
_FIX_WORDS = re.compile(r"(?i)\b(?:(?:bug|hot)?fix|bug|crash|regress|correct|prevent|avoid|handle)")
# With these indicators, no line of a file can pass for a header.
_LOG = (
    "log", "--no-walk=unsorted", "--stdin", "--format=commit %H %s", "--encoding=UTF-8", "--no-notes", "--patch", "-U3",
    "--no-renames", "--diff-filter=AM", "--diff-algorithm=myers", "--no-prefix", "--no-color", "--no-ext-diff",
    "--no-textconv", "--output-indicator-new=>", "--output-indicator-old=<",
)  # fmt: skip
_SETTINGS = {
    "core.quotePath": "false",
    "log.follow": "false",
    "core.bigFileThreshold": "1m",
    "diff.suppressBlankEmpty": "false",
}


class Change(NamedTuple):
    """One run of changed lines."""

    removed: list[str]
    added: list[str]
    around: list[str]
    functions: list[Function]  # in which it was made; none if that can't be told


class Commit(NamedTuple):
    hash: str
    subject: str
    age: int  # how many commits have changed source since
    has_test: bool
    changes: list[Change]

    @property
    def size(self) -> int:
        return sum(len(change.removed) + len(change.added) for change in self.changes)

    @property
    def is_small(self) -> bool:
        return self.size <= _SMALL_COMMIT

    @property
    def fix_likeness(self) -> float:
        """From 0 to 1. Its shape counts for more than its subject, which may be in any language."""
        smallness = min(1, _SMALL_COMMIT / max(self.size, 1))
        return smallness * (0.35 + 0.3 * self.has_test + 0.35 * bool(_FIX_WORDS.search(self.subject)))

    @property
    def functions(self) -> list[Function]:
        return list(dict.fromkeys(function for change in self.changes for function in change.functions))


def recent_commits(index: Snapshot, by_path: Mapping[str, list[Function]]) -> list[Commit]:
    """The newest first. There are none if git can't show them, as in a partial clone."""
    touched = paths_by_commit(index.db)
    if not touched or not index.tree.head:
        return []
    places = _Places(index, by_path)
    try:
        listed = git.Command(index.root, "rev-list", f"--max-count={_MOST_COMMITS_SEEN}", index.tree.head, "--")
        hashes = [commit for commit in decode(listed.output()).split() if any(map(places.now, touched.get(commit, ())))]
        del hashes[_MOST_COMMITS:]
        paths = {path for commit in hashes for path in touched[commit] if places.now(path) and path.isprintable()}
        if not paths:
            return []
        asked = "\n".join([*hashes, "--", *(f":(literal){path}" for path in sorted(paths)), ""])
        log = git.Command(index.root, *_LOG, stdin=asked.encode(), settings=_SETTINGS).output()
    except git.GitError:
        return []
    found = []
    for age, entry in enumerate(f"\n{decode(log)}".split("\ncommit ")[1:]):
        header, _, patch = entry.partition("\n")
        commit, _, subject = header.partition(" ")
        has_test = any(role(path) == "test" for path in touched.get(commit, ()))
        found.append(Commit(commit, subject, age, has_test, list(_changes(patch, places))))
    return found


class _Places:
    """Where the files and lines of the past stand today."""

    def __init__(self, index: Snapshot, by_path: Mapping[str, list[Function]]) -> None:
        self._existing = set(index.files)
        self._by_path = by_path
        self._by_name = defaultdict(list)
        for path in by_path:
            self._by_name[name_of(path)].append(path)
        self._owners: dict[str, dict[str, Function]] = {}

    def now(self, path: str) -> str:
        """A file that is gone has probably moved to the only one of its name. "" if there is none."""
        if path in self._existing:
            return path if path in self._by_path else ""
        namesakes = self._by_name.get(name_of(path), [])
        return namesakes[0] if len(namesakes) == 1 else ""

    def functions_with(self, path: str, lines: list[str]) -> list[Function]:
        """Only a line that stands in just one function of the file tells."""
        if path not in self._owners:
            holders = defaultdict(list)
            for function in self._by_path.get(path, []):
                for key in filter(is_telling, set(map(squeezed, function.written.values()))):
                    holders[key].append(function)
            self._owners[path] = {key: functions[0] for key, functions in holders.items() if len(functions) == 1}
        owners = self._owners[path]
        return list(dict.fromkeys(owners[key] for key in map(squeezed, lines) if key in owners))


def _changes(patch: str, places: _Places) -> Iterator[Change]:
    for of_file in patch.split("\n+++ ")[1:]:
        header, *hunks = of_file.partition("\ndiff --git ")[0].split("\n@@ ")
        name = header.partition("\n")[0].rstrip("\t")
        # Git quotes a printable path as JSON does.
        path = places.now(json.loads(name) if name.startswith('"') else name)
        for hunk in hunks:
            lines = [line for line in hunk.split("\n")[1:] if line.startswith(("<", ">", " "))]
            runs = [list(run) for _, run in groupby(lines, key=lambda line: line[0] == " ")]
            for position, run in enumerate(runs):
                if run[0][0] != " ":
                    before = runs[position - 1] if position else []
                    after = runs[position + 1] if position + 1 < len(runs) else []
                    yield _change(path, run, [*before, *after], places)


def _change(path: str, run: list[str], around: list[str], places: _Places) -> Change:
    removed = [line[1:] for line in run if line[0] == "<"]
    added = [line[1:] for line in run if line[0] == ">"]
    functions = places.functions_with(path, added)
    # If the lines around it are in two functions, it was made between them.
    if not functions and len(neighbours := places.functions_with(path, around)) == 1:
        functions = neighbours
    return Change(removed, added, around, functions)
