"""What is to be started, and the files that make a scheduler do it."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from outrider.setup.schedule.times import Times

STOP_SECONDS = 180  # to end the agents, keep their work and send the notice


class Job(NamedTuple):
    name: str
    times: Times
    command: list[str]  # its program has a full path
    folder: Path
    variables: dict[str, str]


class File(Struct, frozen=True):
    path: str
    text: str


class Schedule(Struct, frozen=True, kw_only=True):
    """It is what `outrider schedule --json` prints."""

    format: str
    name: str
    command: list[str]
    files: list[File]
    install: list[str]  # shell commands, for once the files are saved
    start: str  # now, to try it
    log: str
    remove: list[str]
    notes: list[str]
    left_out: list[str] = []  # the names of variables that matter, but may hold a secret


def script_lines(schedule: Schedule) -> Iterator[str]:
    """A shell script that saves the files and installs them."""
    yield "set -e"
    for file in schedule.files:
        yield shlex.join(["mkdir", "-p", str(Path(file.path).parent)])
        yield f"printf %s {shlex.quote(file.text)} > {shlex.quote(file.path)}"
    yield from schedule.install
