"""Which of the project's tools a change concerns. The base says which it has, so a change can't drop one."""

from collections.abc import Iterable, Iterator
from functools import cache
from posixpath import join
from typing import NamedTuple

from outrider.ecosystems.detecting import project_folders, project_in
from outrider.ecosystems.paths import folders_above
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.protocol import Project
from outrider.ecosystems.records import Commands, Part
from outrider.ecosystems.standards import Tool, no_files, placed_lines
from outrider.ecosystems.table import ECOSYSTEMS


class Duty(NamedTuple):
    """One tool, in one project's folder."""

    tool: Tool
    part: Part
    paths: tuple[str, ...]  # the changed ones that it covers, from the root
    shell_command: str = ""  # of `loop.lint`

    @property
    def title(self) -> str:
        return f"{self.tool.name} in {self.part.folder}" if self.part.folder else self.tool.name

    def inside(self, path: str) -> str:
        return path.removeprefix(join(self.part.folder, ""))


def configured_duties(commands: Iterable[str], changed: Iterable[str]) -> list[Duty]:
    """Nothing is known of these commands, so each may be a type checker."""
    tool = Tool("", bool, (), placed_lines, no_files, range(126), is_whole=True, needs_types=True)
    paths = tuple(changed)
    return [Duty(tool._replace(name=f"`{command}`"), Part(), paths, command) for command in commands if paths]


def detected_duties(repository: Project, commands: Commands, changed: list[str]) -> Iterator[Duty]:
    """A file goes to the nearest project that has the tool."""

    @cache
    def practice_in(folder: str) -> Practice:
        above = practice_in(folders_above(folder)[0]) if folder else None
        return Practice(project_in(folder, repository), folder, above)

    parts = {(part.folder, part.ecosystem): part for part in commands.projects}
    for ecosystem in ECOSYSTEMS:
        taken = set[tuple[str, str]]()
        for folder in sorted(project_folders(ecosystem, repository.paths), key=len, reverse=True):
            # Where the test command is configured, it tells which environment is the project's.
            part = parts.get(
                (folder, ecosystem.name), Part(test=commands.test, folder=folder, ecosystem=ecosystem.name)
            )
            own = list(filter(part.is_about, changed))
            for tool in ecosystem.standards(practice_in(folder)) if own else ():
                duty = Duty(tool, part, ())
                paths = [path for path in own if (tool.name, path) not in taken and tool.covers(duty.inside(path))]
                taken.update((tool.name, path) for path in own)
                if paths:
                    yield duty._replace(paths=tuple(paths))
