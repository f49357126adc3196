"""The parts of a file that bear on the query."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from outrider.find.evidence import Evidence
from outrider.find.records import Range
from outrider.index.content import NO_DEFINITION, Chunk
from outrider.index.facts import CALLABLE_KINDS, Definition
from outrider.index.snapshot import Snapshot
from outrider.index.words import terms

LONGEST_WHOLE = 150  # lines; of a longer definition only the relevant windows are listed
_LONGEST_HEAD = 40
_SMALL_TYPE = 80
_DECLARATION_SHARE = 0.8  # a declaration has the words of its name, but what happens is in functions
_CONTEXT = 2  # lines around a match that lies in no definition


class Part(NamedTuple):
    start: int
    end: int
    line: int  # where to open it
    definition: Definition | None = None

    @property
    def size(self) -> int:
        return self.end - self.start + 1


def enclosing(index: Snapshot, path: str, line: int) -> Definition | None:
    around = [each for each in index.outline(path).definitions if each.start <= line <= each.end]
    return around[-1] if around else None


def part_around(line: int, definition: Definition | None, longest: int = LONGEST_WHOLE) -> Part:
    """The definition that holds a line; if there is none or it is long, the line's surroundings."""
    if definition is None:
        return Part(line, line, line)
    if definition.end - definition.start < longest:
        return Part(definition.start, definition.end, line, definition)
    return Part(max(definition.start, line - 10), min(definition.end, line + 10), line, definition)


def part_of(index: Snapshot, path: str, definition: Definition, longest: int = LONGEST_WHOLE) -> Part:
    """A definition, or the head of a long one: for a type, what comes before its first method."""
    end = definition.end
    if end - definition.start >= longest:
        inner = (each for each in index.outline(path).definitions if each.kind in CALLABLE_KINDS)
        first = min((each.start for each in inner if definition.line < each.start <= end), default=end + 1)
        end = min(first - 1, definition.line + _LONGEST_HEAD)
    return _trimmed(index, path, Part(definition.start, end, definition.line, definition))


def merged(parts: Iterable[Part], lines: list[str]) -> tuple[Range, ...]:
    """Ranges in order; those that only blank lines keep apart are joined."""
    ranges: list[Range] = []
    for start, end in sorted((part.start, min(part.end, len(lines))) for part in parts):
        if ranges and not "".join(lines[ranges[-1][1] : start - 1]).strip():
            ranges[-1] = (ranges[-1][0], max(end, ranges[-1][1]))
        elif start <= end:
            ranges.append((start, end))
    return tuple(ranges)


def relevant_parts(evidence: Evidence, path: str, most_lines: int, least_share: float) -> list[Part]:
    """Best first. The best is always given; others while they fit and score `least_share` of it."""
    scores = _part_scores(evidence, path)
    best = max(scores.values(), default=0)
    chosen: list[Part] = []
    listed: set[int] = set()
    for part in sorted(scores, key=lambda part: (-scores[part], part.start, part.end)):
        if scores[part] < least_share * best:
            break
        new = set(range(part.start, part.end + 1)) - listed
        is_bare = part.size < 3 and part.definition and part.definition.end > part.end  # a long type's first line
        if not chosen or (len(listed) + len(new) <= most_lines and not is_bare):
            chosen.append(part)
            listed |= new
    return [each for part in chosen for each in _narrowed(evidence, path, part)]


