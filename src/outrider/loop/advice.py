"""The commands that make sense for a sandbox as it stands. Each would pass the guards that can be known beforehand."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from outrider.base.wording import counted
from outrider.loop.report import IssueReport, Report
from outrider.loop.statuses import PAUSED, SandboxState, Status


class Step(NamedTuple):
    command: str
    purpose: str


def next_steps(report: Report) -> Iterator[Step]:
    if report.running:
        yield Step("outrider stop", "Let it finish what it has begun, and end")
    if report.running or report.busy_with:
        return
    if report.sandbox_state == SandboxState.OPEN:
        yield from _for_an_open_sandbox(report)
    for other in report.other_sandboxes:
        changes = counted(other.waiting, "change")
        yield Step(f"outrider status --sandbox {shlex.quote(other.sandbox)}", f"See {changes} still waiting there")


def advice_lines(report: Report) -> Iterator[str]:
    for at, step in enumerate(next_steps(report)):
        yield f"{'' if at else 'Next:':9}{step.command}  # {step.purpose}"


def _for_an_open_sandbox(report: Report) -> Iterator[Step]:
    which = f" --sandbox {shlex.quote(report.sandbox or '')}" if report.is_older else ""
    waiting = [issue for issue in report.issues if issue.waits]
    if report.status in (Status.CRASHED, *PAUSED) and not report.is_older:
        yield Step("outrider resume", "Go on from here")
    if report.base_is_gone and waiting:
        yield Step(f"git merge {shlex.quote(report.sandbox or '')}", f"{report.base} is gone, so take it with git")
    elif report.qa_obstacle and (waiting or report.own_commits):
        has_failed = report.qa_gate_verdict and not report.qa_gate_promote
        yield Step(
            f"outrider qa{which}", "Run QA again; it has not passed" if has_failed else "Let QA see it as it is now"
        )
    elif taken := [issue for issue in waiting if issue.taken]:
        yield Step(f"outrider promote --only {_numbers(taken)}", f"Bring what you took into {report.base}")
    else:
        left_out = [issue for issue in waiting if issue.left_out]
        if len(waiting) > len(left_out) or (report.own_commits and not left_out):
            yield Step(f"outrider promote{which}", f"Bring what waits into {report.base}")
        if left_out:
            yield Step(f"outrider promote --only {_numbers(left_out)}", "Take what you left out before, after all")
    yield Step(f"outrider discard{which}", "Throw the sandbox away")


def _numbers(issues: list[IssueReport]) -> str:
    return " ".join(dict.fromkeys(str(issue.issue) for issue in issues))
