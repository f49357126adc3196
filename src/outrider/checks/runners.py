"""How each test runner is asked for a report, within a command that is otherwise the user's own."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from outrider.checks import reports
from outrider.checks.detect import Read, package_script
from outrider.checks.records import Case

_SCRIPT = re.compile(r"\b(npm|pnpm|yarn) +(?:run +)?([\w:.-]+)( +--(?= |$))?([^;&|]*)$")
_WORDS = r"""(?:'[^']*'|"[^"]*"|(?!\d+[<>]| -- )[^;&|<>()#`\n'"])*"""
_PYTEST = re.compile(rf"(?:\b(?:install|add) {_WORDS})|(?<![\w.=-])pytest(?![\w./=-]){_WORDS}")
_INSTALLING = re.compile(r"^(?:install|add) ")
_JAVASCRIPT = re.compile(r"(?<![\w.-])(vitest|jest|mocha)(?![\w./-])[^;&|]*$")
_JAVASCRIPT_OPTIONS = {
    "vitest": "--reporter=default --reporter=json --outputFile.json={json}",
    "jest": "--json --outputFile={json}",
    "mocha": "--reporter=xunit --reporter-option=output={junit}",
}


class Asked(NamedTuple):
    command: str
    variables: Mapping[str, str]
    read: Callable[[list[str]], Iterable[Case]]  # from the lines that it printed, and from its report files
    collect: Callable[[], None]  # to be called again and again while it runs


def ask_for_reports(command: str, read: Read, folder: Path, environment: Mapping[str, str]) -> Asked:
    """`folder` is an empty one that the runner may write to."""
    files = {"junit": folder / "junit.xml", "json": folder / "jest.json"}
    quoted = {name: shlex.quote(str(path)) for name, path in files.items()}
    # Through a variable, it reaches pytest behind any wrapper. One broken file must not hide all other tests.
    pytest = f"--junitxml={quoted['junit']} --continue-on-collection-errors --maxfail=0"
    # Where it can be seen, they also come last, and so overrule the command's own.
    command = _PYTEST.sub(lambda found: found[0] if _INSTALLING.search(found[0]) else f"{found[0]} {pytest} ", command)
    variables = {"PYTEST_ADDOPTS": f"{environment.get('PYTEST_ADDOPTS', '')} {pytest}".strip()}
    variables["OUTRIDER_JUNIT"] = str(files["junit"])
    command, go_runs = re.subn(r"\b(go +test)\b", r"\1 -json -count=1", command)
    command, cargo_runs = re.subn(r"\b(cargo +(?:\+\S+ +)?test)\b([^;&|]*)", _cargo, command)
    script = _SCRIPT.search(command)
    if runner := _JAVASCRIPT.search(command) or (script and _JAVASCRIPT.search(package_script(read, script[2]))):
        needs_dashes = script and script[1] == "npm" and not re.search(r" --( |$)", script[0])
        command += f"{' --' if needs_dashes else ''} {_JAVASCRIPT_OPTIONS[runner[1]].format(**quoted)}"

    collected: list[Path] = []

    def collect() -> None:
        """A command may run pytest several times, and each would write over the last one's report."""
        if reports.is_whole_junit(files["junit"]):
            with suppress(OSError):
                collected.append(files["junit"].rename(folder / f"junit-{len(collected)}.xml"))

    def cases(lines: list[str]) -> Iterable[Case]:
        for path in (*collected, files["junit"]):
            yield from reports.junit(path)
        yield from reports.jest(files["json"])
        yield from reports.go(lines) if go_runs else ()
        yield from reports.cargo(lines) if cargo_runs else ()

    return Asked(command, variables, cases, collect)


def _cargo(found: re.Match[str]) -> str:
    """When it is quiet, it names no test."""
    return f"{found[1]} --no-fail-fast" + re.sub(r" +(-q|--quiet|--no-fail-fast)(?= |$)", "", found[2])
