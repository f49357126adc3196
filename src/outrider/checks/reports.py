"""Test runners' reports as cases. A report that is missing or damaged gives none."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from junitparser import JUnitXml, JUnitXmlError, Skipped

from outrider.checks.records import Case, Outcome

_LARGEST_REPORT = 256 * 1024 * 1024
_DAMAGED = (OSError, ValueError, SyntaxError, LookupError, TypeError, AttributeError, RecursionError, JUnitXmlError)
_OUTCOMES: dict[str, Outcome] = {
    "passed": "passed", "failed": "failed", "pass": "passed", "fail": "failed", "skip": "skipped",
    "ok": "passed", "FAILED": "failed",
}  # fmt: skip


def junit(path: Path) -> list[Case]:
    found = []
    with suppress(*_DAMAGED):
        for case in (case for suite in JUnitXml.fromstring(_content(path)) for case in suite):
            faults = [final_result for final_result in case.result if not isinstance(final_result, Skipped)]
            message = "\n".join(
                f"{final_result.message or ''}\n{final_result.text or ''}".strip() for final_result in faults
            )
            if message.startswith("collection failure"):
                found.append(Case(".".join(filter(None, [case.classname, case.name])), "broken", message))
            else:
                outcome: Outcome = "failed" if faults else "skipped" if case.result else "passed"
                found.append(Case(f"{case.classname or ''}::{case.name}", outcome, message))
        return found
    return []


def is_whole_junit(path: Path) -> bool:
    with suppress(OSError):
        return _content(path).rstrip().endswith(b"</testsuites>")
    return False


def jest(path: Path) -> list[Case]:
    """Vitest writes the same JSON."""
    found = []
    with suppress(*_DAMAGED):
        for file in json.loads(_content(path))["testResults"]:
            for test in file["assertionResults"]:
                name = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
                message = "\n".join(test.get("failureMessages") or ())
                found.append(Case(f"{file['name']}::{name}", _OUTCOMES.get(test["status"], "skipped"), message))
            if file["status"] == "failed" and all(each["status"] != "failed" for each in file["assertionResults"]):
                found.append(Case(str(file["name"]), "broken", str(file.get("message", ""))))
        return found
    return []


def go(lines: list[str]) -> Iterator[Case]:
    printed: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    running: dict[tuple[str, str], None] = {}
    with_failures = set()
    for event in filter(None, map(go_event, lines)):
        key = package, test = str(event.get("Package") or event.get("ImportPath", "")), str(event.get("Test", ""))
        action = str(event["Action"])
        if "Output" in event:
            printed[key].append(str(event["Output"]))
        elif action == "run":
            running[key] = None
        elif test and action in _OUTCOMES:
            running.pop(key, None)
            if action == "fail":
                with_failures.add(package)
            yield Case(f"{package}::{test}", _OUTCOMES[action], _go_message(printed.pop(key, [])) * (action == "fail"))
        elif action == "fail" and package not in with_failures and all(each != package for each, _ in running):
            yield Case(package, "broken", "".join(printed[str(event.get("FailedBuild", "")), ""] + printed[key]))
    for package, test in running:  # it hung, or ended the process
        yield Case(f"{package}::{test}", "failed", _go_message(printed[package, test]))


def go_event(line: str) -> dict[str, Any] | None:
    with suppress(*_DAMAGED):
        if line.startswith("{") and "Action" in (event := json.loads(line)):
            return dict(event)
    return None


def _go_message(lines: list[str]) -> str:
    return "".join(line for line in lines if not line.lstrip().startswith(("=== ", "--- "))).strip()


def cargo(lines: list[str]) -> Iterator[Case]:
    text = "\n".join(lines)
    heading = r"^ +(?:Running (?:unittests )?(\S+) \(.*/([^/]+?)-[0-9a-f]+(?:\.exe)?\)|(Doc-tests \S+))$"
    before, *sections = re.split(heading, text, flags=re.MULTILINE)
    if re.search(r"^error: could not compile", before, re.MULTILINE):
        yield Case("build", "broken", before[max(0, before.find("\nerror")) :].strip())
    for source, target, doc_tests, section in zip(*[iter(sections)] * 4, strict=True):
        place = doc_tests or f"{target} {source}"
        said = dict(re.findall(r"^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:)", section, re.M | re.DOTALL))
        for name, word in re.findall(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", section, re.M):
            steady = re.sub(r" \(line \d+\)", "", name)  # a doc test moves with the lines above it
            yield Case(f"{place}::{steady}", _OUTCOMES.get(word, "skipped"), said.get(name, "").strip())
        if "\ntest result: " not in section and "\nrunning " in section:
            yield Case(place, "broken", section.strip())


def _content(path: Path) -> bytes:
    """The tests could write there, so it may be a link or a pipe."""
    if path.is_symlink() or not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_LARGEST_REPORT)
