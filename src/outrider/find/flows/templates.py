"""The hops from a view to its template, and from a form with no action back to its view."""

import math
import re
from collections.abc import Iterator
from functools import cached_property

from outrider.find.flows.places import TEMPLATE, Places
from outrider.find.flows.records import Hop, Place

_MOST_NAMESAKES = 4
_RENDERING = re.compile(r"render|view|template|include|extends|partial|return|replace|insert", re.IGNORECASE)
_FORM_TO_ITSELF = re.compile(r"""<form\b(?![^>]{0,400}action=["'][^"'])[^>]{0,400}method=["']?post""", re.IGNORECASE)
_RAILS_CONTROLLER = re.compile(r"controllers/(.+)_controller\.rb$")


class Templates:
    def __init__(self, places: Places) -> None:
        self._places, self._index = places, places.index

    def hops(self, place: Place) -> Iterator[Hop]:
        yield from self._rendered(place)
        if TEMPLATE.search(place.path):
            yield from self._from_form(place)
        if place.definition and (controller := _RAILS_CONTROLLER.search(place.path)):
            for path in self._by_name.get(f"{controller[1]}/{place.definition.name}", [])[:_MOST_NAMESAKES]:
                yield Hop(self._places.whole(path), place.line, "template", doubt=0.3, detour=0.5)

    def _rendered(self, place: Place) -> Iterator[Hop]:
        is_constant = place.definition is not None and bool(place.definition.value)
        for string in self._places.strings(place):
            paths = self._by_name.get(string.text, [])
            if is_constant or _RENDERING.search(string.lead) or not string.text.isalnum():
                for path in paths[:_MOST_NAMESAKES]:
                    yield Hop(self._places.whole(path), string.line, "template", math.log(len(paths)), detour=0.5)

    def _from_form(self, page: Place) -> Iterator[Hop]:
        """It goes back to the address that showed it."""
        source = self._index.source(page.path)
        if not (form := _FORM_TO_ITSELF.search(source)):
            return
        line = source.count("\n", 0, form.start()) + 1
        stem = page.name.partition(".")[0]
        for path in self._places.files_with(stem):
            naming = self._places.matching([path], re.compile(rf"""["'/.]{re.escape(stem)}["'.]"""))
            showing = [own for own in naming if any(hop.target == page for hop in self._rendered(own))]
            routes = [route for route in self._places.listeners(path) if route.address is not None and showing]
            shown_at = {route.address for route in routes if route.place in showing}
            posts = [own.place for own in routes if "POST" in own.methods and (own.address in shown_at or not shown_at)]
            for target in posts or [own for own in showing if own.definition]:
                yield Hop(target, line, "request", doubt=0.3)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """By each way to name one: any end of its path, with or without the suffix, with slashes or dots."""
        found: dict[str, list[str]] = {}
        for path in filter(self._places.counts, filter(TEMPLATE.search, self._index.files)):
            *folders, name = path.split("/")
            for own in dict.fromkeys([name, name.partition(".")[0], name.partition(".")[0].removeprefix("_")]):
                ends = ["/".join([*folders[first:], own]) for first in range(len(folders) + 1)]
                for spelling in {*ends, *(end.replace("/", ".") for end in ends)}:
                    found.setdefault(spelling, []).append(path)
        return found
