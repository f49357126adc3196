"""Starting a fleet's run or going on with it, and ending it."""

import os
import threading
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dbos import DBOS
from msgspec.structs import replace

from outrider.agents.money import require_prices
from outrider.agents.roster import Roster
from outrider.base import confinement
from outrider.base.clock import timestamp
from outrider.base.config import users_settings
from outrider.base.config.settings import Settings
from outrider.base.errors import OutriderError, UsageError
from outrider.base.files import write_view
from outrider.base.progress import Say
from outrider.discover.order import Order
from outrider.discover.tuning import Tuning
from outrider.fleet import notices
from outrider.fleet.board import Board, fleet_database
from outrider.fleet.campaign import Campaign, book_stragglers, notice_of
from outrider.fleet.coordinator import Coordinator, discard_workflows, visits_queue
from outrider.fleet.filing import file_findings
from outrider.fleet.joining import join
from outrider.fleet.listing import Source
from outrider.fleet.records import RESUMABLE, FleetRun, Member, Orders
from outrider.fleet.report import FleetReport, fleet_report
from outrider.fleet.store import FleetStore, home, summary_file
from outrider.fleet.stored_logins import remove_stored_logins
from outrider.fleet.summary import summary
from outrider.fleet.visit import Visit
from outrider.fleet.worker import Worker
from outrider.loop import sandbox as sandboxes
from outrider.loop.awake import kept_awake
from outrider.loop.database import Database, require_database
from outrider.loop.notices.notifier import Notifier
from outrider.loop.notices.records import Notice
from outrider.loop.preflight import require_a_writer, require_all, require_identity
from outrider.loop.statuses import Halt, Status
from outrider.loop.stopping import Flags, alone
from outrider.loop.workflows import hosting
from outrider.tracker.choice import require_writable

_BUSY = "A fleet is running here: wait for it, or `outrider fleet stop` it."


def coordinate(
    orders: Orders, sources: Sequence[Source], halt: threading.Event, say: Say, notifier: Notifier
) -> tuple[FleetReport, Notice]:
    """Also gives the notice of its end, which the caller may send."""
    notifier.begin(orders.options.internet)
    settings, database = users_settings(say), fleet_database()
    home().root.mkdir(mode=0o700, parents=True, exist_ok=True)
    _require_the_means(orders, settings, database, say)
    if not orders.options.internet:
        require_on_this_machine(sources)
    os.environ[confinement.LIST_VARIABLE] = orders.list_file
    flags, board = Flags(home()), Board(database, say)
    with alone(home(), _BUSY), flags.watching(halt, say), kept_awake(settings.loop.keep_awake, say):
        store = FleetStore()
        earlier = store.last_run
        run = _run_for(orders, earlier, say)
        is_resumed = bool(earlier and earlier.key == run.key)
        if earlier and not is_resumed:
            _drop(store, board, earlier)
        store.begin(run, _members(sources, store.members if is_resumed else _afresh(store.listed(), sources)))
        campaign = Campaign(store, board, sources, settings, flags, halt, say, notifier)
        # Its own researchers would override those that a repository was trusted with.
        own = Worker(database, replace(settings, researchers={}), orders.jobs, orders.options.unconfined, say, True)
        try:
            with hosting(coordinator := Coordinator(campaign)):
                with database.required():
                    join(board, f"coordinator-{run.key}", visits_queue(run.key))
                if earlier and not is_resumed:
                    board.patiently(lambda: _forget(board, earlier.key))
                board.patiently(lambda: remove_stored_logins(board, run.key, settings.fleet.takeover_sec))
                _end(campaign, coordinator.run(own))
        finally:
            flags.lower()
        found = fleet_report(store)
        write_view(summary_file(), summary(found))
        return found, notices.ending(notifier.command, store.run, found)


