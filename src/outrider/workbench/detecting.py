"""A project's commands, as a commit's own files tell them."""

from pathlib import Path

from outrider.base import git
from outrider.base.config.settings import LoopSettings
from outrider.base.repository import Repository
from outrider.ecosystems.detecting import commands_for
from outrider.ecosystems.protocol import Project
from outrider.ecosystems.records import Commands
from outrider.workbench.objects import Objects


def commands_at(objects: Objects, commit: str, settings: LoopSettings, checkout: Path) -> Commands:
    return commands_for(settings, Project(objects.paths(commit), lambda path: objects.read(commit, path), checkout))


def commands_of_head(repository: Repository, settings: LoopSettings) -> Commands:
    _, git_folder, head = git.locate(repository.root)
    return commands_at(Objects(git_folder), head, settings, repository.primary) if git_folder and head else Commands()
