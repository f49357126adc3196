"""The latest sandbox: its run, its rounds, and each change with its diff and its proof."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from outrider.base.git import GitError
from outrider.base.secrets import masked
from outrider.loop.assembly import Parts
from outrider.loop.records import Round
from outrider.loop.report import IssueReport, Report
from outrider.loop.statuses import PAUSED, SandboxState, Status, WorkState
from outrider.loop.summary import qa_lines, state_of
from outrider.proof.wording import gist, note_lines
from outrider.tracker.questions import answering
from outrider.workbench.objects import Objects

_LONGEST_DIFF = 200_000  # characters


def tonight(parts: Parts) -> dict[str, Any]:
    found = parts.reporter.report(sandbox := parts.sandboxes.latest())
    cycles = {past.number: past.cycle for past in parts.store.all(Round, sandbox)} if sandbox else {}
    return dict(msgspec.to_builtins(found)) | {
        "rounds": [facts | {"cycle": cycles.get(facts["round"])} for facts in found.rounds],
        "issues": [_issue(parts, issue) for issue in found.issues],
        "qa": list(qa_lines(found)),
        "next": list(_next_steps(found)),
    }


def _issue(parts: Parts, issue: IssueReport) -> dict[str, Any]:
    shown = asdict(issue) | {"standing": state_of(issue)}
    if issue.question:
        shown["answer_with"] = answering(issue.issue)
    if issue.commit and issue.proof:
        shown["notes"] = list(note_lines(issue.proof.notes))
        diff = masked(_diff(parts.bench.objects.git_folder, issue.commit))  # before it is cut
        shown |= {"gist": gist(issue.proof), "diff": diff[:_LONGEST_DIFF], "is_cut": len(diff) > _LONGEST_DIFF}
    return shown


@lru_cache(maxsize=500)
def _diff(git_folder: Path, commit: str) -> str:
    """It is "" once git has pruned the commits of a discarded sandbox."""
    try:
        return Objects(git_folder).diff(f"{commit}^", commit)[: _LONGEST_DIFF + 1]
    except GitError:
        return ""


def _next_steps(found: Report) -> Iterator[tuple[str, str]]:
    if found.running:
        yield "outrider stop", "Let it finish what it has begun, and end"
    if found.running or found.sandbox_state != SandboxState.OPEN:
        return
    if found.status in (Status.CRASHED, *PAUSED):
        yield "outrider resume", "Go on from here"
    if found.qa_gate and not found.qa_gate_promote:
        yield "outrider qa", "Run QA again; it has not passed"
    elif any(issue.state == WorkState.MERGED and not issue.promoted for issue in found.issues):
        yield "outrider promote", f"Take the changes into {found.base}"
    yield "outrider discard", "Throw the sandbox away"
