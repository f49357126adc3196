"""What `outrider repositories` reads and prints."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from outrider.base.errors import UsageError
from outrider.base.text import shorten, well_formed
from outrider.discover.wire import read_json

_LARGEST_INPUT = 256 * 1024 * 1024
_AS_GH_SPELLS = {"isarchived": "archived", "pushedat": "pushed_at"}
_Name = Annotated[str, Meta(pattern=r"\S")]


class Listed(Struct, frozen=True):
    name: _Name
    archived: bool = False
    pushed_at: str = ""
    readme: str = ""
    module_paths: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    dependency_references: tuple[str, ...] = ()  # what it depends on
    revival_requested: bool = False

    @property
    def takes_issues(self) -> bool:
        return not self.archived or self.revival_requested

    @property
    def pushed(self) -> float:
        moment = datetime.fromisoformat(self.pushed_at.strip().upper() or "1970-01-01")
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


class Reported(Struct, frozen=True):
    repository: _Name
    fingerprint: _Name
    title: str = ""
    evidence: Any = ""


class Organisation(Struct, frozen=True):
    repositories: tuple[Listed, ...]
    findings: tuple[Reported, ...] = ()


class Family(Struct, frozen=True):
    target: str | None  # None if all are archived
    members: tuple[str, ...]
    reasons: tuple[str, ...]  # why they belong together


class Routed(Struct, frozen=True):
    target_repository: str
    repository: str  # the first that it was found in
    fingerprint: str
    title: str
    evidence: Any
    sources: tuple[Reported, ...]  # all that were merged into it


class Unrouted(Reported, frozen=True):
    reason: str = ""


class Routing(Struct, frozen=True):
    canonical_targets: tuple[str, ...]
    do_not_file_by_default: tuple[str, ...]
    routed_findings: tuple[Routed, ...]
    unrouted_findings: tuple[Unrouted, ...]
    families: tuple[Family, ...]


def read_organisation(path: Path) -> Organisation:
    try:
        found = msgspec.convert(_tidied(read_json(path, _LARGEST_INPUT)), Organisation, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise UsageError(f"{path} can't be used ({str(error).replace('`$.', '`')}): correct it.") from None
    places: dict[str, int] = {}
    for at, listed in enumerate(found.repositories):
        if (first := places.setdefault(listed.name.strip().lower(), at)) != at:
            raise UsageError(
                f"{path}: repositories[{at}] has the name of repositories[{first}], {listed.name}: keep one."
            )
        try:
            _ = listed.pushed
        except (ValueError, OverflowError):
            typed = shorten(listed.pushed_at, 40)
            raise UsageError(
                f"{path}: repositories[{at}].pushed_at must be like 2026-01-31T12:00:00Z, not {typed!r}."
            ) from None
    return found


def _key(typed: str) -> str:
    return _AS_GH_SPELLS.get(key := typed.strip().lower(), key)


def _tidied(value: Any, depth: int = 0) -> Any:
    """Keys may be in any letter case, and a null is a key that was left out. Evidence stays as it is."""
    if isinstance(value, dict) and depth <= 2:
        return {_key(key): _tidied(inner, depth + 1) for key, inner in value.items() if inner is not None}
    if isinstance(value, dict):
        return {well_formed(key): _tidied(inner, depth) for key, inner in value.items()}
    if isinstance(value, list):
        return [_tidied(inner, depth + 1) for inner in value]
    return well_formed(value) if isinstance(value, str) else value
