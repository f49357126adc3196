"""The notice at the end of a fleet's run."""

from outrider.base.wording import counted, series
from outrider.fleet.records import FleetRun
from outrider.fleet.report import FleetReport
from outrider.fleet.store import summary_file
from outrider.loop.notices.records import Notice
from outrider.loop.notices.wording import event_for, headline, notice, shipped_by, spent_line, status_line
from outrider.loop.statuses import Status


def ending(command: str, run: FleetRun, report: FleetReport) -> Notice:
    repositories = report.repositories
    failed = [repository.name for repository in repositories if repository.status == Status.FAILED]
    shipped = sum(len(shipped_by(run.key, repository.issues)) for repository in repositories)
    questions = sum(bool(issue.question) for repository in repositories for issue in repository.issues)
    findings = counted(sum(len(repository.proposals) for repository in repositories), "finding")
    result = f"{counted(shipped, 'change')} shipped" if report.command == "loop" else findings
    event = event_for(run.status, has_failed=len(failed) == len(repositories))
    lines = [
        status_line(run.status, run.detail),
        f"Failed: {series(failed)} ({len(failed)} of {len(repositories)})." if failed else "",
        spent_line(report.cost, report.seconds),
        f"The summary is in {summary_file()}",
    ]
    facts = {"status": run.status.value, "shipped": shipped, "questions": questions, "cost_usd": report.cost.cost_usd}
    return notice(event, None, headline(command, event, result, questions), lines, command=command, **facts)
