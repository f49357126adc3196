"""What a tool gives back, and the JSON Schemas of that and of its arguments."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.base.secrets import masked, masked_value
from outrider.base.text import printable, well_formed
from outrider.base.wording import counted
from outrider.explore.records import Outcome
from outrider.find.budget import ample_budget, tokens_in
from outrider.find.records import NOT_IN_JSON, Relation

Schema = dict[str, Any]

_LIMITS = ("maxLength", "minimum", "maximum", "exclusiveMaximum", "pattern")


class Reply(Struct, frozen=True):
    text: str
    data: dict[str, Any] | None = None
    is_error: bool = False
    rest: str = ""  # where to read what a budget leaves out, if another call would cost too much
    brief: str = ""  # stands in for the text where `data` is sent too

    @classmethod
    def of(
        cls, lines: Iterable[str], record: object, is_error: bool = False, rest: str = "", brief: Iterable[str] = ()
    ) -> "Reply":
        return cls(_shown(lines), masked_value(msgspec.to_builtins(record)), is_error, _shown([rest]), _shown(brief))

    @classmethod
    def refusal(cls, message: str) -> "Reply":
        return cls(printable(masked(well_formed(message))), is_error=True)

    def within(self, budget: int) -> "Reply":
        """The text loses whole lines from its end, but never its first."""
        lines = self.text.split("\n")
        if (size := tokens_in(lines)) <= budget or len(lines) == 1:
            return self
        rest = self.rest or f"A budget of {ample_budget(size)} holds all."

        def note(lost: int) -> str:
            return f"Left out to fit the budget of {budget} tokens: the last {counted(lost, 'line')}. {rest}"

        kept = first_lines(lines, budget - tokens_in(["", note(len(lines))]))
        return replace(self, text="\n".join([*kept, "", note(len(lines) - len(kept))]))


def first_lines(lines: list[str], room: float) -> list[str]:
    """As many as fit in that many tokens, and one at least."""
    return lines[: max(1, sum(used <= room for used in accumulate(tokens_in([line]) for line in lines)))]


def _shown(lines: Iterable[str]) -> str:
    return masked("\n".join(map(printable, lines)))


class Trimmed(Struct, frozen=True):
    """What the budget left out of this result."""

    left_out: list[str]
    budget_for_all: int


class Explored(Outcome, frozen=True, kw_only=True):
    report_text: str = ""


class Listed(Struct, frozen=True):
    findings: list[dict[str, Any]]  # each as `findings show --json` prints it


def input_schema(kind: type) -> Schema:
    schema = msgspec.json.schema_components([kind])[1][kind.__name__]
    return {key: value for key, value in schema.items() if key not in ("title", "description")}


def output_schema(kind: type) -> Schema:
    (_, trimmed), definitions = msgspec.json.schema_components([kind, Trimmed])
    definitions[kind.__name__]["properties"]["trimmed"] = trimmed
    if entry := definitions.get("Entry"):  # as in `find --json`
        for name in NOT_IN_JSON:
            del entry["properties"][name]
        entry["required"] = [name for name in entry["required"] if name not in NOT_IN_JSON]
        for relation in get_args(Relation):
            del definitions[relation.__name__]
    definitions = {name: _portable(schema) for name, schema in definitions.items()}
    return {**definitions.pop(kind.__name__), "$defs": definitions}


def _portable(schema: Schema) -> Schema:
    """Without the limits that are meant for input, and with tuples as clients on JSON Schema draft 7 read them."""
    found = {key: value for key, value in schema.items() if key not in _LIMITS}
    if "prefixItems" in found:
        found["items"] = found.pop("prefixItems")[0]
    if isinstance(found.get("items"), dict):
        found["items"] = _portable(found["items"])
    if "properties" in found:
        found["properties"] = {name: _portable(part) for name, part in found["properties"].items()}
    return found
