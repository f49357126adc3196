"""The places that one end of a flow names outright."""

import re

from outrider.find.flows.addresses import METHODS, segments
from outrider.find.flows.hops import Hops
from outrider.find.flows.records import Place, place_of
from outrider.index.graph import Graph
from outrider.index.graph.records import is_type

_KINDS = frozenset({"the", "function", "method", "class", "endpoint", "route"})
_LIKE_CODE = re.compile(r"^[a-z]+[A-Z]|[a-z][A-Z][a-z]+|_|::|\w[.#]\w|\(\)|`|/")


def name_in(text: str) -> str:
    """The text if it is one word; else its first word, if that is written like code. "" for plain words."""
    words = [word for word in text.split() if word.lower() not in _KINDS and word not in METHODS]
    is_name = len(words) == 1 or (words and _LIKE_CODE.search(words[0]) and "'s" not in words[0])
    return words[0].strip("`'\"").removesuffix("()") if is_name else ""


def is_like_code(text: str) -> bool:
    return bool(_LIKE_CODE.search(name_in(text)))


def named_places(text: str, hops: Hops) -> list[Place]:
    """A route, a definition, a file or a query; failing those, the code that has the name, such as a library's."""
    places, name = hops.places, name_in(text)
    if not name:
        return []
    if name.startswith("/"):
        methods = frozenset(text.split()).intersection(METHODS)
        return [route.place for route, _ in hops.requests.serving(segments(name) or (), methods)]
    files = [path for path in places.index.files.named(name.rpartition("/")[2]) if path.endswith(name)]
    found = (
        _definitions(name, hops)
        or [place for path in filter(places.counts, files) for place in hops.places_in(path)]
        or [query for query in hops.messages.queries.values() if query.name == name]
    )
    if found or not is_like_code(text):
        return found
    return places.matching(places.files_with(name), re.compile(rf"\b{re.escape(name)}(?!\w)"))


def _definitions(name: str, hops: Hops) -> list[Place]:
    """A type stands for its methods too."""
    places = hops.places
    found = []
    for symbol in places.index.view(Graph).lookup(name):
        if places.counts(symbol.path):
            found.append(place_of(symbol))
            within = places.within(symbol.path) if is_type(symbol.definition) else []
            found += [own for own in within if own.definition and own.definition.owner == symbol.definition.name]
    return found
