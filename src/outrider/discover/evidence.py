"""Looking a proposal's evidence up in the files, and the fingerprint of what it cites."""

import hashlib
import re
from collections.abc import Iterator

from msgspec.structs import replace

from outrider.base.secrets import MASK
from outrider.base.text import shorten
from outrider.discover import claims
from outrider.discover.records import Proposal
from outrider.index.disk_files import Files, Outside
from outrider.index.locations import Location

_SLIP = 5  # lines by which a quotation may be misplaced
_LINES_SHOWN = 12


class Unfounded(Exception):
    """The message is the reason."""


def located(proposal: Proposal, files: Files) -> Proposal:
    """With its locations and their code. Raises Unfounded if a file, line, quotation or function is not there."""
    if places := proposal.locations:
        return replace(proposal, locations=tuple(_filled(place, files) for place in places))
    places = tuple(dict.fromkeys(_filled(location, files) for location in _cited(proposal, files)))
    # What is missing altogether has no line, and neither has a page on the web.
    is_anchored = not proposal.agent and (proposal.gap_check or re.search(r"https?://\S", proposal.evidence))
    if not places and not is_anchored and proposal.evidence.strip():
        raise Unfounded("its evidence has no path:line")
    for name in claims.functions(f"{proposal.title}\n{proposal.evidence}") if places else ():
        if name not in _wanted(proposal):
            _require_name(name, [place.path for place in places], files)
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
    return digest(*parts, place.path, place.definition, squeezed(*lines[place.start - 1 : place.end]), twins)


def files_cited(text: str, files: Files) -> set[str]:
    """The repository's files that the text gives as `path:line`."""
    return {_file_of(cited, files) for cited in claims.citations(text, files.root)} - {""}


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:32]


def _filled(place: Location, files: Files) -> Location:
    path = _existing(place.path, files)
    if not path:
        raise Unfounded(f"it cites {shorten(place.path, 100)}, which is no file of the repository")
    lines = files.lines(path)
    if not 1 <= place.start <= len(lines) or place.end > len(lines) + _SLIP:
        raise Unfounded(f"it cites line {max(place.start, place.end)} of {path}, which has {len(lines)}")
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
    ending = f"/{written}"
    endings = [known for known in files.paths if known.endswith(ending)] if "/" not in written else []
    return endings[0] if len(endings) == 1 else ""


def _file_of(cited: claims.Citation, files: Files) -> str:
    return next(filter(None, (_existing(spelling, files) for spelling in cited.spellings)), "")


def _cited(proposal: Proposal, files: Files) -> Iterator[Location]:
    own_quote = proposal.extra.get("quote")
    for cited in claims.citations(proposal.evidence, files.root):
        path = _file_of(cited, files)
        if path or cited.must_exist:
            place = Location(path or cited.spellings[-1], cited.start, cited.end)
            quote, own_quote = own_quote if isinstance(own_quote, str) else cited.quote, None
            is_missing = _wanted(proposal) and squeezed(_wanted(proposal)) in squeezed(quote)
            yield _at_quotation(place, quote, files) if path and quote.strip() and not is_missing else place


def _wanted(proposal: Proposal) -> str:
    """What its gap check says is not there."""
    check = proposal.gap_check if isinstance(proposal.gap_check, dict) else {}
    return str(check.get("needle") or "").strip() if check.get("kind") == "absent" else ""


def _at_quotation(place: Location, quote: str, files: Files) -> Location:
    lines = files.lines(place.path)
    if name := re.fullmatch(r"(?:[\w$]+(?:\.|::))*([\w$]+)(?:\(\))?", quote):  # it may name what holds the lines
        if not claims.is_of_the_language(name[1]):
            _require_name(name[1], [place.path], files)
        return place
    pieces = [squeezed(piece) for piece in re.split(rf"\.{{3}}|…|{re.escape(MASK)}", quote)]
    height = max(place.end - place.start, quote.strip().count("\n"))

    def holds(start: int, length: int) -> bool:
        there = squeezed(files.cleaner.text("\n".join(lines[start - 1 : start + length])))
        return start >= 1 and all(piece in there for piece in pieces)

    for slip in sorted(range(-_SLIP, _SLIP + 1), key=abs):
        if holds(place.start + slip, height):
            return replace(place, start=place.start + slip, end=place.start + slip + height)
    if holds(place.start, height + _SLIP):  # several lines, quoted as one
        return place
    raise Unfounded(f"the quotation {shorten(quote, 80)!r} is not at {place.path}:{place.start}")


def _require_name(name: str, likely: list[str], files: Files) -> None:
    word = re.compile(rb"(?<!\w)%s(?!\w)" % re.escape(name.encode()))
    if not any(name.encode() in data and word.search(data) for data in map(files.data, [*likely, *files.paths])):
        raise Unfounded(f"it names {name}, which is nowhere in the repository")


def squeezed(*lines: str) -> str:
    return "".join("".join(lines).split())
