"""Choosing the parts of a file that bear on the query."""

import math

from outrider.base.patterns import lazy
from outrider.find.evidence import Evidence, all_path_terms
from outrider.find.file_parts import FileParts
from outrider.find.part_signals import PART_SIGNALS, named_in_title
from outrider.find.parts import LONGEST_WHOLE, Part, line_at, main_parts, part_of, trimmed
from outrider.find.ranking import weights_of
from outrider.find.relevance import GENERIC_TERMS
from outrider.index.graph.records import is_type
from outrider.index.words import part_terms, terms

_MOST_PARTS = 8
_CONTEXT = 2  # lines around a match in a file that is not parsed
_LONGEST_STATEMENT = 30
_STATEMENT_START = lazy(r"[^\s)\]}]")
_COMMENT = lazy(r"\s*(?:#(?![a-z\[])|//|/?\*|--)")
# The weights are fitted on where fixes went. Who asks for a thing by name wants its definition, so that is a rule.
_ASKED_FOR = 6.0
_LONGEST_ASKED_FOR = 400  # lines of a definition that is listed whole then
_NEAREST = 2.0  # in meaning; about as much as the best match of words gets
_BETWEEN_DEFINITIONS = -1.5  # fixes often add an import, which is still not what to read


def relevant_parts(evidence: Evidence, path: str, most_lines: int, least_share: float) -> list[Part]:
    """Best first. The best is always given; others while they fit and have `least_share` of its odds."""
    odds = _odds(evidence, path)
    best = max(odds.values(), default=0)
    chosen: list[Part] = []
    listed: set[int] = set()
    for part in sorted(odds, key=lambda part: (-odds[part], part.start, part.end)):
        if (chosen and odds[part] < least_share * best) or len(chosen) == _MOST_PARTS:
            break
        new = set(range(part.start, part.end + 1)) - listed
        is_bare = part.size < 3 and part.definition and part.definition.end > part.end  # a long type's first line
        if not chosen or (len(listed) + len(new) <= most_lines and not is_bare):
            chosen.append(part)
            listed |= new
    parts = [piece for part in chosen for piece in _narrowed(evidence, path, part)]
    if evidence.query.about_logging or path in evidence.mentions.quotes:
        return parts
    is_named_for_it = not all_path_terms(path).isdisjoint(evidence.title_and_kin)
    has_definition = any(part.definition for part in parts)
    are_headings = (_is_heading(evidence, path, part) for part in parts)
    if (is_named_for_it or not parts) and not has_definition and all(are_headings):
        return main_parts(evidence.index, path, most_lines) or parts
    kept = [part for part in parts if part.definition or not _is_comment(evidence, path, part.line)] or parts
    return sorted(kept, key=lambda part: not part.definition and _is_heading(evidence, path, part))


def _is_heading(evidence: Evidence, path: str, part: Part) -> bool:
    """A package's name, an import or a comment at the top of the file."""
    first = next(iter(evidence.index.outline(path).definitions), None)
    is_comment = _is_comment(evidence, path, part.line)
    return is_comment or (first is not None and part.line < first.start and path not in evidence.mentions.messages)


def _is_comment(evidence: Evidence, path: str, line: int) -> bool:
    text = line_at(evidence.index.lines(path), line)
    return bool(evidence.index.files[path].language and _COMMENT.match(text))


def _odds(evidence: Evidence, path: str) -> dict[Part, float]:
    parts = FileParts(evidence, path)
    scores, named = dict.fromkeys(parts.all, 0.0), named_in_title(parts)
    for name, weight in weights_of("report parts" if evidence.query.is_report else "question parts").items():
        for part, value in PART_SIGNALS[name](parts).items():
            scores[part] += weight * value
    for part in parts.nearest:
        scores[part] += _NEAREST
    odds = {}
    for part, score in scores.items():
        if asked := _how_asked_for(evidence, part, part in named):
            score += _ASKED_FOR * asked
            longest = _LONGEST_ASKED_FOR if asked == 1 else LONGEST_WHOLE
            part = part_of(evidence.index, path, part.definition, longest) if part.definition else part
        elif part in parts.pointed_lines:
            part = part._replace(line=parts.pointed_lines[part])
        elif not part.definition:
            score += _BETWEEN_DEFINITIONS
        odds[part] = math.exp(score)
    return odds


def _how_asked_for(evidence: Evidence, part: Part, is_named: bool) -> float:
    """1 if a question names the definition or is the words of a type's name; less if that name has more words."""
    definition, query = part.definition, evidence.query
    if query.is_report or evidence.mentions.messages or not definition or not part.start <= definition.line <= part.end:
        return 0
    if is_named:
        # In `Card.charge`, the type only says which method is meant.
        return not any(f"{definition.name}." in name for name in query.title_names)
    topic, name = query.title_terms.keys() - GENERIC_TERMS, set(part_terms(definition.name))
    if not (is_type(definition) and topic and topic <= name):
        return 0
    return 1 if name <= query.title_terms.keys() else 0.5


def _narrowed(evidence: Evidence, path: str, part: Part) -> list[Part]:
    """Outside definitions, only the lines around the best matches."""
    if part.definition or part.size == 1:
        return [part]
    index, weights = evidence.index, evidence.kin | evidence.whole
    worth = {}
    for at, text in enumerate(index.lines(path)[part.start - 1 : part.end], part.start):
        share = 0.3 if _is_comment(evidence, path, at) else 1
        worth[at] = share * sum(weights.get(term, 0) for term in sorted(set(terms(text))))
    best = sorted((at for at in worth if worth[at] >= max(worth.values()) / 2), key=lambda at: -worth[at])
    if index.files[path].language:
        return [_statement(index.lines(path), part, at) for at in best]
    return [trimmed(index, path, Part(max(part.start, at - _CONTEXT), min(part.end, at + _CONTEXT), at)) for at in best]


def _statement(lines: list[str], part: Part, line: int) -> Part:
    """The line, or the statement of several lines that holds it, told by its indentation."""

    def continues(at: int) -> bool:
        return not _STATEMENT_START.match(line_at(lines, at))

    start = end = line
    while start > part.start and continues(start):
        start -= 1
    while end < part.end and continues(end + 1):
        end += 1
    while end > line and not line_at(lines, end).strip():
        end -= 1
    return Part(start, end, line) if end - start < _LONGEST_STATEMENT else Part(line, line, line)
