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
from outrider.loop.once import Once
from outrider.loop.records import Run, Sandbox
from outrider.loop.report import IssueReport
from outrider.loop.statuses import PAUSED, Status, WorkState
from outrider.researchers.hunt.records import Hunted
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
        *_first_few([f"Shipped issue {issue.issue}: {shorten(issue.title, 80)}" for issue in shipped]),
        f"QA: {qa.verdict}." if qa else "",
        spent_line(cost, run.seconds),
        _next_line(next_step, repository.primary),
    ]
    facts = {"status": run.status.value, "shipped": len(shipped), "questions": questions, "cost_usd": cost.cost_usd}
    news = headline(command, event, f"{counted(len(shipped), 'change')} shipped", questions)
    return notice(event, repository.primary, news, lines, command=command, **facts)


def hunt_ending(folder: Path, found: Hunted) -> Notice:
    new = found.new_findings
    event: NoticeEvent = "failed" if found.all_failed else "ended"
    lines = [
        *_first_few([f"Reproduced: {shorten(finding.title, 80)}" for finding in new]),
        f"Reproduced, but no skeptic has ruled on: {len(found.waiting)}." if found.waiting else "",
        f"Findings may be missing, since {', '.join(found.failed)} failed." if found.failed else "",
        f"No hunter has read the code: {found.hunters.reason}." if found.hunters.status == "skipped" else "",
        f"Hunted {counted(found.areas, 'area')}, with {found.tokens:,} tokens." if found.areas else "",
        _next_line("review", folder) if found.findings else "",
    ]
    news = f"hunt {event}, {counted(len(new), 'new finding')}"
    return notice(event, folder, news, lines, command="hunt", cost_usd=found.cost_usd)


def cycle_ending(folder: Path, found: Once, is_outage: bool) -> Notice | None:
    """A scheduler may start a cycle every few minutes, so one that found nothing is no news."""
    if is_outage:
        return failure("loop", folder, OutriderError(f"Nothing is known, since {found.reason}."))
    if not found.candidates:
        return None
    lines = [
        *_first_few([f"Found: {shorten(candidate.title, 80)}" for candidate in found.candidates]),
        _next_line("issues list", folder),
    ]
    return notice("ended", folder, f"loop ended, {counted(found.filed, 'issue')} filed", lines, command="loop")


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


def _first_few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_TITLES
    return [*lines[:_MOST_TITLES], f"And {more} more."] if more > 0 else lines


def _next_line(command: str, folder: Path) -> str:
    return f"Next: outrider {command} -C {shlex.quote(str(folder.resolve()))}"


def _plain(text: str) -> str:
    return printable(shorten(well_formed(text), _LONGEST_LINE))
