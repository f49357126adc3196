"""The files to read for a flow: those of the best way in its order, and then the next likeliest."""

import math
from collections import defaultdict
from collections.abc import Iterable

from outrider.find.core import Match, Search
from outrider.find.flows.records import Place
from outrider.find.flows.ways import Way, Ways
from outrider.find.parts import LONGEST_WHOLE, Part, part_around
from outrider.find.wording import fitting, label
from outrider.index.graph import Symbol

FILES = 10
_TEMPERATURE = 2.0  # the costs are surer of the best way than it deserves
_NEAREST_SHARE = 1.5
_BESIDE_SHARE = 0.6
_END_SHARE = 0.5
_SEARCH_SHARE = 0.5


def called(place: Place) -> str:
    return label(place.definition) if place.definition else place.name


def on_the_way(way: Way) -> list[Match]:
    steps: defaultdict[str, list[tuple[int, Place, int]]] = defaultdict(list)
    for number, (place, line) in enumerate(zip(way.places, lines_of(way), strict=True), 1):
        steps[place.path].append((number, place, line))
    matches = []
    for path, own in steps.items():
        numbers = ("Steps " if len(own) > 1 else "Step ") + ", ".join(str(number) for number, _, _ in own)
        names = [called(place) for _, place, _ in own]
        reason = fitting(f"{numbers}: {', '.join(names)}", f"{numbers}: {names[0]} and more")
        matches.append(_match(path, [(place, line) for _, place, line in own], reason, 1.0, is_core=True))
    return matches


def lines_of(way: Way) -> list[int]:
    """As in a stack trace: where each step leads on, and where the last begins."""
    leaving = [
        place.line if hop.link == "return" else hop.line for place, hop in zip(way.places, way.hops, strict=False)
    ]
    return [*leaving, way.hops[-1].target.line]


def likely(search: Search, ways: Ways, found: list[Way]) -> list[Match]:
    """By the chance that the flow passes through the file. Each keeps the weightiest of its reasons."""
    chances: defaultdict[Place, float] = defaultdict(float)
    through: defaultdict[str, float] = defaultdict(float)
    nearest: dict[str, float] = {}  # so that many variants of one way do not crowd out a different one
    odds = [math.exp((found[0].cost - way.cost) / _TEMPERATURE) for way in found]
    total = sum(odds)
    for way, own in zip(found, odds, strict=True):
        for place in way.places:
            chances[place] += own / total
        for path in dict.fromkeys(place.path for place in way.places):
            through[path] += own / total
            nearest.setdefault(path, own)
    likeliest = {place.path: place for place in sorted(chances, key=lambda place: chances[place])}
    votes = [
        *(
            _vote(likeliest[path], "On another way that may be meant", chance + _NEAREST_SHARE * nearest[path])
            for path, chance in through.items()
        ),
        *_beside(ways, chances),
        *_runners_up(ways.start.candidates, "May be where it starts"),
        *_runners_up(ways.end.candidates, "May be where it ends"),
    ]
    for weight, one in ((1.0, search), (0.5, ways.start.search), (0.5, ways.end.search)):
        ranked = [file for file in one.ranked if ways.hops.places.counts(file.path)][: FILES // 2]
        votes += [
            one.match(file, is_core=False)._replace(score=weight * _SEARCH_SHARE / rank)
            for rank, file in enumerate(ranked, 1)
        ]
    best: dict[str, Match] = {}
    for vote in sorted(votes, key=lambda vote: -vote.score):
        known = best.get(vote.path)
        best[vote.path] = known._replace(score=known.score + vote.score) if known else vote
    return sorted(best.values(), key=lambda match: (-match.score, match.path))


def _beside(ways: Ways, chances: dict[Place, float]) -> Iterable[Match]:
    """What the steps call besides the next step. Of each file, the likeliest."""
    best: dict[str, Match] = {}
    for place, chance in chances.items():
        for hop, cost in ways.explored.get(place, ()):
            target = hop.target
            fit = max(ways.start.fit(target), ways.end.fit(target))
            score = _BESIDE_SHARE * chance * math.exp(-cost) * (0.3 + fit)
            if target.path != place.path and (target.path not in best or score > best[target.path].score):
                why = f"{'Perhaps reached' if hop.doubt else 'Reached'} from {called(place)}"
                best[target.path] = _vote(target, why, score)
    return best.values()


def _runners_up(candidates: list[Place], why: str) -> Iterable[Match]:
    best: dict[str, Place] = {}
    for place in candidates:
        best.setdefault(place.path, place)
    return (_vote(place, why, _END_SHARE / rank) for rank, place in enumerate(best.values(), 1))


def _vote(place: Place, why: str, score: float) -> Match:
    return _match(place.path, [(place, place.line)], fitting(f"{why}: {called(place)}", why), score, is_core=False)


def _match(path: str, places: list[tuple[Place, int]], reason: str, score: float, is_core: bool) -> Match:
    symbols = [Symbol(path, place.definition) for place, _ in places if place.definition]
    return Match(path, score, [_part(place, line) for place, line in places], reason, is_core, symbols)


def _part(place: Place, line: int) -> Part:
    if place.definition:
        return part_around(line, place.definition)
    if place.end - place.start < LONGEST_WHOLE:
        return Part(place.start, place.end, line)
    return Part(max(place.start, line - 10), min(place.end, line + 10), line)
