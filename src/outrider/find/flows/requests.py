"""The hops from a URL, or from a route's name, to where it is served."""

import math
import re
from collections.abc import Callable, Iterator
from functools import cache

from outrider.find.flows.addresses import ANY, Segments, agreement, is_certain, segments
from outrider.find.flows.calls import Calls
from outrider.find.flows.handlers import handlers_of
from outrider.find.flows.listeners import Listener
from outrider.find.flows.methods import methods_of
from outrider.find.flows.places import MOST_FILES, TEMPLATE, Places, String
from outrider.find.flows.records import Hop, Place
from outrider.index.graph.dialects import family_of
from outrider.index.graph.records import is_type
from outrider.index.words import terms

_MOST_ROUTES = 30  # for an address that is filled in at run time
_UNSURE = 0.7
_LINK = 2.0  # a link or a redirect begins another flow
_SENDING = re.compile(
    r"fetch|axios|ajax|http|request|client|action|\bapi|ur[li]|endpoint|\b(?:get|post|put|patch|del(?:ete)?)\b",
    re.IGNORECASE,
)
_NAVIGATING = re.compile(r"href|redirect|navigate|\bpush\b|\blink|\bto=|\bsrc=|location", re.IGNORECASE)
_NAMING_A_ROUTE = re.compile(r"(?:url|route|reverse|redirect|path)\w*[( ]\s*$", re.IGNORECASE)
_RAILS_HELPER = re.compile(r"\b([a-z_]+)_(?:path|url)\b|\bform_(?:with|for)[( ](?:model: )?[\[@]*([a-z_]+)\b(?!:)")

_Routes = list[tuple[Listener, float]]  # each with the doubt that it is the one


