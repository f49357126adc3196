"""Finding in the repository what a query names outright: paths, modules, symbols, frames and quoted text."""

import re
from collections import Counter, defaultdict
from functools import cached_property

from msgspec import Struct

from outrider.find.exact import Holder, find_exact
from outrider.find.query import Frame, Query
from outrider.find.quotations import Quoted, find_message, find_quoted
from outrider.index.catalogue import module_of
from outrider.index.facts import Definition
from outrider.index.graph import Graph
from outrider.index.snapshot import Snapshot

_MOST_NAMESAKES = 40  # a name that more files define points at none of them


class Named(Struct, frozen=True):
    """A definition that the query names."""

    definition: Definition
    certainty: float  # 1 if no other file's could be meant
    in_title: bool


class Mentions:
    """Each property maps paths to what the query says of them."""

    def __init__(self, index: Snapshot, query: Query) -> None:
        self._index, self._query = index, query

    @cached_property
    def exact(self) -> dict[str, Holder]:
        return find_exact(self._index, self._query)

    @cached_property
    def paths(self) -> dict[str, tuple[float, int]]:
        """With the certainty, and the line or 0."""
        found = {}
        for written, line in self._query.paths:
            meant = self._files_ending_like(written)
            found.update(dict.fromkeys(meant, (1 / max(1, len(meant)), line)))
        return found

    @cached_property
    def frames(self) -> dict[str, list[tuple[int, Frame]]]:
        """With each frame's depth among those that lie in the repository; 0 is the innermost."""
        found = defaultdict(list)
        depth = 0
        for frame in self._query.frames:
            meant = self._files_ending_like(frame.path)
            if len(meant) == 1:
                found[meant[0]].append((depth, frame))
                depth += 1
        return dict(found)

    @cached_property
    def modules(self) -> dict[str, float]:
        """Files that a dotted name leads to, with the certainty."""
        found: dict[str, float] = {}
        for name in self._query.names:
            meant, _ = self._module_in(name.split("."), shortest=2)
            found.update({path: max(found.get(path, 0), 1 / len(meant)) for path in meant})
        return found

    @cached_property
    def imported(self) -> Counter[str]:
        """How many of the names lead to each file, by the example's imports and the modules' re-exports."""
        found, imports, graph = Counter[str](), self._query.imports, self._index.view(Graph)
        for first, *others in (name.split(".") for name in dict.fromkeys([*self._query.names, *imports])):
            steps = [*imports.get(first, first).split("."), *others]
            meant, length = self._module_in(steps[:-1], shortest=1)
            if len(meant := [path for path in meant if self._index.files[path].role == "source"]) == 1:
                symbol = graph.member(meant[0], ".".join(steps[length:])) or graph.member(meant[0], steps[length])
                found.update([symbol.path] if symbol else [])
        return found

    @cached_property
    def symbols(self) -> dict[str, list[Named]]:
        found: defaultdict[str, list[Named]] = defaultdict(list)
        for name in self._query.names:
            steps = [] if "." in name and self._index.files.named(name) else name.split(".")  # `routes.py` is a file
            for place, step in list(enumerate(steps))[-3:]:
                meant = self._definitions(step, steps[place - 1] if place else "")
                files = {path for path, _ in meant}
                sources = sum(self._index.files[path].role == "source" for path in files)
                for path, definition in meant:
                    rivals = sources if self._index.files[path].role == "source" else len(files)
                    named = Named(definition, 1 / rivals, name in self._query.title_names)
                    if all(known.definition != definition for known in found[path]):
                        found[path].append(named)
        return dict(found)

    @cached_property
    def quotes(self) -> dict[str, list[Quoted]]:
        found = defaultdict(list)
        for quote in self._query.quotes:
            for path, quoted in find_quoted(self._index, quote).items():
                found[path].append(quoted)
        return dict(found)

    @cached_property
    def messages(self) -> dict[str, Quoted]:
        """Where the title, or what it quotes, is a string of the code."""
        title = self._query.title
        texts = dict.fromkeys([title, *(quote for quote in self._query.quotes if quote in title)])
        if re.match(r"(?:how|where|what|why) (?:is|are|do|does|can) ", title, re.IGNORECASE):
            del texts[title]  # it is a question, and looking would be a tenth of its time
        found = [hit for text in list(texts)[:3] for hit in find_message(self._index, text).items()]
        return dict(sorted(found, key=lambda hit: (hit[1].share, hit[0])))

    def _module_in(self, steps: list[str], shortest: int) -> tuple[list[str], int]:
        """The files of the longest module that a dotted name begins with, and how many steps that takes."""
        for length in range(min(len(steps), 8), shortest - 1, -1):
            namesakes, ending = self._index.files.modules_named(steps[length - 1]), "/" + "/".join(steps[:length])
            if meant := [path for path in namesakes if f"/{module_of(path)}".endswith(ending)]:
                return meant, length
        return [], 0

    def _definitions(self, name: str, qualifier: str) -> list[tuple[str, Definition]]:
        paths = self._index.defining(name)
        if qualifier:
            with_owner = set(self._index.defining(qualifier))
            near = [path for path in paths if path in with_owner or f"/{qualifier}." in f"/{path}"]
            paths = near or paths
        if len(paths) > _MOST_NAMESAKES:
            return []
        found = [
            (path, definition)
            for path in paths
            for definition in self._index.outline(path).definitions
            if definition.name == name
        ]
        return [(path, definition) for path, definition in found if definition.owner == qualifier] or found

    def _files_ending_like(self, written: str) -> list[str]:
        """The files that share the most trailing folders with a path from some other machine."""
        steps = [step for step in written.split("/") if step not in ("", ".", "..")]
        same_name = self._index.files.named(steps[-1]) if steps else []
        for length in range(min(len(steps), 12), 0, -1):
            ending = "/".join(steps[-length:])
            meant = [path for path in same_name if f"/{path}".endswith(f"/{ending}")]
            if ending in meant:
                return [ending]
            # The name alone is no match where the folders are known to differ.
            if meant and (length > 1 or len(steps) == 1):
                return meant if len(meant) <= _MOST_NAMESAKES else []
        return []
