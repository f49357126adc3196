"""All the hops that leave a place, of every kind."""

from collections.abc import Callable
from functools import cache

from outrider.find.flows.calls import Calls
from outrider.find.flows.messages import Messages
from outrider.find.flows.places import Places
from outrider.find.flows.records import Hop, Place
from outrider.find.flows.requests import Requests

_MOST_CALLING = 15  # files


class Hops:
    def __init__(self, places: Places) -> None:
        self.places = places
        self._calls = Calls(places)
        self.requests = Requests(places, self._calls)
        self.messages = Messages(places, self._calls, self.requests)
        self.leaving: Callable[[Place], list[Hop]] = cache(self._leaving)

    def places_in(self, path: str) -> list[Place]:
        queries = [query for query in self.messages.queries.values() if query.path == path]
        return queries or self.places.within(path)

    def callers_by_name(self, place: Place) -> list[Place]:
        """The places that call something of its name. Far quicker than knowing that they mean it."""
        index, name = self.places.index, place.definition.name if place.definition else ""
        paths = list(filter(self.places.counts, index.calling(name))) if name else []
        found = (
            self.places.at(path, call.line)
            for path in (paths if len(paths) <= _MOST_CALLING else ())
            for call in index.calls(path)
            if call.name == name
        )
        return list(dict.fromkeys(found))

    def _leaving(self, place: Place) -> list[Hop]:
        """To each target, the surest and then the first."""
        found = [*self.requests.hops(place), *self._calls.hops(place), *self.messages.hops(place)]
        best: dict[Place, Hop] = {}
        for hop in sorted(found, key=lambda hop: (hop.doubt + hop.detour, hop.line)):
            if hop.target != place and self.places.counts(hop.target.path):
                best.setdefault(hop.target, hop)
        return list(best.values())
