"""Confining on macOS. Seatbelt only allows and denies, so what is seen in another's place is reached by links."""

import os
from contextlib import suppress
from pathlib import Path

from outrider.base.confinement.layout import Entry, Layout, Right
from outrider.base.process import Program

PROGRAM = "sandbox-exec"

# Of two rules that match, the later one holds.
_START = """\
(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read-metadata file-map-executable)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/autofs_nowait"))
(allow file-read* file-write* file-ioctl (subpath "/dev/fd") (regex #"^/dev/(null|zero|ptmx|dtracehelper|ttys[0-9]+)$"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.logd") (global-name "com.apple.FSEvents"))
(allow system-socket)
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"""
_NETWORK = """\
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.networkd") (global-name "com.apple.dnssd.service") (global-name "com.apple.ocspd"))
"""
_RULES = {
    Right.NONE: "(deny file-read-data file-read-xattr file-write* {place})",
    Right.READ: "(allow file-read* {place})\n(deny file-write* {place})",
    Right.WRITE: "(allow file-read* file-write* {place})\n(allow network* {place})",
}


def enclose(tool: str, program: Program, layout: Layout, scratch: Path, network: bool, nests: bool) -> Program:
    """Paths go in as parameters, so that none needs quoting."""
    rules, parameters = [_START + _NETWORK if network else _START], list[str]()
    for number, (path, entry) in enumerate(layout.ordered()):
        right = Right.NONE if entry.source else entry.right
        rules.append(_RULES[right].format(place=f'(subpath (param "P{number}"))'))
        parameters += ["-D", f"P{number}={path}"]
    (home := scratch / "home").mkdir(exist_ok=True)
    _link_into(home, Path.home().resolve(), layout)
    for path, entry in layout.entries.items():
        if entry.source and entry.source.is_dir():
            _link_into(entry.source, path, layout)
    return program._replace(
        command=[tool, "-p", "\n".join(rules), *parameters, *program.command],
        environment={**program.environment, "HOME": str(home)},
    )


def _link_into(stand_in: Path, folder: Path, layout: Layout) -> None:
    """Gives `stand_in` a link to each thing in `folder` that the program may reach."""
    targets = {path: _target(path, entry) for path, entry in layout.ordered() if entry.right is not Right.NONE}
    targets |= {link: link for link in layout.links if layout.right_to(link) is not Right.NONE}
    for path, target in targets.items():
        if path != folder and path.is_relative_to(folder):
            link = stand_in / path.relative_to(folder)
            if Path(os.path.realpath(link.parent)) == link.parent:  # else a link to its folder is there already
                link.parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    link.symlink_to(target)


def _target(path: Path, entry: Entry) -> Path:
    return entry.source or path
