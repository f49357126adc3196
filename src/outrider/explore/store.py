"""Where explorations are kept: their ids, the archive, and those of the tool that Outrider replaces.

A running exploration holds its folder's lock, so one that is open and unlocked was killed.
"""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from outrider.base.errors import OutriderError, UsageError, unwritable
from outrider.base.files import replace_file
from outrider.base.locks import FolderLock
from outrider.base.repository import Repository
from outrider.base.text import decode, shorten
from outrider.explore.records import LIVE, REPORT_FILE, Exploration
from outrider.explore.session import failed, read_session, write_session

Shelf = Literal["active", "archive", "gran-maestro"]

_FOLDER_NAME = re.compile(r"EXP-(\d{1,9})")


class Place(NamedTuple):
    number: int
    folder: Path
    shelf: Shelf


def id_of(number: int) -> str:
    return f"EXP-{number:03}"


def number_of(typed: str) -> int:
    if not (match := re.fullmatch(r"(?:exp[-_ ]?)*(\d{1,9})/?", typed.strip(), re.IGNORECASE)):
        raise UsageError(f"{shorten(typed, 40)!r} is no exploration's id: write it as EXP-007, or just 7.")
    return int(match[1])


class Store:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._active, self._archive = repository.own("explore"), repository.own("explore", "archive")
        self._foreign = repository.primary / ".gran-maestro" / "explore"

    def places(self) -> list[Place]:
        """Oldest first."""
        shelves: dict[Shelf, Path] = {"gran-maestro": self._foreign, "archive": self._archive, "active": self._active}
        found = [place for shelf, parent in shelves.items() for place in _places_in(parent, shelf)]
        if self._repository.is_set_aside("explore"):  # the user's own may lie among those that git tracks
            usual = self._repository.primary / ".outrider" / "explore"
            mixed = _places_in(usual / "archive", "archive") + _places_in(usual, "active")
            found += [place for place in mixed if not self._repository.is_brought(place.folder)]
        return sorted(found, key=lambda place: place.number)

    def find(self, typed: str) -> Place:
        number = number_of(typed)
        if not (found := [place for place in self.places() if place.number == number]):
            raise UsageError(f"There is no {id_of(number)}: `outrider explorations list` shows those that exist.")
        return found[-1]

    def read(self, place: Place, mend: bool = True) -> Exploration:
        """One that a killed process left open is closed as failed: with `mend`, in its file too, if that is ours."""
        exploration = read_session(self._repository.inside(place.folder))
        if exploration.status not in LIVE or place.shelf == "gran-maestro":
            return exploration
        with suppress(BlockingIOError), FolderLock(place.folder) as lock:
            lock.take(alone=True, wait=False)
            exploration = read_session(place.folder)
            if exploration.status in LIVE:
                exploration = failed(exploration, "Its process ended before it was finished.")
                with suppress(OSError):  # a read-only checkout can still be read
                    if mend:
                        write_session(place.folder, exploration, keeping_others=True)
        return exploration

    def report(self, place: Place) -> str | None:
        try:
            return decode(self._repository.inside(place.folder / REPORT_FILE).read_bytes()).replace("\r\n", "\n")
        except OSError:
            return None

    @contextmanager
    def opened(self, exploration: Exploration, most_active: int | None) -> Iterator[tuple[Exploration, Path]]:
        """Gives it the next id and a folder, and marks it as running until the block ends."""
        with ExitStack() as running:
            with self._locked():
                counters = map(_last_id, (self._active, self._foreign))
                number = 1 + max(*counters, *(place.number for place in self.places()))
                replace_file(self._active / "counter.json", json.dumps({"last_id": number}) + "\n", 0o644)
                folder = self._active / id_of(number)
                running.enter_context(FolderLock(folder)).take(alone=True)
                exploration = replace(exploration, id=folder.name)
                write_session(folder, exploration)
                if most_active:
                    self._move(self._finished(keep=most_active))
            yield exploration, folder

    def archive(self, typed: Sequence[str], keep: int) -> list[str]:
        """Moves these to the archive; with none named, the oldest finished ones until `keep` are active."""
        with self._locked():
            places = [self.find(name) for name in typed] or self._finished(keep)
            for place in places:
                if place.shelf == "gran-maestro":
                    raise UsageError(f"{place.folder} is another tool's, and stays where it is: name another.")
                if place.shelf == "active" and (self._archive / place.folder.name).exists():
                    raise UsageError(f"{self._archive} has a {place.folder.name} already: remove one of the two.")
                if self.read(place).status in LIVE:
                    raise UsageError(f"{place.folder.name} is still running: archive it when it has ended.")
            return self._move([place for place in dict.fromkeys(places) if place.shelf == "active"])

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._repository.prepare()
        with FolderLock(self._active) as lock:
            try:
                lock.take(alone=True)
                yield
            except OSError as error:
                raise unwritable(self._active, error, "check its rights") from None

    def _finished(self, keep: int) -> list[Place]:
        active = [place for place in self.places() if place.shelf == "active"]
        finished: list[Place] = []
        for place in active:
            with suppress(OutriderError):  # a damaged one stays in sight
                is_wanted = len(finished) < len(active) - keep and not (self._archive / place.folder.name).exists()
                if is_wanted and self.read(place).status not in LIVE:
                    finished.append(place)
        return finished

    def _move(self, places: list[Place]) -> list[str]:
        for place in places:
            self._archive.mkdir(exist_ok=True)
            shutil.move(place.folder, self._archive / place.folder.name)
        return [place.folder.name for place in places]


def _places_in(parent: Path, shelf: Shelf) -> list[Place]:
    return [
        Place(int(name[1]), folder, shelf)
        for folder in parent.glob("EXP-*")
        if (name := _FOLDER_NAME.fullmatch(folder.name)) and folder.is_dir()
    ]


def _last_id(folder: Path) -> int:
    try:
        last = int(json.loads(decode((folder / "counter.json").read_bytes()))["last_id"])
        return last if 0 <= last < 10**8 else 0
    except (OSError, ValueError, TypeError, LookupError, OverflowError):
        return 0
