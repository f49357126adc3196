"""Looking a proposal's evidence up in the files, and the fingerprint of what it cites."""

import hashlib
import re
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from outrider.base.text import shorten
from outrider.discover.cleaning import MASK
from outrider.discover.files import Files, Outside
from outrider.discover.records import Location, Proposal
from outrider.index.languages import language_of
from outrider.index.roles import role_of

_MOST_CITATIONS = 50
_SLIP = 5  # lines by which a quotation may be misplaced
_LINES_SHOWN = 12
_CITATION = re.compile(
    r"(?<![^\s\"'`(<,;\[])([^\s\"'`<,;:]{1,300}?)"
    r"(?::|#L)(\d{1,9})(?:[-–]L?(\d{1,9})|:\d+)?(?![\w/])"
)
_QUOTATION = re.compile(
    r"[`)]{0,2}[\s:,(—–-]{1,5}"
    r"(?:(?:it |which |the line )?(?:says|reads|has|contains|is|does|runs|calls|shows|uses):? )?"
    r"(?:`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|'([^']+)')"
)
_FUNCTION = re.compile(r"(?<![\w$])([A-Za-z_$][\w$]{2,})\((?:\)|[^`\n]{0,80}\)`)")
# A function may be named because it is missing or wanted.
_WANTED_BEFORE = re.compile(
    r"\b(?:no|not|never|without|lacks?|missing|should|could|add|implement|introduce|create|use|instead|needs?|prefer"
    r"|undefined|nonexistent|replace|rename|extract|call|promises?|documents?|expects?)\b|n't\b",
    re.IGNORECASE,
)
_WANTED_AFTER = re.compile(
    r"\b(?:exists?|missing|absent|undefined|(?:not|never) (?:defined|implemented)|would|instead)\b"
)


class Unfounded(Exception):
    """The message is the reason."""


def located(proposal: Proposal, files: Files) -> Proposal:
    """With its locations and their code. Raises Unfounded if a file, line, quotation or function is not there."""
    if places := proposal.locations:
        return replace(proposal, locations=tuple(_filled(each, files) for each in places))
    places = tuple(dict.fromkeys(_filled(each, files) for each in _cited(proposal, files)))
    if not places and proposal.agent and proposal.evidence.strip():
        raise Unfounded("its evidence has no path:line")
    _require_functions(proposal, places, files)
    return replace(proposal, locations=places)


def fingerprint(proposal: Proposal, files: Files) -> str:
    """It stays when lines move or the title is reworded. With nothing cited, the title is all there is."""
    parts: list[object] = [proposal.rule.lower(), *sorted(proposal.subjects)]
    if not proposal.locations:
        return digest(*parts, proposal.norm_title or proposal.title)
    place = proposal.locations[0]
    lines, around = files.lines(place.path), files.around(place.path, place.start)
    first = lines[place.start - 1].strip()
    # Equal lines in one definition are told apart by their order.
    earlier = (at for at in range(around.start if around else 1, place.start) if lines[at - 1].strip() == first)
    twins = sum(files.around(place.path, at) == around for at in earlier)
    return digest(*parts, place.path, place.definition, _squeezed(*lines[place.start - 1 : place.end]), twins)


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:32]


def _filled(place: Location, files: Files) -> Location:
    path = _existing(place.path, files)
    if not path:
        raise Unfounded(f"it cites {shorten(place.path, 100)}, which is no file of the repository")
    lines = files.lines(path)
    if not 1 <= place.start <= len(lines):
        raise Unfounded(f"it cites line {place.start} of {path}, which has {len(lines)}")
    end = min(max(place.start, place.end), len(lines))
    code = "\n".join(files.excerpt(path, place.start, min(end, place.start + _LINES_SHOWN - 1)))
    if place.code and place.code != code:
        raise Unfounded(f"{path}:{place.start} has changed since it was cited")
    around = files.around(path, place.start)
    return Location(path, place.start, end, around.qualified_name if around else "", code)


