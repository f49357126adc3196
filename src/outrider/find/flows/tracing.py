"""Answering a question for a flow: find the ends and the ways, and say how far the best can be trusted."""

from outrider.base.wording import counted
from outrider.find.core import Search
from outrider.find.flows import Flow
from outrider.find.flows.ends import End
from outrider.find.flows.hops import Hops
from outrider.find.flows.listing import FILES, called, likely, lines_of, on_the_way
from outrider.find.flows.named import is_like_code, name_in, named_places
from outrider.find.flows.places import Places
from outrider.find.flows.question import Question
from outrider.find.flows.telling import tell
from outrider.find.flows.ways import MOST_PLACES, Way, Ways
from outrider.find.query import parse_query
from outrider.find.records import Step, Via
from outrider.find.scope import Scope
from outrider.index.facts import CALLABLE_KINDS

# Costs of a way whose ends were chosen by words.
_DOUBTFUL = 5.0
_FAR_FETCHED = 8.0
_NEARLY_BEST = 1.5


def follow(question: Question, search: Search, scope: Scope) -> Flow | None:
    hops = Hops(Places(search.index, scope))

    def end_for(text: str, words: str, topic: str) -> End:
        return End(Search(search.index, parse_query(words), scope.among), named_places(text, hops), hops, topic)

    start = end_for(question.start, f"{question.subject} {question.start}", "")
    # With no end given, the flow goes to where its topic is dealt with.
    end = end_for(question.end, question.end or question.start, start.search.query.title)
    by_words = not (start.named and end.named)
    is_meant = question.is_plain or not by_words
    if not is_meant and not (_is_an_event(question.start, start) and _is_an_event(question.end, end)):
        return None
    for text, one in ((question.start, start), (question.end, end)):
        if text and (not one.candidates or (is_like_code(text) and not one.named)):
            return Flow((), [], "", [f'No way was traced: no code was found for "{name_in(text) or text}".'])

    ways = Ways(hops, start, end)
    found = ways.best()
    if not found or (question.end and by_words and found[0].cost > _FAR_FETCHED):
        if not is_meant:
            return None
        matches = likely(search, ways, found)[:FILES]
        matches[:2] = [match._replace(is_core=True) for match in matches[:2]]
        reverse = [] if by_words else _reverse(question, Ways(hops, end, start))
        return Flow((), matches, "", [_no_way(question, ways), *reverse])

    way = found[0] if question.end else _furthest(found)
    matches = on_the_way(way)
    listed = {match.path for match in matches}
    others = [match for match in likely(search, ways, found) if match.path not in listed]
    others = others[: max(2, FILES - len(matches))]
    notes = ["No way fits the words for both ends well, and this is the nearest. Name a function for either end."]
    is_far = bool(question.end) and by_words and (way.cost > _DOUBTFUL or not end.is_on(way.places))
    is_doubtful = is_far or not start.is_on(way.places)
    return Flow(_steps(way), [*matches, *others], tell(way, ways, others), notes if is_doubtful else [], is_doubtful)


def _furthest(found: list[Way]) -> Way:
    """Of the ways that are nearly the best, the one through most files."""
    near = [way for way in found if way.cost <= found[0].cost + _NEARLY_BEST]
    return max(near, key=lambda way: len({place.path for place in way.places}))


def _is_an_event(text: str, end: End) -> bool:
    """Whether it tells of something that happens: "from JSON to YAML" names no function, and has no more words."""
    if end.named:
        return any(not place.definition or place.definition.kind in CALLABLE_KINDS for place in end.named)
    return not name_in(text)


def _steps(way: Way) -> tuple[Step, ...]:
    links: list[Via] = ["start"]
    links += ["guess" if hop.doubt else hop.link for hop in way.hops]
    return tuple(
        Step(place.path, line, place.name, link)
        for place, line, link in zip(way.places, lines_of(way), links, strict=True)
    )


def _reverse(question: Question, ways: Ways) -> list[str]:
    """A note, if the ends may have been given in the wrong order."""
    onward = [way for way in ways.best() if all(hop.link != "return" for hop in way.hops)]
    if not onward:
        return []
    leads = "probably leads" if any(hop.doubt for hop in onward[0].hops) else "leads"
    names = " -> ".join(map(called, onward[0].places))
    return [f'The reverse way, from "{question.end}" to "{question.start}", {leads} through {names}.']


def _no_way(question: Question, ways: Ways) -> str:
    to = f' to "{question.end}"' if question.end else ""
    within = f" among the nearest {counted(MOST_PLACES, 'definition')}" if ways.is_cut_short else ""
    return (
        f'No way was found from "{question.start}"{to}{within}. Reflection, injection and data that is stored and read '
        "later are not followed. The files listed are the likeliest for each end."
    )
