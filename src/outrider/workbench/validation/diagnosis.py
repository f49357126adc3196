"""What a check's ending means, and which lines of its output say why."""

import re
from collections.abc import Sequence
from pathlib import Path

from outrider.base.text import shorten
from outrider.workbench.validation.records import Status

_LINES, _WIDTH = 8, 240
_TELLING = re.compile(
    r"^(?:E {2,}|FAILED|ERROR|FAIL\b|\s*--- FAIL|not ok|error\b|panic:|npm error Missing)|\w*(?:Error|Exception)\b[: ]"
    r"|^\s*[\w./-]+\.\w+:\d+(?::\d+)?: |panicked at|not found|No such file|^\s*[●✖×] "
)
_PROGRAM = r"(?:[^\s/]+|\S*(?:node_modules|venv)/\S+|/(?:usr|opt|bin)/\S+)"  # and no script of the project's own
_LACKING = re.compile(
    rf"(?m)^\S*sh: (?:(?:line )?\d+: )?{_PROGRAM}: (?:command )?not found$"
    rf"|^(?:make|\S*env)\S*: {_PROGRAM}: (?:No such file or directory|Command not found)$|Failed to spawn"
    r"|No module named '?(?P<module>\w+)|Cannot find (?:module|package) '(?![./])|missing go\.sum entry"
    r"|module lookup disabled|no matching package named|failed to (?:download|get `)|@v.*: (?:dial|read) (?:tcp|udp)"
)


def status_of(exit_status: int, lines: Sequence[str], own_names: Sequence[str]) -> Status:
    """A module of the project's own that can't be imported is a failure, and no missing dependency."""
    if not exit_status:
        return "pass"
    text = "\n".join(lines)
    has_failing_tests = re.search(r"(?m)^(FAILED |\s*--- FAIL|not ok )", text)
    is_lacking = any(match["module"] not in own_names for match in _LACKING.finditer(text)) and not has_failing_tests
    is_unexplained = exit_status == 127 and not re.search("not found|No such file", text)
    return "dependency-missing" if is_lacking or is_unexplained else "fail"


def diagnostics(lines: Sequence[str]) -> tuple[str, ...]:
    """The first that look like errors, or else the last."""
    said = [line for line in lines if line.strip()]
    chosen = list(dict.fromkeys(line for line in said if _TELLING.search(line[:_WIDTH])))[:_LINES] or said[-_LINES:]
    return tuple(shorten(line[: 2 * _WIDTH], _WIDTH) for line in chosen)


def own_names(folder: Path) -> list[str]:
    """Of the Python modules at its top. Those below `src/` count as missing until the project is installed."""
    return [path.stem for path in folder.iterdir()]
