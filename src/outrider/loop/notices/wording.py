"""What each notice says. All text from elsewhere is masked, cut short and put on one line."""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from outrider.base.config.settings import NoticeEvent
from outrider.base.errors import OutriderError
from outrider.base.text import printable, shorten, well_formed
from outrider.base.wording import counted, duration
from outrider.loop.assembly import Parts
from outrider.loop.costs import Cost
from outrider.loop.notices.records import Notice
from outrider.loop.records import Run, Sandbox
from outrider.loop.report import IssueReport
from outrider.loop.statuses import PAUSED, Status, WorkState
from outrider.tracker.questions import answering
from outrider.tracker.records import Issue

_LONGEST_LINE, _MOST_TITLES = 400, 3


def notice(event: NoticeEvent, folder: Path | None, news: str, lines: Iterable[str], **facts: Any) -> Notice:
    title = f"Outrider in {shorten(folder.resolve().name, 60)}: {news}" if folder else f"Outrider: {news}"
    message = "\n".join(_plain(line) for line in lines if line)
    repository = _plain(str(folder.resolve())) if folder else None
    return Notice(event=event, title=_plain(title), message=message, repository=repository, **facts)


def failure(command: str, folder: Path | None, error: Exception) -> Notice:
    why = str(error) if isinstance(error, OutriderError) else f"An unexpected {type(error).__name__}: {error}"
    return notice("failed", folder, f"{command} failed", [why], command=command)


def question(command: str, folder: Path, issue: Issue) -> Notice:
    lines = [
        shorten(issue.title, 120),
        f"The agent asks: {issue.open_question}",
        f"Answer it with: {answering(issue.number, str(folder))}",
    ]
    news = f"issue {issue.number} needs your answer"
    return notice("question", folder, news, lines, command=command, issue=issue.number, questions=1)


def ending(command: str, parts: Parts, run: Run) -> Notice:
    repository, sandbox = parts.bench.repository, parts.store.get(Sandbox, run.sandbox)
    report = parts.reporter.report(sandbox)
    cost, shipped = next(own.cost for own in report.runs if own.run == run.key), shipped_by(run.key, report.issues)
    questions = sum(bool(issue.question) for issue in report.issues)
    to_fix = next((issue for issue in report.issues[::-1] if issue.issue == run.issue), None)
    unfixed = to_fix if to_fix and to_fix.state != WorkState.MERGED and not to_fix.question else None
    qa = sandbox.qa if sandbox.qa and sandbox.qa.run == run.key else None
    event = event_for(run.status, has_failed=bool(unfixed or (qa and not qa.promotes)))
    next_step = "resume" if run.status in PAUSED else "status"
    lines = [
        status_line(run.status, run.detail),
        f"Issue {unfixed.issue} is not merged. {unfixed.reason}" if unfixed else "",
        *(f"Shipped issue {issue.issue}: {shorten(issue.title, 80)}" for issue in shipped[:_MOST_TITLES]),
        f"And {len(shipped) - _MOST_TITLES} more." if len(shipped) > _MOST_TITLES else "",
        f"QA: {qa.verdict}." if qa else "",
        spent_line(cost, run.seconds),
        f"Next: outrider {next_step} -C {shlex.quote(str(repository.primary))}",
    ]
    facts = {"status": run.status.value, "shipped": len(shipped), "questions": questions, "cost_usd": cost.cost_usd}
    news = headline(command, event, f"{counted(len(shipped), 'change')} shipped", questions)
    return notice(event, repository.primary, news, lines, command=command, **facts)


def trial(folder: Path) -> Notice:
    return notice("ended", folder, "this is a test", ["Notices of your runs will arrive like this."], command="doctor")


def shipped_by(run: str, issues: Iterable[IssueReport]) -> list[IssueReport]:
    return [issue for issue in issues if issue.state == WorkState.MERGED and issue.run == run]


def event_for(status: Status, has_failed: bool) -> NoticeEvent:
    if status == Status.OPERATOR_STOP:
        return "ended"
    if status in (*PAUSED, Status.MAX_UNREVIEWED):
        return "paused"
    return "failed" if has_failed or status == Status.DRAIN_FAILED else "ended"


def headline(command: str, event: NoticeEvent, result: str, questions: int) -> str:
    return f"{command} {event}, {result}" + (f", {counted(questions, 'question')} for you" if questions else "")


def status_line(status: str, detail: str) -> str:
    return f"Final status: {status}" + (f" ({shorten(detail, 300)})." if detail else ".")


def spent_line(cost: Cost, seconds: float) -> str:
    money = f" ({cost.in_dollars})" if cost.in_dollars else ""
    return f"Spent {cost.tokens:,} tokens{money} in {duration(seconds)}."


def _plain(text: str) -> str:
    return printable(shorten(well_formed(text), _LONGEST_LINE))
