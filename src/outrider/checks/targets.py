"""Finding the modules that `outrider validate` checks."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.config import settings_for
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.checks.detect import reader_of
from outrider.checks.modules import Module, modules_in


class Target(NamedTuple):
    folder: Path
    module: Module


def targets_in(folders: Sequence[Path], warn: Callable[[str], None]) -> list[Target]:
    """A folder that only holds repositories stands for them."""
    found: dict[tuple[Path, str], Target] = {}
    for given in (each.resolve() for each in folders):
        clones = [] if git.locate(given).git_folder else sorted(each.parent for each in given.glob("*/.git"))
        for root in clones or [given]:
            for module in _modules(root, warn):
                found.setdefault((root / module.folder, module.commands.test), Target(root / module.folder, module))
    return list(found.values())


def _modules(root: Path, warn: Callable[[str], None]) -> list[Module]:

    configured: Sequence[str] = ()
    if (repository := Repository.at(root)).root == root:
        try:
            settings = settings_for(repository, warn)
            configured = settings.qa.required or list(filter(None, [settings.loop.test]))
        except UsageError as error:  # one repository's slip must not end a sweep of many
            warn(f"{error} Its commands are detected instead.")
    return modules_in(set(_paths(root)), reader_of(root), root, configured)


def _paths(root: Path) -> Iterator[str]:
    if git.locate(root).git_folder:
        yield from map(os.fsdecode, git.Command(root, "ls-files", "-z", "-co", "--exclude-standard").records())
        return
    for folder, inner, names in os.walk(root):
        inner[:] = [each for each in inner if not each.startswith(".") and each != "node_modules"]
        yield from (Path(folder, each).relative_to(root).as_posix() for each in names)
