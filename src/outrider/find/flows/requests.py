"""The hops that strings make: from a URL or a route's name to its handler, and from a view to its template."""

import math
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from outrider.find.flows.addresses import ANY, Segments, agreement, is_certain, methods_in, segments
from outrider.find.flows.calls import Calls
from outrider.find.flows.handlers import handlers_of
from outrider.find.flows.listeners import Listener
from outrider.find.flows.places import MOST_FILES, Places
from outrider.find.flows.records import Hop, Place
from outrider.index.graph.records import is_type
from outrider.index.words import terms

_MOST_TARGETS = 4
_MOST_ROUTES = 30  # for an address that is filled in at run time
# They overlap, since templates put strings within strings.
_STRINGS = re.compile(r"""(?<![\w)}\]])[fr$@]?(?=(["'`])((?:(?!\1).){2,200})\1)""")
_JOINED = re.compile(r"""["'] *[+.] *[\w$.()\[\]>-]+ *[+.] *["']|(?<=/)(["']) *[+.] *[\w$]""")
_SENDING = re.compile(
    r"fetch|axios|ajax|http|request|client|action|\bapi|ur[li]|endpoint|\b(?:get|post|put|patch|del(?:ete)?)\b",
    re.IGNORECASE,
)
_NAVIGATING = re.compile(r"href|redirect|navigate|\bpush\b|\blink|\bto=|\bsrc=|location", re.IGNORECASE)
_NAMING_A_ROUTE = re.compile(r"(?:url|route|reverse|redirect|path)\w*[( ]\s*$", re.IGNORECASE)
_RENDERING = re.compile(r"render|view|template|include|extends|partial|return|replace|insert", re.IGNORECASE)
_TEMPLATE = re.compile(
    r"\.(?:html?|jinja|j2|hbs|erb|ejs|twig|razor|cshtml|heex|jsp|tmpl|tpl|pug|haml|slim|blade\.php)$"
)
_FORM_TO_ITSELF = re.compile(r"""<form\b(?![^>]*action=["'][^"'])[^>]*method=["']?post""", re.IGNORECASE)