def _require_the_means(orders: Orders, settings: Settings, database: Database, say: Say) -> None:
    options, is_loop = orders.options, orders.command == "loop"
    Order(options.prompt, Path(), most=options.most, reach=options.reach).check()
    Tuning.from_environment()
    if is_loop or orders.file:
        require_writable(settings.tracker, options.internet)
    needs = [require_database]
    if is_loop:
        needs += [lambda: sandboxes.require_slug(options.slug or "unset"), lambda: require_identity(home().root)]
    if is_loop and orders.jobs:
        needs.append(lambda: require_a_writer(settings, Path.cwd(), say))
    if options.budget_usd and orders.jobs:
        needs.append(lambda: require_prices(Roster(settings, Path.cwd()).in_use.values()))
    if orders.jobs and (is_loop or not database.file):  # on a server, its slots also take other fleets' tasks
        needs.append(lambda: confinement.require_confinement(settings.confinement, options.unconfined))
    require_all(needs)


def require_on_this_machine(sources: Sequence[Source]) -> None:
    if far := next((source for source in sources if not source.is_on_this_machine), None):
        raise UsageError(
            f"{far.url} is on another machine, and --no-internet contacts no forge: list a clone's path, or leave "
            "--no-internet out and set discover.internet = false, which keeps research offline."
        )


def _run_for(orders: Orders, earlier: FleetRun | None, say: Say) -> FleetRun:
    def essence(given: Orders) -> tuple[str, ...]:
        return given.command, given.list_file, given.options.prompt, given.options.slug, given.options.base

    if not earlier or earlier.status not in RESUMABLE or essence(earlier.orders) != essence(orders):
        return FleetRun(key=uuid.uuid4().hex[:12], orders=orders, started_at=timestamp())
    say(f"Going on with the run of {earlier.started_at[:16].replace('T', ' ')} UTC.")
    return replace(earlier, orders=orders, status=Status.RUNNING, detail="")


def _members(sources: Sequence[Source], earlier: dict[str, Member]) -> list[Member]:
    """The list may have changed meanwhile, and what failed may have been mended."""
    found = {
        key: replace(known, place=None, status=Status.REMOVED if known.is_open else known.status)
        for key, known in earlier.items()
    }
    for place, source in enumerate(sources):
        facts: dict[str, Any] = {"url": source.url, "name": source.name, "typed": source.typed}
        member = earlier.get(source.key) or Member(key=source.key, place=place, **facts)
        if member.status in (Status.FAILED, Status.REMOVED, Status.OPERATOR_STOP):
            member = replace(member, status=Status.WAITING, detail="")
        found[source.key] = replace(member, place=place, **facts)
    return list(found.values())


def _afresh(earlier: Sequence[Member], sources: Sequence[Source]) -> dict[str, Member]:
    """All that a new run keeps of the last is who has waited longest, so that no cap always cuts off the same ones."""
    kept, listed = ("key", "url", "name", "typed", "place", "served_at"), {source.key for source in sources}
    return {
        member.key: Member(**{name: getattr(member, name) for name in kept})
        for member in earlier
        if member.key in listed
    }


def _drop(store: FleetStore, board: Board, earlier: FleetRun) -> None:
    """A run that was left unfinished. Its clones keep their issues and sandboxes, for a later run to go on with."""
    with board.database.required():
        if earlier.status in RESUMABLE and board.exists():
            book_stragglers(store, board)


def _forget(board: Board, run: str) -> None:
    board.forget(run)
    discard_workflows(run)
    DBOS.delete_queue(visits_queue(run))


def _end(campaign: Campaign, ending: Halt) -> None:
    store, board = campaign.store, campaign.board
    if ending.status not in RESUMABLE:
        for member in (listed for listed in store.listed() if listed.is_open):
            try:
                Visit(campaign, member.key).end(ending)
            except OutriderError as error:
                campaign.say(f"{member.name}: {error}")
            store.update(member.key, status=ending.status, detail="")
        file_findings(campaign)
    run = store.update_run(status=ending.status, detail=ending.detail, seconds=round(campaign.seconds, 3))
    if ending.status in RESUMABLE:
        board.attempt(lambda: board.post(notice_of(run, list(store.members.values())), is_halted=True))
    else:
        board.attempt(lambda: _forget(board, run.key))
