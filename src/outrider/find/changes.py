"""`--diff`: the changed definitions, as the core of a reviewer's reading list."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from outrider.base import git
from outrider.base.patch import Patch
from outrider.base.text import as_utf8, decode
from outrider.base.wording import counted, series
from outrider.find.comparison import Comparison
from outrider.find.core import Match
from outrider.find.parts import Part, enclosing, line_at, merged, part_around
from outrider.find.removals import stale_users
from outrider.find.wording import fitting, label
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition
from outrider.index.files import LARGEST_FILE
from outrider.index.graph import Symbol
from outrider.index.languages import indexed_language
from outrider.index.languages.parse import parse_file
from outrider.index.snapshot import Snapshot

_MOST_SYMBOLS = 20  # of one file, whose callers are looked up
_ROLES = ("source", "config", "test", "example", "docs", "data", "vendored")  # in a reviewer's order
_MOST_RANGES = 8  # of one file
_MOST_COMPARED = 300  # files whose former definitions are read


class _Former(NamedTuple):
    lines: list[str]
    definitions: tuple[Definition, ...]


_NONE = _Former([], ())


class Changes:
    """`index` is of the comparison's later side."""

    def __init__(self, index: Snapshot, comparison: Comparison) -> None:
        self._index, self._root = index, comparison.tree.root
        patch = Patch(comparison.tree, comparison.base, "--diff", index.files, comparison.end)
        self._hunks, self._new, self._former_paths = patch.hunks, patch.new, patch.former_paths
        self._commit, self.removed = patch.commit, patch.removed
        self.paths = sorted(path for path in {*self._hunks, *self._new, *self._former_paths} if path in index.files)
        self.file_count = len(self.paths) + len(self.removed)
        # Source before the rest, and then the larger change first.
        self.paths.sort(key=lambda path: (_ROLES.index(index.files[path].role), -self._size(path)))
        compared = [path for path in (*self.paths, *self.removed) if path not in self._new][:_MOST_COMPARED]
        self._former = {path: self._read_former(self._former_paths.get(path, path)) for path in compared}

    def matches(self, paths: list[str]) -> list[Match]:
        """For these changed files. Last, what still uses something that is gone."""
        found = list(map(self._match, paths))
        total = sum(match.score for match in found)
        gone = [(path, definition) for path in self._former for definition in self._gone(path)]
        for new, old in self._former_paths.items():
            gone += [(old, definition) for definition in self._former.get(new, _NONE).definitions]
        joined = {match.path: match._replace(score=match.score / total) for match in found}
        for stale in stale_users(self._index, gone):
            known = joined.get(stale.path)
            joined[stale.path] = known._replace(parts=[*known.parts, *stale.parts]) if known else stale
        return list(joined.values())

    def _size(self, path: str) -> int:
        if path in self._new:
            return len(self._index.lines(path))
        return sum(max(len(old), len(new)) for old, new in self._hunks.get(path, ()))

    def _read_former(self, path: str) -> _Former:
        if not (language := indexed_language(path)):
            return _NONE
        data = git.Command(self._root, "cat-file", "blob", f"{self._commit}:{path}").output(allow_status=128)
        text = decode(as_utf8(data)) if len(data) <= LARGEST_FILE else ""
        return _Former(text.split("\n"), parse_file(path, text.encode(), language).outline.definitions)

    def _gone(self, path: str) -> list[Definition]:
        now = self._index.outline(path).definitions if path in self._index.files else ()
        names = {definition.qualified_name for definition in now}
        return [
            definition
            for definition in self._former.get(path, _NONE).definitions
            if definition.qualified_name not in names
        ]

    def _changed_lines(self, path: str) -> list[int]:
        """Lines that were only removed count as the line before them, unless they were blank or a whole definition."""
        former = self._former.get(path, _NONE).lines
        whole = {line for definition in self._gone(path) for line in range(definition.start, definition.end + 1)}
        lines: set[int] = set()
        for old, new in self._hunks[path]:
            if new or not former or any(at not in whole and line_at(former, at).strip() for at in old):
                lines.update(new or [max(1, new.start)])
        return sorted(lines)

    def _match(self, path: str) -> Match:
        index = self._index
        text = index.lines(path)
        changed = range(1, len(text) + 1) if path in self._new else self._changed_lines(path)
        if path in self._new:
            definitions = [definition for definition in index.outline(path).definitions if not definition.owner]
            parts = [Part(1, len(text), 1)]
        else:
            filled = [line for line in changed if line_at(text, line).strip()] or changed
            parts = [self._part(path, min(line, len(text))) for line in filled]
            definitions = list(dict.fromkeys(part.definition for part in parts if part.definition))
            parts = _fewer(parts, text)
        definitions.sort(key=lambda definition: definition.kind in VALUE_KINDS)
        symbols = [Symbol(path, definition) for definition in definitions[:_MOST_SYMBOLS]]
        return Match(path, len(changed) or 1, parts, self._reason(path, definitions, len(changed)), True, symbols)

    def _reason(self, path: str, definitions: list[Definition], line_count: int) -> str:
        before = {definition.qualified_name for definition in self._former.get(path, _NONE).definitions}
        is_known = path in self._new or path in self._former
        added = [definition for definition in definitions if is_known and definition.qualified_name not in before]
        gone = self._gone(path)
        gone = [definition for definition in gone if all(definition.owner != other.name for other in gone)]
        by_verb = {
            "changes": [definition for definition in definitions if definition not in added],
            "adds": added,
            "removes": gone,
        }
        moved = [f"moved from {self._former_paths[path]}"] if path in self._former_paths else []
        wordings = []
        for most in (3, 2, 1):
            said = [f"{verb} {series(map(label, own), most)}" for verb, own in by_verb.items() if own]
            plain = f"{'adds' if path in self._new else 'changes'} {counted(line_count, 'line')}"
            text = "; ".join([*moved, *said]) or (plain if line_count else "removes blank lines")
            wordings.append(text[0].upper() + text[1:])
        return fitting(*wordings)

    def _part(self, path: str, line: int) -> Part:
        definition = enclosing(self._index, path, line)
        is_callable = definition and definition.kind in CALLABLE_KINDS
        return part_around(line, definition) if is_callable else part_around(line, definition, longest=40)


def _fewer(parts: list[Part], lines: list[str]) -> list[Part]:
    """Where a file has very many changed places, those that lie closest together are read as one."""
    ranges = merged(parts, lines)
    if len(ranges) <= _MOST_RANGES:
        return parts
    gaps = sorted(pairwise(ranges), key=lambda pair: pair[1][0] - pair[0][1])[: len(ranges) - _MOST_RANGES]
    return [*parts, *(Part(before[1], after[0], before[1]) for before, after in gaps)]


def by_folder(paths: list[str]) -> str:
    """Such as `src/pay/ (12) and docs/ (3)`."""
    counts = Counter("".join(f"{step}/" for step in path.split("/")[:-1][:2]) or "./" for path in paths)
    return series((f"{folder} ({count})" for folder, count in counts.most_common()), 8)
