"""From a command line and its times to a scheduler's files."""

import hashlib
import os
import re
import sys
from pathlib import Path

from msgspec.structs import replace

from outrider.base.config.settings import Settings
from outrider.base.errors import UsageError
from outrider.base.secrets import masked
from outrider.base.text import printable, shorten, well_formed
from outrider.setup.schedule import launchd, systemd
from outrider.setup.schedule.records import Job, Schedule
from outrider.setup.schedule.times import Times
from outrider.setup.schedule.variables import variables_for

_SCHEDULERS = {"systemd": systemd.schedule, "launchd": launchd.schedule}


def plan(words: list[str], folder: Path, times: Times, settings: Settings, scheduler: str, name: str) -> Schedule:
    """The command starts in `folder`."""
    if any(masked(word) != word for word in words):
        raise UsageError("The command line holds what looks like a secret, which no unit may: take it out.")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", name):
        raise UsageError(f"{shorten(name, 60)!r} can't name a unit: use letters, digits, hyphens and underscores.")
    variables = variables_for(settings, folder)
    texts = {"The command line": " ".join(words), "The folder's path": str(folder), **variables.carried}
    for what, text in texts.items():
        if printable(well_formed(line := text.replace("\n", " "))) != line:
            raise UsageError(f"{what} holds a control character or is not UTF-8, so no unit can hold it: change that.")
    command = [sys.executable, "-P", "-m", "outrider", *words]
    job = Job(name, times, command, folder, variables.carried)
    return replace(_SCHEDULERS[scheduler](job), left_out=variables.left_out)


def name_for(command: str, subject: Path) -> str:
    """`subject` is the folder that it works on, or a fleet's list. Another goal or time gives the same name."""
    stem = "-".join(re.findall(r"[a-z0-9]+", f"outrider {command} {subject.name[:40].lower()}"))
    return f"{stem}-{hashlib.sha256(os.fsencode(subject)).hexdigest()[:6]}"
