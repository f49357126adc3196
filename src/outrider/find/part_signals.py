"""The parts of one file that have something of the query, and the signals that rank them."""

import math
from collections import defaultdict

from outrider.find.evidence import Evidence
from outrider.find.parts import LONGEST_WHOLE, Part, enclosing, part_around, part_of, trimmed
from outrider.index.content import NO_DEFINITION
from outrider.index.facts import CALLABLE_KINDS, Definition

PART_SIGNALS = (
    *("title_in_text", "report_in_text", "title_in_name", "report_in_name", "title_in_owner"),
    *("named_in_title", "named_in_body", "owner_named", "called_by_named", "called_by_best"),
    *("innermost_frame", "has_quoted_text", "gives_the_message", "line_named", "size"),
)
_SMALL_TYPE = 80


class PartSignals:
    """`values` maps each part to its signals, which run from 0 to about 1."""

    def __init__(self, evidence: Evidence, path: str) -> None:
        self._evidence, self._index, self._path = evidence, evidence.index, path
        self._definitions = self._index.outline(path).definitions
        self._chunks = self._index.terms(path).chunks
        self._named = {each.definition: each for each in evidence.mentions.symbols.get(path, ())}
        self.values: defaultdict[Part, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        self.pointed_lines: dict[Part, int] = {}  # where the query points into a part
        self._add_text()
        self._add_pointers()
        self._add_names()
        self._add_calls()
        for part, own in self.values.items():
            own["size"] = math.log(part.size) / math.log(LONGEST_WHOLE)

    def _raise(self, part: Part, signal: str, value: float) -> None:
        self.values[part][signal] = max(self.values[part][signal], value)

    def _add_text(self) -> None:
        evidence, path = self._evidence, self._path
        by_signal = {
            "title_in_text": evidence.chunk_scores(path, evidence.title | evidence.kin),
            "report_in_text": evidence.chunk_scores(path, evidence.whole) if evidence.query.is_report else {},
        }
        parts = {number: self._part_for(number) for scores in by_signal.values() for number in scores}
        for signal, scores in by_signal.items():
            for number, share in _shares(scores).items():
                self._raise(parts[number], signal, share)

    def _add_pointers(self) -> None:
        mentions, path = self._evidence.mentions, self._path
        pointers = [("innermost_frame", 1 / (1 + at), f.line, f.function) for at, f in mentions.frames.get(path, ())]
        pointers += [("has_quoted_text", each.share, each.line, "") for each in mentions.quotes.get(path, ())]
        pointers += [("gives_the_message", 1, mentions.messages[path].line, "")] if path in mentions.messages else []
        pointers += [("line_named", 1, mentions.paths[path][1], "")] if path in mentions.paths else []
        for signal, value, line, function in pointers:
            if line := self._line_meant(line, function):
                part = self._part_at(line)
                self._raise(part, signal, value)
                self.pointed_lines[part] = line

    def _add_names(self) -> None:
        evidence, definitions = self._evidence, self._definitions
        by_title = _shares(evidence.name_scores(self._path, evidence.title | evidence.kin))
        by_report = _shares(evidence.name_scores(self._path, evidence.whole)) if evidence.query.is_report else {}
        in_title, in_report = ({definitions[n]: share for n, share in each.items()} for each in (by_title, by_report))
        owners = {each.name: share for each, share in sorted(in_title.items(), key=lambda item: item[1])}
        named_owners = {each.name: 1 if named.in_title else 0.5 for each, named in self._named.items()}
        for head in map(self._head, self._named):
            self.values.setdefault(head, defaultdict(float))
        for part, own in self.values.items():
            if not (definition := part.definition):
                continue
            own["title_in_owner"] = owners.get(definition.owner, 0)
            own["owner_named"] = named_owners.get(definition.owner, 0)
            if definition.kind in CALLABLE_KINDS or part.start <= definition.line <= part.end:
                own["title_in_name"], own["report_in_name"] = in_title.get(definition, 0), in_report.get(definition, 0)
                if named := self._named.get(definition):
                    own["named_in_title" if named.in_title else "named_in_body"] = 1

    def _add_calls(self) -> None:
        """A public function has the reader's words, and the one that it calls does the work."""
        in_words = {part: own["title_in_text"] + own["title_in_name"] for part, own in self.values.items()}
        best = max(in_words, key=in_words.__getitem__, default=None)
        callers = {
            "called_by_named": [each for each in self._named if each.kind in CALLABLE_KINDS],
            "called_by_best": [best.definition] if best and best.definition and best.size > 1 else [],
        }
        for signal, definitions in callers.items():
            lines = {line for each in definitions for line in range(each.line + 1, each.end + 1)}
            called = {call.name for call in self._index.calls(self._path) if call.line in lines} if lines else ()
            for part, own in self.values.items():
                if part.definition and part.definition.name in called and part.definition not in definitions:
                    own[signal] = 1

    def _part_for(self, number: int) -> Part:
        """A chunk's whole definition, unless that is long."""
        chunk = self._chunks[number]
        if chunk.definition == NO_DEFINITION:
            return Part(chunk.start, chunk.end, chunk.start)
        definition = self._definitions[chunk.definition]
        if definition.end - definition.start < (LONGEST_WHOLE if definition.kind in CALLABLE_KINDS else _SMALL_TYPE):
            return Part(definition.start, definition.end, definition.line, definition)
        line = definition.line if chunk.start <= definition.line <= chunk.end else chunk.start
        return trimmed(self._index, self._path, Part(chunk.start, chunk.end, line, definition))

    def _part_at(self, line: int) -> Part:
        for number, chunk in enumerate(self._chunks):
            if chunk.start <= line <= chunk.end and chunk.definition != NO_DEFINITION:
                return self._part_for(number)
        return part_around(line, enclosing(self._index, self._path, line))

    def _head(self, definition: Definition) -> Part:
        """A short attribute is in its type's chunk, and gets a part of its own when it is named."""
        part = self._part_at(definition.line)
        return part if part.definition == definition else part_of(self._index, self._path, definition)

    def _line_meant(self, line: int, function: str) -> int:
        """A report's line numbers may come from another version, so a frame's function name counts for more."""
        definition = enclosing(self._index, self._path, line)
        namesakes = [each.line for each in self._definitions if each.name == function]
        if namesakes and (not definition or definition.name != function):
            return min(namesakes, key=lambda each: abs(each - line))
        return line if line <= len(self._index.lines(self._path)) else 0


def _shares(scores: dict[int, float]) -> dict[int, float]:
    best = max(scores.values(), default=0) or 1
    return {number: score / best for number, score in scores.items()}
