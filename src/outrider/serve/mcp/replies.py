"""What a tool gives back, and the JSON Schemas of that and of its arguments."""

from collections.abc import Iterable
from typing import Any, get_args

import msgspec
from msgspec import Struct

from outrider.base.secrets import masked, masked_value
from outrider.base.text import printable, well_formed
from outrider.explore.records import Outcome
from outrider.find.records import NOT_IN_JSON, Relation

Schema = dict[str, Any]

_LIMITS = ("maxLength", "minimum", "maximum", "exclusiveMaximum", "pattern")


class Reply(Struct, frozen=True):
    text: str
    data: dict[str, Any] | None = None
    is_error: bool = False

    @classmethod
    def of(cls, lines: Iterable[str], record: object, is_error: bool = False) -> "Reply":
        return cls(masked("\n".join(map(printable, lines))), masked_value(msgspec.to_builtins(record)), is_error)

    @classmethod
    def refusal(cls, message: str) -> "Reply":
        return cls(printable(masked(well_formed(message))), is_error=True)


class Explored(Outcome, frozen=True, kw_only=True):
    report_text: str = ""  # some clients show a model only the structured result


class Listed(Struct, frozen=True):
    findings: list[dict[str, Any]]  # each as `findings show --json` prints it


def input_schema(kind: type) -> Schema:
    schema = msgspec.json.schema_components([kind])[1][kind.__name__]
    return {key: value for key, value in schema.items() if key not in ("title", "description")}


def output_schema(kind: type) -> Schema:
    definitions = msgspec.json.schema_components([kind])[1]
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
