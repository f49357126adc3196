"""One run of Gradle: of all tests or some, and with a result for each."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from outrider.ecosystems.junit import report_bytes
from outrider.ecosystems.jvm.sources import QUICK_START, case_of, chosen_classes
from outrider.ecosystems.lone_calls import words_of_lone_call
from outrider.ecosystems.protocol import Reporting, TestCall
from outrider.ecosystems.records import Case, Outcome

CALL = re.compile(r"(?<![\w.-])gradlew?(?= )")
NO_CONFIGURATION_CACHE = "-Dorg.gradle.configuration-cache=false"  # with it, a script's listeners are not called

_SCRIPT = Path(__file__).with_name("reporting.gradle")
_OUTCOMES: dict[str, Outcome] = {"SUCCESS": "passed", "FAILURE": "failed"}
_FAILED_TASK = re.compile(r"^Execution failed for task '([^']+)'.*((?:\n(?!\* Try:).*)*)", re.MULTILINE)


class _Result(msgspec.Struct):
    task: str
    module: str
    place: str
    name: str
    result: str
    message: str
    seconds: float


def ask_for_report(call: TestCall) -> Reporting:
    if not CALL.search(call.command):
        return Reporting(call.command)
    (folder := call.scratch / "gradle").mkdir()
    script = shutil.copyfile(_SCRIPT, folder / _SCRIPT.name)
    patterns = list(_patterns(call)) if words_of_lone_call(call.command) else []
    files = [str(call.folder / file) for file in call.only.files if patterns]
    # Only a variable adds to the options that the project gives Gradle's JVM. The script keeps it from the tests.
    quick = {"JAVA_TOOL_OPTIONS": QUICK_START} if patterns and "JAVA_TOOL_OPTIONS" not in call.environment else {}
    only = {"files": files, "patterns": patterns, "withheld": list(quick)}
    (folder / "only.json").write_text(json.dumps(only), "utf-8")
    options = shlex.join(["--continue", NO_CONFIGURATION_CACHE, "--init-script", str(script)])
    command = CALL.sub(lambda found: f"{found[0]} {options}", call.command)
    variables = {"OUTRIDER_GRADLE": str(folder), **quick}
    return Reporting(command, variables, lambda lines: _cases(folder / "results", "\n".join(lines)), bool(patterns))


def _patterns(call: TestCall) -> Iterator[str]:
    for chosen in chosen_classes(call):
        yield from [f"{chosen.name}.{method}*" for method in chosen.methods] or [chosen.name, f"{chosen.name}$*"]


def _cases(results: Path, output: str) -> Iterator[Case]:
    explained = set()
    for line in report_bytes(results).splitlines():
        with suppress(msgspec.DecodeError, UnicodeError):
            test = msgspec.json.decode(line, type=_Result)
            outcome = _OUTCOMES.get(test.result, "skipped")
            if outcome == "failed":
                explained.add(test.task)
            yield case_of(test.module, test.place, test.name, outcome, test.message, test.seconds)
    for task, said in _FAILED_TASK.findall(output):
        if task not in explained:
            errors = re.findall(r"^(?:\S.*:\d+: error: .*(?:\n .*)*|e: .*)", output, re.MULTILINE)
            yield Case(task, "broken", "\n".join([*dict.fromkeys(errors), said.strip()]))
