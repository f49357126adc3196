"""`prior-reports`: what earlier explorations and summaries recommended, and the code shows to be undone."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from outrider.base.errors import GuardError
from outrider.base.repository import Repository
from outrider.base.text import decode, shorten
from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.explore.markdown import plain
from outrider.explore.records import REPORT_FILE
from outrider.explore.store import Store
from outrider.index.gaps import GapCheck
from outrider.index.locations import Location
from outrider.researchers.locating import locate

_MOST_REPORTS = 20  # the newest
_LARGEST_REPORT = 1024 * 1024
_SUMMARIES = (".outrider/*summary*.md", ".autospec/*summary*.md", ".autospec/reports/*.md")
_HEADING = re.compile(
    r"(?<!for )follow.?ups?\b|recommend|next steps|action items|deferred|후속 탐색 제안", re.IGNORECASE
)
_ITEM = re.compile(r" ?(?:[-*+]|\d+[.)]) +(?:\[ \] +)?(?!\[[xX]\]|~~)(.+)")
_DONE = re.compile(
    r"[(\[](?:done|fixed|resolved|shipped|merged|unverified)\b|✅|✓|[—–:-] (?:done|fixed)\W*$", re.IGNORECASE
)
_ADDING, _REMOVING = "add|implement|create|introduce|write|define|expose", "remove|delete|drop|replace|rename"
# Advice to read, check or explore asks for no change.
_CHANGE = re.compile(
    rf"(?:(?:we |you )?should |consider )?({_ADDING}|{_REMOVING}|fix|handle|validate|guard|make|move|extract|split"
    r"|merge|use|close|escape|reject|limit|cap|cache|log|retry|return|raise|wrap|pass|set|document|test|cover|stop"
    r"|update|change|refactor|support|enforce|prevent|ensure|bound|saniti[sz]e)(?:ing)?\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"`([\w./:-]{3,}?)(?:\(\)|:\d+(?:-\d+)?)?`|\b([a-z_]\w*(?=\(\))|[A-Za-z]+_\w+\b(?![./]\w))")
_CLOCK_SLACK = 2  # seconds between files that were written together


class _Advice(NamedTuple):
    text: str
    report: str
    written: float


def research(inquiry: Inquiry) -> Iterable[Proposal]:
    advice = [item for name, path in _reports(Repository.at(inquiry.root)) for item in _advice(name, path)]
    return inquiry.reading(lambda code: filter(None, (_undone(code, item) for item in advice))) if advice else []


def _reports(repository: Repository) -> Iterator[tuple[str, Path]]:
    found = [(place.folder.name, place.folder / REPORT_FILE) for place in Store(repository).places()[-_MOST_REPORTS:]]
    found += [
        (path.name, path) for glob in _SUMMARIES for path in sorted(repository.primary.glob(glob))[-_MOST_REPORTS:]
    ]
    for name, path in found:
        with suppress(GuardError):  # a link that leads out
            if path.is_file() and not repository.is_brought(path):
                yield name, repository.inside(path)


def _advice(report: str, path: Path) -> Iterator[_Advice]:
    with path.open("rb") as file:
        text = decode(file.read(_LARGEST_REPORT)).replace("\r\n", "\n")
    is_advice = False
    for line in re.sub(r"\n {2,}(?=[^\s*+-])", " ", text).split("\n"):
        if line.startswith("#"):
            is_advice = bool(_HEADING.search(line))
        elif is_advice and (item := _ITEM.match(line)) and not _DONE.search(line):
            said = plain(item[1]).replace("**", "").strip()
            if _CHANGE.match(said):
                yield _Advice(said, report, path.stat().st_mtime)


def _undone(code: Code, advice: _Advice) -> Proposal | None:
    if not (place := locate(code, advice.text)):
        return None
    proof = _proof(code, advice, place)
    if proof is None:
        return None
    detail, check = proof
    return Proposal(
        title=shorten(advice.text, 160).rstrip("."),
        evidence=f"{place.path}:{place.start}: {advice.report} recommended this, and {detail}.",
        estimated_complexity="small",
        confidence=0.7 if check else 0.5,
        gap_check=msgspec.to_builtins(check),
        why="An earlier look at this code asked for it, and nothing has come of that.",
        next_step=shorten(advice.text, 1000),
        subjects=(shorten(advice.text, 160),),
        locations=(place,),
    )


def _proof(code: Code, advice: _Advice, place: Location) -> tuple[str, GapCheck | None] | None:
    """Why it is still undone; None if it seems done."""
    verb = _CHANGE.match(advice.text)
    assert verb
    rest = advice.text[verb.end() :]
    if name := _NAME.search(rest):
        between, needle = rest[: name.start()], name[1] or name[2]
        is_object = not re.search(r"\b(?:to|in|for|of|from|on|at|into|around|when)\b", between)
        if re.search(r"\btests?\b", f"{verb[1].lower()} {between}") and not is_object:
            return None if _holders(code, needle, "test") else (f"no test names {needle}", None)
        holders = _holders(code, needle, "source", "test", "config")
        if is_object and re.fullmatch(_ADDING, verb[1].lower()):
            is_path = bool(re.search(r"/|\.\w{1,4}$", needle))
            if holders or (is_path and (code.index.root / needle).exists()):
                return None
            check = GapCheck("no-file", "", needle) if is_path else GapCheck("absent", needle, place.path)
            return f"there is still no {needle}", check
        if is_object and re.fullmatch(_REMOVING, verb[1].lower()):
            return (f"{needle} is still there", GapCheck("present", needle, holders[0])) if holders else None
    is_untouched = (code.index.root / place.path).stat().st_mtime <= advice.written + _CLOCK_SLACK
    return (f"{place.path} has not changed since", None) if is_untouched else None


def _holders(code: Code, name: str, *roles: str) -> list[str]:
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    paths = sorted(path for path in code.index.containing(name) if code.index.files[path].role in roles)
    return [path for path in paths if word.search(code.index.source(path))]


# Its findings have no rule, and their places are guessed from prose, so each needs the strongest proof.
RESEARCHER = Researcher("prior-reports", research, prior=0.9, kind="defect")
