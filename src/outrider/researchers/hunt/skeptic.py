"""Asking only what code can't check: can a user reach this, and is it meant?"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.panel import Panel, Question
from outrider.base.text import shorten
from outrider.discover.records import SEVERITIES, Proposal
from outrider.index.disk_files import Files
from outrider.researchers.hunt.checks.reproducing import Reproduced

# How often users would meet it decides the order within a severity.
CONFIDENCE_BY_REACH = {"common": 0.9, "occasional": 0.75, "rare": 0.6}
_LINES_AROUND, _LONGEST_PART = 80, 8000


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
    for place in proposal.locations:
        around = files.around(place.path, place.start)
        first, last = (around.start, around.end) if around else (place.start - 15, place.end + 15)
        first, last = max(1, first, place.start - _LINES_AROUND), min(last, place.end + _LINES_AROUND)
        yield f"==> {place.path}"
        yield from (f"{at}: {text}" for at, text in enumerate(files.excerpt(place.path, first, last), first))
