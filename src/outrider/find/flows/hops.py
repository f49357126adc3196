"""All the hops that leave a place, of every kind."""

from collections.abc import Callable
from functools import cache

from outrider.find.flows.calls import Calls
from outrider.find.flows.messages import Messages
from outrider.find.flows.places import Places, is_test
from outrider.find.flows.records import Hop, Place
from outrider.find.flows.requests import Requests
from outrider.find.flows.templates import Templates

_MOST_CALLING = 15  # files
_SETTING_UP = 3.0  # code that registers a route does not run it


class Hops:
    def __init__(self, places: Places) -> None:
        self.places = places
        self._calls = Calls(places)
        self.requests = Requests(places, self._calls)
        self.messages = Messages(places, self._calls, self.requests)
        self._templates = Templates(places)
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
        routing = {
            line
            for listener in self.requests.registered_in(place)
            if listener.address is not None and listener.place != place
            for line in range(listener.place.start, listener.place.end + 1)
        }
        found = [
            hop._replace(detour=hop.detour + _SETTING_UP) if hop.line in routing else hop
            for kind in (self.requests, self._calls, self._templates, self.messages)
            for hop in kind.hops(place)
        ]
        best: dict[Place, Hop] = {}
        for hop in sorted(found, key=lambda hop: (hop.doubt + hop.detour, hop.line)):
            is_step = self.places.counts(hop.target.path) or self.places.is_generated(hop.target.path)
            if is_step and hop.target != place and not is_test(hop.target):
                best.setdefault(hop.target, hop)
        return list(best.values())
