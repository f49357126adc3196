"""What the model chose and said, less all that the files don't bear out."""

from msgspec import Struct

from outrider.base.text import shorten
from outrider.base.wording import counted
from outrider.explore.ask.candidates import Candidate
from outrider.explore.citations import Checker
from outrider.explore.notes import Finding
from outrider.find.guide import Guide, Pick
from outrider.find.misses import ONLY_THE_CLOSEST
from outrider.find.wording import MOST_WORDS
from outrider.index.snapshot import Snapshot

_MOST_PICKS, _MOST_CORE, _MOST_RANGES = 10, 3, 4
_LONGEST_CLAIM, _MOST_CLAIMS = 400, 20
_CLOSEST = 5


class Place(Struct, frozen=True):
    path: str
    start: int = 0
    end: int = 0


class Choice(Struct, frozen=True):
    is_here: bool
    files: tuple[Place, ...]
    overview: tuple[Finding, ...] = ()


def checked(index: Snapshot, choice: Choice, candidates: list[Candidate], agent: str) -> Guide:
    """Only a candidate can be chosen or cited, so the scope holds."""
    offered = {candidate.path: candidate for candidate in candidates if candidate.path in index.files}
    checker = Checker(index.root, list(offered))
    checks = [checker.check(finding) for finding in choice.overview[:_MOST_CLAIMS] if finding.claim.strip()]
    cited = [check.finding for check in checks if check.is_cited and check.finding.path in offered]
    ranges: dict[str, list[tuple[int, int]]] = {}
    for place in (*choice.files, *(Place(finding.path, finding.start, finding.end) for finding in cited)):
        if place.path in offered:
            length, own = len(index.lines(place.path)), ranges.setdefault(place.path, [])
            own += [(place.start, min(max(place.start, place.end), length))] if 1 <= place.start <= length else []

    doubt = ""
    if not choice.is_here:
        doubt = f"{agent} read the {counted(len(offered), 'likeliest file')}, and did not find this in them."
    elif not cited:
        doubt = f"None of what {agent} said is borne out by a citation."
    core = list(dict.fromkeys([*list(ranges)[:1], *(path for path in ranges if any(f.path == path for f in cited))]))
    picks = [
        Pick(path, (ranges.get(path) or offered[path].ranges)[:_MOST_RANGES], path in core[:_MOST_CORE])
        for path in list(ranges or offered)[: _MOST_PICKS if ranges else _CLOSEST]
    ]
    said = f"{agent} chose these files and wrote the overview. Each sentence's quote was found at its lines."
    notes = [said] if cited else []
    if dropped := len(checks) - len(cited):
        notes.append(f"Left out, for a citation that does not hold: {counted(dropped, 'sentence')}.")
    return Guide(picks, _overview(cited), doubt and f"{doubt} {ONLY_THE_CLOSEST}", notes)


def _overview(cited: list[Finding]) -> str:
    sentences: list[str] = []
    for finding in cited:
        claim = shorten(finding.claim, _LONGEST_CLAIM).rstrip(".")
        mark = "inferred from " if finding.kind == "inference" else ""
        sentence = f"{claim} ({mark}{finding.path}:{finding.start})."
        if len(" ".join([*sentences, sentence]).split()) <= MOST_WORDS:
            sentences.append(sentence)
    return " ".join(sentences)
