"""The handlers that a route or a listener names, where it does not hold one itself."""

import re

from outrider.find.flows.calls import Calls
from outrider.find.flows.listeners import Listener
from outrider.find.flows.records import Hop, place_of
from outrider.index.graph import Graph, Symbol
from outrider.index.graph.records import is_type
from outrider.index.words import parts

_MOST_NAMESAKES = 4
_IN_A_STRING = re.compile(r"""(\w+)(?:#|@|::?)(\w+)["']""")  # `orders#create`, `OrderController@create`
_LAST_MEMBER = re.compile(r"\.(\w+)[\s);]*$")


def handlers_of(listener: Listener, calls: Calls) -> list[Hop]:
    place, graph = listener.place, calls.index.view(Graph)
    statement = " ".join(calls.index.lines(place.path)[place.start - 1 : place.end])
    rest = statement.partition(listener.key)[2] if listener.key else statement
    named = _as_code(listener, rest, graph) or _by_convention(listener, statement, rest, graph)
    if named:
        return [Hop(place_of(symbol), place.line, "callback") for symbol in named]
    member = _LAST_MEMBER.search(rest)
    namesakes = calls.functions_named(member[1]) if member else []
    return [Hop(place_of(symbol), place.line, "callback", 0.7) for symbol in namesakes[:_MOST_NAMESAKES]]


def _as_code(listener: Listener, rest: str, graph: Graph) -> list[Symbol]:
    """Functions and types; of a type, the member that is named next, as in `[Orders::class, 'create']`."""
    place, words = listener.place, re.findall(r"[^\W\d]\w*", rest)
    # A client's `post(url, encode(data))` calls functions too, so a call counts only where handlers are often made.
    may_call = not listener.methods or place.path.endswith((".go", ".rs"))
    found = []
    for edge in graph.uses(place.path, place.start, place.end):
        definition = edge.target.definition
        if definition.name in words and not definition.value and (edge.arguments is None or may_call):
            following = words[words.index(definition.name) + 1 :][:2] if is_type(definition) else []
            members = [graph.member(edge.target.path, f"{definition.name}.{word}") for word in following]
            found += [member for member in members if member] or [edge.target]
    return found


def _by_convention(listener: Listener, statement: str, rest: str, graph: Graph) -> list[Symbol]:
    if spelled := _IN_A_STRING.search(rest):
        owner, action = spelled.groups()
        return graph.lookup(f"{owner}.{action}") or graph.lookup(f"{_controller(owner)}.{action}")
    if re.search(r"\bresources?\b", statement):
        return graph.lookup(_controller(listener.key)) or graph.lookup(_controller(f"{listener.key}s"))
    return []


def _controller(name: str) -> str:
    return "".join(map(str.capitalize, parts(name))) + "Controller"
