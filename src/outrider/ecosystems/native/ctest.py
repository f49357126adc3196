"""One run of CTest: on nothing that is left of deleted files, of all tests or some, and with a result for each."""

import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

from outrider.ecosystems.junit import DAMAGED, report_bytes
from outrider.ecosystems.last_build import noted, noting
from outrider.ecosystems.protocol import Reporting, TestCall
from outrider.ecosystems.records import Case, Outcome

PLACE = "ctest"  # in each id
BUILD = "outrider-build"  # `build` often holds tracked files
BUILD_AND_TEST = f"cmake --build {BUILD} && ctest --test-dir {BUILD} --output-on-failure"

_CALL = re.compile(r"(?:^|(?<=[\s;&|(/]))ctest(?=$|[\s;&|)])")
_CHOOSING = Path(__file__).with_name("choosing.sh")
_NOTE = f"{BUILD}/CMakeFiles/outrider-sources"
_OUTCOMES: dict[str, Outcome] = {"run": "passed", "fail": "failed", "disabled": "skipped"}
_FIRST_ERROR = re.compile(r"\berror\b|undefined reference|^CMake Error")


def ask_for_report(call: TestCall) -> Reporting:
    if not _CALL.search(call.command):
        return Reporting(call.command)
    (folder := call.scratch / "ctest").mkdir()
    numbers = count()
    command = _CALL.sub(lambda _: shlex.join(["ctest", "--output-junit", f"{folder}/{next(numbers)}"]), call.command)
    is_detected = call.command.endswith(BUILD_AND_TEST)
    if is_detected:
        command = _removing_leftovers(call) + command
    if is_partial := is_detected and bool(call.only.files):
        # Which program has a source is known only after the build.
        script = shutil.copyfile(_CHOOSING, folder / _CHOOSING.name)
        command += f" $({shlex.join(['/bin/sh', str(script), BUILD, *call.only.files])})"
    reports = [folder / str(number) for number in range(next(numbers))]
    return Reporting(command, cases=lambda lines: _cases(reports, lines), is_partial=is_partial)


def _removing_leftovers(call: TestCall) -> str:
    """Copies of a deleted file, and programs made from one, stay in the build folder. Objects are never run."""
    paths = sorted(map(ascii, call.project.paths))
    last = noted(call, _NOTE)
    if last == paths:
        return ""
    kept = r"\( -name CMakeFiles -o -name _deps -o -name '*-prefix' -o -name CMakeCache.txt -o -name '.ninja_*' \)"
    removing = f"find {BUILD} {kept} -prune -o ! -type d -exec rm -f {{}} + && " if set(last) - set(paths) else ""
    return f"{removing}{noting(call, _NOTE, paths)} || exit\n"


def _cases(reports: list[Path], lines: list[str]) -> Iterator[Case]:
    if not any(map(report_bytes, reports)):
        first = next((at for at, line in enumerate(lines) if _FIRST_ERROR.search(line)), None)
        if first is not None:
            yield Case("build", "broken", "\n".join(lines[max(0, first - 1) :]))
    for report in reports:
        with suppress(*DAMAGED):
            yield from map(_case, ElementTree.fromstring(report_bytes(report)).iter("testcase"))


def _case(test: ElementTree.Element) -> Case:
    name, outcome = f"{PLACE}::{test.get('name')}", _OUTCOMES.get(test.get("status", ""))
    why = "".join(child.get("message", "") for child in test if child.tag in ("skipped", "failure"))
    if not outcome:  # it asked to be skipped, or could not be started
        outcome = "skipped" if why.startswith("SKIP_") else "broken"
    said = f"{why}\n{test.findtext('system-out', '')}".strip() if outcome in ("failed", "broken") else ""
    return Case(name, outcome, said, float(test.get("time") or 0))
