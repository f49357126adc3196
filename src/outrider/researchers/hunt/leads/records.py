"""Where to hunt, and why. A lead steers a hunter, and is never a finding."""

from typing import Literal, NamedTuple

from msgspec import Struct

from outrider.index.locations import Location

Lens = Literal["siblings", "properties", "hostile-input", "error-paths", "docs"]


class Lead(Struct, frozen=True, kw_only=True):
    """One whole definition."""

    path: str
    start: int
    end: int
    name: str  # with its owner; "" for the top level of a script
    score: float
    signals: tuple[str, ...]  # the names of those that speak for it, the strongest first
    reason: str
    lens: Lens
    related: tuple[Location, ...] = ()  # what to compare it with: a fix, its siblings, its inverse, its docs
    reach: float = 0  # from 0 to 1: how much of the project and its users depend on it


class Complaint(NamedTuple):
    """Of a type checker."""

    path: str
    line: int
    message: str
