"""Which repository on which GitHub. `gh` sends a token to any host that it is given, so a host is never guessed."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.config.settings import GITHUB_NAME
from outrider.base.errors import UsageError
from outrider.base.text import decode

_PUBLIC = "github.com"
_SAME_AS_PUBLIC = ("ssh.github.com", "www.github.com")
_SSH_SECONDS = 10
_REMOTE = re.compile(
    r"(?:(?P<scheme>[\w+]+)://)?(?:[^/]+@)?(?P<host>\w[\w.-]*)(?(scheme)(?::\d+)?/|:/?)"
    r"(?P<name>[^/]+/[^/]+?)(?:\.git)?/?"
)


class Address(NamedTuple):
    host: str
    repository: str  # OWNER/NAME


def address_of(checkout: Path, configured: str | None) -> Address:
    """`configured` is the setting tracker.repository."""
    if named := re.fullmatch(GITHUB_NAME, configured or ""):
        return Address((named[1] or os.environ.get("GH_HOST") or _PUBLIC).lower(), named[2])
    remotes = [
        match for match in map(_REMOTE.fullmatch, _urls_of_origin(checkout)) if match and _is_a_name(match["name"])
    ]
    if not remotes:
        raise UsageError(
            "The remote `origin` names no repository on GitHub",
            remedy="add it, or set tracker.repository to OWNER/NAME",
        )
    for remote in remotes:
        is_ssh = "ssh" in (remote["scheme"] or "ssh")
        if host := _known(remote["host"]) or (is_ssh and _known(_behind_ssh_alias(remote["host"]))):
            return Address(host, remote["name"])
    first = remotes[0]
    raise UsageError(
        f"The remote `origin` is at {first['host']}, which is neither github.com nor a host that gh is logged in to",
        remedy=f"set tracker.repository to HOST/{first['name']}, with the host of your GitHub",
    )


def _urls_of_origin(checkout: Path) -> list[str]:
    """As it is written, and as git's `insteadOf` expands it."""
    written = git.Command(checkout, "config", "--get", "remote.origin.url").output(allow_status=1)
    expanded = git.Command(checkout, "remote", "get-url", "origin").output(allow_status=2) if written else b""
    return list(dict.fromkeys(decode(url).strip() for url in (written, expanded)))


def _is_a_name(name: str) -> bool:
    return bool(re.fullmatch(GITHUB_NAME, name))


def _known(host: str) -> str:
    """The API's host, if the user has chosen this one as a GitHub; else ""."""
    host = host.lower()
    if host in (_PUBLIC, *_SAME_AS_PUBLIC):
        return _PUBLIC
    return host if host in (os.environ.get("GH_HOST", "").lower(), *_logged_in_hosts()) else ""


def _logged_in_hosts() -> list[str]:
    """From gh's own file, since `gh auth status` would ask each of them."""
    import yaml

    configs = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    try:
        hosts = yaml.safe_load(Path(os.environ.get("GH_CONFIG_DIR") or configs / "gh", "hosts.yml").read_bytes())
    except (OSError, yaml.YAMLError):
        return []
    return [str(host).lower() for host in hosts] if isinstance(hosts, dict) else []


def _behind_ssh_alias(alias: str) -> str:
    """`ssh -G` prints the user's settings for it, and connects to nothing."""
    try:
        done = subprocess.run(["ssh", "-G", alias], input=b"", capture_output=True, cwd="/", timeout=_SSH_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    found = re.search(r"^hostname (\S+)", decode(done.stdout), re.MULTILINE)
    return found[1] if found else ""
