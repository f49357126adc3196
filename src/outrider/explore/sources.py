"""The code behind an exploration, as it was then: the reading list, the calls within it, and the lines cited."""

import sys
from collections import defaultdict

from msgspec import Struct

from outrider.find.records import Entry, Priority, Range
from outrider.find.wording import label
from outrider.index.graph import Graph
from outrider.index.snapshot import Snapshot

SOURCES_FILE = "sources.json"


class Listed(Struct, frozen=True):
    path: str
    priority: Priority
    ranges: tuple[Range, ...]
    reason: str
    is_cited: bool = False  # by a checked finding


class Link(Struct, frozen=True):
    """The listed lines of one file call or use these names of another."""

    source: str
    target: str
    names: tuple[str, ...]


class Cited(Struct, frozen=True):
    path: str
    start: int
    end: int
    first: int  # the number of the first of the lines, which begin a little earlier
    lines: tuple[str, ...]


class Sources(Struct, frozen=True):
    files: tuple[Listed, ...] = ()
    links: tuple[Link, ...] = ()
    cited: dict[str, Cited] = {}  # by the citation as the report writes it


def mapped(index: Snapshot, entries: tuple[Entry, ...]) -> Sources:
    graph, listed = index.view(Graph), {entry.path for entry in entries}
    names = defaultdict[tuple[str, str], set[str]](set)
    for entry in entries:
        if entry.path not in index.files:
            continue
        spans = entry.ranges or [(1, sys.maxsize)]
        for edge in [edge for start, end in spans for edge in graph.uses(entry.path, start, end)]:
            if edge.target.path in listed and edge.target.path != entry.path:
                names[entry.path, edge.target.path].add(label(edge.target.definition))
    return Sources(
        tuple(Listed(entry.path, entry.priority, entry.ranges, entry.reason) for entry in entries),
        tuple(Link(*ends, tuple(sorted(used))) for ends, used in names.items()),
    )
