"""What a change removes or moves, and the code that still expects it."""

from collections.abc import Iterator
from posixpath import dirname

from outrider.find.core import Match
from outrider.find.parts import enclosing, part_around
from outrider.find.wording import fitting, label
from outrider.index.facts import Definition
from outrider.index.graph import Graph
from outrider.index.snapshot import Snapshot
from outrider.index.words import terms

_MOST_NAMES = 100
_MOST_PARTS = 4


def stale_users(index: Snapshot, gone: list[tuple[str, Definition]]) -> list[Match]:
    """The files with a use of one of these, by its former path, that now leads nowhere."""
    graph = index.view(Graph)
    found: dict[str, Match] = {}
    for home, definition in gone[:_MOST_NAMES]:
        for path in index.calling(definition.name):
            lines = list(_stale_lines(index, graph, path, home, definition)) if path not in found else []
            if parts := [part_around(line, enclosing(index, path, line), longest=50) for line in lines[:_MOST_PARTS]]:
                name, file = label(definition), home.rpartition("/")[2]
                reason = fitting(f"Still uses {name}, which is gone from {file}", f"Still uses {name}, which is gone")
                found[path] = Match(path, 0, parts, reason, True, [])
    return list(found.values())


def _stale_lines(index: Snapshot, graph: Graph, path: str, home: str, definition: Definition) -> Iterator[int]:
    name, imports = definition.name, index.outline(path).imports
    *_, folder, file = f"/{home}".split("/")
    module = {*terms(file.rpartition(".")[0])} - {"init", "index", "mod"} or {*terms(folder)}
    is_package = index.outline(path).package != ""
    naming_home = [statement for statement in imports if module <= {*terms(statement.module), *terms(statement.name)}]
    is_seen = path == home or naming_home or (is_package and dirname(path) == dirname(home))
    if not is_seen and not (is_package and any(folder and folder in statement.module for statement in imports)):
        return
    if definition.owner and definition.owner not in index.source(path):
        return
    if any(statement.name == name for statement in imports) and graph.member(path, name):
        return
    for call in index.calls(path):
        if call.name == name and all(
            edge.target.definition.name != name for edge in graph.uses(path, call.line, call.line)
        ):
            yield call.line
    yield from (statement.line for statement in naming_home if statement.name == name)
