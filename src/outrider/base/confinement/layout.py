"""A profile as the file system that its program sees. Both ways to confine start from this."""

import os
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from outrider.base.confinement.logins import without_logins
from outrider.base.confinement.places import (
    SYSTEM_SECRETS,
    env_files_in,
    is_too_wide,
    links_to,
    private_folders,
    system_folders,
)
from outrider.base.confinement.profile import Profile
from outrider.base.confinement.python_paths import on_pythonpath
from outrider.base.confinement.toolchains import users_toolchains
from outrider.base.confinement.variables import LIST_VARIABLE
from outrider.base.folders import cache_folder, schedule_secrets_file, state_folder, user_config_file
from outrider.base.text import decode


class Right(Enum):
    NONE = auto()
    READ = auto()
    WRITE = auto()


class Entry(NamedTuple):
    right: Right
    source: Path | None = None  # a file or folder that is seen in its place


class Layout:
    """Its paths have no links in them. `links` are those through which the profile names them."""

    def __init__(self, profile: Profile) -> None:
        self.entries: dict[Path, Entry] = {}
        self.links: dict[Path, str] = {}
        self.mirrors = profile.mirrors
        self.private = [path.resolve() for path in private_folders()]
        toolchains, kept_out = users_toolchains(), (*profile.hidden, *profile.copies)
        imported = [*on_pythonpath(), *profile.imported]
        elsewhere = [path for path in imported if not any(map(path.resolve().is_relative_to, kept_out))]
        # Of several rules for one path, the last holds.
        self._add(system_folders(), Right.READ)
        self._add((path for path in (*toolchains.readable, *elsewhere) if _is_narrow(path, kept_out)), Right.READ)
        self._add((*SYSTEM_SECRETS, *_outriders_own(), *toolchains.hidden, *private_folders()), Right.NONE)
        self._add((file for folder in elsewhere for file in env_files_in(folder)), Right.NONE)
        self._add(profile.hidden, Right.NONE)
        self._add(profile.readable, Right.READ)
        self._add(profile.writable, Right.WRITE)
        for folder, copy in profile.copies.items():
            if self.entries.get(folder, Entry(Right.NONE)).right is Right.NONE:  # else the user has let it all in
                self.entries[folder] = Entry(self.entries[copy].right, copy)
        for checkout, tree in profile.mirrors.items():
            self._mirror(imported, checkout, tree)
        self._cleaned = [path for path in profile.cleaned if os.path.isfile(path)]

    def write_cleaned_files(self, folder: Path) -> None:
        for number, path in enumerate(self._cleaned):
            if path.resolve() in self.entries:  # the user has let it in as it is
                continue
            with suppress(OSError):
                text = decode(path.read_bytes())
                self._add([path], Right.READ)
                if (cleaned := without_logins(text)) != text:
                    (stand_in := folder / f"settings-{number}").write_text(cleaned, "utf-8")
                    self.entries[path.resolve()] = Entry(Right.READ, stand_in)

    def ordered(self) -> list[tuple[Path, Entry]]:
        """A folder comes before what lies in it. What changes nothing there is left out."""
        found = []
        for path in sorted(self.entries, key=lambda path: (len(path.parts), path)):
            entry = self.entries[path]
            if entry.source or path in self.private or entry != self.around(path):
                found.append((path, entry))
        return found

    def around(self, path: Path) -> Entry:
        """The entry of the nearest folder that holds it."""
        return next((self.entries[folder] for folder in path.parents if folder in self.entries), Entry(Right.NONE))

    def right_to(self, path: Path) -> Right:
        real = Path(os.path.realpath(path))
        holder = next((place for place in (real, *real.parents) if place in self.entries), None)
        if not holder:
            return Right.NONE
        right, source = self.entries[holder]
        return Right.NONE if source and not os.path.lexists(source / real.relative_to(holder)) else right

    def _mirror(self, imported: list[Path], checkout: Path, tree: Path) -> None:
        for path in imported:
            if path == checkout or not path.is_relative_to(checkout):
                continue
            counterpart = tree / path.relative_to(checkout)
            if counterpart.exists() and counterpart.resolve() == counterpart:
                self.entries[path] = Entry(Right.READ, counterpart)

    def _add(self, paths: Iterable[Path], right: Right) -> None:
        for path in paths:
            if os.path.exists(path) or (right is Right.NONE and path.resolve() in self.private):
                self.entries[path.resolve()] = Entry(right)
                self.links |= links_to(path)


def _outriders_own() -> list[Path]:
    fleets_list = os.environ.get(LIST_VARIABLE)
    files = [user_config_file(), schedule_secrets_file(), *([Path(fleets_list)] if fleets_list else [])]
    return [state_folder(), cache_folder(), *files]


def _is_narrow(path: Path, hidden: tuple[Path, ...]) -> bool:
    return not os.path.isdir(path) or not is_too_wide(path, hidden)
