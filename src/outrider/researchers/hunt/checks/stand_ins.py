"""A test that replaces the accused code, or what that relies on in the project, may bring its own bug."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.catalogue import module_of
from outrider.index.graph import Graph
from outrider.index.languages import language_of
from outrider.index.locations import Location
from outrider.index.snapshot import Snapshot


def replaced_by(test: str, path: str) -> list[str]:
    """The names and modules for which this test code puts something else, as it writes them."""
    owners = (ecosystem for ecosystem in ECOSYSTEMS if language_of(path) in ecosystem.traps)
    patterns = {pattern for ecosystem in owners for pattern in ecosystem.stand_ins}
    return sorted({name for pattern in patterns for name in re.findall(pattern, test)})


def of_the_accused(replaced: list[str], accused: Location, index: Snapshot) -> Iterator[str]:
    """Those that are the accused file, one of its functions or constants, or a function that the accused calls."""
    own = [found for found in index.outline(accused.path).definitions if found.kind != "variable"]
    called = [edge.target for edge in index.view(Graph).callees(accused.path, accused.start, accused.end)]
    names = {found.name for found in own} | {symbol.definition.name for symbol in called}
    modules = {_module_name(path) for path in (accused.path, *(symbol.path for symbol in called))}
    for written in replaced:
        is_a_module = "/" in written
        if _module_name(written) in modules if is_a_module else written.rpartition(".")[2] in names:
            yield written


def _module_name(path: str) -> str:
    return PurePosixPath(module_of(path) if PurePosixPath(path).suffix else path).name