def _existing(written: str, files: Files) -> str:
    try:
        path = files.resolve(written)
    except Outside:
        return ""
    if files.is_file(path):
        return path
    endings = [each for each in files.paths if each.endswith(f"/{written}")] if "/" not in written else []
    return endings[0] if len(endings) == 1 else ""


def _cited(proposal: Proposal, files: Files) -> Iterator[Location]:
    evidence, own_quote = proposal.evidence, proposal.extra.get("quote")
    for match in islice(_CITATION.finditer(evidence), _MOST_CITATIONS):
        written, before = match[1].lstrip("(["), evidence[max(0, match.start() - 200) : match.start()].split(" ")[:-1]
        spaced = [" ".join([*before[-count:], written]).lstrip("`\"'(") for count in range(len(before[-3:]), 0, -1)]
        path = next(filter(None, (_existing(each, files) for each in (match[1], *spaced, written))), "")
        if not path and not _looks_like_file(written, is_first=not match.start()):
            continue
        place = Location(path or written, int(match[2]), int(match[3] or 0))
        following = _QUOTATION.match(evidence, match.end())
        quote = own_quote if isinstance(own_quote, str) else following[following.lastindex or 0] if following else ""
        own_quote = None
        is_wanted = isinstance(proposal.gap_check, dict) and proposal.gap_check.get("kind") != "present"
        is_wanted = is_wanted and _squeezed(str(proposal.gap_check.get("needle") or "\0")) in _squeezed(quote)
        yield _at_quotation(place, quote, files) if path and quote.strip() and not is_wanted else place


def _looks_like_file(written: str, is_first: bool) -> bool:
    """As opposed to `localhost:8080`, `12:30` or `redis/redis:7`."""
    if not re.search(r"\.[A-Za-z]\w*$", written) or written.startswith("//"):
        return False
    return is_first or "/" in written or role_of(written, language_of(written)) != "data"


def _at_quotation(place: Location, quote: str, files: Files) -> Location:
    lines = files.lines(place.path)
    if name := re.fullmatch(r"(?:[\w$]+(?:\.|::))*([\w$]+)(?:\(\))?", quote):  # it may name what holds the lines
        if any(name[1] in each for each in lines) or quote.endswith(")"):
            return place
        raise Unfounded(f"{place.path} has no {quote}")
    pieces = [_squeezed(each) for each in re.split(rf"\.{{3}}|…|{re.escape(MASK)}", quote)]
    height = max(place.end - place.start, quote.strip().count("\n"))

    def holds(start: int, length: int) -> bool:
        there = _squeezed(files.cleaner.text("\n".join(lines[start - 1 : start + length])))
        return start >= 1 and all(piece in there for piece in pieces)

    for slip in sorted(range(-_SLIP, _SLIP + 1), key=abs):
        if holds(place.start + slip, height):
            return replace(place, start=place.start + slip, end=place.start + slip + height)
    if holds(place.start, height + _SLIP):  # several lines, quoted as one
        return place
    raise Unfounded(f"the quotation {shorten(quote, 80)!r} is not at {place.path}:{place.start}")


def _require_functions(proposal: Proposal, places: tuple[Location, ...], files: Files) -> None:
    needle = str(proposal.gap_check.get("needle")) if isinstance(proposal.gap_check, dict) else ""
    for clause in re.split(r"[;\n]|[.!?] ", f"{proposal.title}\n{proposal.evidence}") if places else ():
        for match in islice(_FUNCTION.finditer(clause), _MOST_CITATIONS):
            if match[1] in needle or _WANTED_BEFORE.search(clause, 0, match.start()):
                continue
            if _WANTED_AFTER.search(clause, match.end()):
                continue
            name = match[1].encode()
            word = re.compile(rb"\b%s\b" % re.escape(name.lstrip(b"$")))
            texts = map(files.data, [*(each.path for each in places), *files.paths])
            if not any(name in text and word.search(text) for text in texts):
                raise Unfounded(f"it names {match[1]}(), which is nowhere in the repository")


def _squeezed(*lines: str) -> str:
    return "".join("".join(lines).split())
