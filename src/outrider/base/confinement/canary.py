"""Whether confinement works here, which is tried and never assumed, and the remedy where it does not."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from outrider.base.config.settings import ConfinementSettings
from outrider.base.confinement.launching import backend, confined, tool
from outrider.base.confinement.profile import Profile
from outrider.base.errors import UsageError
from outrider.base.process import Program
from outrider.base.text import decode, shorten

_SECONDS = 60
_SCRIPT = """
read word < "$1/readable/file" && echo "$word"
echo written > "$1/writable/file"
(read word < "$1/forbidden/file" && echo "$word") 2> /dev/null
(echo written > "$1/forbidden/new") 2> /dev/null
(echo written > "$1/readable/new") 2> /dev/null
exit 0
"""
_RESTRICTION = "kernel.apparmor_restrict_unprivileged_userns"
_APPARMOR_PROFILE = "abi <abi/4.0>, profile outrider-bwrap {tool} flags=(unconfined) {{ userns, }}"
_DOCKER_FLAGS = (
    "--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
)


def why_unavailable() -> str:
    """What keeps confinement from working here, with the remedy; "" if it works."""
    fault = what_fails()
    return f"{fault}: {remedy()}" if fault else ""


def require_confinement(settings: ConfinementSettings, unconfined: bool) -> None:
    if unconfined:
        return
    if why := why_unavailable() if settings.enabled else "the config turns it off":
        raise UsageError(
            f"Agents and tests can't be confined ({why}). To let them run with all your rights, give --unconfined."
        )


def what_fails() -> str:
    if sys.platform not in ("linux", "darwin"):
        return "there is none for this system"
    return _try(tool()) if tool() else f"{backend().PROGRAM} was not found"


@cache
def _try(tool: str) -> str:
    with tempfile.TemporaryDirectory(prefix="outrider-") as name:
        folder = Path(name).resolve()
        for part in ("readable", "forbidden", "writable"):
            (folder / part).mkdir()
            (folder / part / "file").write_text(f"{part}\n")
        canary = Program(["/bin/sh", "-c", _SCRIPT, "sh", str(folder)], folder / "writable", {})
        canary = confined(canary, Profile(readable=(folder / "readable",)), folder / "writable", network=False)
        try:
            done = subprocess.run(
                canary.command, cwd=canary.folder, env={}, input=b"", capture_output=True, timeout=_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"{tool} can't be run ({type(error).__name__})"
        if done.returncode:
            return shorten(decode(done.stderr), 200) or f"{tool} ended with status {done.returncode}"
        return _verdict(tool, decode(done.stdout).split(), folder)


def _verdict(tool: str, read: list[str], folder: Path) -> str:
    if "forbidden" in read:
        return f"{tool} let a forbidden read through"
    if any(folder.glob("*/new")):
        return f"{tool} let a forbidden write through"
    if "readable" not in read:
        return f"{tool} stopped an allowed read"
    if (folder / "writable/file").read_text() != "written\n":
        return f"{tool} stopped an allowed write"
    return ""


def remedy(root: Path = Path("/")) -> str:
    """For this kind of machine, whose files are below `root`."""
    if sys.platform != "linux":
        return "run Outrider outside any other sandbox on macOS, or on Linux"
    steps = []
    if not tool():
        steps.append("install bubblewrap (`sudo apt-get install -y bubblewrap`)")
    is_restricted = _setting(root, _RESTRICTION) == "1"
    if any((root / mark).exists() for mark in (".dockerenv", "run/.containerenv")):
        steps.append(
            f"start the container with `{_DOCKER_FLAGS}` (for root, also `--cap-add SYS_ADMIN --cap-add NET_ADMIN`)"
        )
        if is_restricted:
            steps.append(f"run `sudo sysctl -w {_RESTRICTION}=0` on its host")
    elif is_restricted and os.environ.get("GITHUB_ACTIONS"):
        steps.append(f"add a step `run: sudo sysctl -w {_RESTRICTION}=0` before Outrider's")
    elif is_restricted:
        profile = _APPARMOR_PROFILE.format(tool=os.path.realpath(tool() or "/usr/bin/bwrap"))
        steps.append(
            f"let AppArmor allow it user namespaces: `echo '{profile}' | sudo tee /etc/apparmor.d/outrider-bwrap "
            "&& sudo apparmor_parser -r /etc/apparmor.d/outrider-bwrap`"
        )
    elif _setting(root, "kernel.unprivileged_userns_clone") == "0":
        steps.append("run `sudo sysctl -w kernel.unprivileged_userns_clone=1`")
    elif _setting(root, "user.max_user_namespaces") == "0":
        steps.append("run `sudo sysctl -w user.max_user_namespaces=10000`")
    return ", and ".join(steps) or "reinstall bubblewrap, and see that it may make user namespaces"


def _setting(root: Path, name: str) -> str:
    file = root / "proc/sys" / name.replace(".", "/")
    return file.read_text().strip() if os.access(file, os.R_OK) else ""
