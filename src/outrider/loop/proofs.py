"""A proof in words."""

import json
import re
from collections.abc import Iterator

from outrider.base.text import printable, shorten
from outrider.discover.ledger import TRAILER
from outrider.loop.gate import listed
from outrider.loop.records import HookRun, Proof


def proof_lines(proof: Proof) -> Iterator[str]:
    before = proof.before[:12]
    if proof.kind == "gap-check":
        yield f"Proof: gap check only, as no test can show this change. These held at {before}, and no longer do:"
        yield from (
            f"  {shorten(json.dumps(gap_check, ensure_ascii=False), 200)}" for gap_check in proof.gap_checks[:10]
        )
    elif proof.tests:
        yield f"Proof: Outrider saw these tests fail at {before}, and pass with this change:"
        yield from (f"  {shorten(test, 200)}" for test in proof.tests[:10])
        yield from [f"  and {len(proof.tests) - 10} more"] * (len(proof.tests) > 10)
    else:
        yield f"Proof: Outrider saw the test command fail with the new test at {before}, and pass with this change."
    if proof.failure:
        yield f"Before: {gist(proof.failure)}"
    counts = ", ".join(f"{count} {outcome}" for outcome, count in proof.counts.items())
    yield f"Suite: {counts or 'compared by exit status'} ({shorten(proof.command, 200)})"
    if proof.already_failing:
        yield f"Failing as before: {shorten(listed(proof.already_failing), 400)}"
    if proof.retired:
        yield f"Removed or skipped, as the issue retires them: {shorten(listed(proof.retired), 400)}"
    if proof.flaky:
        yield f"Flaky: {shorten(listed(proof.flaky), 400)}"
    yield f"Review: {proof.reviewer} approved" + f": {shorten(proof.review, 300)}" * bool(proof.review)
    yield from map(hook_line, proof.hooks)


def hook_line(run: HookRun) -> str:
    if run.outcome == "passed":
        return f"Your {run.name} hook passed."
    if run.outcome == "refused":
        return f"Your {run.name} hook refused its message ({run.reason})."
    return f"Your {run.name} hook was not run: {run.reason}"


def gist(failure: str) -> str:
    """The start of what the runner said of the first test."""
    first, _, message = failure.partition("\n")
    lines = [line for line in (message if "::" in first else failure).split("\n") if line.strip()]
    errors = [line for line in lines if re.match(r"E +\S|error\b|\w*Error\b|\s*Error:", line)]
    said = dict.fromkeys(re.sub(r"^E +", "", error).strip() for error in (errors or lines)[:3])
    return shorten(" ".join(said), 200)


def commit_message(number: int, title: str, proof: Proof) -> str:
    lines = [shorten(title, 100), "", *proof_lines(proof), "", f"{TRAILER}: {number}", f"Outrider-Proof: {proof.kind}"]
    return "".join(f"{printable(line)}\n" for line in lines)
