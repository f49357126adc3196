"""The projects of a repository, each with its ecosystem, whether or not it has tests."""

from collections.abc import Callable, Iterable, Iterator
from posixpath import join
from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.wording import series
from outrider.discover.ground import Ground
from outrider.discover.inquiry import Skipped
from outrider.ecosystems.detecting import project_folders, project_in
from outrider.ecosystems.hunting import Unsupported
from outrider.ecosystems.protocol import Ecosystem, Project, Site
from outrider.ecosystems.records import Commands, Part
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.locations import Location
from outrider.researchers.hunt.probes.protocol import Fault
from outrider.workbench.running import Runner


class Subject(NamedTuple):
    ecosystem: Ecosystem
    project: Project
    part: Part  # without `test` if it has no tests of its own that can be run

    def place(self, path: str, line: int = 1) -> Location:
        return Location(join(self.part.folder, path), line)

    def typed(self, *commands: str) -> str:
        """As a person would run these, one after another, from the root."""
        return self.part.from_the_root(" && ".join(filter(None, commands)))

    def site(self, runner: Runner) -> Site:
        return Site(self.project, self.part, runner.places(self.part))


def subjects_of(ground: Ground) -> Iterator[Subject]:
    objects, head = ground.bench.objects, ground.head
    repository = Project(objects.paths(head), lambda path: objects.read(head, path), ground.bench.checkout)
    detected = {(part.folder, part.ecosystem) for part in ground.commands.projects}
    for ecosystem in ECOSYSTEMS:
        for folder in project_folders(ecosystem, repository.paths):
            project = project_in(folder, repository)
            has_a_mark = any(name in project.paths for name in (*ecosystem.manifests, *ecosystem.other_marks))
            if has_a_mark or (folder, ecosystem.name) in detected:
                yield Subject(ecosystem, project, _part_for(ecosystem, folder, ground.commands))


def faults_in(ground: Ground, subjects: Iterable[Subject], look: Callable[[Subject], Iterable[Fault]]) -> list[Fault]:
    """What could not be looked at is the reason for `Skipped`, or a warning if there are faults all the same."""
    faults: list[Fault] = []
    unseen: dict[str, list[str]] = {}  # projects, by the reason
    if not (subjects := list(subjects)):
        raise Skipped("no project of a known kind was found")
    for subject in subjects:
        try:
            for fault in look(subject):  # those before an error are kept
                faults.append(fault)
        except Unsupported as error:
            unseen.setdefault(str(error), []).append(subject.part.title)
    reasons = "; ".join(f"{series(titles)}: {why}" for why, titles in unseen.items())
    if reasons and not faults:
        raise Skipped(reasons)
    if reasons:
        ground.bench.say(f"Not all was looked at in {reasons}")
    return faults


def _part_for(ecosystem: Ecosystem, folder: str, commands: Commands) -> Part:
    """The detected one, with the configured test command if that takes its place."""
    here = [part for part in commands.projects if part.folder == folder and part.ecosystem in (ecosystem.name, "")]
    part = max(here, key=lambda part: bool(part.ecosystem), default=Part(folder=folder))
    test = part.test or next((part.test for part in here if part.test), "")
    # With an ecosystem, no word of a command that is run for it can let a path into the confinement.
    return replace(part, test=test, ecosystem=ecosystem.name)
