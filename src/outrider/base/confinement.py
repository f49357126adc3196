"""Confining a program with bubblewrap: it reads the machine less the user's credentials, and writes where it is let."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from outrider.base.folders import queue_folder
from outrider.base.text import decode, shorten

DATABASE_VARIABLE = "OUTRIDER_DATABASE_URL"
DATABASE_LOGIN = (DATABASE_VARIABLE, "PGPASSWORD")
LIST_VARIABLE = "OUTRIDER_FLEET_LIST"  # names a fleet's list, whose URLs may hold logins

_CREDENTIAL_FILES = (
    *(".ssh", ".gnupg", ".netrc", ".git-credentials", ".config/git/credentials", ".password-store"),
    *(".config/gh", ".config/glab-cli", ".config/hub", ".local/share/keyrings"),
    *(".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".oci", ".config/doctl", ".terraform.d", ".vault-token"),
    *(".npmrc", ".pypirc", ".cargo/credentials.toml", ".cargo/credentials", ".gem/credentials", ".pgpass"),
)
# A socket can be connected to on a read-only mount.
_SOCKETS = ("/run/docker.sock", "/var/run/docker.sock", "/run/podman", "/run/containerd")
_NAMING_CREDENTIALS = (
    *("SSH_AUTH_SOCK", "XDG_RUNTIME_DIR", "GH_CONFIG_DIR", "KUBECONFIG", "AWS_SHARED_CREDENTIALS_FILE"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "PGPASSFILE", LIST_VARIABLE),
)
_CREDENTIAL_VARIABLE = re.compile(
    r"(SSH|GH|GITHUB|GITLAB|GLAB|BITBUCKET|AWS|AZURE|ARM|CLOUDSDK|DOCKER|VAULT|TWINE|GIT)_.*|KUBECONFIG"
    r"|.*(_TOKEN|_SECRET|_PASSWORD|_CREDENTIALS|_SECRET_KEY|_ACCESS_KEY|_PRIVATE_KEY)|" + "|".join(DATABASE_LOGIN)
)
_ISOLATION = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--unshare-ipc")


class Profile(NamedTuple):
    writable: Sequence[Path] = ()
    read_only: Sequence[Path] = ()  # within what is writable or hidden
    hidden: Sequence[Path] = ()  # beside the usual credentials
    kept: Collection[Path] = ()  # credentials that are the program's own
    nests: bool = False  # it makes a sandbox of its own inside
    network: bool = True  # else it has a loopback of its own, and nothing more


def without_credentials(environment: Mapping[str, str], kept: re.Pattern[str]) -> dict[str, str]:
    return {n: value for n, value in environment.items() if kept.fullmatch(n) or not _CREDENTIAL_VARIABLE.fullmatch(n)}


def why_unavailable() -> str:
    """What keeps confinement from working here, with the remedy; "" if it works."""
    if sys.platform != "linux":
        return "bubblewrap runs only on Linux"
    program = shutil.which("bwrap")
    return _probe(program) if program else "bwrap was not found: install bubblewrap"


@cache
def _probe(program: str) -> str:
    done = subprocess.run([program, *_ISOLATION, sys.executable, "-ISc", ""], capture_output=True, cwd="/")
    return f"{shorten(decode(done.stderr), 200)}: allow it user namespaces" if done.returncode else ""


def confined(command: Sequence[str], folder: Path, profile: Profile) -> list[str]:
    hidden = _existing([*_credentials(), *profile.hidden]) - _existing(profile.kept)
    mounts = {path: ["--tmpfs", path] if path.is_dir() else ["--dev-bind", os.devnull, path] for path in hidden}
    mounts |= {path: ["--ro-bind", path, path] for path in _existing(profile.read_only)}
    mounts |= {path: ["--bind", path, path] for path in _existing(profile.writable) - _existing(profile.read_only)}
    # A folder is mounted before what lies in it.
    options = [str(word) for path in sorted(mounts, key=lambda path: (len(path.parts), path)) for word in mounts[path]]
    # Root needs this one capability to appear as itself in a nested user namespace.
    nesting = ("--cap-add", "CAP_SETFCAP") if profile.nests and os.getuid() == 0 else ()
    options += [] if profile.network else ["--unshare-net"]
    ending = ("--cap-drop", "ALL", *nesting, "--die-with-parent", "--chdir", str(folder), "--")
    return [os.path.abspath(shutil.which("bwrap") or "bwrap"), *_ISOLATION, *options, *ending, *command]


def _credentials() -> list[Path]:
    named = (os.environ.get(name, "") for name in _NAMING_CREDENTIALS)
    found = [Path.home() / name for name in _CREDENTIAL_FILES]
    found += [queue_folder()]
    found += [Path(each, "gh") for each in [os.environ.get("XDG_CONFIG_HOME")] if each]
    return [*found, *map(Path, _SOCKETS), *(Path(each) for each in named if os.path.isabs(each))]


def _existing(paths: Iterable[Path]) -> set[Path]:
    return {path.resolve() for path in paths if os.path.exists(path)}
