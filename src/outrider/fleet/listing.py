"""A fleet's list of repositories. A login is parted from its URL here, so no later message can repeat it."""

import hashlib
import os
import re
import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from outrider.base.errors import UsageError
from outrider.base.remotes import Login
from outrider.base.text import decode

MOST_REPOSITORIES, _MOST_BYTES, _LONGEST_LINE = 10_000, 4 * 1024 * 1024, 4096

_URL = re.compile(
    r"(?P<scheme>[a-z][a-z+]*)://(?:(?P<login>[^/]*)@)?(?P<host>(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?)"
    r"(?P<path>(?:/@?[^/?#@]*)*)",
    re.IGNORECASE,
)
_SSH = re.compile(r"(?:[\w.-]+@)?[\w.-]+:(?P<path>[^@]+)")
_LOOPBACK = re.compile(r"(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?", re.IGNORECASE)
_COMMENT = re.compile(r"(?<!\s)\s+#")
_QUOTED = re.compile(r"""(?P<mark>["'])(?P<entry>.+?)(?P=mark)(?:\s+#.*)?""")


class Source(Struct, frozen=True):
    url: str  # with no login; a path is absolute
    name: str  # OWNER/NAME, or a folder's
    typed: str = ""  # less its login
    login: Login | None = None
    is_login_sealed: bool = False  # in a task: it has one, which comes apart from it

    @property
    def key(self) -> str:
        """The same for each spelling of one place, and fit to be a folder's name."""
        place = self.url if self.is_path else _bare(self.url).lower()
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", _bare(place).rpartition("/")[2]).strip("-")[:40]
        return f"{stem or 'repository'}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:10]}"

    @property
    def is_path(self) -> bool:
        return os.path.isabs(self.url)

    @property
    def is_on_this_machine(self) -> bool:
        address = _URL.fullmatch(self.url)
        is_on_loopback = bool(address and _LOOPBACK.fullmatch(address["host"]))
        return self.is_path or is_on_loopback or self.url.lower().startswith("file://")


def read_list(file: Path) -> list[Source]:
    """The path - is standard input."""
    is_piped = str(file) == "-"
    try:
        with nullcontext(sys.stdin.buffer) if is_piped else file.open("rb") as opened:
            data = opened.read(_MOST_BYTES + 1)
    except OSError as error:
        shown = re.sub(r"/[^/]*@", "/", str(file))  # it may be a URL, given in place of a list
        raise UsageError(
            f"{shown} can't be read ({error.strerror}): name a file with a repository on each line."
        ) from None
    if len(data) > _MOST_BYTES:
        raise UsageError(f"{file} is over the limit of {_MOST_BYTES >> 20} MB: split it.")
    return sources_in(decode(data), str(file), Path() if is_piped else file.parent)


def sources_in(text: str, label: str, folder: Path) -> list[Source]:
    if "\0" in text or "\ufffd" in text:
        raise UsageError(f"{label} is not text in UTF-8: save it as that.")
    numbered = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1)
    lines = [(number, line) for number, line in numbered if line and not line.startswith("#")]
    if len(lines) > MOST_REPOSITORIES:
        raise UsageError(f"{label} has more than the limit of {MOST_REPOSITORIES:,} repositories: split it.")
    if not lines:
        raise UsageError(f"{label} names no repository: put a clone URL or a path on each line.")
    found: dict[str, Source] = {}
    for number, line in lines:
        source = _source(_entry(line, folder), folder) if len(line) <= _LONGEST_LINE else None
        if not source:
            raise UsageError(
                f"Line {number} of {label} is no clone URL or path: write it as https://USER:PASSWORD@HOST/PATH, "
                "with %2F for a / in the login, %40 for an @ in the path, and no ? or # part."
            )
        if source.key not in found or (source.login and not found[source.key].login):
            found[source.key] = source
    names = Counter(entry.name.lower() for entry in found.values())
    return [entry if names[entry.name.lower()] == 1 else replace(entry, name=key) for key, entry in found.items()]


def _entry(line: str, folder: Path) -> str:
    """The line less its comment. A folder's name may hold a #, and a cut there would name its neighbour."""
    if quoted := _QUOTED.fullmatch(line):
        return quoted["entry"]
    is_web_address = re.match(r"(?i)https?://", line)
    readings: list[str] = []
    for mark in _COMMENT.finditer(line):
        # If `proj #2` is missing, it must fail, and not stand for `proj`.
        if is_web_address or not line[mark.end() :][:1].isdigit():
            readings.append(line[: mark.start()])
    readings.append(line)
    existing = [reading for reading in readings if _existing(_path_in(reading), folder)]
    return existing[-1] if existing else readings[0]


def _source(entry: str, folder: Path) -> Source | None:
    if entry.lower().startswith("file://") or _existing(entry, folder):
        return _at_path(entry, folder)
    if "://" in entry:
        return (url := _URL.fullmatch(entry)) and _at_url(url)
    if ":" in entry.partition("/")[0]:
        return (ssh := _SSH.fullmatch(entry)) and Source(entry, _owned(ssh["path"]), entry)
    return _at_path(entry, folder)


def _at_url(url: re.Match[str]) -> Source | None:
    if "@" in url["path"] and (":" in url["host"] or ":" in (url["login"] or "")):
        return None  # what looks like the host and the path may be a password with a / in it
    scheme, host, (user, _, password) = url["scheme"].lower(), url["host"].lower(), (url["login"] or "").partition(":")
    is_ssh = "ssh" in scheme  # its user is an account's name, such as git
    account = f"{user}@" if is_ssh and user else ""
    plain = f"{scheme}://{account}{host}{url['path']}"
    login = Login(f"{scheme}://{host}", unquote(user), unquote(password)) if url["login"] and not is_ssh else None
    return Source(plain, _owned(url["path"]) or host, plain, login)


def _at_path(entry: str, folder: Path) -> Source | None:
    path = _path_in(entry)
    existing = _existing(path, folder)
    if not existing and re.search(r"[^/]@|\0", path):  # with an @, a mistyped URL and its login
        return None
    place = os.path.realpath(existing or os.path.join(folder, os.path.expanduser(path)))
    return Source(place, _bare(place).rpartition("/")[2] or place, entry)


def _path_in(entry: str) -> str:
    return unquote(entry[7:].removeprefix("localhost")) if entry.lower().startswith("file://") else entry


def _existing(path: str, folder: Path) -> str | None:
    """From the list's own folder, unless it is only found from the current one."""
    places = (os.path.join(start, os.path.expanduser(path)) for start in (folder, "."))
    return next(filter(os.path.exists, places), None)


def _bare(url: str) -> str:
    return url.rstrip("/").removesuffix(".git").rstrip("/")


def _owned(path: str) -> str:
    return "/".join(_bare(path).strip("/").split("/")[-2:])