class Requests:
    def __init__(self, places: Places, calls: Calls) -> None:
        self._places, self._index = places, places.index
        self._handlers: Callable[[Listener], list[Hop]] = cache(lambda listener: handlers_of(listener, calls))
        self._routes_with: Callable[[str], list[Listener]] = cache(self._find_routes_with)
        self.serving: Callable[[Segments, frozenset[str]], _Routes] = cache(self._find_serving)

    def hops(self, place: Place) -> Iterator[Hop]:
        for listener in self._places.listeners(place.path):
            if listener.place == place and not listener.has_handler:
                yield from self._handlers(listener)
        registering = {(own.key, line) for own in self.registered_in(place) for line in _heading(own.place)}
        for string in self._places.strings(place):
            if (string.text, string.line) not in registering:
                yield from _to(self._routes_for(place.path, string), string.line, string.lead)
        if place.path.endswith((".rb", ".erb", ".haml", ".slim")):
            for line, text in self._places.own_code(place):
                for helper, model in _RAILS_HELPER.findall(text):
                    yield from _to(self._named(helper) or self._resources(helper or model), line, text)

    def registered_in(self, place: Place) -> list[Listener]:
        listeners = self._places.listeners(place.path)
        return [own for own in listeners if place.start <= own.place.line <= place.end and self.is_real(own)]

    def is_real(self, listener: Listener) -> bool:
        """A client's `post("/x", data)` has the shape of a route, but no handler."""
        return listener.has_handler or bool(self._handlers(listener))

    def _routes_for(self, path: str, string: String) -> _Routes:
        if _NAMING_A_ROUTE.search(string.lead) and re.fullmatch(r"[\w.:-]+", string.text):
            routes = self._named(string.text) or self._resources(string.text.rpartition(".")[0])
            return _by_method(routes, methods_of(string, self._index.lines(path))) if routes else []
        address = segments(string.text) if "/" in string.text else None
        if not address or re.search(r"\b(?:import|from|require)\b", string.lead):
            return []
        methods = methods_of(string, self._index.lines(path))
        # Code that runs in no browser may as well be speaking to another server.
        is_in_browser = TEMPLATE.search(path) or family_of(self._index.files[path].language) == "javascript"
        is_sent = _NAVIGATING.search(string.lead) or (_SENDING.search(string.lead) and is_in_browser)
        routes = _by_method(self.serving(address, methods), methods)
        return [(route, doubt if is_sent else doubt + _UNSURE / 2) for route, doubt in routes]

    def _find_serving(self, address: Segments, methods: frozenset[str]) -> _Routes:
        fixed = [segment for segment in address if segment != ANY]
        fits = {
            route: fit
            for segment in fixed[-2:]
            for route in self._routes_with(segment)
            if (not methods or not route.methods or methods & route.methods) and (fit := self._fit(address, route))
        }
        ranked = [route for route in sorted(fits, key=lambda route: -fits[route]) if self.is_real(route)]
        best = [route for route in ranked if fits[route] > fits[ranked[0]] - 0.05]
        rivalry = 0.4 * math.log(len({(route.place.path, route.address) for route in best}) or 1)
        return [
            (route, rivalry + (0 if is_certain(address, route.address or (), _context(route)) else _UNSURE))
            for route in best[:_MOST_ROUTES]
        ]

    def _fit(self, address: Segments, route: Listener) -> float:
        served = route.address or ()
        if served and served[-1] not in (ANY, *address) and ANY not in address[-3:]:  # as with most, and quickly seen
            return 0.0
        prefix = address[: max(0, len(address) - len(served))]
        if fit := agreement(address, served):
            return fit + 0.1 * len(_context(route).intersection(terms(" ".join(prefix))))
        # `post("/")` in users.js is mounted at "/users".
        if set(served) <= {ANY} and (mount := terms("".join(prefix[-1:]))) and _context(route).issuperset(mount):
            return 0.5
        is_below = any(agreement(address[:-cut], served) for cut in (1, 2))
        return 0.4 if is_below and self._is_resource(route) else 0.0

    def _is_resource(self, route: Listener) -> bool:
        """Whether a class serves it, and all that is below its address."""
        handlers = [] if route.methods or route.has_handler else self._handlers(route)
        return any(hop.target.definition and is_type(hop.target.definition) for hop in handlers)

    def _named(self, name: str) -> _Routes:
        """`shop:orders.new` or `.create_order`: what comes first is a namespace."""
        for own in dict.fromkeys([name, name.rpartition(":")[2], name.rpartition(".")[2]]):
            listeners = (listener for path in self._places.files_with(own) for listener in self._places.listeners(path))
            if routes := [route for route in listeners if own in route.names and self.is_real(route)]:
                rivalry = math.log(len({route.place.path for route in routes}))
                return [(route, rivalry) for route in routes[:_MOST_ROUTES]]
        return []

    def _resources(self, name: str) -> _Routes:
        """Their routes get names that are written nowhere: `orders.store`, `edit_shop_order_path`."""
        noun = re.split(r"[._]", name)[-1]
        routes = [route for route in self._routes_with(noun) if terms(route.key)[:1] == terms(noun)]
        return [(route, 0.3) for route in routes[:_MOST_ROUTES] if self._is_resource(route)]

    def _find_routes_with(self, segment: str) -> list[Listener]:
        if not terms(segment):
            return []
        by_path = list(filter(self._places.counts, self._index.text.having("path", terms(segment))))
        paths = dict.fromkeys([*self._places.files_with(segment), *by_path[:MOST_FILES]])
        return [route for path in paths for route in self._places.listeners(path) if route.address is not None]


def _to(routes: _Routes, line: int, code: str) -> Iterator[Hop]:
    for route, doubt in routes:
        yield Hop(route.place, line, "request", doubt, detour=_LINK if _NAVIGATING.search(code) else 0)


def _context(route: Listener) -> set[str]:
    """The terms that may tell where its router is mounted."""
    return set(terms(" ".join([route.place.path, *route.names])))


def _heading(place: Place) -> range:
    return range(place.start, place.line + 3)


def _by_method(routes: _Routes, methods: frozenset[str]) -> _Routes:
    """Where handlers differ in their methods, only one that has the request's own is no guess."""
    if len({route.methods for route, _ in routes}) < 2:
        return routes
    fitting = [(route, doubt) for route, doubt in routes if not route.methods or methods & route.methods]
    if methods and len(fitting) == 1:
        return fitting
    return [
        (route, doubt if len(methods) == 1 and methods <= route.methods else doubt + _UNSURE / 2)
        for route, doubt in (fitting if methods and fitting else routes)
    ]
