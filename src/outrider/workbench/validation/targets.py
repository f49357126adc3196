"""Finding the modules that `outrider validate` checks."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.config import settings_for
from outrider.base.config.settings import Settings
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.ecosystems.protocol import reader_of
from outrider.workbench.validation.modules import Module, modules_in


class Target(NamedTuple):
    folder: Path
    module: Module
    root: Path  # of the work tree that holds it
    settings: Settings


def targets_in(folders: Sequence[Path], warn: Callable[[str], None]) -> list[Target]:
    """A folder that only holds repositories stands for them."""
    found: dict[tuple[Path, str], Target] = {}
    for given in (folder.resolve() for folder in folders):
        clones = [] if git.locate(given).git_folder else sorted(path.parent for path in given.glob("*/.git"))
        for root in clones or [given]:
            repository = Repository.at(root)
            settings = _settings(repository, warn)
            for module in _modules(root, settings if repository.root == root else Settings()):
                target = Target(root / module.folder, module, repository.root, settings)
                found.setdefault((target.folder, module.commands.test), target)
    return list(found.values())


def _settings(repository: Repository, warn: Callable[[str], None]) -> Settings:
    try:
        return settings_for(repository, warn)
    except UsageError as error:  # one repository's slip must not end a sweep of many
        warn(f"{error} Its commands are detected instead.")
        return Settings()


def _modules(root: Path, settings: Settings) -> list[Module]:
    configured = settings.qa.required or list(filter(None, [settings.loop.test]))
    return modules_in(set(_paths(root)), reader_of(root), root, configured)


def _paths(root: Path) -> Iterator[str]:
    if git.locate(root).git_folder:
        yield from map(os.fsdecode, git.Command(root, "ls-files", "-z", "-co", "--exclude-standard").records())
        return
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if not name.startswith(".") and name != "node_modules"]
        yield from (Path(folder, name).relative_to(root).as_posix() for name in names)
