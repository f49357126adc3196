"""The record of what a confined program may reach, and what the user's config adds to it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from outrider.base.confinement.places import leads_out


@dataclass(frozen=True, kw_only=True)
class Profile:
    """Each path stands for all below it, and the longest one that covers a file decides. One may be missing."""

    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()  # even if it lies in the system, or in what is readable
    cleaned: tuple[Path, ...] = ()  # files of settings, which are readable without their logins
    copies: Mapping[Path, Path] = field(default_factory=dict)  # a folder, and the copy that is seen in its place
    imported: tuple[Path, ...] = ()  # Python code that is installed where it lies
    mirrors: Mapping[Path, Path] = field(default_factory=dict)  # a checkout, and the tree that has its imported code

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(
            readable=self.readable + other.readable,
            writable=self.writable + other.writable,
            hidden=self.hidden + other.hidden,
            cleaned=self.cleaned + other.cleaned,
            copies={**self.copies, **other.copies},
            imported=self.imported + other.imported,
            mirrors={**self.mirrors, **other.mirrors},
        )


class _Allowing(Protocol):
    @property
    def readable(self) -> tuple[str, ...]: ...

    @property
    def writable(self) -> tuple[str, ...]: ...

    @property
    def pass_env(self) -> tuple[str, ...]: ...


class Allowance(NamedTuple):
    """What the config lets in for one kind of program."""

    table: str  # where the user would add more
    profile: Profile = Profile()
    variables: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: str, checkout: Path, *settings: _Allowing) -> "Allowance":
        readable = _paths(checkout, (name for setting in settings for name in setting.readable))
        writable = _paths(checkout, (name for setting in settings for name in setting.writable))
        variables = tuple(name for setting in settings for name in setting.pass_env)
        return cls(table, Profile(readable=readable, writable=writable), variables)


def _paths(checkout: Path, names: Iterable[str]) -> tuple[Path, ...]:
    paths = (Path(os.path.normpath(checkout / os.path.expanduser(name))) for name in names)
    return tuple(path for path in paths if not leads_out(path, checkout))
