"""A report in words: the morning's summary in Markdown, and the lines of `status` and `fix`."""

import shlex
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from outrider.agents.money import dollars
from outrider.base.text import shorten
from outrider.base.wording import counted, duration
from outrider.explore.markdown import block, code, prose
from outrider.loop.advice import advice_lines
from outrider.loop.report import IssueReport, Report, RunReport
from outrider.loop.statuses import PAUSED, RoundPhase, SandboxState, Status, WorkState
from outrider.proof.wording import note_lines, proof_lines
from outrider.tracker.questions import answering, question_lines

_COLUMNS = ("Round", "Researchers run", "Proposals", "Issues filed", "PRs merged", "Time", "Status")
_STATES = {
    WorkState.TEST: "needs its test",
    WorkState.IMPLEMENT: "needs its change",
    WorkState.MERGE: "needs the merge gate",
}
_MOST_WAITING = 20


def summary(report: Report) -> str:
    sections = (_opening, _questions, _shipped, _shipped_earlier, _not_shipped, _status, _what_next, _elsewhere)
    return "\n".join(line for section in sections for line in section(report)).rstrip() + "\n"


def _opening(report: Report) -> Iterator[str]:
    yield from (f"# Sandbox {code(report.sandbox or '')}", "")
    loops = [run for run in report.runs_of() if run.command == "loop"]
    yield from (line for run in loops if run.prompt for line in (f"Goal: {prose(run.prompt, 600)}", ""))
    if report.rounds or loops:
        rows = [_COLUMNS, ("---",) * len(_COLUMNS), *map(_row, report.rounds)]
        yield from (*(f"| {' | '.join(row)} |" for row in rows), "")
    if report.handoff_issues:
        yield from (f"The prompt itself gave these issues: {', '.join(map(str, report.handoff_issues))}.", "")


def _questions(report: Report) -> Iterator[str]:
    if any(issue.question for issue in report.issues):
        yield from ("## Questions for you", "", *questions_in_markdown(report.issues))


def questions_in_markdown(issues: Iterable[IssueReport], folder: str = "") -> Iterator[str]:
    for issue in issues:
        if issue.question:
            yield from (f"### Issue {issue.issue}: {prose(issue.title, 200)}", "", "The agent asks:", "")
            yield from (f"> {prose(issue.question)}", "", *block([answering(issue.issue, folder)], "sh"))


def _shipped(report: Report) -> Iterator[str]:
    shipped = [issue for issue in report.issues if issue.state == WorkState.MERGED and not _is_earlier(issue, report)]
    yield from ("## Shipped" if shipped else "Nothing was shipped.", "")
    for issue in shipped:
        facts = [f"Commit `{(issue.commit or '')[:12]}`" + (f" ({prose(issue.subject)})" if issue.subject else "")]
        if issue.pr:
            facts.append(f"pull request {issue.pr}")
        if cost := cost_in_words(issue):
            facts.append(cost)
        if issue.promoted or issue.left_out:
            facts.append(review_state(issue))
        yield from (f"### Issue {issue.issue}: {prose(issue.title, 200)}", "", f"{', '.join(facts)}.", "")
        yield from block([*proof_lines(issue.proof), *note_lines(issue.proof.notes)] if issue.proof else [], "text")


def _shipped_earlier(report: Report) -> Iterator[str]:
    if earlier := [issue for issue in report.issues if issue.state == WorkState.MERGED and _is_earlier(issue, report)]:
        yield from ("## Shipped on earlier nights", "", *(f"- {prose(_shipped_line(own), 300)}" for own in earlier), "")


def _is_earlier(issue: IssueReport, report: Report) -> bool:
    return issue.run is not None and issue.run not in (run.run for run in report.runs_of())


def _shipped_line(issue: IssueReport) -> str:
    merged = f"merged as {(issue.commit or '')[:12]}"
    return f"Issue {issue.issue} ({merged}, {review_state(issue)}): {shorten(issue.title, 120)}"


def cost_in_words(issue: IssueReport) -> str:
    if not issue.cost or not issue.cost.tokens:
        return ""
    return f"{issue.cost.tokens:,} tokens" + (f" ({issue.cost.in_dollars})" if issue.cost.in_dollars else "")


