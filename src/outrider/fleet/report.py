"""All that there is to say of a fleet's run. It is what `fleet discover --json` and `fleet loop --json` print."""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.discover.organisation.records import Routing
from outrider.discover.records import Filed, Proposal, Research
from outrider.discover.wire import proposal_json
from outrider.fleet.campaign import booked
from outrider.fleet.clones import is_cloned
from outrider.fleet.routing import routing_of
from outrider.fleet.store import FleetStore, clone_folder
from outrider.loop.costs import Cost, cost_of
from outrider.loop.report import IssueReport


class RepositoryReport(Struct, frozen=True, kw_only=True):
    url: str  # as it is in the list, less its login
    status: str
    proposals: tuple[Proposal, ...]
    name: str
    detail: str
    clone: str | None
    tokens: int
    researchers: dict[str, Research]  # in its last cycle
    undecided: int  # proposals of that cycle on which no skeptic ruled
    unexamined: dict[str, int]
    filed: tuple[Filed, ...]
    rounds: int
    sandbox: str | None
    head_sha: str | None
    issues: tuple[IssueReport, ...]
    faults: tuple[str, ...]  # of its last round


class FleetReport(Struct, frozen=True, kw_only=True):
    repositories: tuple[RepositoryReport, ...]
    command: str
    prompt: str
    status: str
    detail: str
    started_at: str
    seconds: float
    tokens: int
    budget_tokens: int
    budget_hours: float
    routing: Routing
    cost: Cost = Cost()
    budget_usd: float | None = None


def fleet_report(store: FleetStore) -> FleetReport:
    run, members, harvests = store.run, store.listed(), store.harvests()
    options = run.orders.options
    gathered = (
        "proposals",
        "researchers",
        "undecided",
        "unexamined",
        "filed",
        "sandbox",
        "head_sha",
        "issues",
        "faults",
    )
    repositories = (
        RepositoryReport(
            url=member.typed,
            status=member.status,
            name=member.name,
            detail=member.detail,
            clone=str(folder) if is_cloned(folder := clone_folder(member.key)) else None,
            tokens=member.spent,
            rounds=member.rounds,
            **{name: getattr(harvests[member.key], name) for name in gathered},
        )
        for member in members
    )
    return FleetReport(
        repositories=tuple(repositories),
        command=run.orders.command,
        **{name: getattr(options, name) for name in ("prompt", "budget_tokens", "budget_hours", "budget_usd")},
        **{name: getattr(run, name) for name in ("status", "detail", "started_at", "seconds")},
        tokens=sum(member.spent for member in store.members.values()),
        cost=cost_of(booked(store)),
        routing=routing_of(members, harvests, run.orders),
    )


def report_json(report: FleetReport) -> dict[str, Any]:
    """Proposals are as `discover --json` gives them."""
    repositories = [
        msgspec.to_builtins(replace(repository_report, proposals=()))
        | {"proposals": list(map(proposal_json, repository_report.proposals))}
        for repository_report in report.repositories
    ]
    whole: dict[str, Any] = msgspec.to_builtins(replace(report, repositories=()))
    return whole | {"repositories": repositories}
