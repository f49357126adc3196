"""Go modules, and `go test`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from outrider.ecosystems.junit import DAMAGED
from outrider.ecosystems.lock_facts import Fact, fact
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Reporting, TestCall
from outrider.ecosystems.records import Case, Outcome, Part

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}


def _go_sum(text: str) -> Iterator[Fact]:
    for line in filter(str.strip, text.split("\n")):
        module, version, checksum = line.split()
        part = "go.mod" if version.endswith("/go.mod") else "code"
        yield fact(f"{part} {checksum}", module, version.removesuffix("/go.mod"))


class Go(Ecosystem):
    manifests = ("go.mod",)
    build_files = r"go\.mod"
    lock_files = {"go.sum": _go_sum, "go.work.sum": _go_sum}

    test_configuration = r"go\.work"
    lint_configuration = r"\.golangci\.\w+"
    asks_if_tested = r'testing\.Testing\(|Lookup\("test\.'

    stores = {"GOPATH": "go", "GOMODCACHE": "go/pkg/mod"}

    def detect(self, project: Project) -> Detected | None:
        return Detected(Part("go mod download", "go test ./..."), ("go",)) if "go.mod" in project.paths else None

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        return {"GOCACHE": str(places.builds / "go")}

    def offline_variables(self, packages: Path) -> dict[str, str]:
        return {"GOPROXY": "off"}

    def ask_for_report(self, call: TestCall) -> Reporting:
        command, runs = re.subn(r"\b(go +test)\b", r"\1 -json -count=1", call.command)
        return Reporting(command, cases=go_cases) if runs else Reporting(command)

    def as_plain_output(self, line: str) -> str | None:
        event = _event(line)
        return str(event.get("Output", "")) if event else None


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
            yield Case(f"{package}::{test}", _OUTCOMES[action], said if action == "fail" else "")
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


def _message(lines: list[str]) -> str:
    return "".join(line for line in lines if not line.lstrip().startswith(("=== ", "--- "))).strip()
