"""A Go module in a hunt: its commands, its newest dependencies, and where its tests are. `go` is how Go is called."""

import re
import shlex
from collections.abc import Iterator
from posixpath import dirname

from outrider.ecosystems.hunting import Crash, Release, Start, Unsupported, Upgrade
from outrider.ecosystems.protocol import Project, Site, reader_of

GO_TEST = r"\bgo +test\b"

_OF_A_COMMAND = re.compile(r"(cmd/[^/]+/)?[^/]+(?<!_test)\.go")
_REQUIREMENT = re.compile(r"(?m)^(?:require)?[ \t]+(\S+) (v\S+)(?: //.*)?$")
_PANIC = re.compile(r"(?m)^panic: (runtime error: .*|regexp: .*|.* flag redefined: .*)")


def release(site: Site, go: str) -> Release | None:
    """A module is published as it is, so only its commands are left to try."""
    project = site.project
    sources = ((path, project.read(path)) for path in project.paths if _OF_A_COMMAND.fullmatch(path))
    mains = (path for path, text in sources if re.search(r"(?m)^package main\b", text) and "go:build" not in text)
    if not (folders := sorted({f"./{dirname(path)}" for path in mains})):
        return None
    build = f'{go} build -buildvcs=false -o "$CLEAN/" {shlex.join(folders)}'
    return Release(_module_of(project), "go.mod", (), f"{go} version", build, listing="ls", starts=_starts)


def upgrade(site: Site, go: str) -> Upgrade | None:
    if not _REQUIREMENT.search(site.project.read("go.mod")):
        return None
    if "vendor/modules.txt" in site.project.paths:
        raise Unsupported("vendored dependencies are not upgraded")
    # An upgrade may raise the module's version of Go, and with that `go vet` objects to more.
    test = re.sub(GO_TEST, r"\g<0> -vet=off", site.part.test)
    command = f"{go} get -u ./... && {go} list -mod=mod -deps -test ./... >/dev/null"
    return Upgrade("go.mod", command, lambda: dict(_REQUIREMENT.findall(reader_of(site.folder)("go.mod"))), test)


def file_of_test(test: str, project: Project) -> str:
    package, _, name = test.partition("::")
    folder = package.removeprefix(_module_of(project)).strip("/")
    files = sorted(path for path in project.paths if dirname(path) == folder and path.endswith("_test.go"))
    return next((path for path in files if f"func {name.partition('/')[0]}(" in project.read(path)), "")


def _module_of(project: Project) -> str:
    found = re.search(r'(?m)^module\s+"?([^\s"]+)', project.read("go.mod"))
    return found[1] if found else ""


def _starts(listed: str) -> Iterator[Start]:
    return (Start(f"{name} --help", f"{shlex.quote(f'./{name}')} --help", _crash) for name in listed.splitlines())


def _crash(output: str) -> Crash | None:
    """Only before `main`, where a panic can't be a rough answer to the arguments."""
    found = _PANIC.search(output)
    return Crash(found[1].removeprefix("./")) if found and "\nmain.main(" not in output else None
