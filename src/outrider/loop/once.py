"""`--once`: one unattended cycle on the checkout, for an outer scheduler."""

import time
from pathlib import Path
from typing import Literal

from msgspec import Struct

from outrider.agents.workspace import Workspace
from outrider.base import process
from outrider.base.errors import OutriderError
from outrider.base.progress import Say
from outrider.base.repository import Repository
from outrider.base.text import shorten
from outrider.discover import drafting
from outrider.discover.cycle import Cycle
from outrider.discover.order import Order
from outrider.discover.records import Discovery
from outrider.discover.tuning import for_commands, setting, users_environment
from outrider.discover.wire import MOST_BYTES, read_json
from outrider.researchers.table import RESEARCHERS

_COMMAND_SECONDS = 3600


class Candidate(Struct, frozen=True):
    title: str
    body: str
    severity: str
    labels: tuple[str, ...]
    roi_score: float
    evidence: str


class Once(Struct, frozen=True):
    tier: Literal["local", "competitor"]
    proposals_seen: int
    new_candidates: int
    filed: int
    dry: bool
    reason: str
    candidates: list[Candidate]


def once(order: Order, say: Say) -> tuple[Once, bool]:
    """Also says whether it was an outage."""
    command = setting("ONCE_CYCLE_CMD")
    sources = [source for source in order.sources if order.internet or source != "internet"]
    cycle = Cycle(order._replace(sources=()) if command else order, RESEARCHERS)
    try:
        found = _by_command(cycle, command, sources, order.folder) if command else _by_researchers(cycle)
        outage = "every researcher failed" if found.all_failed else ""
    except _CycleFailed as error:
        found, outage = Discovery(), f"the cycle's command failed: {error}"
    found = cycle.file(found) if found.proposals else found
    for warning in found.warnings:
        say(warning)
    ran = sources if command else [name for name, report in found.researchers.items() if report.status != "skipped"]
    candidates = [
        Candidate(
            proposal.title,
            drafting.body(proposal),
            proposal.severity,
            drafting.labels(proposal),
            proposal.score,
            proposal.evidence,
        )
        for proposal in found.proposals
    ]
    filed = sum(filing.admission == "pass" for filing in found.filed)
    reason = f"filed {filed} of {len(candidates)} new candidates" if candidates else "no new candidates"
    if found.undecided:
        reason += f"; {found.undecided} could not be verified, and wait for a later cycle"
    reason = outage or ("no skeptic is available, so the cycle failed closed" if found.failclosed else reason)
    tier: Literal["local", "competitor"] = "competitor" if "internet" in ran else "local"
    is_dry = not candidates and not outage
    return Once(tier, found.proposals_total, len(candidates), filed, is_dry, reason, candidates), bool(outage)


class _CycleFailed(Exception):
    pass


def _by_researchers(cycle: Cycle) -> Discovery:
    cycle.index()
    return cycle.run(lambda step: None)


def _by_command(cycle: Cycle, command: str, sources: list[str], folder: Path) -> Discovery:
    with Workspace(unconfined=True) as workspace:
        answer = workspace.folder / "cycle.json"
        environment = users_environment() | for_commands(ONCE_SOURCES=",".join(sources), ONCE_OUT=str(answer))
        program = process.Program(["/bin/sh", "-c", command], Repository.at(folder).root, environment)
        deadline = time.monotonic() + _COMMAND_SECONDS
        ended = process.run(
            program, lambda line: None, scratch=workspace.folder, deadline=deadline, most_bytes=MOST_BYTES
        )
        if ended.cut or ended.status:
            how = "it did not end" if ended.cut else f"it ended with status {ended.status}"
            raise _CycleFailed(f"{how} {shorten(ended.errors[-600:], 300)}".strip())
        try:
            return cycle.take_over(read_json(answer), sources)
        except (OutriderError, ValueError) as error:
            raise _CycleFailed(error) from None
