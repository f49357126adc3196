"""The projects of a repository, each with its ecosystem, whether or not it has tests."""

from collections.abc import Iterator
from typing import NamedTuple

from outrider.discover.ground import Ground
from outrider.ecosystems.detecting import project_folders, project_in
from outrider.ecosystems.protocol import Ecosystem, Project, Site
from outrider.ecosystems.records import Commands, Part
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.workbench.running import Runner


class Subject(NamedTuple):
    ecosystem: Ecosystem
    project: Project
    part: Part  # without `test` if it has no tests of its own that can be run

    @property
    def title(self) -> str:
        return f"{self.part.folder or '.'} ({self.ecosystem.name})"

    def site(self, runner: Runner) -> Site:
        return Site(self.project, self.part, runner.places(self.part))


def subjects_of(ground: Ground) -> Iterator[Subject]:
    objects, head = ground.bench.objects, ground.head
    repository = Project(objects.paths(head), lambda path: objects.read(head, path), ground.bench.checkout)
    for ecosystem in ECOSYSTEMS:
        for folder in project_folders(ecosystem, repository.paths):
            project, part = project_in(folder, repository), _part_for(ecosystem, folder, ground.commands)
            has_a_mark = any(name in project.paths for name in (*ecosystem.manifests, *ecosystem.other_marks))
            if has_a_mark or (part and part.ecosystem):
                yield Subject(ecosystem, project, part or Part(folder=folder, ecosystem=ecosystem.name))


def _part_for(ecosystem: Ecosystem, folder: str, commands: Commands) -> Part | None:
    """The detected one, and else the configured one."""
    here = [part for part in commands.projects if part.folder == folder and part.ecosystem in (ecosystem.name, "")]
    return max(here, key=lambda part: bool(part.ecosystem), default=None)
