"""What `outrider fleet status` and the dashboard show. It changes nothing, and waits out no outage."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from dbos import DBOSClient, DBOSPortableJSONSerializer
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy.exc import SQLAlchemyError

from outrider.base.text import shorten
from outrider.base.wording import counted, duration
from outrider.fleet.board import TASKS, Board, FleetNotice, fleet_database
from outrider.fleet.campaign import notice_of
from outrider.fleet.clones import is_cloned
from outrider.fleet.store import FleetStore, clone_folder, home
from outrider.loop.statuses import Status
from outrider.loop.stopping import is_running

_SILENT_SECONDS = 10
_MOST_LISTED = 20


class TaskStatus(Struct, frozen=True):
    repository: str
    task: str


class WorkerStatus(Struct, frozen=True, kw_only=True):
    name: str
    status: str  # busy, idle, resting or silent
    detail: str  # why it rests
    heard_seconds_ago: float
    jobs: int
    tasks: tuple[TaskStatus, ...]
    agents: tuple[str, ...]
    confined: bool
    version: str


class QueueStatus(Struct, frozen=True):
    name: str
    waiting: int = 0
    running: int = 0


class MemberStatus(Struct, frozen=True, kw_only=True):
    url: str
    name: str
    status: str
    detail: str
    clone: str | None
    tokens: int
    rounds: int
    proposals: int
    shipped: int


class FleetStatus(Struct, frozen=True, kw_only=True):
    database: str
    problem: str = ""  # why it could not be asked
    workers: tuple[WorkerStatus, ...] = ()
    queues: tuple[QueueStatus, ...] = (QueueStatus("visits"), QueueStatus("tasks"))
    fleets: tuple[FleetNotice, ...] = ()  # this machine's last run first
    repositories: tuple[MemberStatus, ...] = ()  # of that run


def fleet_status() -> FleetStatus:
    database, store = fleet_database(), FleetStore()
    found = FleetStatus(database=database.name, repositories=tuple(_members(store)))
    posted: dict[str, FleetNotice] = {}
    try:
        if (board := Board(database)).exists():
            posted = {fleet_notice.key: _aged(fleet_notice, age) for fleet_notice, age in board.fleets()}
            # Before the first fleet, DBOS may still be making its tables.
            found = replace(found, workers=tuple(_workers(board)), queues=_queues(board) if posted else found.queues)
    except SQLAlchemyError as error:
        found = replace(found, problem=database.trouble(error))
    finally:
        database.engine.dispose()
    if run := store.last_run:
        status = Status.CRASHED if run.status == Status.RUNNING and not is_running(home()) else run.status
        own = replace(notice_of(run, list(store.members.values())), status=status, coordinator="this machine")
        posted = {run.key: own} | {key: fleet_notice for key, fleet_notice in posted.items() if key != run.key}
    return replace(found, fleets=tuple(posted.values()))


def status_lines(status: FleetStatus) -> Iterator[str]:
    yield f"Database: {status.problem or status.database}"
    for fleet in status.fleets:
        counts = ", ".join(f"{count:,} {name}" for name, count in fleet.repositories.items())
        yield f"Fleet:    {fleet.command} from {fleet.coordinator}: {fleet.status}; repositories: {counts}"
        tokens = f"{fleet.tokens:,} of {fleet.budget_tokens:,} tokens"
        yield f"Spent:    {tokens}, and {duration(fleet.seconds)} of {fleet.budget_hours:g} h"
    if not status.fleets:
        yield "Fleet:    none has run here"
    if not status.problem:
        yield from (
            f"Queue:    {queue.name}: {queue.waiting:,} waiting, {queue.running:,} running" for queue in status.queues
        )
        if not status.workers:
            yield "Workers:  none; `outrider worker` starts one"
    for worker in status.workers:
        state = f"silent for {duration(worker.heard_seconds_ago)}" if worker.status == "silent" else worker.status
        facts = [counted(worker.jobs, "job"), ", ".join(worker.agents) or "no agent", f"Outrider {worker.version}"]
        if not worker.confined:
            facts.append("unconfined")
        yield f"Worker:   {worker.name}: {state} ({'; '.join(facts)})"
        yield from (f"            {task.repository}: {task.task}" for task in worker.tasks)
        if worker.detail:
            yield f"            {shorten(worker.detail, 300)}"
    failed = [member for member in status.repositories if member.status == Status.FAILED]
    yield from (f"Failed:   {member.name}: {shorten(member.detail, 300)}" for member in failed[:_MOST_LISTED])
    if len(failed) > _MOST_LISTED:
        yield f"          and {len(failed) - _MOST_LISTED} more, which --json lists"


def _aged(fleet: FleetNotice, age: float) -> FleetNotice:
    return replace(fleet, status="silent") if fleet.status == Status.RUNNING and age > _SILENT_SECONDS else fleet


def _members(store: FleetStore) -> Iterator[MemberStatus]:
    for member in store.listed():
        same: dict[str, Any] = {name: getattr(member, name) for name in ("name", "status", "detail")}
        same |= {name: getattr(member, name) for name in ("rounds", "proposals", "shipped")}
        clone = str(folder) if is_cloned(folder := clone_folder(member.key)) else None
        yield MemberStatus(url=member.typed, clone=clone, tokens=member.spent, **same)


def _workers(board: Board) -> Iterator[WorkerStatus]:
    slots, ages = defaultdict(list), defaultdict(list)
    for slot, _, age in board.slots():
        slots[slot.worker].append(slot)
        ages[slot.worker].append(age)
    for name, own in sorted(slots.items()):
        tasks, age = (
            tuple(TaskStatus(slot_notice.repository, slot_notice.task) for slot_notice in own if slot_notice.task),
            min(ages[name]),
        )
        resting = all(slot_notice.resting_for for slot_notice in own)
        yield WorkerStatus(
            name=name,
            status="silent" if age > _SILENT_SECONDS else "busy" if tasks else "resting" if resting else "idle",
            detail=own[0].resting_for if resting else "",
            heard_seconds_ago=round(max(age, 0), 1),
            jobs=len(own),
            tasks=tasks,
            agents=own[0].agents,
            confined=own[0].confined,
            version=own[0].version,
        )


def _queues(board: Board) -> tuple[QueueStatus, ...]:
    client = DBOSClient(
        system_database_engine=board.database.engine,
        serializer=DBOSPortableJSONSerializer(),
        retry_connection_errors=False,
    )
    workflows = client.list_workflows(queues_only=True, load_input=False, load_output=False)
    counts = Counter(("tasks" if workflow.queue_name == TASKS else "visits", workflow.status) for workflow in workflows)
    return tuple(QueueStatus(name, counts[name, "ENQUEUED"], counts[name, "PENDING"]) for name in ("visits", "tasks"))
