"""A launchd agent's property list."""

import plistlib
import shlex
from pathlib import Path

from outrider.setup.schedule.records import STOP_SECONDS, File, Job, Schedule


def schedule(job: Job) -> Schedule:
    label, library = f"local.{job.name}", Path.home() / "Library"
    path, log = str(library / f"LaunchAgents/{label}.plist"), str(library / f"Logs/{job.name}.log")
    moment = {"Hour": job.times.hour, "Minute": job.times.minute}
    on_its_days = [moment | {"Weekday": (day + 1) % 7} for day in job.times.days]  # its Sunday is 0
    properties = {
        "Label": label,
        "ProgramArguments": job.command,
        "WorkingDirectory": str(job.folder),
        "EnvironmentVariables": job.variables,
        "StartCalendarInterval": [moment] if job.times.is_daily else on_its_days,
        "StandardOutPath": log,
        "StandardErrorPath": log,
        "ExitTimeOut": STOP_SECONDS,
    }
    unload = f'launchctl bootout "gui/$(id -u)/{label}"'
    return Schedule(
        format="launchd",
        name=job.name,
        command=job.command,
        files=[File(path, plistlib.dumps(properties, sort_keys=False).decode())],
        install=[f"{unload} 2>/dev/null || true", f'launchctl bootstrap "gui/$(id -u)" {shlex.quote(path)}'],
        start=f'launchctl kickstart "gui/$(id -u)/{label}"',
        log=shlex.join(["tail", log]),
        remove=[unload, shlex.join(["rm", path])],
        notes=[
            "It starts only while you are logged in.",
            "For a secret, use the program's own login, or `launchctl setenv NAME VALUE` after each boot.",
        ],
    )
