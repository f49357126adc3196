"""Where the project's documents name its functions."""

import re
from collections.abc import Mapping

from outrider.index.graph.dialects import is_builtin_like
from outrider.index.locations import Location
from outrider.index.snapshot import Snapshot
from outrider.researchers.hunt.leads.functions import Function

# These tell of the past, or of other things than behaviour.
_NOT_A_MANUAL = re.compile(
    r"(?i)change|history|news|release|whats.?new|upgrad|deprecat|licen[sc]e|contributing|(^|/)\."
)
_AS_CODE = re.compile(r"\b(?:(\w++)(?:\.|::|#))?(\w++)(?=[(`])")
_LINES_BEFORE, _LINES_AFTER = 5, 15


def mentions_in_docs(index: Snapshot, named: Mapping[str, list[Function]]) -> dict[Function, Location]:
    """For each function, the lines around the first place that writes its name as code."""
    found: dict[Function, Location] = {}
    for path, file in index.files.items():
        if file.role != "docs" or _NOT_A_MANUAL.search(path):
            continue
        lines = index.lines(path)
        for number, line in enumerate(lines, 1):
            for owner, name in _AS_CODE.findall(line) if "(" in line or "`" in line else ():
                if (function := _meant(owner, named.get(name, []))) and function not in found:
                    start, end = max(1, number - _LINES_BEFORE), min(len(lines), number + _LINES_AFTER)
                    found[function] = Location(path, start, end)
    return found


def _meant(owner: str, namesakes: list[Function]) -> Function | None:
    if owned := [function for function in namesakes if owner and function.definition.owner == owner]:
        return owned[0]
    return namesakes[0] if len(namesakes) == 1 and not is_builtin_like(namesakes[0].name) else None
