"""The modules of a repository, each with the check commands that its own files or the config name."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

from outrider.ecosystems.detecting import BORROWED_CODE, SAMPLE_CODE, detected_in, reader_in
from outrider.ecosystems.files import MANIFESTS
from outrider.ecosystems.paths import folders_above
from outrider.ecosystems.protocol import Project, Read
from outrider.ecosystems.records import Part
from outrider.ecosystems.table import ECOSYSTEMS

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TARGETS = ("check", "test", "validate")
_SCRIPTS = ("scripts/validate.sh", "scripts/check.sh", "scripts/test.sh", "script/test")
_NO_CODE = re.compile(
    r"(?i)(^|/)(\.[^/]*(/.*)?|licen[sc]e[^/]*|readme|codeowners|copying)$"
    r"|\.(mdx?|rst|txt|adoc|pdf|png|jpe?g|gif|svg|csv|tsv)$"
)
_ARCHIVED = re.compile(
    r"(?i)\bthis (?:repo|repository|project) (?:is|has been|was) (?:now )?archived\b"
    r"(?! (?:in|at|on|with) (?!favou?r|\d))"
)


class Module(NamedTuple):
    folder: str  # from the repository's root; "" is that
    commands: Part = Part()
    left_out: str = ""  # its class, if that is why it is not checked
    installs: tuple[str, ...] = ()  # its set-up leaves one of these, in its folder or above


def modules_in(paths: Collection[str], read: Read, root: Path, configured: Sequence[str] = ()) -> list[Module]:
    """`configured` are the root's commands, if the config has any. A module with several has an entry for each."""
    if not configured and _ARCHIVED.search(read("README.md")[:2000]):
        return [Module("", left_out="its README says that it is archived")]
    if not configured and all(map(_NO_CODE.search, paths)):
        return [Module("", left_out="it has no code")]
    folders = {""} | {dirname(path) for path in paths if _marks_a_module(path, read) and not BORROWED_CODE.search(path)}
    paths_by_module: dict[str, set[str]] = {folder: set() for folder in sorted(folders)}
    for path in paths:
        nearest = next(folder for folder in folders_above(path) if folder in folders)
        paths_by_module[nearest].add(path.removeprefix(f"{nearest}/") if nearest else path)
    found = [Module("", Part("", command)) for command in configured]
    for folder, own_paths in paths_by_module.items():
        if folder or not configured:
            above = tuple(reader_in(place, read) for place in folders_above(folder))
            found += _entries(folder, Project(own_paths, reader_in(folder, read), root / folder, above))
    return [module for module in found if module != Module("")] or [Module("")]


def _entries(folder: str, project: Project) -> list[Module]:
    if BORROWED_CODE.search(folder) or SAMPLE_CODE.search(folder):
        return [Module(folder, left_out="it is an example, a fixture or a template")]
    written = next(_written(project), None)
    suites = [found for found in detected_in(project) if found.part.test and not found.needs_own_set_up]
    suites = [found for found in suites if not (written and found.is_guess)]
    if not suites:
        return [Module(folder, written or Part())]
    own = [suite for suite in suites if not suite.is_tested_from_above]
    return [Module(folder, suite.part, installs=suite.installs) for suite in own]


def _written(project: Project) -> Iterator[Part]:
    yield from (Part("", f"./{script}") for script in _SCRIPTS if script in project.paths)
    for name in _MAKEFILES:
        if name in project.paths:
            yield from (Part("", f"make {target}") for target in _targets(project.read(name)))
    for ecosystem in ECOSYSTEMS:
        yield from ecosystem.other_checks(project)


def _targets(makefile: str) -> list[str]:
    return [target for target in _TARGETS if re.search(rf"(?m)^{target} *:(?!=)", makefile)]


def _marks_a_module(path: str, read: Read) -> bool:
    name = path.rpartition("/")[2]
    return name in MANIFESTS or (name in _MAKEFILES and bool(_targets(read(path))))
