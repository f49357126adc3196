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


class Source(Struct, frozen=True):
    url: str  # with no login; a path is absolute
    name: str  # OWNER/NAME, or a folder's
    typed: str = ""  # less its login
    login: Login | None = None

    @property
    def key(self) -> str:
        """The same for each spelling of one place, and fit to be a folder's name."""
        place = self.url if self.is_path else _bare(self.url).lower()
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", _bare(place).rpartition("/")[2]).strip("-")[:40]
        return f"{stem or 'repository'}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:10]}"

    @property
    def is_path(self) -> bool:
        return os.path.isabs(self.url)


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
    lines = [(number, re.split(r"(?:^|\s)#", line)[0].strip()) for number, line in enumerate(text.splitlines(), 1)]
    if len(lines := [each for each in lines if each[1]]) > MOST_REPOSITORIES:
        raise UsageError(f"{label} has more than the limit of {MOST_REPOSITORIES:,} repositories: split it.")
    if not lines:
        raise UsageError(f"{label} names no repository: put a clone URL or a path on each line.")
    found: dict[str, Source] = {}
    for number, line in lines:
        if len(line) > _LONGEST_LINE or not (source := _source(line, folder)):
            raise UsageError(
                f"Line {number} of {label} is no clone URL or path: write it as https://USER:PASSWORD@HOST/PATH, "
                "with %2F for a / in the login, and with no ? or # part."
            )
        if source.key not in found or (source.login and not found[source.key].login):
            found[source.key] = source
    names = Counter(each.name.lower() for each in found.values())
    return [each if names[each.name.lower()] == 1 else replace(each, name=key) for key, each in found.items()]


def _source(line: str, folder: Path) -> Source | None:
    if line.lower().startswith("file://"):
        return _at_path(unquote(line[7:].removeprefix("localhost")), line, folder)
    if "://" in line:
        return (url := _URL.fullmatch(line)) and _at_url(url)
    if ":" in line.partition("/")[0]:
        return (ssh := _SSH.fullmatch(line)) and Source(line, _owned(ssh["path"]), line)
    return _at_path(line, line, folder)


def _at_url(url: re.Match[str]) -> Source:
    scheme, host, (user, _, password) = url["scheme"].lower(), url["host"].lower(), (url["login"] or "").partition(":")
    is_ssh = "ssh" in scheme  # its user is an account's name, such as git
    plain = f"{scheme}://{f'{user}@' * bool(is_ssh and user)}{host}{url['path']}"
    login = Login(f"{scheme}://{host}", unquote(user), unquote(password)) if url["login"] and not is_ssh else None
    return Source(plain, _owned(url["path"]) or host, plain, login)


def _at_path(path: str, typed: str, folder: Path) -> Source | None:
    """From the list's own folder, unless it is only found from the current one."""
    places = [os.path.realpath(os.path.join(each, os.path.expanduser(path))) for each in (folder, ".")]
    place = next(filter(os.path.exists, places), places[0])
    if not os.path.exists(place) and re.search(r"[^/]@", path):  # a mistyped URL, with its login
        return None
    return Source(place, _bare(place).rpartition("/")[2] or place, typed)


def _bare(url: str) -> str:
    return url.rstrip("/").removesuffix(".git").rstrip("/")


def _owned(path: str) -> str:
    return "/".join(_bare(path).strip("/").split("/")[-2:])
