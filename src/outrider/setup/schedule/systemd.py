"""A systemd user service, and its timer."""

import os
import re
import shlex
from pathlib import Path

from outrider.base.errors import UsageError
from outrider.base.folders import schedule_secrets_file
from outrider.setup.schedule.records import STOP_SECONDS, File, Job, Schedule
from outrider.setup.schedule.times import DAYS

_SERVICE = """\
[Unit]
Description=Outrider's scheduled run ({name})

[Service]
Type=exec
WorkingDirectory={folder}
ExecStart={command}
{variables}
# For secrets, as lines of NAME=value. It need not exist.
EnvironmentFile=-{secrets}
SyslogIdentifier={name}
# Only Outrider is told to stop. It ends its agents itself, keeps their work, and exits with 130.
KillMode=mixed
TimeoutStopSec={stop_seconds}
SuccessExitStatus=130
"""
_TIMER = """\
[Unit]
Description=Start Outrider's scheduled run ({name})

[Timer]
OnCalendar={calendar}

[Install]
WantedBy=timers.target
"""
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "%": "%%"})


def schedule(job: Job) -> Schedule:
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
    service, timer, secrets = f"{job.name}.service", f"{job.name}.timer", schedule_secrets_file()
    days = "" if job.times.is_daily else ",".join(DAYS[day][:3].title() for day in job.times.days) + " "
    service_text = _SERVICE.format(
        name=job.name,
        folder=_path(job.folder),
        command=_command_line(job.command),
        variables="\n".join(f"Environment={_word(f'{name}={value}')}" for name, value in job.variables.items()),
        secrets=re.sub(r"[*?[\\]", r"\\\g<0>", _path(secrets)),  # this one is a glob
        stop_seconds=STOP_SECONDS,
    )
    timer_text = _TIMER.format(name=job.name, calendar=f"{days}*-*-* {job.times.hour:02}:{job.times.minute:02}:00")
    files = [File(str(home / service), service_text), File(str(home / timer), timer_text)]
    return Schedule(
        format="systemd",
        name=job.name,
        command=job.command,
        files=files,
        install=[
            # A timer that is changed while it runs counts from its last start, and so may be due at once.
            f"systemctl --user stop {timer} 2>/dev/null || true",
            "systemctl --user daemon-reload",
            f"systemctl --user enable --now {timer}",
        ],
        start=f"systemctl --user start {service}",
        log=f"journalctl --user -u {service}",
        remove=[
            f"systemctl --user disable --now {timer}",
            f"systemctl --user stop {service}",
            shlex.join(["rm", *(file.path for file in files)]),
            "systemctl --user daemon-reload",
        ],
        notes=[
            "It starts only while you are logged in, unless you run `loginctl enable-linger`.",
            f"Secrets that it needs go into {secrets}, as lines of NAME=value that only you may read.",
        ],
    )


def _command_line(command: list[str]) -> str:
    if re.search(r"""["'\\$]""", command[0]):  # systemd takes no such path for a program
        command = ["/usr/bin/env", *command]
    return " ".join(_word(word.replace("$", "$$")) for word in command)


def _word(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z0-9_./:=,+-]+", text) else f'"{text.translate(_ESCAPES)}"'


def _path(path: Path) -> str:
    """A setting that is one path has no quotes and no escapes."""
    if re.search(r"\n|[\s\\]\Z", str(path)):
        raise UsageError(f"systemd can't be given the path {str(path)!r}: rename it.")
    return str(path).replace("%", "%%")
