"""A name's definitions, each with its implementations, its callers, its callees and the tests that use it."""

from msgspec import Struct

from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.index.facts import Kind
from outrider.index.graph import Doubt, Edge, Graph, Symbol
from outrider.index.graph.lookup import name_parts
from outrider.index.snapshot import Snapshot
from outrider.index.stats import LeftOutFile

MOST_DEFINITIONS = 10
LONGEST_NAME = 500

_SIGNATURE_WIDTH = 200
_SIGNATURE_LINES = 12


class Place(Struct, frozen=True):
    name: str  # with its owner; "" for code at the top level of a file
    path: str
    start: int
    end: int


class Relation(Place, frozen=True):
    """A definition at the other end of some uses."""

    lines: list[int]  # of the uses, in the file that does the using
    call: bool  # False if it is only named: as a type, a base, a constant or a value
    through: str  # the interface's method, alias or mixin that the call goes through; "" if it is direct


class Described(Place, frozen=True):
    kind: Kind
    signature: str
    doc: str
    other_parts: list[Place]  # overloads, and the other parts of a type that is defined in several places
    implements: list[Place]  # a type's bases and interfaces, or the methods that a method overrides
    implementations: list[Place]  # the other way round
    callers: list[Relation]
    caller_doubts: list[Doubt]  # why a function may have more callers than are listed
    callees: list[Relation]
    tests: list[Relation]


class SymbolReport(Struct, frozen=True):
    name: str
    definitions: list[Described]  # source before tests, then the most imported
    additional_definitions: list[Place]  # those past MOST_DEFINITIONS
    suggestions: list[str]  # if there is no definition
    left_out: list[LeftOutFile] = []  # if there is none: files that are not indexed, and hold the name


def checked_name(name: str) -> str:
    """Refuses what can't be a name, before any index is built for it."""
    name = name.strip().encode(errors="replace").decode()
    if not name:
        raise UsageError("The name is empty: give one such as charge, Service.charge or pay/service.py:charge.")
    if len(name) > LONGEST_NAME:
        raise UsageError(f"A name has {LONGEST_NAME} characters at most: give longer text to `outrider find`.")
    return name


def describe_symbol(index: Snapshot, name: str) -> SymbolReport:
    name = checked_name(name)
    graph = index.view(Graph)
    groups: list[list[Symbol]] = []
    additional = []
    for symbol in sorted(graph.lookup(name), key=lambda symbol: _obscurity(index, graph, symbol)):
        if group := next((group for group in groups if graph.same(group[0], symbol)), None):
            group.append(symbol)
        elif len(groups) < MOST_DEFINITIONS:
            groups.append([symbol])
        else:
            additional.append(_place(symbol))
    described = [_describe(index, graph, group) for group in groups]
    if groups:
        return SymbolReport(name, described, additional, [])
    holders = index.left_out_holding("".join(name_parts(name.rpartition(":")[2])[-1:]))
    left_out = [LeftOutFile(path, reason) for path, reason in holders.items()]
    return SymbolReport(name, [], [], _suggestions(index, graph, name), left_out)


def _obscurity(index: Snapshot, graph: Graph, symbol: Symbol) -> tuple[bool, bool, bool, int]:
    role = index.files[symbol.path].role
    return role != "source", role == "test", bool(symbol.definition.owner), -graph.importer_count(symbol.path)


def _suggestions(index: Snapshot, graph: Graph, name: str) -> list[str]:
    """The last part under its real owners, or else close spellings of it."""
    if not (parts := name_parts(name.rpartition(":")[2])):
        return []
    owned = dict.fromkeys(symbol.definition.qualified_name for symbol in graph.lookup(parts[-1]))
    return list(owned)[:5] or index.similar_names(parts[-1])


def _describe(index: Snapshot, graph: Graph, parts: list[Symbol]) -> Described:
    symbol = max(parts, key=lambda part: part.definition.end - part.definition.start)
    definition = symbol.definition
    incoming = graph.references(symbol)
    outgoing = [
        edge
        for part in parts
        for edge in graph.uses(part.path, part.definition.start, part.definition.end)
        if edge.target == part or not _holds(part, edge.target)
    ]
    # A type's own methods name it all the time.
    outside = [edge for edge in incoming if edge.arguments is not None or not _holds(symbol, _source(edge))]
    users = [(_user(edge), "", edge) for edge in outside]
    direct = {(edge.path, edge.line) for edge in outside if edge.arguments is not None}
    users += [
        (_user(edge), edge.target.definition.qualified_name, edge)
        for part in parts
        for edge in graph.indirect_callers(part)
        if (edge.path, edge.line) not in direct
    ]
    in_tests = {edge.path for _, _, edge in users if index.files[edge.path].role == "test"}
    return Described(
        definition.qualified_name,
        symbol.path,
        definition.start,
        definition.end,
        definition.kind,
        _signature(index, symbol),
        definition.doc,
        [_place(part) for part in parts if part != symbol],
        implements=_places(index, [base for part in parts for base in graph.implemented(part)]),
        implementations=_places(index, [found for part in parts for found in graph.implementations(part)]),
        callers=_relations([user for user in users if user[0].path not in in_tests]),
        caller_doubts=graph.doubts(symbol),
        callees=_relations([(_place(edge.target), "", edge) for edge in outgoing]),
        tests=_relations([user for user in users if user[0].path in in_tests]),
    )


def _source(edge: Edge) -> Symbol | None:
    return Symbol(edge.path, edge.source) if edge.source else None


def _holds(outer: Symbol, inner: Symbol | None) -> bool:
    if not inner or inner.path != outer.path:
        return False
    return outer.definition.start <= inner.definition.line <= outer.definition.end


def _place(symbol: Symbol) -> Place:
    return Place(symbol.definition.qualified_name, symbol.path, symbol.definition.start, symbol.definition.end)


def _places(index: Snapshot, symbols: list[Symbol]) -> list[Place]:
    """Tests' come last."""
    return sorted(dict.fromkeys(map(_place, symbols)), key=lambda place: index.files[place.path].role == "test")


def _user(edge: Edge) -> Place:
    source = _source(edge)
    return _place(source) if source else Place("", edge.path, edge.line, edge.line)


def _relations(ends: list[tuple[Place, str, Edge]]) -> list[Relation]:
    """One for each place and what its calls go through. Direct calls come first, and mere uses last."""
    by_place: dict[tuple[Place, str], list[Edge]] = {}
    for place, through, edge in ends:
        by_place.setdefault((place, through), []).append(edge)
    relations = [
        Relation(
            place.name,
            place.path,
            place.start,
            place.end,
            sorted({edge.line for edge in edges}),
            any(edge.arguments is not None for edge in edges),
            through,
        )
        for (place, through), edges in by_place.items()
    ]
    return sorted(relations, key=lambda relation: (not relation.call, bool(relation.through)))


def _signature(index: Snapshot, symbol: Symbol) -> str:
    """The line with the name, and those that finish its parameter list."""
    definition, text = symbol.definition, ""
    for line in index.lines(symbol.path)[definition.line - 1 : definition.end][:_SIGNATURE_LINES]:
        text += f" {line.strip()}"
        if text.count("(") <= text.count(")"):
            break
    return shorten(text.replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" {:"), _SIGNATURE_WIDTH)
