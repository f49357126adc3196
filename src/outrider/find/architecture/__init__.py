"""The map of a whole repository: what its docs say, its parts and their dependencies, and its entry points."""

from typing import NamedTuple

from outrider.find.architecture.components import Component, components
from outrider.find.architecture.documents import Passage, passages
from outrider.find.architecture.entry_points import EntryPoint, entry_points
from outrider.find.scope import Scope
from outrider.index.snapshot import Snapshot


class Map(NamedTuple):
    passages: list[Passage]
    components: list[Component]  # the most important first
    entry_points: list[EntryPoint]


def map_of(index: Snapshot, scope: Scope) -> Map:
    paths = [path for path, file in index.files.items() if file.role not in ("test", "vendored") and scope.allows(path)]
    return Map(passages(index, paths), components(index, paths), entry_points(index, paths))
