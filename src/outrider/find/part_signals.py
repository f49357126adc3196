"""The signals that rank the parts of one file. They run from 0 to about 1."""

import math
from collections.abc import Callable

from outrider.find.evidence import Weights
from outrider.find.file_parts import FileParts
from outrider.find.parts import LONGEST_WHOLE, Part
from outrider.index.facts import Definition

Values = dict[Part, float]
PartSignal = Callable[[FileParts], Values]
PART_SIGNALS: dict[str, PartSignal] = {}


def _signal(function: PartSignal) -> PartSignal:
    return PART_SIGNALS.setdefault(function.__name__, function)


@_signal
def title_in_text(parts: FileParts) -> Values:
    return parts.title


@_signal
def report_in_text(parts: FileParts) -> Values:
    return parts.report


@_signal
def title_in_name(parts: FileParts) -> Values:
    shares = _name_shares(parts, parts.evidence.title_and_kin)
    return {part: shares.get(definition, 0) for part, definition in parts.heads().items()}


@_signal
def report_in_name(parts: FileParts) -> Values:
    shares = _name_shares(parts, parts.evidence.whole) if parts.evidence.query.is_report else {}
    return {part: shares.get(definition, 0) for part, definition in parts.heads().items()}


@_signal
def title_in_owner(parts: FileParts) -> Values:
    shares = _name_shares(parts, parts.evidence.title_and_kin)
    return _by_owner(
        parts, {definition.name: shares[definition] for definition in sorted(shares, key=shares.__getitem__)}
    )


@_signal
def named_in_title(parts: FileParts) -> Values:
    return {
        part: 1
        for part, definition in parts.heads().items()
        if definition in parts.named and parts.named[definition].in_title
    }


@_signal
def named_in_body(parts: FileParts) -> Values:
    return {
        part: 1
        for part, definition in parts.heads().items()
        if definition in parts.named and not parts.named[definition].in_title
    }


@_signal
def owner_named(parts: FileParts) -> Values:
    return _by_owner(
        parts, {definition.name: 1 if named.in_title else 0.5 for definition, named in parts.named.items()}
    )


@_signal
def called_by_best(parts: FileParts) -> Values:
    """A public function has the reader's words, and the one that it calls does the work."""
    in_name = title_in_name(parts)
    best = max(parts.all, key=lambda part: parts.title.get(part, 0) + in_name.get(part, 0), default=None)
    if not (best and (caller := best.definition) and best.size > 1):
        return {}
    called = {call.name for call in parts.evidence.index.calls(parts.path) if caller.line < call.line <= caller.end}
    return {p: 1 for p in parts.all if p.definition and p.definition.name in called and p.definition != caller}


@_signal
def frame_here(parts: FileParts) -> Values:
    return parts.frames


@_signal
def quote_here(parts: FileParts) -> Values:
    return parts.quotes


@_signal
def message_here(parts: FileParts) -> Values:
    return parts.message


@_signal
def line_named(parts: FileParts) -> Values:
    return parts.line


@_signal
def length(parts: FileParts) -> Values:
    return {part: math.log(part.size) / math.log(LONGEST_WHOLE) for part in parts.all}


def _name_shares(parts: FileParts, weights: Weights) -> dict[Definition, float]:
    scores = parts.evidence.name_scores(parts.path, weights)
    best = max(scores.values(), default=0) or 1
    return {parts.definitions[number]: score / best for number, score in scores.items()}


def _by_owner(parts: FileParts, owners: dict[str, float]) -> Values:
    return {part: owners.get(part.definition.owner, 0) for part in parts.all if part.definition}
