"""All beside a tree that may decide what its set-up and its tests come to. When that changes, both are done again."""

import os
import shutil
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from outrider.base.command_lines import simple_commands
from outrider.base.confinement.variables import inherited
from outrider.base.fingerprints import digest
from outrider.ecosystems.records import Commands
from outrider.ecosystems.table import ecosystem_of
from outrider.workbench.running import Machine, borrowed_by

_OF_THE_TERMINAL = ("TERM", "COLORTERM", "SHELL", "OUTRIDER_AGENTS")


def surroundings_of(machine: Machine, commands: Commands, git_folder: Path) -> str:
    settings, allowance = machine.settings, machine.allowance
    variables = sorted(item for item in inherited(allowance.variables).items() if item[0] not in _OF_THE_TERMINAL)
    files = [*_named_by(commands, allowance.profile.writable), *borrowed_by(commands, machine.checkout)]
    files += [*allowance.profile.readable, *(machine.checkout / name for name in machine.included)]
    files += _stores_of_git(git_folder)
    for part in commands.projects:
        if part.is_borrowed and (ecosystem := ecosystem_of(part)):
            files += ecosystem.copied(part, machine.checkout)
    own = (version("outrider"), machine.is_confined, settings.setup, settings.test_network, allowance)
    set_ups = [part.setup for part in commands.projects]
    return digest([own, set_ups, variables, [(str(file), _stamp(file)) for file in dict.fromkeys(files)]])


def _named_by(commands: Commands, written: Sequence[Path]) -> Iterator[Path]:
    for words in simple_commands(f"{commands.setup}\n{commands.test}"):
        for found in filter(None, [shutil.which(words[0]), *words]):
            if os.path.isabs(found) and os.path.isfile(found) and not any(map(Path(found).is_relative_to, written)):
                yield Path(found).resolve()


def _stores_of_git(git_folder: Path) -> list[Path]:
    """They change when the user fetches a submodule or a large file."""
    folders = (git_folder / "modules", git_folder / "lfs/objects")
    return sorted(path for folder in folders if folder.is_dir() for path in (folder, *folder.glob("??")))


def _stamp(file: Path) -> tuple[int, ...]:
    return ((facts := file.stat()).st_size, facts.st_mtime_ns) if file.exists() else ()
