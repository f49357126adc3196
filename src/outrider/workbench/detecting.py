"""A repository's commands: as a commit's own files tell them, or as trying them has shown."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from outrider.base import git
from outrider.base.config.settings import LoopSettings
from outrider.base.files import replace_file
from outrider.base.fingerprints import digest
from outrider.base.repository import Repository
from outrider.ecosystems.detecting import Ways, likeliest, ways_for
from outrider.ecosystems.protocol import Project
from outrider.ecosystems.records import Commands, Part
from outrider.workbench.objects import Objects


class _Learned(Struct, frozen=True):
    instead_of: str  # a digest of what was detected
    commands: Commands


class Detector:
    def __init__(self, repository: Repository, objects: Objects, settings: LoopSettings) -> None:
        self._checkout, self._objects, self._settings = repository.primary, objects, settings
        self._file: Path = repository.loop_folder / "commands.json"
        self._last: tuple[str, list[Ways]] = ("", [])

    def ways_at(self, tree: str) -> list[Ways]:
        objects, tree = self._objects, self._objects.tree_of(tree)
        if (last := self._last)[0] != tree:
            repository = Project(objects.paths(tree), lambda path: objects.read(tree, path), self._checkout)
            self._last = last = (tree, ways_for(self._settings, repository))
        return last[1]

    def commands_at(self, commit: str) -> Commands:
        return self.learned_for(commit) or likeliest(self.ways_at(commit))

    def learned_for(self, commit: str) -> Commands | None:
        with suppress(OSError, msgspec.DecodeError):
            learned = msgspec.json.decode(self._file.read_bytes(), type=_Learned)
            if learned.instead_of == digest(self.ways_at(commit)):
                return learned.commands
        return None

    def learn(self, commit: str, working: Commands) -> None:
        """They hold for as long as the same is detected."""
        ways = self.ways_at(commit)
        if working == likeliest(ways):
            self._file.unlink(missing_ok=True)
        else:
            replace_file(self._file, msgspec.json.encode(_Learned(digest(ways), working)).decode())

    def set_up_at(self, tree: str, commands: Commands) -> Commands:
        """The same tests, with the set-up that this tree's manifests ask for."""
        if not any(part.ecosystem for part in commands.parts):
            return commands
        detected = [way for ways in self.ways_at(tree) for way in ways]
        parts = [msgspec.structs.replace(_most_like(part, detected), test=part.test) for part in commands.parts]
        return Commands.of(
            (new if old.ecosystem else old for old, new in zip(commands.parts, parts, strict=True)), commands.untested
        )


def _most_like(part: Part, ways: list[Part]) -> Part:
    """A project may have several ways of one kind, such as a wrapper and the program on PATH."""
    kind = (part.folder, part.ecosystem, part.is_borrowed)
    alike = (way for way in ways if (way.folder, way.ecosystem, way.is_borrowed) == kind)
    return max(alike, key=lambda way: (way.setup == part.setup, way.test == part.test), default=part)


def commands_of_head(repository: Repository, settings: LoopSettings) -> Commands:
    _, git_folder, head = git.locate(repository.root)
    return Detector(repository, Objects(git_folder), settings).commands_at(head) if git_folder and head else Commands()