def _part_scores(evidence: Evidence, path: str) -> dict[Part, float]:
    index, mentions = evidence.index, evidence.mentions
    chunks, definitions = index.terms(path).chunks, index.outline(path).definitions
    title = evidence.title | evidence.kin
    by_chunk = _shares(evidence.chunk_scores(path, title))
    for number, share in _shares(evidence.chunk_scores(path, evidence.whole)).items():
        by_chunk[number] += share
    by_name = _shares(evidence.name_scores(path, title))
    named = {each.definition: each for each in mentions.symbols.get(path, ())}
    by_owner = {definitions[number].name: 0.5 * share for number, share in sorted(by_name.items(), key=lambda x: x[1])}
    by_owner |= {definition.name: 0.5 for definition in named}

    scores: defaultdict[Part, float] = defaultdict(float)
    for number, score in by_chunk.items():
        chunk = chunks[number]
        if chunk.definition == NO_DEFINITION:
            # Between definitions stand imports and file comments, which have many of the words and little to read.
            scores[Part(chunk.start, chunk.end, chunk.start)] = score * (0.5 if definitions else 1)
            continue
        definition = definitions[chunk.definition]
        score += by_owner.get(definition.owner, 0)
        if definition.kind in CALLABLE_KINDS or chunk.start <= definition.line <= chunk.end:
            score += by_name[chunk.definition]
            if definition in named:
                score += 1.0 if named[definition].in_title else 0.4
        if definition.kind not in CALLABLE_KINDS:
            score *= _DECLARATION_SHARE
        part = _part_for(index, path, chunk, definition)
        scores[part] = max(scores[part], score)

    if not evidence.query.is_report:
        for definition in named:
            scores[part_of(index, path, definition)] += 1.5
    pointed = [(frame.line, frame.function, 2 / (1 + depth)) for depth, frame in mentions.frames.get(path, ())]
    pointed += [(each.line, "", 2 * each.share) for each in mentions.quotes.get(path, ())]
    pointed += [(mentions.paths[path][1], "", 2)] if path in mentions.paths else []
    for line, function, worth in pointed:
        if spot := _pointed_part(index, path, line, function):
            scores[spot] += worth + scores.pop(spot._replace(line=spot.definition.line if spot.definition else 0), 0)
    return scores


def _shares(scores: dict[int, float]) -> defaultdict[int, float]:
    best = max(scores.values(), default=0) or 1
    return defaultdict(float, {number: score / best for number, score in scores.items()})


def _part_for(index: Snapshot, path: str, chunk: Chunk, definition: Definition) -> Part:
    is_small_type = definition.end - definition.start < _SMALL_TYPE
    if is_small_type or (definition.kind in CALLABLE_KINDS and definition.end - definition.start < LONGEST_WHOLE):
        return Part(definition.start, definition.end, definition.line, definition)
    line = definition.line if chunk.start <= definition.line <= chunk.end else chunk.start
    return _trimmed(index, path, Part(chunk.start, chunk.end, line, definition))


def _pointed_part(index: Snapshot, path: str, line: int, function: str) -> Part | None:
    """A report's line numbers may come from another version, so a frame's function name counts for more."""
    definition = enclosing(index, path, line)
    if function.isidentifier() and (not definition or definition.name != function):
        namesakes = [each for each in index.outline(path).definitions if each.name == function]
        if namesakes:
            return part_of(index, path, min(namesakes, key=lambda each: abs(each.line - line)))
    return part_around(line, definition) if 1 <= line <= len(index.lines(path)) else None


def _trimmed(index: Snapshot, path: str, part: Part) -> Part:
    lines = index.lines(path)
    filled = [at for at in range(part.start, min(part.end, len(lines)) + 1) if lines[at - 1].strip()] or [part.start]
    return Part(filled[0], filled[-1], min(max(part.line, filled[0]), filled[-1]), part.definition)


def _narrowed(evidence: Evidence, path: str, part: Part) -> list[Part]:
    """Outside definitions, only the lines around the best matches."""
    if part.definition or part.size == 1:
        return [part]
    index, weights = evidence.index, evidence.kin | evidence.whole
    lines = enumerate(index.lines(path)[part.start - 1 : part.end], part.start)
    worth = {at: sum(weights.get(term, 0) for term in sorted(set(terms(text)))) for at, text in lines}
    best = sorted((at for at in worth if worth[at] >= max(worth.values()) / 2), key=lambda at: -worth[at])
    context = 0 if index.outline(path).definitions else _CONTEXT
    return [_trimmed(index, path, Part(max(part.start, at - context), min(part.end, at + context), at)) for at in best]
