"""A flow's overview: a short sentence for each step, in call order."""

from collections.abc import Iterator

from outrider.base.wording import counted, series
from outrider.find.core import Match
from outrider.find.flows.listing import called
from outrider.find.flows.records import Hop, Place
from outrider.find.flows.ways import Way, Ways
from outrider.find.records import Link
from outrider.find.wording import MOST_WORDS

_ENOUGH_WORDS = 110
_LEADS_ON: dict[Link, str] = {
    "call": "calls {}",
    "callback": "hands over to {}",
    "use": "uses {}",
    "member": "holds {}",
    "implementation": "is implemented by {}",
    "return": "returns to {}",
    "request": "sends a request that {} handles",
    "event": "sends an event that {} receives",
    "queue": "queues work that {} takes",
    "template": "renders {}",
    "query": "runs the query {}",
}
_GUESSED_FROM: dict[Link, str] = {
    "member": "a framework may call it",
    "request": "the address or the name fits",
    "queue": "it reads a channel in the same package",
}


def tell(way: Way, ways: Ways, others: list[Match]) -> str:
    """The steps come first. What else is known is added while the overview is short."""
    places = way.places
    size = f"{counted(len(places), 'step')} in {counted(len({place.path for place in places}), 'file')}"
    opening = [f"The way from {called(way.start)} to {called(places[-1])} takes {size}."]
    if by_words := [name for name, end in (("start", ways.start), ("end", ways.end)) if not end.named]:
        opening.append(f"The query's words chose its {' and its '.join(by_words)}.")
    steps = [f"It starts in {way.start.path}."]
    steps += [_step(place, hop) for place, hop in zip(places, way.hops, strict=False)]
    documented = [f"{step} {_documentation(place)}".strip() for step, place in zip(steps, places, strict=True)]
    if _words([*opening, *documented]) <= MOST_WORDS / 2:
        steps = documented
    while _words([*opening, *steps]) > MOST_WORDS:
        steps[-2:] = ["The list of steps has the rest."]
    sentences = [*opening, *steps]
    for sentence in _details(way, ways, others):
        if _words(sentences) < _ENOUGH_WORDS:
            sentences.append(sentence)
    return " ".join(sentences)


def _documentation(place: Place) -> str:
    doc = place.definition.doc.rstrip(".") if place.definition else ""
    return f'Its documentation says "{doc}".' if doc else ""


def _words(sentences: list[str]) -> int:
    return len(" ".join(sentences).split())


def _step(place: Place, hop: Hop) -> str:
    target = called(hop.target)
    if hop.target.path != place.path and not hop.target.path.endswith(target):
        target += f" in {hop.target.path}"
    leads_on = _LEADS_ON[hop.link].format(target)
    if hop.doubt:
        leads_on = f"probably {leads_on} (a guess: {_GUESSED_FROM.get(hop.link, 'the name fits')})"
    if hop.link == "return":
        return f"{called(place)} {leads_on}, which calls it at line {hop.line}."
    if hop.link in ("implementation", "member"):
        return f"{called(place)} {leads_on}."
    return f"At line {hop.line}, {called(place)} {leads_on}."


def _details(way: Way, ways: Ways, others: list[Match]) -> Iterator[str]:
    places = way.places
    for place, taken in zip(places, way.hops, strict=False):
        rivals = [hop for hop, _ in ways.explored.get(place, ()) if hop.link == "implementation" and hop != taken]
        if taken.link == "implementation" and rivals:
            yield f"{called(place)} is also implemented in {series(dict.fromkeys(hop.target.path for hop in rivals))}."
    guesses = sum(hop.doubt > 0 for hop in way.hops)
    yield f"Check {counted(guesses, 'guessed hop')} before relying on it." if guesses else "No hop is a guess."
    yield "Each can be checked at the line given, but conditions decide whether it is taken."
    for place in places:
        if place.start < place.end:
            yield f"{called(place)} is on lines {place.start} to {place.end} of {place.path}."
    for match in others:
        yield f"Off this way lies {match.path} ({match.reason})."
