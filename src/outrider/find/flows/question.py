"""Telling whether a query asks for a flow, and from where to where. Every query passes through here."""

import re
from typing import NamedTuple

from outrider.base.patterns import lazy

# A query with none of these costs no pattern's compiling.
_CUES = frozenset({"from", "between", "->", "-->", "=>", "→", "trace", "follow", "walk", "how", "what"})
_ARROW = lazy(r" (?:--?>|=>) | ?→ ?")
_TRACING = lazy(
    r"(?:please |can you |could you )?(?:trace|follow|walk (?:me |us )?through)\b(?: (?:how|what happens(?: when)?)\b)?"
    r"|what happens (?=from|between)",
    re.IGNORECASE,
)
_MOVING = lazy(
    r"\b(?:flows?|path|way|route|chain|journey|steps|sequence|calls|life ?cycle|gets?|go(?:es)?|travels?|moves?"
    r"|pass(?:es|ed)?|happens|propagate[sd]?|makes? it|end[ -]to[ -]end)\b",
    re.IGNORECASE,
)
_CHANGING = lazy(
    r"\b(?:conver[ts]|migrat|upgrad|downgrad|renam|switch|chang|translat|port|bump|rang|cast|relative)"
    r"(?:e|es|ed|s|ing|ions?)?\b(?: \w+)?\W*$|\b(?:do|can|should) (?:I|we|you)\b|^how to\b",
    re.IGNORECASE,
)
_FRAMING = lazy(
    r"\b(?:trace|follow|walk|show|explain|describe|give|code|data(?= flow)|control|call|execution|full|whole)\b",
    re.IGNORECASE,
)
_FROM = lazy(r"\b(?:starting (?:from|at)|from) ", re.IGNORECASE)
_BETWEEN = lazy(r"\bbetween ", re.IGNORECASE)
_TO = lazy(r",? (?:(all the way|through|down|up|over) )?(to|into|until|till) ", re.IGNORECASE)
_AND = lazy(r" (and) ()", re.IGNORECASE)
_ARRIVING = lazy(
    r"how (?:do|does|is|are|did|can) (?!(?:I|we|you) )(.+?) "
    r"(?:(?:ends?|winds?) up(?: (?:as|in|on|at))?|reach(?:es)?|becomes?|(?:get |be )?turn(?:s|ed)? into|leads? to"
    r"|(?:gets?|make it|(?:make|find) (?:its|their) way|flows?|travels?) (?:down |through )?(?:to|into)"
    r"|(?:arrives?|lands?) (?:at|in|on)|results? in) (.+)",
    re.IGNORECASE,
)
_OPENS_A_THING = lazy(r"(?i:the|an?|its?|their|that|where|when|being|\w+ing)\b|\S*[A-Z_`./]")
_TRACED = lazy(r"(?i:the|an?|how|what|from|where)\b|\S*(?:[a-z][A-Z]|_|\(\))")


class Question(NamedTuple):
    start: str
    end: str  # "" where only the start is given
    subject: str  # what travels, as in "follow an order from X to Y"
    is_plain: bool  # the words leave no doubt that a flow is meant


def read_question(title: str) -> Question | None:
    title = title.strip().rstrip("?.!")
    if _CUES.isdisjoint(title.lower().split()) and "→" not in title:
        return None
    tracing = _TRACING.match(title)
    rest = title[tracing.end() :].strip(" :") if tracing else title
    if len(stops := _ARROW.split(rest)) > 1:
        return Question(stops[0], stops[-1], " ".join(stops[1:-1]), bool(tracing))
    for opening, joint in ((_FROM, _TO), (_BETWEEN, _AND)):
        if (found := opening.search(rest)) and (ends := _split(rest[found.end() :], joint)):
            head = rest[: found.start()]
            is_plain = bool(tracing) or (opening is _FROM and bool(_MOVING.search(head)))
            if not _CHANGING.search(head) and (is_plain or (opening is _FROM and not head)):
                return Question(*ends, _FRAMING.sub("", _MOVING.sub("", head)).strip(), is_plain)
    if arriving := _ARRIVING.fullmatch(f"how does {rest}" if tracing else rest):
        return Question(arriving[1], arriving[2], "", bool(tracing))
    if not tracing or not rest:
        return None
    is_plain = bool(_TRACED.match(rest)) or " " in tracing[0]  # unlike "trace ids" or "follow redirects"
    if ends := _split(rest, _TO):
        return Question(*ends, "", is_plain)
    return Question(rest, "", "", True) if is_plain else None


def _split(text: str, joint: re.Pattern[str]) -> tuple[str, str] | None:
    """In "a request to update an item to the relay", the joint that a noun follows; among those, the middle one."""

    def doubt(found: re.Match[str]) -> tuple[bool, bool, bool, float]:
        is_stressed, is_into = bool(found[1]), found[2].lower() == "into"
        middle = abs((found.start() + found.end()) / 2 - len(text) / 2)
        return not is_stressed, not _OPENS_A_THING.match(text, found.end()), is_into, middle

    best = min(joint.finditer(text), key=doubt, default=None)
    return (text[: best.start()], text[best.end() :]) if best else None
