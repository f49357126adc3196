"""The limits and other constants that an overview states."""

import re
from collections.abc import Iterator

from outrider.find.core import Search
from outrider.find.surroundings import Surroundings
from outrider.index.graph import Symbol
from outrider.index.snapshot import Snapshot
from outrider.index.words import terms

_MOST_VALUES = 6
_NO_VALUES = ("", "None", "null", "nil", "undefined", '""', "''", "[]", "{}", "()")


def values(search: Search, grown: Surroundings, told: list[Symbol], text: str) -> list[Symbol]:
    """Those that `text` names, numbers that the told functions use, and values whose names have most of the topic."""
    index, topic = search.index, search.relevance.topic
    matched = [symbol for match in grown.core for symbol in match.symbols]
    used = list(matched)
    for symbol in told:
        start, end = symbol.definition.line, symbol.definition.end
        used += [edge.target for edge in search.evidence.graph.uses(symbol.path, start, end)]
        used += settings_read_in(index, "\n".join(index.lines(symbol.path)[start - 1 : end]))
    beside = [Symbol(m.path, definition) for m in grown.core for definition in index.outline(m.path).definitions]
    named = set(re.findall(r"\w+", text))

    def worth(symbol: Symbol) -> float:
        definition = symbol.definition
        share = len(topic & set(terms(definition.name))) / max(1, min(len(topic), 3))
        if symbol in matched:
            return share + 2
        # A field that starts at 0 is a counter, and a constant that spells its own name tells nothing.
        is_number = bool(re.match(r"-?\d", definition.value)) and not (definition.owner and definition.value == "0")
        is_echo = bool(terms(definition.value)) and set(terms(definition.value)) <= set(terms(definition.name))
        if is_echo or (definition.kind == "variable" and definition.owner and not is_number):
            return 0
        if symbol in used:
            return share + (definition.name in named) + (0.7 if is_number else 0.3)
        return share + 0.3 * is_number

    valued = [symbol for symbol in dict.fromkeys([*used, *beside]) if symbol.definition.value not in _NO_VALUES]
    allowed = [symbol for symbol in valued if grown.scope.allows(symbol.path) and worth(symbol) > 0.65]
    return sorted(allowed, key=worth, reverse=True)[:_MOST_VALUES]


def settings_read_in(index: Snapshot, code: str) -> Iterator[Symbol]:
    """Upper-case attributes, as in `settings.TIMEOUT`, that just one file outside the tests defines."""
    for name in list(dict.fromkeys(re.findall(r"\.([A-Z]+_[A-Z_]+)\b", code)))[: 4 * _MOST_VALUES]:
        paths = [path for path in index.defining(name) if index.files[path].role != "test"]
        if len(paths) == 1:
            yield from (
                Symbol(paths[0], definition)
                for definition in index.outline(paths[0]).definitions
                if definition.name == name
            )
