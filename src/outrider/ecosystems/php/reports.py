"""Having PHPUnit name each test, and run only some, also behind Composer's scripts."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from posixpath import basename
from xml.etree import ElementTree

from outrider.base.command_lines import words_in
from outrider.ecosystems.case_lines import cases_in
from outrider.ecosystems.junit import DAMAGED, report_bytes
from outrider.ecosystems.php.commands import TOOLS
from outrider.ecosystems.protocol import Reporting, TestCall
from outrider.ecosystems.records import Case, Outcome

_HOOK = Path(__file__).with_name("hook.php")
_CLASS = re.compile(r"(?m)^[ \t]*(?:<\?php )?(?:(final|abstract|readonly) )*(class|trait) (\w+)")
_STANDS_FOR_AN_ERROR = re.compile(r"PHPUnit\\Framework\\(?:Error|Warning)TestCase")


def ask_for_report(call: TestCall) -> Reporting:
    names_a_tool = any(basename(word) in TOOLS for word in words_in(call.command))
    if not names_a_tool and "composer.json" not in call.project.paths:
        return Reporting(call.command)
    (hook := call.scratch / "php").mkdir()
    shutil.copyfile(_HOOK, hook / "hook.php")
    classes = _selected_classes(call)
    (hook / "filter.json").write_text(json.dumps(classes and rf"/(^|\\)({'|'.join(classes)})::/u"), "utf-8")
    (hook / "outrider.ini").write_text('auto_prepend_file = "${OUTRIDER_PHP_HOOK}"\n', "utf-8")
    # An empty first entry stands for the usual folder.
    folders = os.pathsep.join([call.environment.get("PHP_INI_SCAN_DIR", ""), str(hook)])
    variables = {"PHP_INI_SCAN_DIR": folders, "OUTRIDER_PHP_HOOK": str(hook / "hook.php")}
    return Reporting(call.command, variables, lambda lines: _reported_in(hook), is_partial=bool(classes))


def phpunit_cases(path: Path) -> list[Case]:
    with suppress(*DAMAGED):
        return list(map(_case, ElementTree.fromstring(report_bytes(path)).iter("testcase")))
    return []


def _selected_classes(call: TestCall) -> list[str]:
    """It is empty if one lends its tests to classes in other files."""
    found = [_CLASS.findall(call.project.read(file)) for file in call.only.files]
    is_lent = any(modifier == "abstract" or kind == "trait" for classes in found for modifier, kind, _ in classes)
    return [] if is_lent or not all(found) else [name for classes in found for _, _, name in classes]


def _reported_in(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.glob("report-*")):
        yield from phpunit_cases(path) if path.suffix == ".xml" else cases_in(path)


def _case(test: ElementTree.Element) -> Case:
    # A test that only asserts nothing is logged as an error, and has not failed.
    faults = [child for child in test if child.tag in ("failure", "error") and "Risky" not in child.get("type", "")]
    message = "\n".join(child.text or "" for child in faults or test.findall("warning")).strip()
    tests = test.get("class", "")
    if not tests or _STANDS_FOR_AN_ERROR.fullmatch(tests):  # such as for a data provider that fails
        return Case(
            message.partition("\n")[2].partition("\n")[0] or "phpunit", "broken" if faults else "skipped", message
        )
    name = re.sub(r"(?s) with data set (.*)", r" [\1]", test.get("name", ""))
    outcome: Outcome = "failed" if faults else "skipped" if test.find("skipped") is not None else "passed"
    short_name = tests.rpartition("\\")[2]
    return Case(f"{test.get('file', '')}::{short_name} > {name}", outcome, message, float(test.get("time") or 0))
