"""Choosing a level from the query's first line."""

import re
from typing import NamedTuple, cast

from outrider.find.records import Level

_SEARCH = (
    r"(?:search|look(?:up)?|find|check|scan|question|overview|analysis|review|exploration|investigation|trace|pass)"
)
_LEVEL_WORD = r"(?P<level>very[ -]thorough|thorough|medium|quick)"
_LEAD_IN = r"(?:(?:please )?(?:do|run|give me|perform|take|make|just) )?(?:an? )?"
_OBJECT_FOLLOWS = r"(?: (?:for|of|at|on|into|through)\b|\s*[:,])"
_REQUESTS = (
    rf"\b(?:thoroughness|level)\s*[:=]\s*{_LEVEL_WORD}\b",
    rf"\b(?:(?:with|at) )?{_LEVEL_WORD} thoroughness\b",
    rf"\b{_LEAD_IN}{_LEVEL_WORD} {_SEARCH}{_OBJECT_FOLLOWS}",
    rf"\b(?:do|perform) an? {_LEVEL_WORD}\b(?: {_SEARCH}\b)?",
    rf"\bbe {_LEVEL_WORD}\b",
    rf"^{_LEVEL_WORD}(?:ly)?(?:\s*[:,]| -+ | — | (?=find\b|locate\b|where\b|what\b|which\b|how\b|show\b|look\b))",
    rf"(?:[,;(\[]| -+| —)\s*{_LEVEL_WORD}(?:ly)?[)\].!?]*$",
    rf"^{_LEAD_IN}(?P<level>very[ -]thorough|thorough)\b(?: {_SEARCH}\b)?",
    r"\b(?P<level>very[ -]thorough|thorough(?=ly\b))(?:ly)?\b",
)
_SOUGHT = (
    r"(?:callers|calls|uses|usages?|users|references|occurrences|places|files|code|logic|implementations|subclasses"
    r"|modules|definitions|functions|classes|endpoints|routes|handlers|tests|paths|consumers|dependents)"
)
_AUDIT_TOPICS = (
    r"(?:logs?|logging|logger|trails?|tables?|events?|records?|entry|entries|fields?|history|service|module)"
)
_PROCESSORS = ("cpu", "target", "arm", "x86", "model", "network", "processor", "host", "machine", "unsupported")
_LISTING = r"^(?:please )?(?:find|list|show(?: me)?|map|locate|get|trace|explore|review|(?:what|where) are|search for) "
_WIDEST = (
    r"\bcomprehensive(?:ly)?\b|\bexhaustive(?:ly)? (?:search|list|review)\b|^everything (?:about|that)\b",
    rf"(?:{_LISTING})?\ball (?:the )?(?:callers|usages|uses|references|occurrences|implementations) (?:of|to)\b",
    rf"{_LISTING}all\b(?=(?: [\w.-]+){{1,4}} (?:that|which|where)\b)",
    r"\b(?:do|run|perform) an? (?:\w+ )?audit(?: (?:of|on)\b)?|^(?:please )?audit (?=(?:the|all|our)\b)",
)
_WIDEST_UNLESS_A_FAULT = (
    rf"(?:{_LISTING}|\b(?:explain|describe|I need|I want|give me) )all(?: of)?\b(?!\()",
    rf"^(?:all|every)\b(?=(?: [\w.-]+){{0,4}} {_SOUGHT}(?: (?:of|to|that|which|where|for|in|using|related)\b|\W*$))",
    rf"^(?:please )?audit (?!{_AUDIT_TOPICS}\b)|\baudit (?=(?:the|of|all|our)\b)|(?<=security )audit\W*$",
    "".join(f"(?<!{word} )" for word in _PROCESSORS)
    + r"\barchitectur(?:e|al)\b(?: (?:of|overview|review|in detail)\b)?(?! (?:detection|flags?|support|names?)\b)",
)
_FAULT = (
    r"\b(?:fail(?:s|ed|ing)?|crash(?:es|ed)?|hangs?|times? out|cannot|can't|won't|(?:do|does|is|are)(?:n't| not)"
    r"|(?:is|are) (?:slow|broken|wrong|missing|empty)|(?:returns?|gives?) (?:\d{3}|wrong|nothing|null|none))\b"
)
_CROSSING = (
    r"\b(?:interact(?:s|ions?)?|work together|fit together|integrates? with|relates? to|talks? to|communicates? with)\b"
    r"|\b(?:relationship|relation|flow|flows|connection|integration) between\b"
    r"|\bend[ -]to[ -]end\b|\bcross[ -]cutting\b"
    r"|\b(?:across|throughout) (?:the |all |our )?(?:whole |entire )?"
    r"(?:code ?base|app|application|project|repo|repository|system|services|modules|packages|layers|subsystems)\b"
)
_LOCATING = r"^(?:please )?(?:where(?:'s| is| are)|find the|locate|which file|definition of)\b"
_PROBLEM = r"\b(?:bugs?|fails?|failing|crash(?:es|ing)|broken|why|how)\b"
_ENTITY = r"[`'\"]?[\w$@.:/#\\-]+[!?]?(?:\(\))?[`'\"]?\??"
_KIND = "(?:class|function|method|struct|trait|enum|constant)"
_NAMING = (
    rf"find ({_ENTITY})|(?:find )?(?:the )?(?:({_ENTITY}) {_KIND}|(?:class|def|func|fn|struct) ((?-i:\w*[A-Z_]\w*)))"
)


