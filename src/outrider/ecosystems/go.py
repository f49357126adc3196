"""Go modules, and `go test`."""

import json
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from outrider.ecosystems import go_hunting, go_standards
from outrider.ecosystems.hunting import (
    Examples,
    Explorer,
    Release,
    Reordering,
    Supply,
    TypeChecker,
    Unsupported,
    Upgrade,
    diagnostics_in,
    with_seeds,
)
from outrider.ecosystems.junit import DAMAGED
from outrider.ecosystems.lock_facts import Fact, fact
from outrider.ecosystems.lone_calls import words_of_lone_call
from outrider.ecosystems.paths import folders_above
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Reporting, Site, TestCall
from outrider.ecosystems.records import Case, Outcome, Part
from outrider.ecosystems.standards import Tool

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_NOT_A_PACKAGE = re.compile(r"(^|/)(testdata|vendor|[._][^/]*)/")  # `./...` leaves these out
_TEST_FUNCTION = re.compile(r"^func +((?:Test|Example|Fuzz)\w*) *\(", re.MULTILINE)
# As testify's suites and Ginkgo's specs are, which a function in any file of the package may run.
_RUN_BY_ANOTHER = re.compile(r"^func +(?:\([^)]*\) *Test|init\(|TestMain\()|^var +_ *= *[\w.]+\(", re.MULTILINE)
_COMPLAINT = re.compile(r"(?!vet: )(.+?\.go):(\d+):\d+: (.*)")
_ADVICE = (
    "Go: explore with `testing/quick`, or with a fuzz test and `go test -run '^$' -fuzz NAME -fuzztime 20s`. "
    "The test that you leave has the failing input written out."
)


def _go_sum(text: str) -> Iterator[Fact]:
    for line in filter(str.strip, text.split("\n")):
        module, version, checksum = line.split()
        part = "go.mod" if version.endswith("/go.mod") else "code"
        yield fact(f"{part} {checksum}", module, version.removesuffix("/go.mod"))


class Go(Ecosystem):
    manifests = ("go.mod",)
    code_files = r"[^/]*_test\.go"
    build_files = r"go\.(mod|work)"
    lock_files = {"go.sum": _go_sum, "go.work.sum": _go_sum}
    completed_by_relock = r"go\.(mod|sum|work\.sum)"  # go.mod also lists what a dependency needs

    test_configuration = r"go\.work"
    lint_configuration = r"\.golangci\.\w+"
    asks_if_tested = r'testing\.Testing\(|Lookup\("test\.'

    traps = {"go": 'if ARMED > 0 { panic("FIRST" + "SECOND") }'}
    failures = {"go": 'if got := ONE; got != OTHER { CONTEXT.Fatalf("got %d, want OTHER", got) }'}
    runner_call = r"\bgo +test\b(?!.*-failfast)"
    stand_ins = (r"(?m)^\s*(?:\w+\.)?(\w+) = func\(",)

    stores = {"GOPATH": "go", "GOMODCACHE": "go/pkg/mod"}

    def detect(self, project: Project) -> Detected | None:
        """Each module is a project, also in a workspace."""
        if "go.mod" not in project.paths:
            return None
        go, is_member = _go_for(project), _is_a_member(project)
        if "vendor/modules.txt" in project.paths:  # only the toolchain that go.mod names may be missing
            return Detected(Part(f"{go} version", f"{go} test ./..."), ("go",))
        # Listing records the checksums of what the packages import. Unlike `go mod tidy`, it drops nothing.
        relock = f"{go} mod download && {go} list {'' if is_member else '-mod=mod '}-deps -test ./... >/dev/null"
        return Detected(Part(f"{go} mod download", f"{go} test ./...", relock=relock), ("go",))

    def standards(self, practice: Practice) -> Iterable[Tool]:
        return go_standards.tools(practice, _go_for(practice.project).split())

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        return {"GOCACHE": str(places.builds / "go")}

    def offline_variables(self, packages: Path) -> dict[str, str]:
        return {"GOPROXY": "off"}

    def ask_for_report(self, call: TestCall) -> Reporting:
        narrowed = _narrowed(call)
        command, runs = re.subn(r"\b(go +test)\b", r"\1 -json -count=1", narrowed or call.command)
        return Reporting(command, cases=go_cases, is_partial=bool(narrowed)) if runs else Reporting(call.command)

    def as_plain_output(self, line: str) -> str | None:
        event = _event(line)
        return str(event.get("Output", "")) if event else None

    def explorer(self, site: Site) -> Explorer | None:
        return Explorer(Supply("testing/quick"), _ADVICE)

    def type_checker(self, site: Site) -> TypeChecker | None:
        command = f"{_go_for(site.project)} vet -composites=false -stdmethods=false ./..."  # those two are of style
        return TypeChecker(Supply("go vet", "go version"), command, lambda output: diagnostics_in(output, _COMPLAINT))

    def release(self, site: Site) -> Release | None:
        return go_hunting.release(site, _go_for(site.project))

    def upgrade(self, site: Site) -> Upgrade | None:
        if _is_a_member(site.project):
            raise Unsupported("the members of a workspace are not upgraded")
        return go_hunting.upgrade(site, _go_for(site.project))

    def examples(self, site: Site) -> Examples | None:
        return None  # `go test` runs them

    def reordering(self, site: Site) -> Reordering | None:
        return with_seeds(site.part.test, go_hunting.GO_TEST, "-shuffle={seed}")

    def file_of_test(self, test: str, project: Project) -> str:
        return go_hunting.file_of_test(test, project)


