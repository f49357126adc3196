"""A fleet's one summary, in Markdown."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from outrider.agents.money import dollars
from outrider.base.text import shorten
from outrider.base.wording import counted, duration
from outrider.discover.organisation.routing import family_lines
from outrider.discover.render import filed_line, finding_lines
from outrider.discover.unexamined import unexamined_notice
from outrider.explore.markdown import block, code, prose
from outrider.fleet.records import RESUMABLE
from outrider.fleet.report import FleetReport, RepositoryReport
from outrider.index.disk_files import Files
from outrider.loop.statuses import Status, WorkState
from outrider.loop.summary import questions_in_markdown, unshipped_lines
from outrider.proof.records import Evidence
from outrider.proof.table import proof_behind
from outrider.proof.wording import check_line


def summary(report: FleetReport) -> str:
    lines = [f"# Fleet {report.command}", ""]
    if report.prompt:
        lines += [f"Goal: {prose(report.prompt, 600)}", ""]
    for repository in report.repositories:
        if said := [*_findings(repository), *_work(repository), *_troubles(repository)]:
            lines += [f"## {prose(repository.name, 200)}", "", *said]
            lines += [f"Its clone is {code(repository.clone)}.", ""] if repository.clone else []
    if routes := list(_routes(report)):
        lines += ["## Routing", "", *(f"- {prose(route, 600)}" for route in routes), ""]
    return "\n".join([*lines, "## In all", "", *_table(report), "", *_status(report)]).rstrip() + "\n"


def _findings(repository: RepositoryReport) -> Iterator[str]:
    if repository.proposals and repository.clone and not repository.sandbox:
        files = Files(Path(repository.clone))
        shown = [
            "\n".join(line.text for line in finding_lines(number, proposal, files))
            for number, proposal in enumerate(repository.proposals, 1)
        ]
        yield from block("\n\n".join(shown).split("\n"), "text")
    if repository.filed:
        yield from (*(f"- {prose(filed_line(filing), 600)}" for filing in repository.filed), "")


def _work(repository: RepositoryReport) -> Iterator[str]:
    if not repository.issues:
        return
    yield from (f"On {code(repository.sandbox or '')}:", "")
    for issue in repository.issues:
        if issue.state == WorkState.MERGED and issue.proof:
            commit, title = (issue.commit or "")[:12], prose(issue.subject or issue.title, 200)
            yield f"- Issue {issue.issue} is shipped as `{commit}`: {title}. Proof: {_in_brief(issue.proof)}."
            yield from (f"  - {prose(line, 900)}" for line in _stage_lines(issue.proof))
    others = [issue for issue in repository.issues if issue.state != WorkState.MERGED and not issue.question]
    yield from (*(f"- {prose(line, 900)}" for line in unshipped_lines(others)), "")
    yield from questions_in_markdown(repository.issues, repository.clone or "")


def _stage_lines(evidence: Evidence) -> Iterator[str]:
    yield from (f"Changed expectation: {old.test}: {old.reason}" for old in evidence.expectations)
    yield from map(check_line, evidence.checks)


def _in_brief(evidence: Evidence) -> str:
    if not proof_behind(evidence).needs_a_failing_test:
        gap = ["Its gap check no longer holds."] if evidence.gap_checks else []
        return prose(" ".join([*evidence.shown, *gap]), 900).rstrip(".") or f"that of the kind {code(evidence.kind)}"
    return f"{code(shorten(', '.join(evidence.tests), 200) or evidence.command)} failed before it, and passes"


def _troubles(repository: RepositoryReport) -> Iterator[str]:
    if repository.status == Status.FAILED:
        yield from (f"Failed. {prose(repository.detail, 900)}", "")
        return
    if repository.undecided:
        yield from (f"No skeptic ruled on {counted(repository.undecided, 'proposal')}, so those are not shown.", "")
    if repository.unexamined:
        yield from (unexamined_notice(repository.unexamined), "")
    listed_above = [issue.reason for issue in repository.issues if issue.reason]
    for fault in (fault for fault in repository.faults if not any(reason in fault for reason in listed_above)):
        yield from (f"Research failed: {prose(fault, 600)}", "")
    for name, report in repository.researchers.items():
        if report.status == "failed":
            yield from (f"The researcher {code(name)} failed: {prose(report.reason, 300)}.", "")


def _routes(report: FleetReport) -> Iterator[str]:
    routing, fixed_at_home = (
        report.routing,
        {repository.name for repository in report.repositories if repository.sandbox},
    )
    yield from family_lines(routing)
    for routed in routing.routed_findings:
        if others := [
            finding.repository
            for finding in routed.sources
            if finding.repository not in (routed.target_repository, *fixed_at_home)
        ]:
            yield f"To {routed.target_repository}, from {shorten(', '.join(others), 200)}: {routed.title}"
    yield from (
        f"Not routed ({unrouted.reason}): {unrouted.repository}: {unrouted.title}"
        for unrouted in routing.unrouted_findings
    )


def _table(report: FleetReport) -> Iterator[str]:
    is_loop = report.command == "loop"
    rows = [["Repository", "Status", "Proposals", *(["Rounds", "Shipped"] if is_loop else ["Verified"]), "Tokens"]]
    rows.append(["---"] * len(rows[0]))
    for repository in report.repositories:
        shipped = sum(issue.state == WorkState.MERGED for issue in repository.issues)
        counts = (
            [repository.rounds, shipped]
            if is_loop
            else [sum(proposal.verdict == "survived" for proposal in repository.proposals)]
        )
        rows.append(
            [
                prose(repository.name, 200),
                repository.status,
                *(f"{n:,}" for n in (len(repository.proposals), *counts, repository.tokens)),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _status(report: FleetReport) -> Iterator[str]:
    counts = ", ".join(
        f"{n:,} {status}" for status, n in Counter(repository.status for repository in report.repositories).items()
    )
    detail = f" ({prose(report.detail, 900)})" if report.detail else ""
    yield f"Final status: `{report.status}`{detail}; {counts}."
    tokens = f"{report.tokens:,} of {report.budget_tokens:,} tokens"
    if money := report.cost.in_dollars:
        tokens += f", {money}" + (f" of {dollars(report.budget_usd)}" if report.budget_usd else "")
    yield from (f"Spent: {tokens}, and {duration(report.seconds)} of {report.budget_hours:g} h.", "")
    if report.status in RESUMABLE:
        yield from ("The same command goes on from here.", "")
    elif report.status != Status.DONE:
        yield from ("The same command starts with a new budget, and with those that have waited longest.", "")
    proposals = [proposal for repository in report.repositories for proposal in repository.proposals]
    if report.command == "discover" and (unverified := sum(proposal.verdict != "survived" for proposal in proposals)):
        yield f"Unverified: {counted(unverified, 'finding')}, which no agent was there to try to refute."
    if report.command == "discover" and proposals and not any(repository.filed for repository in report.repositories):
        yield "File findings with --file. Hide one for good with `outrider dismiss ID -C CLONE`."
    if shipped := next(
        (
            repository
            for repository in report.repositories
            if any(issue.state == WorkState.MERGED for issue in repository.issues)
        ),
        None,
    ):
        clone = shlex.quote(shipped.clone or "")
        yield from ("Each clone has its whole summary in `.outrider/`. To read and take its work:", "")
        yield from block([f"outrider status -C {clone}", f"outrider promote -C {clone}"], "sh")
