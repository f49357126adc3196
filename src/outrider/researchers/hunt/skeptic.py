"""Asking only what code can't check: can a user reach this, and is it meant?"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.panel import Panel, Question
from outrider.base import git
from outrider.base.text import decode, shorten
from outrider.discover.records import SEVERITIES, Proposal
from outrider.index.disk_files import Files
from outrider.index.locations import Location
from outrider.researchers.hunt.checks.reproducing import Reproduced

# How often users would meet it decides the order within a severity.
CONFIDENCE_BY_REACH = {"common": 0.9, "occasional": 0.75, "rare": 0.6}
_LINES_AROUND, _LINES_OF_PROSE, _LONGEST_PART = 80, 8, 8000
_COMMITS_SHOWN, _LONGEST_MESSAGE, _HISTORY_SECONDS = 3, 400, 10


class Answer(Struct):
    verdict: Literal["survived", "refuted"]
    reason: str = ""
    severity: str = ""
    reach: str = ""


def ruled_on(proposal: Proposal, seen: Reproduced | None, panel: Panel, files: Files) -> Proposal:
    """`seen` is known only of a finding that was just made. Raises AgentError."""
    found = proposal.reproduction
    assert found
    assert found.expectation
    tried = seen.mend if seen else None
    values = {
        "claim": f"{proposal.title}\n{proposal.evidence}\nExpected: {proposal.why}",
        "expectation": found.expectation,
        "test_file": found.test_file,
        "test": found.test[:_LONGEST_PART],
        "output": found.output[:_LONGEST_PART],
        "history": _history(proposal.locations[0], files),
        "is_seen_to_execute": not seen or seen.is_seen_to_execute,
        "stand_ins": seen.stand_ins if seen else [],
        "mend": files.cleaner.text(tried.diff[:_LONGEST_PART]) if tried else "",
        "mend_passes": bool(tried and tried.passes),
        "breaks": list(tried.breaks[:10]) if tried else [],
        "old_tests": tried.old_tests if tried else 0,
    }
    code = "\n".join(_code(proposal, files))
    answer, _ = panel.ask(Question("verify", "B", "read", values, code, proposal.agent, template="verify-bug"), Answer)
    usual, given = CONFIDENCE_BY_REACH["occasional"], CONFIDENCE_BY_REACH.get(answer.reach)
    return replace(
        proposal,
        verdict=answer.verdict,
        reason=shorten(files.cleaner.text(answer.reason), 1000),
        severity=next((name for name in SEVERITIES if name == answer.severity), proposal.severity),
        confidence=round(proposal.confidence - usual + given, 3) if seen and given else proposal.confidence,
    )


def _code(proposal: Proposal, files: Files) -> Iterator[str]:
    shown = set[tuple[str, int]]()
    for place in proposal.locations:
        if (place.path, place.start) in shown:
            continue
        around = files.around(place.path, place.start)
        first, last = (
            (around.start, around.end) if around else (place.start - _LINES_OF_PROSE, place.end + _LINES_OF_PROSE)
        )
        first, last = max(1, first, place.start - _LINES_AROUND), min(last, place.end + _LINES_AROUND)
        shown.update((place.path, line) for line in range(first, last + 1))
        yield f"==> {place.path}"
        yield from (f"{at}: {text}" for at, text in enumerate(files.excerpt(place.path, first, last), first))


def _history(place: Location, files: Files) -> list[str]:
    """The last commits that changed the accused line. Their messages often say whether it is meant."""
    asked = ("log", f"-{_COMMITS_SHOWN}", "--no-patch", "--format=%h %B%x00", f"-L{place.start},+1:{place.path}")
    try:
        log = git.Command(files.root, *asked, shielded=True).output(seconds=_HISTORY_SECONDS)
    except git.GitError:  # as in a partial clone
        return []
    return [shorten(files.cleaner.text(text), _LONGEST_MESSAGE) for text in decode(log).split("\0") if text.strip()]