def _go_for(project: Project) -> str:
    return "go" if _is_a_member(project) or not _workspace_around(project) else "GOWORK=off go"


def _is_a_member(project: Project) -> bool:
    workspace = _workspace_around(project)
    return workspace is not None and _is_used_by(*workspace)


def _workspace_around(project: Project) -> tuple[str, str] | None:
    """The nearest go.work, and the way from its folder to the module."""
    for steps, read in enumerate((project.read, *project.above)):
        if text := read("go.work"):
            return text, "/".join(project.checkout.parts[-steps:]) if steps else "."
    return None


def _is_used_by(go_work: str, folder: str) -> bool:
    uses = re.findall(r"^\s*use\b\s*(\([^)]*\)|.*)", re.sub(r"//.*", "", go_work), re.MULTILINE)
    words = re.findall(r'"([^"]*)"|([^\s()]+)', " ".join(uses))
    return any(posixpath.normpath(quoted or bare) == folder for quoted, bare in words)


def _narrowed(call: TestCall) -> str:
    """The command with the selected packages in place of `./...`; "" if all must run."""
    words, files = words_of_lone_call(call.command), call.only.files
    has_own_choice = any(re.match(r"--?(test\.)?(run|args|C)\b", word) for word in words)
    if not files or words.count("./...") != 1 or has_own_choice:
        return ""
    folders = {folder for file in files for folder in folders_above(file) if folder}
    if any(map(_NOT_A_PACKAGE.search, files)) or any(f"{folder}/go.mod" in call.project.paths for folder in folders):
        return ""
    packages = sorted({f"./{posixpath.dirname(file)}" for file in files})
    functions = _functions_to_run([call.project.read(file) for file in files], call.only.names)
    chosen = ["-run", f"^({'|'.join(functions)})$"] if functions else []
    at = words.index("./...")
    return shlex.join([*words[:at], *chosen, *packages, *words[at + 1 :]])


def _functions_to_run(sources: list[str], names: tuple[str, ...]) -> list[str]:
    """It is empty if all in the packages must run."""
    by_file = [_TEST_FUNCTION.findall(source) for source in sources]
    written = sorted({name for found in by_file for name in found})
    if names and set(names) <= set(written) - {"TestMain"}:
        return sorted(names)
    return written if all(by_file) and not any(map(_RUN_BY_ANOTHER.search, sources)) else []


def go_cases(lines: list[str]) -> Iterator[Case]:
    printed: defaultdict[tuple[str, str], list[str]] = defaultdict(list)  # by package and test
    running: dict[tuple[str, str], None] = {}
    packages_with_failures = set()
    for event in filter(None, map(_event, lines)):
        package, test = str(event.get("Package") or event.get("ImportPath", "")), str(event.get("Test", ""))
        action = str(event["Action"])
        if "Output" in event:
            printed[package, test].append(str(event["Output"]))
        elif action == "run":
            running[package, test] = None
        elif test and action in _OUTCOMES:
            running.pop((package, test), None)
            said = _message(printed.pop((package, test), []))
            if action == "fail":
                packages_with_failures.add(package)
            yield Case(f"{package}::{test}", _OUTCOMES[action], said if action == "fail" else "", _seconds(event))
        elif action == "fail" and package not in packages_with_failures.union(place for place, _ in running):
            build_errors = printed[str(event.get("FailedBuild", "")), ""]
            yield Case(package, "broken", "".join(build_errors + printed[package, test]))
    for package, test in running:  # it hung, or ended the process
        yield Case(f"{package}::{test}", "failed", _message(printed[package, test]))


def _event(line: str) -> dict[str, Any] | None:
    with suppress(*DAMAGED):
        if line.startswith("{") and "Action" in (event := json.loads(line)):
            return dict(event)
    return None


def _seconds(event: dict[str, Any]) -> float:
    """Those of a subtest count for its parent."""
    seconds = event.get("Elapsed")
    return seconds if isinstance(seconds, int | float) and "/" not in str(event["Test"]) else 0


def _message(lines: list[str]) -> str:
    return "".join(line for line in lines if not line.lstrip().startswith(("=== ", "--- "))).strip()