class Requests:
    def __init__(self, places: Places, calls: Calls) -> None:
        self._places, self._index = places, places.index
        self._handlers: Callable[[Listener], list[Hop]] = cache(lambda listener: handlers_of(listener, calls))
        self._routes_with: Callable[[str], list[Listener]] = cache(self._find_routes_with)

    def hops(self, place: Place) -> Iterator[Hop]:
        listeners = self._places.listeners(place.path)
        for listener in listeners:
            if listener.place == place and not listener.has_handler:
                yield from self._handlers(listener)
        registering = {(own.key, line) for own in listeners if self.is_real(own) for line in _heading(own.place)}
        for line, text in self._places.own_code(place):
            for found in _STRINGS.finditer(_JOINED.sub(lambda joint: "{}" + (joint[1] or ""), text)):
                if (found[2], line) not in registering:
                    yield from self._from_string(place, line, found[2], found.string[: found.start()])
        if _TEMPLATE.search(place.path):
            yield from self._from_forms(place)

    def is_real(self, listener: Listener) -> bool:
        """A client's `post("/x", data)` has the shape of a route, but no handler."""
        return listener.has_handler or bool(self._handlers(listener))

    def serving(self, address: Segments, methods: frozenset[str]) -> list[tuple[Listener, float]]:
        """The routes that fit an address best, each with the doubt that it is the one."""
        fixed = [segment for segment in address if segment != ANY]
        fits = {
            route: fit
            for segment in fixed[-2:]
            for route in self._routes_with(segment)
            if (not methods or not route.methods or methods & route.methods) and (fit := self._fit(address, route))
        }
        ranked = [route for route in sorted(fits, key=lambda route: -fits[route]) if self.is_real(route)]
        best = [route for route in ranked if fits[route] > fits[ranked[0]] - 0.05]
        rivals = len({(route.place.path, route.address) for route in best})
        return [
            (route, 0.4 * math.log(rivals) + (0 if is_certain(address, route.address or ()) else 0.7))
            for route in best[:_MOST_ROUTES]
        ]

    def _fit(self, address: Segments, route: Listener) -> float:
        served = route.address or ()
        fit = agreement(address, served)
        left = address[: max(0, len(address) - len(served))]
        context = set(terms(" ".join([route.place.path, *route.names])))
        if fit:
            return fit + 0.1 * len(context.intersection(terms(" ".join(left))))
        # `post("/")` in users.js is mounted at "/users", and a resource serves all that is below its address.
        if left and context.issuperset(terms(left[-1]) or [""]) and set(served) <= {ANY} and ANY not in left[-1:]:
            return 0.5
        is_resource = (
            not route.methods
            and not route.has_handler
            and any(hop.target.definition and is_type(hop.target.definition) for hop in self._handlers(route))
        )
        return 0.4 if is_resource and any(agreement(address[:-cut], served) for cut in (1, 2)) else 0.0

    def _from_string(self, place: Place, line: int, string: str, before: str) -> Iterator[Hop]:
        lines = self._index.lines(place.path)
        lead = before if before.strip() or line == 1 else lines[line - 2]
        is_value = place.definition is not None and bool(place.definition.value)
        if string in self._templates and (_RENDERING.search(lead) or is_value or "." in string or "/" in string):
            paths = self._templates[string]
            for path in paths[:_MOST_TARGETS]:
                yield Hop(self._places.whole(path), line, "template", math.log(len(paths)), detour=0.5)
            return
        if _NAMING_A_ROUTE.search(lead) and re.fullmatch(r"[\w.:-]+", string):
            routes = self._named(string)
        elif "/" in string and not re.search(r"\b(?:import|from|require)\b", lead) and (address := segments(string)):
            routes = self.serving(address, methods_in(f'{lead[-30:]}"') or _option_methods(lines, line))
        else:
            return
        is_link = bool(_NAVIGATING.search(lead))
        unsure = 0 if is_link or _SENDING.search(lead) else 0.7
        for route, doubt in routes:
            yield Hop(route.place, line, "request", doubt + unsure, detour=2.0 if is_link else 0)

    def _named(self, name: str) -> list[tuple[Listener, float]]:
        """`shop:orders.new` or `.create_order`: what comes first is a namespace."""
        for own in dict.fromkeys([name, name.rpartition(":")[2], name.rpartition(".")[2]]):
            listeners = (listener for path in self._places.files_with(own) for listener in self._places.listeners(path))
            if routes := [route for route in listeners if own in route.names and self.is_real(route)]:
                return [
                    (route, math.log(len({route.place.path for route in routes}))) for route in routes[:_MOST_TARGETS]
                ]
        return []

    def _find_routes_with(self, segment: str) -> list[Listener]:
        if not terms(segment):
            return []
        by_path = list(filter(self._places.counts, self._index.text.having("path", terms(segment))))
        paths = dict.fromkeys([*self._places.files_with(segment), *by_path[:MOST_FILES]])
        return [route for path in paths for route in self._places.listeners(path) if route.address is not None]

    def _from_forms(self, page: Place) -> Iterator[Hop]:
        """A form with no action goes back to the address that showed it."""
        source = self._index.source(page.path)
        if not (form := _FORM_TO_ITSELF.search(source)):
            return
        line = source.count("\n", 0, form.start()) + 1
        stem = page.name.partition(".")[0]
        for path in self._places.files_with(stem):
            showing = [
                self._places.at(path, number)
                for number, text in enumerate(self._index.lines(path), 1)
                if stem in text
                and any(page.path in self._templates.get(found[2], ()) for found in _STRINGS.finditer(text))
            ]
            routes = [route for route in self._places.listeners(path) if route.address is not None]
            shown_at = {route.address for route in routes if route.place in showing}
            posts = [
                route for route in routes if "POST" in route.methods and (route.address in shown_at or not shown_at)
            ]
            for target in [route.place for route in posts if showing] or [own for own in showing if own.definition]:
                yield Hop(target, line, "request", 0.3)

    @cached_property
    def _templates(self) -> dict[str, list[str]]:
        """By each way to name one: any end of its path, with or without the suffix, with slashes or dots."""
        found: dict[str, list[str]] = {}
        for path in filter(self._places.counts, filter(_TEMPLATE.search, self._index.files)):
            steps = path.split("/")
            ends = ["/".join(steps[first:]) for first in range(len(steps))]
            bare = [_TEMPLATE.sub("", end) for end in ends]
            for name in {*ends, *bare, *(end.replace("/", ".") for end in bare)}:
                found.setdefault(name, []).append(path)
        return found


def _heading(place: Place) -> range:
    return range(place.start, place.line + 3)


def _option_methods(lines: list[str], line: int) -> frozenset[str]:
    """The method of a request that gives it as an option or an attribute, near its address."""
    near = "\n".join(lines[max(0, line - 2) : line + 3])
    return methods_in(" ".join(re.findall(r"(?i)\b(?:method|type)\W{1,5}\w+", near)))
