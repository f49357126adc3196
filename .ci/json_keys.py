"""The JSON part of docs/reference.md. Keys and types come from the records, and their meanings from json_keys.toml."""

import ast
import inspect
import json
import tomllib
from collections.abc import Callable, Iterator
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from outrider.cli.reviewing import agenda_json
from outrider.discover.ledger import Row
from outrider.discover.organisation.records import Routing
from outrider.discover.records import Discovery, Proposal, Reproduction
from outrider.discover.store.views import finding_json
from outrider.discover.wire import NOT_PRINTED_OF_A_REPRODUCTION
from outrider.explore.records import Outcome
from outrider.find.records import NOT_IN_JSON, Entry, ReadingList
from outrider.find.symbol import SymbolReport
from outrider.fleet.report import FleetReport
from outrider.fleet.status import FleetStatus
from outrider.index.stats import Stats
from outrider.loop.notices.records import Notice
from outrider.loop.once import Once
from outrider.loop.qa import gate_record
from outrider.loop.report import IssueReport, Report
from outrider.loop.reporter import _round
from outrider.loop.statuses import Status
from outrider.loop.views import mode_record
from outrider.proof import records as proof
from outrider.researchers.hunt.leads.records import Lead
from outrider.researchers.hunt.records import Hunted
from outrider.researchers.trends.ledger import Trend
from outrider.setup.doctor import Check
from outrider.setup.harnesses.installing import Change
from outrider.setup.schedule.records import Schedule
from outrider.tracker.records import Issue, Review
from outrider.workbench.validation.records import Checked

MEANINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
HEAD = """
## JSON

This is what the commands print with `--json`. Later releases may add keys, and keep those that are here.

| Command or file | JSON |
|---|---|"""

# A record in a row becomes a link to its table, and a function the keys of the dictionary that it writes out.
OUTPUTS: dict[str, tuple[Any, ...]] = {
    "`find`": (ReadingList,),
    "`symbol`": (SymbolReport,),
    "`index`": (Stats,),
    "`explore`, `explorations show`": (Outcome, "(the file `session.json` holds the same without `report`)"),
    "`explorations list`": ("a list of", Outcome, "with `kept_in`, which is `active`, `archive` or `gran-maestro`"),
    "`discover`": (Discovery,),
    "`hunt`": (Hunted, "(each finding also has `id`, `path`, `line` and `is_new`)"),
    "`hunt --leads`": ("the count `definitions`, and `leads`, the best 200 as a list of", Lead),
    "`findings run`": ("`id`, `output`, and `outcome`, which is `fails`, `passes` or `unknown`",),
    "`findings show`, and each item of `findings list`": (Proposal, "with", finding_json),
    "`ledger show`, `ledger export`": ("a list of", Row),
    "`trends show`": ("a list of", Trend, "(each line of `trends/ledger.jsonl` is one)"),
    "`issues show`, and each item of `issues list`": (Issue, "with `admitted`, and `review`, which is a", Review),
    "`queue review-safety`": ("the counts `pass`, `hold`, `block` and `error`, and `reviews`, a list of", Review),
    "`loop`, `run`, `fix`, `resume`, `status`, `explore-loop.json`": (Report,),
    "each of that report's `rounds`": ("the counters of", Discovery, "with", _round),
    "`review`": (agenda_json, "(each change is an", IssueReport, "with `risks`)"),
    "`loop --once`": (Once,),
    "`sandbox`, `explore-mode.json`": (mode_record,),
    "`qa`, `explore-qa-gate.json`": (gate_record,),
    "`fleet discover`, `fleet loop`": (FleetReport,),
    "`fleet status`": (FleetStatus,),
    "`repositories`": (Routing,),
    "`validate`": ("`counts` by status, and `rows`, a list of", Checked),
    "`schedule`": (Schedule,),
    "a [notice](unattended.md#notices)": (Notice,),
    "`doctor`": ("`ok`, and `checks`, a list of", Check),
    "`install`, `update`, `uninstall`": ("`dry_run`, and `changes`, a list of", Change),
}
NOT_PRINTED = {Entry: NOT_IN_JSON, Proposal: ("extra",), Reproduction: NOT_PRINTED_OF_A_REPRODUCTION, Hunted: ("new",)}
# Records of different packages may have one name, but each needs a heading of its own.
HEADINGS = {proof.Check: "Stage", proof.Expectation: "ChangedExpectation"}
# Runs, rounds and a fleet's repositories share `Status`, and each takes only some of its values.
PLAIN = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    NoneType: "null",
    Any: "any",
    Status: "string",
}


def section(row: Callable[..., str]) -> Iterator[str]:
    records: list[type] = []  # grows while it is read, since a record's keys name further records
    yield HEAD
    for command, parts in OUTPUTS.items():
        yield row(command, " ".join(described(part, records) for part in parts))
    for record in records:
        meanings = dict(MEANINGS.get(heading(record), {}))
        yield f"\n### {heading(record)}\n"
        if about := meanings.pop("_", ""):
            yield f"{about}\n"
        yield "| Key | Type | Meaning |\n|---|---|---|"
        for field in msgspec.structs.fields(record):
            if field.name not in NOT_PRINTED.get(record, ()):
                yield row(f"`{field.encode_name}`", type_name(field.type, records), meanings.pop(field.encode_name, ""))
        assert not meanings, f"{record.__name__} has no keys {list(meanings)}"
    names = set(map(heading, records))
    assert len(names) == len(records), "two records have one name, and so would share a heading"
    assert names >= MEANINGS.keys(), f"no command prints {MEANINGS.keys() - names}"


def heading(record: type) -> str:
    return HEADINGS.get(record, record.__name__)


def described(part: Any, records: list[type]) -> str:
    if isinstance(part, str):
        return part
    if not inspect.isfunction(part):
        return type_name(part, records)
    literals = [node for node in ast.walk(ast.parse(inspect.getsource(part))) if isinstance(node, ast.Dict)]
    literals.sort(key=lambda literal: literal.lineno)
    return ", ".join(f"`{ast.literal_eval(key)}`" for literal in literals for key in literal.keys)


def type_name(kind: Any, records: list[type]) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in PLAIN:
        return PLAIN[kind]
    if origin is Annotated:
        return type_name(arguments[0], records)
    if origin in (Union, UnionType):
        return " or ".join(type_name(choice, records) for choice in arguments if choice is not msgspec.UnsetType)
    if origin is Literal:
        return ", ".join(f"`{json.dumps(value)}`" for value in arguments)
    if origin is dict:
        return f"object of {type_name(arguments[1], records)}"
    if origin is tuple and ... not in arguments:
        return f"[{', '.join(type_name(item, records) for item in arguments)}]"
    if origin in (list, tuple):
        return f"list of {type_name(arguments[0], records)}"
    if issubclass(kind, Enum):
        return ", ".join(f"`{json.dumps(member.value)}`" for member in kind)
    if kind not in records:
        records.append(kind)
    return f"[{heading(kind)}](#{heading(kind).lower()})"
