"""What `find` returns. These records are public, and their JSON is what `--json` prints."""

from typing import Literal

from msgspec import Struct

Level = Literal["quick", "medium", "thorough", "very-thorough"]
Priority = Literal["must", "should", "reference"]
Range = tuple[int, int]  # counted from 1, inclusive


class Excerpt(Struct, frozen=True):
    start: int
    end: int
    text: str


class Entry(Struct, frozen=True, omit_defaults=True):
    """One file to read. Empty `ranges` means the whole file."""

    path: str
    priority: Priority
    ranges: tuple[Range, ...]
    reason: str
    score: float
    line: int  # the line to open it at
    text: str  # that line's text
    code: tuple[Excerpt, ...] = ()  # the ranges' text, if it was asked for


class Excluded(Struct, frozen=True):
    path: str
    reason: str


class ReadingList(Struct, frozen=True):
    query: str
    level: Level
    reason: str
    overview: str = ""
    files: tuple[Entry, ...] = ()
    out_of_scope: tuple[Excluded, ...] = ()
    additional_files: int = 0
    notes: tuple[str, ...] = ()
    research_file: str | None = None
