"""Finding cited lines again after their file has changed. Spaces and line endings do not count."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from outrider.discover.evidence import digest, squeezed
from outrider.discover.store.records import Anchor
from outrider.index.disk_files import Files, Outside
from outrider.index.locations import Location

_FILES_KEPT = 32


class Anchors:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._lines_by_digest = lru_cache(_FILES_KEPT)(self._digest_lines)

    def anchor(self, place: Location) -> Anchor:
        first_line = self._text(Location(place.path, place.start, place.start))
        all_lines = self._text(place)
        in_file = self._copies(place.path, place, first_line, all_lines)
        copies = [copy for copy in in_file if copy.definition == place.definition]
        position = sum(copy.start < place.start for copy in copies)
        return Anchor(first_line, all_lines, self._neighbours(place), len(copies), position, len(in_file) == 1)

    def find(self, path: str, cited: Location, anchor: Anchor) -> Location | None:
        """Where the lines are in this file: in the same definition, unless that has been renamed."""
        in_file = self._copies(path, cited, anchor.first_line, anchor.all_lines)
        copies = [copy for copy in in_file if copy.definition == cited.definition]
        if len(copies) == anchor.copies:
            return copies[anchor.position]
        if anchor.is_alone and len(in_file) == 1 and not self.has_definition(path, cited.definition):
            return in_file[0]
        # The cited copy may be the one that was mended.
        alike = [copy for copy in copies if self._neighbours(copy) == anchor.neighbours]
        return min(alike, key=lambda copy: abs(copy.start - cited.start), default=None)

    def find_among(self, paths: Iterable[str], cited: Location, anchor: Anchor) -> Location | None:
        """The one place in these files that has the lines, between the same neighbours and in the same definition."""
        name = cited.definition.rpartition(".")[2].encode()
        found = [
            copy
            for path in paths
            if self._is_in_repository(path) and name in self._files.data(path)
            for copy in self._copies(path, cited, anchor.first_line, anchor.all_lines)
            if copy.definition == cited.definition and self._neighbours(copy) == anchor.neighbours
        ]
        return found[0] if len(found) == 1 else None

    def has_definition(self, path: str, name: str) -> bool:
        """The empty name stands for the file's top level."""
        if not self._is_in_repository(path):
            return False
        return not name or any(definition.qualified_name == name for definition in self._files.definitions(path))

    def surroundings(self, places: Iterable[Location]) -> str:
        """A digest of the definitions around these places, on which a verdict rests. Indentation counts here."""
        texts = []
        for place in places:
            around = self._files.around(place.path, place.start)
            first, last = (around.start, max(around.end, place.end)) if around else (place.start, place.end)
            lines = self._files.lines(place.path)[first - 1 : last]
            texts.append("\n".join(line.rstrip() for line in lines if line.strip()))
        return digest(*texts)

    def _is_in_repository(self, path: str) -> bool:
        """The file may have become a link that leads elsewhere."""
        try:
            return self._files.resolve(path) == path and self._files.is_file(path)
        except Outside:
            return False

    def _copies(self, path: str, cited: Location, first_line: str, all_lines: str) -> list[Location]:
        if not self._is_in_repository(path):
            return []
        copies = []
        for start in self._lines_by_digest(path).get(first_line, ()):
            end = start + cited.end - cited.start
            if end <= len(self._files.lines(path)) and self._text(Location(path, start, end)) == all_lines:
                around = self._files.around(path, start)
                copies.append(Location(path, start, end, around.qualified_name if around else ""))
        return copies

    def _text(self, place: Location) -> str:
        return digest(squeezed(*self._files.lines(place.path)[place.start - 1 : place.end]))

    def _neighbours(self, place: Location) -> str:
        lines = self._files.lines(place.path)
        before, after = lines[max(place.start - 2, 0) : place.start - 1], lines[place.end : place.end + 1]
        return digest(squeezed(*before), squeezed(*after))

    def _digest_lines(self, path: str) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, line in enumerate(self._files.lines(path), 1):
            numbers[digest(squeezed(line))].append(number)
        return numbers
