"""The loop's named files. Each is a view of `state.db`, written again whenever that changes."""

import msgspec

from outrider.base.named_files import remove_named, write_named
from outrider.loop.qa import GATE_FILE, gate_record
from outrider.loop.records import Sandbox
from outrider.loop.report import Report, report
from outrider.loop.sandbox import MODE_FILE
from outrider.loop.site import Site
from outrider.loop.summary import summary

SUMMARY_FILE, LOOP_FILE = "explore-summary.md", "explore-loop.json"


def write_views(site: Site, sandbox: Sandbox) -> Report:
    """Needs the loop's lock."""
    sandbox = site.store.fresh(sandbox)
    found = report(site, sandbox, is_own=True)
    sandbox = msgspec.structs.replace(sandbox, head=found.head_sha or sandbox.head)
    _write(site, MODE_FILE, mode_record(sandbox) if sandbox.state == "open" else None)
    _write(site, GATE_FILE, gate_record(site, sandbox, sandbox.qa) if sandbox.qa else None)
    if found.started_at or found.qa_gate:
        _write(site, LOOP_FILE, found)
        _write(site, SUMMARY_FILE, summary(found))
    return found


def mode_record(sandbox: Sandbox) -> dict[str, str]:
    facts = {"branch": sandbox.branch, "slug": sandbox.slug, "base": sandbox.base, "head_sha": sandbox.head}
    return facts | {"created_at": sandbox.created_at}


def _write(site: Site, name: str, record: object) -> None:
    if record is None:
        remove_named(site.repository, name)
    else:
        write_named(site.repository, name, record)
