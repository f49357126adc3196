"""A package's releases, from each registry's own format."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import quote

from msgspec import Struct, field
from msgspec.json import Decoder
from packaging.version import Version

from outrider.base.text import decode
from outrider.index.manifests.go import directives
from outrider.index.manifests.records import Ecosystem
from outrider.index.manifests.versions import parse
from outrider.researchers.dependency_health.client import Server
from outrider.researchers.dependency_health.uses import Use

_FILE_VERSION = re.compile(r"-(\d[^-]*)\.(?:tar\.\w+|zip|tgz)$")


class Release(NamedTuple):
    number: Version
    version: str
    date: datetime | None = None
    withdrawn: str | None = None  # the reason, which may be empty


class _File(Struct, rename="kebab"):
    filename: str
    yanked: bool | str = False
    upload_time: str | None = None


class _PypiProject(Struct):
    files: list[_File]


class _NpmVersion(Struct):
    deprecated: object = None


class _Packument(Struct):
    versions: dict[str, _NpmVersion] = {}
    tags: dict[str, str] = field(name="dist-tags", default_factory=dict)
    time: dict[str, object] = {}  # not in npm's own abbreviated form


class _Crate(Struct):
    vers: str
    yanked: bool = False
    pubtime: str | None = None


class _Info(Struct, rename="pascal"):
    time: str | None = None


async def releases(server: Server, uses: list[Use]) -> list[Release]:
    """Of the one package that these use, oldest first; empty if the registry gave none."""
    name = uses[0].name
    match uses[0].ecosystem:
        case "PyPI":
            found = await server.ask(f"/simple/{name}/", _pypi, accept="application/vnd.pypi.simple.v1+json")
        case "npm":
            found = await server.ask(f"/{quote(name, safe='@')}", _npm, accept="application/vnd.npm.install-v1+json")
        case "crates.io":
            folder = {1: "1", 2: "2", 3: f"3/{name[0]}"}.get(len(name), f"{name[:2]}/{name[2:4]}")
            found = await server.ask(f"/{folder}/{name}".lower(), _crates)
        case "Go":
            found = await _go(server, uses)
    return sorted(found or (), key=lambda release: release.number)


def _release(ecosystem: Ecosystem, version: str, time: object = None, withdrawn: str | None = None) -> list[Release]:
    number = parse(ecosystem, version)
    return [Release(number, version, _date(time), withdrawn)] if number else []


def _date(time: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(time)).replace(tzinfo=UTC)
    except ValueError:
        return None


def _pypi(data: bytes) -> list[Release]:
    by_version = defaultdict(list)
    for file in Decoder(_PypiProject).decode(data).files:
        if file.filename.endswith(".whl"):
            by_version[file.filename.partition("-")[2].partition("-")[0]].append(file)
        elif source := _FILE_VERSION.search(file.filename):
            by_version[source[1]].append(file)
    found = []
    for version, files in by_version.items():
        reason = max(file.yanked if isinstance(file.yanked, str) else "" for file in files)
        yanked = all(file.yanked for file in files)  # one bad wheel leaves the release installable
        found += _release("PyPI", version, files[0].upload_time, reason if yanked else None)
    return found


def _npm(data: bytes) -> list[Release]:
    package = Decoder(_Packument).decode(data)
    found = []
    for version, npm_version in package.versions.items():
        reason = (
            (npm_version.deprecated if isinstance(npm_version.deprecated, str) else "")
            if npm_version.deprecated
            else None
        )
        found += _release("npm", version, package.time.get(version), reason)
    # What is above the `latest` tag is not yet offered to users.
    latest = parse("npm", package.tags.get("latest", ""))
    return [release for release in found if not latest or release.number <= latest]


def _crates(data: bytes) -> list[Release]:
    listed = Decoder(_Crate).decode_lines(data)
    return [
        one
        for crate in listed
        for one in _release("crates.io", crate.vers, crate.pubtime, "" if crate.yanked else None)
    ]


async def _go(server: Server, uses: list[Use]) -> list[Release]:
    def path(name: str) -> str:
        return re.sub("[A-Z]", lambda capital: f"!{capital[0].lower()}", f"/{uses[0].name}/@v/{name}")

    listed = [one for word in (await server.ask(path("list"), decode) or "").split() for one in _release("Go", word)]
    # As for the go command, `+incompatible` versions don't count beside proper ones.
    listed = [release for release in listed if "+" not in release.version] or listed
    if not listed:
        return []
    latest = max(listed, key=lambda release: (not release.number.is_prerelease, release.number))
    found = {
        release.version: release for release in [*listed, *(one for use in uses for one in _release("Go", use.version))]
    }
    # The latest go.mod holds the retractions of all versions.
    for verb, words, comment, _ in directives(await server.ask(path(f"{latest.version}.mod"), decode) or ""):
        if verb == "retract" and words and (low := parse("Go", words[0])) and (high := parse("Go", words[-1])):
            found |= {
                key: release._replace(withdrawn=comment)
                for key, release in found.items()
                if low <= release.number <= high
            }
    behind = {use.version for use in uses if use.declarations and found[use.version].number < latest.number}
    for version in sorted({*behind, latest.version}) if behind else ():
        if info := await server.ask(path(f"{version}.info"), Decoder(_Info).decode):
            found[version] = found[version]._replace(date=_date(info.time))
    return list(found.values())
