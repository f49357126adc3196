"""A test that replaces the accused code, or what that relies on in the project, may bring its own bug."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.catalogue import module_of
from outrider.index.graph import Graph
from outrider.index.languages import language_of
from outrider.index.languages.parse import parse
from outrider.index.locations import Location
from outrider.index.snapshot import Snapshot

_ASSIGNMENT = re.compile(r"(?m)^\s*([\w$]+)(?:\.[\w$]+)*\.([\w$]+)(?:\[.*\])? = ")


def replaced_by(added: str, whole: str, path: str) -> list[str]:
    """The names and modules for which the code added to this test file puts something else, as it writes them."""
    if not (language := language_of(path)):
        return []
    patterns = {pattern for ecosystem in ECOSYSTEMS if language in ecosystem.traps for pattern in ecosystem.stand_ins}
    found = {name for pattern in patterns for name in re.findall(pattern, added)}
    # To set a field of an object that the test has made is only to use it.
    imports = parse(whole.encode(), language).outline.imports
    imported = {one.alias or one.name or one.module.partition(".")[0] for one in imports}
    return sorted(found | {name for receiver, name in _ASSIGNMENT.findall(added) if receiver in imported})


def of_the_accused(replaced: list[str], accused: Location, index: Snapshot) -> Iterator[str]:
    """Those that are the accused file, something that it defines, or a function that the accused calls."""
    called = [edge.target for edge in index.view(Graph).callees(accused.path, accused.start, accused.end)]
    own = [*index.outline(accused.path).definitions, *(symbol.definition for symbol in called)]
    paths = {accused.path, *(symbol.path for symbol in called)}
    names, modules = {found.name for found in own}, set(map(_module_name, paths))
    owners = {*modules, *(found.owner for found in own), *(step for path in paths for step in path.split("/")), ""}
    for written in replaced:
        if "/" in written:
            is_own = _module_name(written) in modules
        else:
            *_, owner, name = f".{written}".split(".")  # `subprocess.run` is not the project's `run`
            is_own = name in names and owner in owners
        if is_own:
            yield written


def _module_name(path: str) -> str:
    return PurePosixPath(module_of(path) if PurePosixPath(path).suffix else path).name
