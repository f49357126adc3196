"""Having each runner that a command starts name its tests, and run only some.

A script may reach its runner through other scripts, package managers and task runners. So the command stays as it is,
and every Node process loads `hook/start.cjs`, which acts if that process is a runner.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from posixpath import basename

from outrider.base.command_lines import words_in
from outrider.ecosystems.case_lines import NEVER_STARTED, cases_in
from outrider.ecosystems.javascript.commands import TOOLS
from outrider.ecosystems.javascript.packages import Package, members_of
from outrider.ecosystems.javascript.tap import tap_cases
from outrider.ecosystems.junit import DAMAGED, report_bytes
from outrider.ecosystems.protocol import Reporting, TestCall
from outrider.ecosystems.records import Case, Outcome

JEST_CACHE = "OUTRIDER_JEST_CACHE"

_HOOK = Path(__file__).with_name("hook")
_NARROWED_RUNNER = re.compile(r"\b(?:vitest|jest|mocha|ava|react-scripts)\b|--test\b")
_COMPUTED = re.compile(r"[\\$%]")  # such a title is not reported as it is written
_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}


def ask_for_report(call: TestCall) -> Reporting:
    names_a_tool = any(basename(word) in TOOLS for word in words_in(call.command))
    if not names_a_tool and "package.json" not in call.project.paths:
        return Reporting(call.command)
    hook, reports = call.scratch / "node", call.scratch / "node-reports"
    shutil.copytree(_HOOK, hook, copy_function=shutil.copyfile)
    (hook / "bin/node").chmod(0o755)
    reports.mkdir()
    only = [str(call.folder / file) for file in call.only.files] if _can_be_narrowed(call) else []
    option = f"--require {json.dumps(str(hook / 'start.cjs'), ensure_ascii=False)}"
    command, mark = call.command, str(hook / "failed") if names_a_tool else ""
    if mark:  # a runner whose tests fail leaves it, and lets the script go on
        ending = f"[ $? != 0 ] || [ ! -e {shlex.quote(mark)} ] || exit 1"
        command = f"trap {shlex.quote(ending)} EXIT\n{command}"
    settings = {
        "folder": str(call.folder),
        "reports": str(reports),
        "only": only,
        "names": call.only.names if only and not any(map(_COMPUTED.search, call.only.names)) else [],
        "members": _members_with_the_files(call) if only else [],
        "option": option,
        "failureMark": mark,
        "neverStarted": NEVER_STARTED,
    }
    (hook / "settings.json").write_text(json.dumps(settings), "utf-8")
    (hook / "option").write_text(f"{option}\n", "utf-8")
    variables = {
        "NODE_OPTIONS": f"{option} {call.environment.get('NODE_OPTIONS', '')}".strip(),
        "PATH": os.pathsep.join([str(hook / "bin"), call.environment.get("PATH", os.defpath)]),
    }

    def cases(printed_lines: list[str]) -> list[Case]:
        return list(_reported_in(reports)) or (tap_cases(printed_lines) if names_a_tool else [])

    return Reporting(command, variables, cases, is_partial=bool(only))


def jest_cases(path: Path) -> list[Case]:
    """Vitest writes the same JSON."""
    with suppress(*DAMAGED):
        found = []
        # Several projects may run one file, and end in any order. That must not decide which namesake has failed.
        for file in sorted(json.loads(report_bytes(path))["testResults"], key=lambda file: file["status"] != "failed"):
            tests = file["assertionResults"]
            for test in tests:
                name = " > ".join(str(title) for title in [*test["ancestorTitles"], test["title"]] if title)
                message = "\n".join(test.get("failureMessages") or ())
                outcome, seconds = _OUTCOMES.get(test["status"], "skipped"), (test.get("duration") or 0) / 1000
                found.append(Case(f"{file['name']}::{name}", outcome, message, seconds))
            if file["status"] == "failed" and all(test["status"] != "failed" for test in tests):
                found.append(Case(str(file["name"]), "broken", str(file.get("message", ""))))
        return found
    return []


def _can_be_narrowed(call: TestCall) -> bool:
    if not call.only.files:
        return False
    packages = [Package.at("", call.project.read), *members_of(call.project)]
    said = [text for package in packages for text in (*package.table("scripts").values(), *package.dependencies)]
    return any(_NARROWED_RUNNER.search(str(text)) for text in (call.command, *said))


def _members_with_the_files(call: TestCall) -> list[str]:
    """Their names. It is empty unless each selected file lies in one."""
    members = members_of(call.project)
    owners = [[member.name for member in members if file.startswith(f"{member.folder}/")] for file in call.only.files]
    return sorted({name for names in owners for name in names}) if all(names and all(names) for names in owners) else []


def _reported_in(folder: Path) -> Iterator[Case]:
    """Each runner has a file, which is named for the time when it began."""
    for path in sorted(folder.glob("*")):
        yield from jest_cases(path) if path.suffix == ".json" else cases_in(path)
