"""Searching for the ways from one end to the other.

Neither end is known for sure, so they are chosen together with the way: a way costs what its hops cost, and what its
first and last place lack of the query's words. A cost is roughly minus the logarithm of a chance.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from outrider.find.flows.ends import End
from outrider.find.flows.hops import Hops
from outrider.find.flows.records import Hop, Place

MOST_PLACES = 500  # whose hops are worked out
_STARTS = 50
_RETURNING_STARTS = 8
_MOST_RETURNS = 4
_GOALS = 10
_MOST_LEADS = 400
_LONGEST_LEAD = 6
_MOST_WAYS = 300
_LEAST_FIT = 0.4

_POOR_START = 8.0
_POOR_END = 10.0
_HOP = 0.3
_BRANCHING = 0.12  # times the logarithm of the number of hops to choose from
_RETURN = 1.5
_ONE_FILE = 5.0  # those who ask for a flow expect one that crosses files
_TO_SERVER = 1.5  # off a way that takes what a user does to the server
_FURTHER_GUESS = 0.5
_OTHER_USER = 3.0
_FURTHER_REQUEST = 3.0


class Way(NamedTuple):
    cost: float
    start: Place
    hops: tuple[Hop, ...]

    @property
    def places(self) -> list[Place]:
        return [self.start, *(hop.target for hop in self.hops)]


class Ways:
    def __init__(self, hops: Hops, start: End, end: End) -> None:
        self.hops, self.start, self.end = hops, start, end
        self._leads = self._find_leads()
        leading = sorted(self._leads, key=lambda place: -start.fit(place))[: _STARTS // 5]
        self._starts = list(dict.fromkeys([*start.candidates[:_STARTS], *filter(self._may_start, leading)]))
        self._returns = {place: self._returns_from(place) for place in self._starts[:_RETURNING_STARTS]}
        self.explored: dict[Place, list[tuple[Hop, float]]] = {}  # the hops that leave each, with their costs
        self.is_cut_short = self._explore()

    def best(self) -> list[Way]:
        """For each start and each end that it leads to, the cheapest way. The cheapest of all come first."""
        rough = sorted(
            (way for start in self._starts for way in self._from(start)),
            key=lambda way: way.cost + _lack(self.start.fit(way.start), self.end.fit(way.hops[-1].target)),
        )
        return sorted(map(self._with_ends, rough[:_MOST_WAYS]), key=lambda way: way.cost)

    def _may_start(self, place: Place) -> bool:
        return self.start.fit(place) >= _LEAST_FIT

    def _with_ends(self, way: Way) -> Way:
        places = way.places
        start, end = self.start, self.end
        cost = way.cost + _lack(start.fit_of_way(places), end.fit_of_way(places[::-1]))
        if start.is_by_hand and not end.is_by_hand and any(hop.link in ("request", "event") for hop in way.hops):
            cost -= _TO_SERVER
        return way._replace(cost=cost)

    def _find_leads(self) -> dict[Place, int]:
        """The places that seem to lead to the end, with the number of calls that it takes."""
        leads = dict.fromkeys(self.end.candidates[:_GOALS], 0)
        waiting = list(leads)
        for place in waiting:
            if len(leads) > _MOST_LEADS or leads[place] == _LONGEST_LEAD:
                break
            for caller in self.hops.callers_by_name(place):
                if caller not in leads:
                    leads[caller] = leads[place] + 1
                    waiting.append(caller)
        return leads

    def _returns_from(self, place: Place) -> list[Hop]:
        """The start may hand its result back to a caller, which goes on. A component that is rendered does not."""
        if place.name[:1].isupper() and place.path.endswith((".jsx", ".tsx")):
            return []
        callers = self.hops.callers_by_name(place)
        return [
            Hop(caller, hop.line, "return", detour=_RETURN + 0.4 * math.log(len(callers)))
            for caller in callers[:_MOST_RETURNS]
            if caller.definition and caller.definition.name != "main"
            for hop in self.hops.leaving(caller)
            if hop.target == place and hop.link == "call" and not hop.doubt
        ]

    def _explore(self) -> bool:
        """Follows the most promising hops first, and says whether any were left."""
        order = count()
        queue: list[tuple[float, int, float, Place]] = []

        def reach(place: Place, cost: float) -> None:
            promise = 2.0 * self.end.fit(place) + (3.0 - 0.4 * self._leads[place] if place in self._leads else 0.0)
            heapq.heappush(queue, (cost - promise, next(order), cost, place))

        for start in self._starts:
            reach(start, opening := _lack(self.start.fit(start), 1) / 2)
            for hop in self._returns.get(start, ()):
                reach(hop.target, opening + hop.detour)
        while queue and len(self.explored) < MOST_PLACES:
            *_, cost, place = heapq.heappop(queue)
            if place not in self.explored:
                hops = self.hops.leaving(place)
                self.explored[place] = [(hop, self._cost(hop, len(hops))) for hop in hops]
                for hop, price in self.explored[place]:
                    reach(hop.target, cost + price)
        return any(place not in self.explored for *_, place in queue)

    def _cost(self, hop: Hop, choices: int) -> float:
        relevance = min(1.0, max(self.start.fit(hop.target), self.end.fit(hop.target)))
        return (_HOP + _BRANCHING * math.log(choices)) * (1 - 0.7 * relevance) + hop.doubt + hop.detour

    def _from(self, start: Place) -> Iterator[Way]:
        """Each way with the cost of its hops alone."""
        order, done = count(), set()
        queue: list[tuple[float, int, Place, tuple[Hop, ...]]] = [(0.0, next(order), start, ())]
        queue += sorted((hop.detour, next(order), hop.target, (hop,)) for hop in self._returns.get(start, ()))
        while queue:
            cost, _, place, hops = heapq.heappop(queue)
            if place in done:
                continue
            done.add(place)
            if hops and self._may_end(hops[-1]):
                files = len({start.path, *(hop.target.path for hop in hops)})
                yield Way(cost + _ONE_FILE / files**2, start, hops)
            first_line = hops[-1].line if hops and hops[-1].link == "return" else 0
            for hop, price in self.explored.get(place, ()):
                if hop.target not in done and hop.line >= first_line:
                    heapq.heappush(queue, (cost + price + _oddness(hops, hop), next(order), hop.target, (*hops, hop)))

    def _may_end(self, hop: Hop) -> bool:
        is_idle = hop.link == "return" or (hop.link == "use" and not self.end.named)
        return not is_idle and self.end.fit(hop.target) >= _LEAST_FIT


def _lack(start_fit: float, end_fit: float) -> float:
    return _POOR_START * (1 - start_fit) + _POOR_END * (1 - end_fit)


def _oddness(before: tuple[Hop, ...], hop: Hop) -> float:
    """Guesses seldom come right in a row. A flow seldom has two requests, and ends with the page that answers one."""
    oddness = _FURTHER_GUESS * sum(earlier.doubt > 0 for earlier in before) if hop.doubt else 0.0
    if hop.link == "callback" and hop.doubt and any(earlier.link == "call" for earlier in before[-2:]):
        oddness += _OTHER_USER  # into a shared component, and out to another of its users
    if hop.link == "request":
        links = [earlier.link for earlier in before]
        oddness += _FURTHER_REQUEST * (links.count("request") + ("template" in links and links[0] != "template"))
    return oddness
