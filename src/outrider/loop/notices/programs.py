"""The channels that start a program: the desktop's own, or the user's command. A notice's text is only their data."""

import html
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import msgspec

from outrider.base import process
from outrider.base.text import shorten
from outrider.loop.notices.records import Notice, Undelivered

_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")
_MOST_OUTPUT = 1 << 20


class Desktop:
    name = "desktop"

    def __init__(self) -> None:
        self._program = "osascript" if sys.platform == "darwin" else "notify-send"

    def obstacle(self) -> str:
        return "" if shutil.which(self._program) else f"{self._program} was not found"

    def send(self, notice: Notice, seconds: float) -> None:
        if self._program == "osascript":
            options, body = [word for line in _APPLESCRIPT for word in ("-e", line)], notice.message
        else:  # it reads backslash escapes in the body, and the desktop then reads markup
            options, body = ["--app-name=Outrider"], html.escape(notice.message, quote=False).replace("\\", "\\\\")
        _run(process.Program([self._program, *options, "--", notice.title, body], Path("/"), os.environ), seconds)


class Command(NamedTuple):
    line: str
    folder: Path

    @property
    def name(self) -> str:
        return "command"

    def obstacle(self) -> str:
        return ""

    def send(self, notice: Notice, seconds: float) -> None:
        facts = {"OUTRIDER_EVENT": notice.event, "OUTRIDER_TITLE": notice.title, "OUTRIDER_MESSAGE": notice.message}
        record = msgspec.json.encode(notice) + b"\n"
        _run(process.Program(["/bin/sh", "-c", self.line], self.folder, os.environ | facts, record), seconds)


def _run(program: process.Program, seconds: float) -> None:
    with tempfile.TemporaryDirectory(prefix="outrider-notice-") as scratch:
        deadline = time.monotonic() + seconds
        ended = process.run(program, lambda _: None, scratch=Path(scratch), deadline=deadline, most_bytes=_MOST_OUTPUT)
    if ended.cut:
        raise Undelivered("it printed too much" if ended.cut == "output" else f"it had not ended after {seconds:g} s")
    if ended.status:
        said = shorten(ended.errors, 200)
        raise Undelivered(f"it ended with status {ended.status}" + (f": {said}" if said else ""))
