"""Where package managers keep their settings, and what such a setting withholds."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.repository import Repository
from outrider.base.text import decode
from outrider.index.imports.paths import folders_above
from outrider.index.manifests.document import is_public
from outrider.index.manifests.records import Dependency
from outrider.index.snapshot import Snapshot

ALL = "*"
_LARGEST_FILE = 1024 * 1024

Reader = Callable[[str], Iterable[str]]  # from a file's text to the names that it makes private, as patterns


class Withholding(NamedTuple):
    source: str  # the file or variable; never its value, which may hold a login
    names: str = ALL  # a pattern for a name's first steps, such as a scope
    folder: str = ""  # of the repository, under which it applies
    spared: tuple[str, ...] = ()  # lock files that say for themselves where each package comes from

    def covers(self, dependency: Dependency) -> bool:
        path = Path(dependency.place.path)
        if path.name in self.spared or not path.is_relative_to(self.folder):
            return False
        steps = dependency.name.split("/")[: self.names.count("/") + 1]
        return fnmatchcase("/".join(steps).lower(), self.names.lower())


class Places:
    def __init__(self, index: Snapshot, folders: Iterable[str]) -> None:
        self.index = index
        self._folders = sorted({above for folder in folders for above in folders_above(f"{folder}/_".lstrip("/"))})
        self._checkouts = _checkouts(index.root.resolve())

    def rules(
        self, read: Reader, in_project: Iterable[str] = (), elsewhere: Iterable[Path] = ()
    ) -> Iterator[Withholding]:
        """Of the files with these names in or above a project, also ignored ones, and of those at these paths."""
        files = dict.fromkeys(elsewhere, "")
        for checkout in self._checkouts:
            for name in in_project:
                files |= {above / name: "" for above in checkout.parents}
                files |= {checkout / folder / name: folder for folder in self._folders}
        for file, folder in files.items():
            for names in _private_names(file, read):
                # A scope or a module's path means the same in every project.
                yield Withholding(str(file), names, folder if names == ALL else "")


def _checkouts(root: Path) -> list[Path]:
    """A loop's worktree and a fleet's clone lack the ignored files of the checkout that they were made from."""
    primary = Repository.at(root).primary
    origin = _origin(primary) if (primary / ".git").exists() else ""
    return list(dict.fromkeys([root, primary, Path(origin) if os.path.isabs(origin) else root]))


def _origin(checkout: Path) -> str:
    return os.fsdecode(git.Command(checkout, "config", "--default", "", "--get", "remote.origin.url").output()).strip()


def _private_names(file: Path, read: Reader) -> list[str]:
    if not os.path.isfile(file):
        return []
    try:
        if file.stat().st_size > _LARGEST_FILE:
            return [ALL]
        text = decode(file.read_bytes()).replace("\r\n", "\n")
        return [ALL] if "\0" in text else list(read(text))
    except (OSError, ValueError, RecursionError):
        return [ALL]


def has_private_index(value: object) -> bool:
    """Of a setting with any number of addresses, each of which may follow a `name=`."""
    if isinstance(value, list):
        return any(map(has_private_index, value))
    addresses = str(value or "").split()
    return not all(is_public(re.sub(r"^[\w.-]+=", "", address).strip("\"'")) for address in addresses)


def variables(pattern: str) -> dict[str, str]:
    """Those that are set and whose names match, in any letter case."""
    return {name: value for name, value in os.environ.items() if value and re.fullmatch(pattern, name, re.IGNORECASE)}


def index_variables(pattern: str) -> Iterator[Withholding]:
    return (Withholding(name) for name, value in variables(pattern).items() if has_private_index(value))


def named_by(pattern: str, *steps: str) -> list[Path]:
    """The paths in such variables, each with these steps after it."""
    return [Path(os.path.expanduser(value), *steps) for value in variables(pattern).values()]


def in_config_folders(*steps: str) -> list[Path]:
    """The user's and the machine's, on Linux and on macOS."""
    home, shared = Path.home(), os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    folders = [*named_by("XDG_CONFIG_HOME"), home / ".config", *map(Path, shared.split(os.pathsep)), Path("/etc")]
    folders += [
        home / "Library/Application Support",
        home / "Library/Preferences",
        Path("/Library/Application Support"),
    ]
    return [folder.joinpath(*steps) for folder in folders]


def beside_program(program: str, *steps: str) -> list[Path]:
    """Under the prefix where it is installed."""
    found = shutil.which(program)
    return [place.parent.parent.joinpath(*steps) for place in (Path(found), Path(found).resolve())] if found else []
