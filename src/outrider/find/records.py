"""What `find` returns. These records are public, and their JSON is what `--json` prints."""

from typing import Literal

from msgspec import Struct

Level = Literal["quick", "medium", "thorough", "very-thorough"]
Priority = Literal["must", "should", "reference"]
Strength = Literal["strong", "weak", "none"]
Range = tuple[int, int]  # counted from 1, inclusive


class Excerpt(Struct, frozen=True):
    start: int
    end: int
    text: str


class UsesListed(Struct, frozen=True, tag=True):
    """The file calls, creates or uses what another file on the list defines."""


class CalledBy(Struct, frozen=True, tag=True):
    """The core calls what is listed of the file."""

    caller: str  # as in `Service.charge()`, or a file's name for its top level


Relation = UsesListed | CalledBy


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
    relation: Relation | None = None  # for code to read; `reason` is for people
    parts: tuple[Range, ...] = ()  # with `code`: the ranges' definitions, the best first, if those differ


NOT_IN_JSON = ("line", "text", "relation", "parts")  # of an entry's fields


class Excluded(Struct, frozen=True):
    path: str
    reason: str


Link = Literal[
    "call", "callback", "use", "member", "implementation", "return", "request", "event", "queue", "template", "query"
]
Via = Link | Literal["start", "guess"]


class Step(Struct, frozen=True):
    """One definition on the way of a flow."""

    path: str
    line: int  # as in a stack trace, where it leads on; for the last step, where it begins
    name: str  # as in `Service.charge`, or the file's name for its top level
    via: Via  # how the step before leads here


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
    flow: tuple[Step, ...] = ()  # for "from X to Y"
    match: Strength = "strong"
    doubt: str = ""  # why the match is weak, for people
    absent_words: tuple[str, ...] = ()
