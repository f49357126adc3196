"""The loop's named files. Each is a view of `state.db`, written again whenever that changes."""

from contextlib import suppress

import msgspec
from msgspec.structs import replace

from outrider.base.errors import OutriderError
from outrider.base.named_files import remove_named, write_named
from outrider.base.repository import Repository
from outrider.loop.qa import GATE_FILE, gate_record
from outrider.loop.records import Sandbox
from outrider.loop.report import Report
from outrider.loop.reporter import Reporter
from outrider.loop.sandbox import MODE_FILE
from outrider.loop.statuses import SandboxState
from outrider.loop.summary import summary

SUMMARY_FILE, LOOP_FILE = "explore-summary.md", "explore-loop.json"


def write_views(reporter: Reporter, sandbox: Sandbox) -> Report:
    """Needs the loop's lock."""
    repository, sandbox = reporter.repository, reporter.store.fresh(sandbox)
    report = reporter.report(sandbox, is_own=True)
    sandbox = replace(sandbox, head=report.head_sha or sandbox.head)
    if report.sandbox_state == SandboxState.OPEN:
        write_named(repository, MODE_FILE, mode_record(sandbox))
    else:
        remove_named(repository, MODE_FILE)
    if sandbox.qa:
        write_named(repository, GATE_FILE, gate_record(repository, sandbox, sandbox.qa))
    else:
        remove_named(repository, GATE_FILE)
    if report.started_at or report.qa_gate:
        _write_report(repository, report)
    return report


def renew_summary(repository: Repository, report: Report) -> None:
    """Only if git now tells of its changes otherwise than when it was written."""
    if report.running or report.busy_with or report.is_older:
        return
    with suppress(OSError, OutriderError, msgspec.DecodeError):  # looking must work where nothing can be written
        written = msgspec.json.decode(repository.named(LOOP_FILE).read_bytes(), type=Report)
        if written.sandbox == report.sandbox and _fates(written) != _fates(report):
            _write_report(repository, report)


def _fates(report: Report) -> object:
    return report.sandbox_state, {
        issue.commit: (issue.state, issue.promoted) for issue in report.issues if issue.commit
    }


def _write_report(repository: Repository, report: Report) -> None:
    write_named(repository, LOOP_FILE, report)
    write_named(repository, SUMMARY_FILE, summary(report))


def mode_record(sandbox: Sandbox) -> dict[str, str]:
    facts = {"branch": sandbox.branch, "slug": sandbox.slug, "base": sandbox.base, "head_sha": sandbox.head}
    return facts | {"created_at": sandbox.created_at}