def review_state(issue: IssueReport) -> str:
    """Of a change that stands."""
    if issue.promoted or issue.taken:
        return "promoted" if issue.promoted else "taken, not yet promoted"
    return "left out" if issue.left_out else "waiting"


def _not_shipped(report: Report) -> Iterator[str]:
    if others := [issue for issue in report.issues if issue.state != WorkState.MERGED and not issue.question]:
        yield from ("## Not shipped", "", *(f"- {prose(line, 900)}" for line in unshipped_lines(others)), "")


def _status(report: Report) -> Iterator[str]:
    detail = f" ({prose(report.detail, 900)})" if report.detail else ""
    yield from ("## Status", "", f"Final status: `{report.status}`{detail}.", "")
    yield from (line for spent in _spent_lines(report) for line in (spent, ""))
    if report.sandbox_state != SandboxState.OPEN:
        return
    if report.base_ahead:
        commits = counted(report.base_ahead, "commit")
        yield from (f"{code(report.base or '')} has moved on by {commits}; nothing was rebased.", "")
    if report.status in (Status.CRASHED, *PAUSED):
        yield from ("`outrider resume` goes on from here.", "")
    elif report.status in (Status.TOKEN_CAP, Status.COST_CAP, Status.TIME_CAP):
        yield from ("The same command goes on from here, with a new budget.", "")


def status_lines(report: Report) -> Iterator[str]:
    if not report.sandbox:
        yield "A loop is starting." if report.running else "No loop has run here: `outrider loop` starts one."
        return
    detail = f" ({shorten(report.detail, 600)})" if report.detail else ""
    yield f"Status:  {report.status}{detail}"
    state = (
        report.sandbox_state if report.head_sha or report.sandbox_state != SandboxState.OPEN else "its branch is gone"
    )
    yield f"Sandbox: {report.sandbox}, off {report.base} ({state})"
    if report.resume_at and report.status in (Status.WAITING, Status.CRASHED, *PAUSED):
        moment = datetime.fromisoformat(report.resume_at).astimezone()
        yield f"Goes on: at {moment:%Y-%m-%d %H:%M:%S}, after {report.waiting_for}"
    if report.rounds:
        last = report.rounds[-1]
        standing = last["status"] if last["phase"] == RoundPhase.DONE else f"at {last['phase']}"
        yield f"Round:   {last['round']} ({standing})"
    yield from _spent_lines(report)
    yield from (_shipped_line(issue) for issue in report.issues if issue.state == WorkState.MERGED)
    yield from unshipped_lines([issue for issue in report.issues if issue.state != WorkState.MERGED])
    yield from qa_lines(report)
    if report.busy_with:
        yield f"`outrider {report.busy_with}` is running."
    yield from advice_lines(report)


def fix_lines(report: Report, issue: IssueReport) -> Iterator[str]:
    if not issue.proof or issue.state != WorkState.MERGED:
        yield from unshipped_lines([issue])
        if report.detail:
            yield f"Stopped: {report.status} ({shorten(report.detail, 600)})"
        return
    commit = (issue.commit or "")[:12]
    yield f"Issue {issue.issue} is fixed by {commit} on {report.sandbox}."
    yield from [f"Subject: {issue.subject}"] if issue.subject else []
    yield from ("", *proof_lines(issue.proof), *note_lines(issue.proof.notes), "")
    yield from [f"It cost: {cost}"] if (cost := cost_in_words(issue)) else []
    yield from (f"Read it: git show {commit}", f"Take it: git cherry-pick {commit}")
    yield f"     or: outrider promote --only {issue.issue}"


def qa_lines(report: Report) -> Iterator[str]:
    if not report.qa_gate:
        return
    verdict = report.qa_gate_verdict or "not run yet"
    yield "sandbox QA: skipped (no QA config)" if verdict == "skipped" else f"sandbox QA: {verdict}"
    yield from (f"- {finding}" for finding in report.qa_blocking_findings or ())
    if report.qa_blocking_findings:
        yield f"Details: {report.qa_verdict_path}"
    if report.qa_gate_stale:
        yield "Warning: the branch has moved since, so this verdict may be stale. `outrider qa` renews it."


def state_of(issue: IssueReport) -> str:
    if issue.question:
        return "needs your answer"
    return f"{issue.state}, under way" if issue.active else _STATES.get(issue.state, issue.state)


