"""A place in a file that something cites."""

from msgspec import Struct


class Location(Struct, frozen=True):
    """Cited lines, counted from 1. The cycle fills in all after `end`."""

    path: str
    start: int
    end: int = 0  # 0 is the same as `start`
    definition: str = ""  # the one around it
    code: str = ""
