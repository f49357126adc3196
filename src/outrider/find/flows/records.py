"""The places that a flow passes through, and the hops between them."""

from typing import NamedTuple

from outrider.find.records import Link
from outrider.index.facts import Definition
from outrider.index.graph import Symbol


class Place(NamedTuple):
    """A definition, a route or listener where it is registered, or what a file has outside of those."""

    path: str
    start: int
    end: int
    line: int
    name: str
    definition: Definition | None = None


class Hop(NamedTuple):
    target: Place
    line: int  # in the file that the hop leaves
    link: Link
    doubt: float = 0.0  # above 0 for a guess; roughly, minus the logarithm of the chance that it is right
    detour: float = 0.0  # for a hop that is real, but seldom what a flow means, such as a link on a page


def place_of(symbol: Symbol) -> Place:
    definition = symbol.definition
    name = definition.name if " " in definition.qualified_name else definition.qualified_name
    return Place(symbol.path, definition.start, definition.end, definition.line, name, definition)