def _row(facts: dict[str, Any]) -> tuple[str, ...]:
    ran = sum(researcher["status"] != "skipped" for researcher in facts.get("researchers", {}).values())
    total, deduped, verified = (facts.get(f"proposals_{name}", 0) for name in ("total", "after_dedup", "after_verify"))
    proposals = f"{total} (deduped to {deduped}, {verified} verified)"
    counts = (facts["round"], ran, proposals, facts["issues_filed"], facts["prs_merged"])
    return (*map(str, counts), duration(facts["seconds"]), facts["status"])


def unshipped_lines(issues: list[IssueReport]) -> Iterator[str]:
    begun = [issue for issue in issues if issue.state != WorkState.WAITING or issue.question]
    waiting = [issue for issue in issues if issue.state == WorkState.WAITING and not issue.question]
    for issue in [*begun, *waiting[:_MOST_WAITING]]:
        reason = shorten(issue.reason.partition("\n\n")[0], 500).rstrip(".")
        line = f"Issue {issue.issue} ({state_of(issue)}): {shorten(issue.title, 120).rstrip('.')}."
        if reason and not issue.question:
            line += f" {reason[:1].upper()}{reason[1:]}."
        if issue.kept_at and not issue.active:
            line += f" Its work is kept at `{issue.kept_at}`."
        yield line
        if issue.question:
            yield from question_lines(issue.issue, issue.question)
    if len(waiting) > _MOST_WAITING:
        yield f"And {len(waiting) - _MOST_WAITING} more issues wait."


def _what_next(report: Report) -> Iterator[str]:
    if report.sandbox_state != SandboxState.OPEN:
        yield from (f"This sandbox was {report.sandbox_state}.", "")
        return
    if not report.head_sha:
        return
    branch, base = shlex.quote(report.sandbox or ""), shlex.quote(report.base or "")
    yield from ("## What next", "")
    if qa := list(qa_lines(report)):
        yield from block(qa, "text")
    if report.qa_gate and report.qa_obstacle:
        yield from ("The merge instructions are withheld until QA passes: `outrider qa` runs it again.", "")
    elif any(issue.left_out or issue.state == WorkState.REVERTED for issue in report.issues):
        yield from (
            "`outrider promote` takes what waits, but not what you left out or reverted. `git merge` would.",
            "",
        )
    elif any(map(_has_a_refused_message, report.issues)):
        yield from ("Your commit-msg hook refused a message: `outrider promote` says how to go on.", "")
    elif report.unsigned:
        yield from ("To take it, run `outrider promote`, which signs the commits that could not be signed yet.", "")
        yield from block([f"git log --patch {base}..{branch}"], "sh")
    else:
        if any(facts["spec"] for facts in report.rounds):
            yield "To take it, run `outrider promote`, which leaves the rounds' specs out unless you give `--specs`."
            yield from ("With git, you get the specs too:", "")
        else:
            yield from ("To take it, run `outrider promote`, or:", "")
        yield from block([f"git log --patch {base}..{branch}", f"git switch {base} && git merge {branch}"], "sh")
    yield from ("To discard it, run `outrider discard`, or:", "")
    yield from block([f"git branch -D {branch}"], "sh")


def _has_a_refused_message(issue: IssueReport) -> bool:
    return issue.proof is not None and any(run.outcome == "refused" for run in issue.proof.hooks)


def _elsewhere(report: Report) -> Iterator[str]:
    for other in report.other_sandboxes:
        yield from (f"Still waiting on {code(other.sandbox)}: {counted(other.waiting, 'change')}.", "")


def _spent_lines(report: Report) -> Iterator[str]:
    """Each run has a budget of its own."""
    for at, run in enumerate(report.runs_of()):
        which = ", by a later `fix`" if at else ""
        yield f"Spent:   {_spent(run)}{which}."


def _spent(run: RunReport) -> str:
    money = run.cost.in_dollars
    if run.budget_usd:
        money = f"{money or dollars(0)} of {dollars(run.budget_usd)}"
    tokens = f"{run.tokens:,} of {run.budget_tokens:,} tokens" + (f" ({money})" if money else "")
    return f"{tokens}, and {duration(run.seconds)} of {run.budget_hours:g} h"
