"""A merged change's evidence: as a record, and in words."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from outrider.base.text import printable, shorten
from outrider.proof.kinds.no_failing_test import GAP_CHECK
from outrider.proof.no_worse import Passed
from outrider.proof.protocol import Proof
from outrider.proof.records import Check, Evidence, HookRun, Progress
from outrider.proof.refusal import listed
from outrider.proof.stages import honest_runner
from outrider.proof.table import proof_behind
from outrider.workbench.comparing import new_tests, regressions

_MOST_LISTED = 200
_AUTHORS = {"test": "Note on the test", "implement": "Note on the change", "challenge": "Note by the challenger"}


def evidence_of(proof: Proof, progress: Progress, passed: Passed, command: str) -> Evidence:
    """`passed` is the run of the whole suite."""
    before, after = passed.before, passed.after
    worse, flaky = (
        regressions(before, after, lambda test: False),
        tuple(dict.fromkeys([*progress.flaky, *passed.flaky])),
    )
    failing = [test for test in after.having("failed", "broken") if test not in flaky]
    gap_checks = () if proof.needs_a_failing_test else progress.gap_checks
    return Evidence(
        kind=GAP_CHECK if gap_checks else proof.evidence_kind,
        before=progress.base,
        command=command,
        tests=progress.proving,
        failure=progress.failure,
        gap_checks=gap_checks,
        added=tuple(new_tests(before, after)),
        counts=dict(Counter[str](case.outcome for case in (after.cases or {}).values()).most_common()),
        flaky=flaky,
        retired=(*worse.vanished, *worse.skipped),
        already_failing=tuple(failing[:_MOST_LISTED]),
        reviewer=progress.reviewer,
        review=progress.review,
        shown=progress.shown,
        checks=tuple(honest_runner.with_the_whole_run(check, passed.why_not_planted) for check in progress.checks),
        expectations=progress.expectations,
        notes=progress.notes,
    )


def proof_lines(evidence: Evidence) -> Iterator[str]:
    yield from proof_behind(evidence).describe(evidence)
    if evidence.failure:
        yield f"Before: {gist(evidence)}"
    counts = ", ".join(f"{count} {outcome}" for outcome, count in evidence.counts.items())
    yield f"Suite: {counts or 'compared by exit status'} ({shorten(evidence.command, 200)})"
    if evidence.gated_with:
        yield f"That run also had the changes for these issues: {', '.join(map(str, evidence.gated_with))}"
    if evidence.already_failing:
        yield f"Failing as before: {shorten(listed(evidence.already_failing), 400)}"
    if evidence.retired:
        yield f"Removed or skipped, as the issue retires them: {shorten(listed(evidence.retired), 400)}"
    if evidence.flaky:
        yield f"Flaky: {shorten(listed(evidence.flaky), 400)}"
    yield from (f"Changed expectation: {shorten(old.test, 200)}: {old.reason}" for old in evidence.expectations)
    yield from map(check_line, evidence.checks)
    if evidence.review:
        yield f"Review: {evidence.reviewer} approved: {shorten(evidence.review, 300)}"
    else:
        yield f"Review: {evidence.reviewer} approved"
    yield from map(hook_line, evidence.hooks)


def check_line(check: Check) -> str:
    return f"{check.name.capitalize()}: {shorten(check.found, 800)}"


def hook_line(run: HookRun) -> str:
    if run.outcome == "passed":
        return f"Your {run.name} hook passed."
    if run.outcome == "refused":
        return f"Your {run.name} hook refused its message ({run.reason})."
    return f"Your {run.name} hook was not run: {run.reason}"


def gist(evidence: Evidence) -> str:
    """Of what the runner said: its errors, or else the start of a test's message or the end of the output."""
    lines = [line for line in evidence.failure.split("\n") if line.strip() and line not in evidence.tests]
    errors = [line for line in lines if re.match(r"E +\S|error\b|[\w.]*(Error|Exception)\b|\s*Error:", line)]
    said = dict.fromkeys(
        re.sub(r"^E +", "", line).strip() for line in errors[:3] or (lines[:3] if evidence.tests else lines[-3:])
    )
    return shorten(" ".join(said), 200)


def note_lines(notes: Mapping[str, str]) -> Iterator[str]:
    """Each begins with Outrider's words, so that no agent can write a trailer or a line of the proof."""
    return (f"{_AUTHORS[role]}: {shorten(note, 1000)}" for role, note in notes.items() if note)


def commit_message(subject: str, evidence: Evidence, issues_trailer: str) -> str:
    notes = [line for note in note_lines(evidence.notes) for line in (note, "")]
    lines = [shorten(subject, 100), "", *notes, *proof_lines(evidence), ""]
    return "".join(f"{printable(line)}\n" for line in [*lines, issues_trailer, f"Outrider-Proof: {evidence.kind}"])
