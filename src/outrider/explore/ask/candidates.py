"""What the model is shown: the repository's layout, and then the files that may hold the answer."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from posixpath import dirname
from typing import NamedTuple

from msgspec import Struct

from outrider.base.secrets import masked
from outrider.base.wording import series
from outrider.find.core import Search
from outrider.find.parts import Part, main_parts, merged
from outrider.find.query import parse_query
from outrider.find.request import Request
from outrider.find.rewording import read_query
from outrider.find.scope import Scope
from outrider.index.snapshot import Snapshot

_MOST_CANDIDATES, _MOST_SEARCHES, _MOST_PATHS = 20, 4, 6
_FROM_THE_QUERY = 10  # candidates, before the model's searches get a turn
_LINES_OF_LEADERS, _LINES_OF_OTHERS, _LEADERS = 110, 45, 8
_LONGEST_LINE, _LONGEST_SEARCH = 160, 200
_LAYOUT_BYTES = 30_000
_MOST_NAMES = 40


class Wording(Struct, frozen=True):
    searches: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


class Candidate(NamedTuple):
    path: str
    ranges: list[tuple[int, int]]  # by the ranking, the best first
    text: str


class Candidates:
    def __init__(self, index: Snapshot, request: Request) -> None:
        self._index, (query, _) = index, read_query(index, request.query)
        self._scope = Scope(index, query, request.folder, request.scope, request.exclude)
        self._search = Search(index, query, self._scope.among)

    def layout_if_in_doubt(self) -> str:
        """Nothing if the query has the code's words already, so that one call will do."""
        if self._search.strength == "strong" and self._search.query.kind != "sentence":
            return ""
        best = [f"{match.path} - {match.reason}" for match in self._search.best(_LEADERS)]
        return masked("\n".join(["The best matches of its words:", *best, "", "The source files:", *self._folders()]))

    def gather(self, wording: Wording) -> list[Candidate]:
        """The likeliest first, since the last may be cut to fit the model's context."""
        index, among = self._index, self._scope.among
        texts = [" ".join(text[:_LONGEST_SEARCH].split()) for text in wording.searches[:_MOST_SEARCHES] if text.strip()]
        searches = [Search(index, parse_query(text), among) for text in texts]
        named = [path for path in wording.paths[:_MOST_PATHS] if path in index.files and self._scope.allows(path)]
        own = [file.path for file in self._search.ranked]
        by_turns = zip_longest(
            *([file.path for file in search.ranked] for search in searches), own[_FROM_THE_QUERY // 2 :]
        )
        paths = [*named, *own[: _FROM_THE_QUERY // 2], *(path for turn in by_turns for path in turn if path)]
        return [
            self._candidate(
                path, [*searches, self._search], _LINES_OF_LEADERS if place < _LEADERS else _LINES_OF_OTHERS
            )
            for place, path in enumerate(list(dict.fromkeys(paths))[:_MOST_CANDIDATES])
        ]

    def _folders(self) -> Iterator[str]:
        """A line for each, with fewer names in a larger repository."""
        names = defaultdict[str, list[str]](list)
        for path, file in self._index.files.items():
            if file.role == "source" and self._scope.allows(path):
                names[dirname(path)].append(path.rpartition("/")[2])
        for most in (200, 40, 15, 5, 1):
            lines = [f"{folder or '.'}/: {series(own, most)}" for folder, own in names.items()]
            if sum(map(len, lines)) <= _LAYOUT_BYTES:
                break
        yield from "\n".join(lines)[:_LAYOUT_BYTES].split("\n")

    def _candidate(self, path: str, searches: list[Search], most_lines: int) -> Candidate:
        index = self._index
        ranking = [(search, file) for search in searches for file in search.ranked if file.path == path]
        ranking.sort(key=lambda pair: -pair[1].score)
        found = [search.match(file, True, most_lines, least_share=0.1).parts for search, file in ranking[:3]]
        parts = [part for turn in zip_longest(*found) for part in turn if part]
        lines = index.lines(path)
        parts = parts or main_parts(index, path, most_lines) or [Part(1, min(len(lines), most_lines), 1)]
        shown = [Part(1, len(lines), 1)] if len(lines) <= most_lines else _within(parts, most_lines)
        text = [f"=== {path} ({len(lines)} lines)"]
        for start, end in merged(shown, lines):
            numbered = enumerate(masked("\n".join(lines[start - 1 : end])).split("\n"), start)
            text += [f"{at} {_cut(line.rstrip())}" for at, line in numbered if line.strip()]
        unshown = [
            f"{definition.name} {definition.start}-{definition.end}"
            for definition in index.outline(path).definitions
            if definition.end > definition.start + 2 and not any(p.start <= definition.line <= p.end for p in shown)
        ]
        if unshown:
            text.append(masked(f"Also defines: {series(unshown, _MOST_NAMES)}"))
        return Candidate(path, [(part.start, part.end) for part in parts[:2]], "\n".join(text))


def _within(parts: list[Part], most_lines: int) -> list[Part]:
    """As many as fit. A long one is cut, so that it leaves room for another."""
    shown, room = [], most_lines
    for part in dict.fromkeys(parts):
        if room >= min(part.size, 15):
            size = min(part.size, room, most_lines * 2 // 3)
            start = max(part.start, min(part.line - 5, part.end - size + 1))
            shown.append(Part(start, start + size - 1, part.line))
            room -= size
    return shown


def _cut(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} …"
