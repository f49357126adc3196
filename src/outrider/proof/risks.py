"""Why one proven change deserves a closer look than another. It orders a review, and decides nothing."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from outrider.base.wording import counted, series
from outrider.index.roles import role
from outrider.proof.records import Evidence
from outrider.proof.stages import challenge
from outrider.proof.table import proof_behind

_MANY_LINES, _MANY_FILES = 40, 3  # outside tests and docs


class Risk(NamedTuple):
    weight: float  # what weakens the old tests counts most, then what the new ones leave open, then size
    reason: str


EDITED_SINCE = Risk(10, "Edited since its proof")


def risks_of(evidence: Evidence, attempts: int, changed_lines: Mapping[str, int]) -> list[Risk]:
    """Heaviest first. `attempts` are those at the change, and `changed_lines` are by path."""
    sent_back = [Risk(attempts / 2, f"Took {attempts} attempts")] if attempts > 1 else []
    return sorted([*_of_the_proof(evidence), *sent_back, *_of_the_size(changed_lines)], key=lambda risk: -risk.weight)


def lines_of_code(changed_lines: Mapping[str, int]) -> dict[str, int]:
    return {path: count for path, count in changed_lines.items() if role(path) not in ("test", "docs")}


def _of_the_proof(evidence: Evidence) -> Iterator[Risk]:
    if evidence.expectations:
        yield Risk(10, f"Changes what {counted(len(evidence.expectations), 'old test')} expected")
    if evidence.retired:
        yield Risk(10, f"Removes or skips {counted(len(evidence.retired), 'test')}")
    if hooks := [run.name for run in evidence.hooks if run.outcome == "refused"]:
        yield Risk(4, f"Your {series(hooks)} hook refused it")
    if not proof_behind(evidence).needs_a_failing_test:
        yield Risk(3, "No test failed before it")
    if unnoticed := sum(check.unnoticed for check in evidence.checks):
        yield Risk(2 + min(unnoticed, 4) / 2, f"No test noticed {counted(unnoticed, 'alteration')} of it")
    if any(check.name == challenge.NAME and check.outcome != "passed" for check in evidence.checks):
        yield Risk(1, "Not challenged")
    if evidence.flaky:
        yield Risk(1, counted(len(evidence.flaky), "flaky test"))


def _of_the_size(changed_lines: Mapping[str, int]) -> Iterator[Risk]:
    code = lines_of_code(changed_lines)
    if settings := [path for path in code if role(path) == "config"]:
        yield Risk(3, f"Changes {series(settings)}")
    if (lines := sum(code.values())) >= _MANY_LINES or len(code) >= _MANY_FILES:
        size = f"{counted(lines, 'line')} of code in {counted(len(code), 'file')}"
        yield Risk(min(1 + lines / _MANY_LINES, 6), size)
