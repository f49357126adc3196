"""The modules of a repository, each with the check commands that its own files or the config name."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath
from posixpath import dirname
from typing import NamedTuple

from outrider.checks.detect import PYTHON_MANIFESTS, Read, detected, package_script
from outrider.checks.records import Commands

_MANIFESTS = (*PYTHON_MANIFESTS, "go.mod", "Cargo.toml", "package.json")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TARGETS = ("check", "test", "validate")
_SCRIPTS = ("scripts/validate.sh", "scripts/check.sh", "scripts/test.sh", "script/test")
_BORROWED = re.compile(r"(?i)(^|/)(node_modules|_?vendor(ed)?|third[_-]?party|site-packages|\.venv|venv)(/|$)")
_SAMPLE = re.compile(
    r"(?i)(^|/)(examples?|samples?|demos?|_*fixtures?_*|test_?data|templates?|playgrounds?|(tests?|__tests__)/.+)(/|$)"
)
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
    commands: Commands = Commands()
    left_out: str = ""  # its class, if that is why it is not checked


def modules_in(paths: Collection[str], read: Read, root: Path, configured: Sequence[str] = ()) -> list[Module]:
    """`configured` are the root's commands, if the config has any. A module with several has an entry for each."""
    if not configured and _ARCHIVED.search(read("README.md")[:2000]):
        return [Module("", left_out="its README says that it is archived")]
    if not configured and all(map(_NO_CODE.search, paths)):
        return [Module("", left_out="it has no code")]
    folders = {""} | {dirname(path) for path in paths if _marks_a_module(path, read) and not _BORROWED.search(path)}
    own: dict[str, set[str]] = {each: set() for each in sorted(folders)}
    for path in paths:
        folder = next(each for each in _folders_above(path) if each in own)
        own[folder].add(path.removeprefix(f"{folder}/") if folder else path)
    found = [Module("", Commands("", each)) for each in configured]
    for folder, inner in own.items():
        if folder or not configured:
            found += _entries(folder, inner, read, root)
    return [module for module in found if module != Module("")] or [Module("")]


def _entries(folder: str, paths: set[str], read_from_root: Read, root: Path) -> list[Module]:
    def read(path: str) -> str:
        return read_from_root(f"{folder}/{path}".lstrip("/"))

    if _BORROWED.search(folder) or _SAMPLE.search(folder):
        return [Module(folder, left_out="it is an example, a fixture or a template")]
    workspaces = _folders_above(folder)
    is_member = any("[workspace]" in read_from_root(f"{workspace}/Cargo.toml".lstrip("/")) for workspace in workspaces)
    commands = [each for each in detected(paths, read, root / folder) if each.test]
    written = list(_written(paths, read))[:1]
    if written and not _names_pytest(paths, read):  # files named like tests are weaker evidence than its own command
        commands = [command for command in commands if not command.test.endswith("pytest")]
    commands = commands or written
    own = [
        command for command in commands if not (is_member and command.test == "cargo test")
    ]  # the workspace tests it
    return [Module(folder, each) for each in own] if commands else [Module(folder)]


def _names_pytest(paths: set[str], read: Read) -> bool:
    has_own_file = any(path.rpartition("/")[2] in ("conftest.py", "pytest.ini") for path in paths)
    return has_own_file or any("pytest" in read(each) for each in ("pyproject.toml", "setup.cfg", "tox.ini"))


def _written(paths: set[str], read: Read) -> Iterator[Commands]:
    yield from (Commands("", f"./{script}") for script in _SCRIPTS if script in paths)
    for name in filter(paths.__contains__, _MAKEFILES):
        yield from (Commands("", f"make {target}") for target in _targets(read(name)))
    yield from (Commands("", f"npm run {each}") for each in ("check", "validate") if package_script(read, each))


def _targets(makefile: str) -> list[str]:
    return [target for target in _TARGETS if re.search(rf"(?m)^{target} *:(?!=)", makefile)]


def _marks_a_module(path: str, read: Read) -> bool:
    name = path.rpartition("/")[2]
    return name in _MANIFESTS or (name in _MAKEFILES and bool(_targets(read(path))))


def _folders_above(path: str) -> list[str]:
    """Nearest first. The root is "", and has none above it."""
    return ["/".join(folder.parts) for folder in PurePosixPath(path).parents]
