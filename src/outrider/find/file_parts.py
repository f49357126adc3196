"""The parts of one file that have something of the query: what the part signals speak of."""

from outrider.find.evidence import Evidence
from outrider.find.parts import LONGEST_WHOLE, Part, enclosing, part_around, part_of, trimmed
from outrider.index.content import NO_DEFINITION
from outrider.index.facts import CALLABLE_KINDS, Definition

_SMALL_TYPE = 80


class FileParts:
    def __init__(self, evidence: Evidence, path: str) -> None:
        self.evidence, self.path, self._index = evidence, path, evidence.index
        self.definitions = self._index.outline(path).definitions
        self._chunks = self._index.terms(path).chunks
        mentions = evidence.mentions
        self.named = {named.definition: named for named in mentions.symbols.get(path, ())}
        self.pointed_lines: dict[Part, int] = {}  # where the query points into a part
        self.title = self._by_part(evidence.chunk_scores(path, evidence.title_and_kin))
        self.report = self._by_part(evidence.whole_chunks(path) if evidence.query.is_report else {})
        self.frames = self._pointed([(1 / (1 + at), f.line, f.function) for at, f in mentions.frames.get(path, ())])
        self.quotes = self._pointed([(quoted.share, quoted.line, "") for quoted in mentions.quotes.get(path, ())])
        self.message = self._pointed([(1, mentions.messages[path].line, "")] if path in mentions.messages else [])
        self.line = self._pointed([(1, mentions.paths[path][1], "")] if path in mentions.paths else [])
        self.nearest = self._nearest()
        heads = map(self._head, self.named)
        self.all = list(dict.fromkeys([*self.title, *self.report, *self.pointed_lines, *heads, *self.nearest]))

    def heads(self) -> dict[Part, Definition]:
        """The parts that their definition's name speaks for: a function's all, and a type's first."""
        found = ((part, part.definition) for part in self.all if part.definition)
        return {
            p: definition
            for p, definition in found
            if definition.kind in CALLABLE_KINDS or p.start <= definition.line <= p.end
        }

    def _nearest(self) -> list[Part]:
        """Those of the passage that is nearest to the query in meaning."""
        passage = self.evidence.near.passages.get(self.path) if self.evidence.near else None
        chunks = enumerate(self._chunks)
        numbers = [number for number, chunk in chunks if passage and passage.start <= chunk.start <= passage.end]
        return list(dict.fromkeys(map(self._part_for, numbers)))

    def _by_part(self, scores: dict[int, float]) -> dict[Part, float]:
        found, best = dict[Part, float](), max(scores.values(), default=0) or 1
        for number, score in scores.items():
            part = self._part_for(number)
            found[part] = max(found.get(part, 0), score / best)
        return found

    def _pointed(self, pointers: list[tuple[float, int, str]]) -> dict[Part, float]:
        found = dict[Part, float]()
        for value, written, function in pointers:
            if line := self._line_meant(written, function):
                part = self._part_at(line)
                found[part], self.pointed_lines[part] = max(found.get(part, 0), value), line
        return found

    def _part_for(self, number: int) -> Part:
        """A chunk's whole definition, unless that is long."""
        chunk = self._chunks[number]
        if chunk.definition == NO_DEFINITION:
            return Part(chunk.start, chunk.end, chunk.start)
        definition = self.definitions[chunk.definition]
        if definition.end - definition.start < (LONGEST_WHOLE if definition.kind in CALLABLE_KINDS else _SMALL_TYPE):
            return Part(definition.start, definition.end, definition.line, definition)
        line = definition.line if chunk.start <= definition.line <= chunk.end else chunk.start
        return trimmed(self._index, self.path, Part(chunk.start, chunk.end, line, definition))

    def _part_at(self, line: int) -> Part:
        for number, chunk in enumerate(self._chunks):
            if chunk.start <= line <= chunk.end and chunk.definition != NO_DEFINITION:
                return self._part_for(number)
        return part_around(line, enclosing(self._index, self.path, line))

    def _head(self, definition: Definition) -> Part:
        """A short attribute is in its type's chunk, and gets a part of its own when it is named."""
        part = self._part_at(definition.line)
        return part if part.definition == definition else part_of(self._index, self.path, definition)

    def _line_meant(self, line: int, function: str) -> int:
        """A report's line numbers may come from another version, so a frame's function name counts for more."""
        definition = enclosing(self._index, self.path, line)
        namesakes = [other.line for other in self.definitions if other.name == function]
        if namesakes and (not definition or definition.name != function):
            return min(namesakes, key=lambda namesake: abs(namesake - line))
        return line if line <= len(self._index.lines(self.path)) else 0
