"""The graph's nodes and edges, and what a name can stand for."""

from enum import Enum
from typing import Literal, NamedTuple

from msgspec import Struct

from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition


class Symbol(Struct, frozen=True):
    path: str
    definition: Definition


class Edge(Struct, frozen=True):
    """A use of `target` at `path` and `line`."""

    path: str
    line: int
    source: Definition | None  # the innermost definition around the use; None at file level
    target: Symbol
    arguments: int | None  # None for a use that is not a call: a type, a base, a constant, a function as a value


Reason = Literal[
    "unresolved_calls", "passed_as_value", "decorated", "overrides_outside", "named_in_text", "looked_up", "implicit"
]  # fmt: skip


class Doubt(Struct, frozen=True):
    """Why a function may have callers that are not listed."""

    reason: Reason
    evidence: list[str]  # places as `path:line`, or the decorators or bases as written


class Module(NamedTuple):
    place: str  # a file or a unit


class Foreign(Enum):
    """Known to come from outside the repository, so that no guess may be made about its members."""

    FOREIGN = 1


FOREIGN = Foreign.FOREIGN

Meaning = Symbol | Module | Foreign | None  # None is unknown


def is_type(definition: Definition) -> bool:
    """Whether it has members of its own. A module or namespace does too."""
    return definition.kind not in CALLABLE_KINDS and definition.kind not in VALUE_KINDS