class Choice(NamedTuple):
    level: Level
    reason: str


MEDIUM = Choice("medium", "one subsystem")
ONE_ENTITY = Choice("quick", "one entity")


def choose_level(line: str, is_report: bool) -> tuple[Choice, str]:
    """The level that a query's first line asks for or suggests, and the line without the words that did so."""
    choice = None
    for pattern in _REQUESTS:
        if match := _search(pattern, line):
            level = cast(Level, match["level"].lower().replace(" ", "-"))
            choice = choice or Choice(level, f'the query says "{match["level"].lower()}"')
            line = _without(match, line)
    for pattern in _widest(line):
        if match := _search(pattern, line):
            choice = choice or Choice("very-thorough", f'"{match[0].strip(" ?.").lower()}" asks for the whole picture')
            line = _without(match, line)
    if match := _search(_CROSSING, line):
        choice = choice or Choice("thorough", "how several subsystems meet")
        # "X talks to Y" keeps its two subjects apart.
        line = _without(match, line, " and " if match[0].lower().endswith((" to", " with")) else " ")
    if match := _search(_LOCATING, line):
        if not _search(_PROBLEM, line):
            choice = choice or Choice("quick", "one thing to locate")
        line = _without(match, line)
    if is_report:
        return choice or Choice("medium", "one report"), line
    if named := re.fullmatch(_NAMING, line, re.IGNORECASE):
        return choice or ONE_ENTITY, next(filter(None, named.groups()))
    if re.fullmatch(_ENTITY, line) and not re.fullmatch(r"[a-z]+\??", line):
        choice = choice or ONE_ENTITY
    return choice or MEDIUM, line


def _widest(line: str) -> tuple[str, ...]:
    # "Get all users returns 500" and "Audit fails" tell of a fault, and ask for no search.
    return _WIDEST if _search(_FAULT, line) else (*_WIDEST, *_WIDEST_UNLESS_A_FAULT)


def _search(pattern: str, line: str) -> re.Match[str] | None:
    """Quoted words are topics, so they are blanked first."""
    return re.search(pattern, re.sub(r'`[^`]*`|"[^"]*"', lambda quoted: "_" * len(quoted[0]), line), re.IGNORECASE)


def _without(match: re.Match[str], line: str, joint: str = " ") -> str:
    rest = f"{line[: match.start()].strip()}{joint}{line[match.end() :].strip()}".strip()
    return rest if re.search(r"\w", rest) else line
