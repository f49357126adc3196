"""What `outrider fleet status` and the dashboard show. It changes nothing, and waits out no outage."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from dbos import DBOSClient, DBOSPortableJSONSerializer
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy.exc import SQLAlchemyError

from outrider.agents.money import dollars
from outrider.base.text import shorten
from outrider.base.wording import counted, duration
from outrider.fleet.board import TASKS, Board, FleetNotice, SlotNotice, fleet_database
from outrider.fleet.campaign import notice_of
from outrider.fleet.clones import is_cloned
from outrider.fleet.records import FleetRun, Member
from outrider.fleet.store import FleetStore, clone_folder, home
from outrider.loop.statuses import Status
from outrider.loop.stopping import is_running

_SILENT_SECONDS = 10
_MOST_LISTED = 20
_KILLED = "its coordinator was killed or crashed: the same command goes on from here"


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
    key: str  # its clone's folder is named so, and its page on the dashboard


class FleetStatus(Struct, frozen=True, kw_only=True):
    database: str
    problem: str = ""  # why it could not be asked
    workers: tuple[WorkerStatus, ...] = ()
    queues: tuple[QueueStatus, ...] = (QueueStatus("visits"), QueueStatus("tasks"))
    fleets: tuple[FleetNotice, ...] = ()  # this machine's last run first
    repositories: tuple[MemberStatus, ...] = ()  # of that run


def fleet_status() -> FleetStatus:
    database, (run, members) = fleet_database(), last_run()
    found = FleetStatus(
        database=database.name,
        fleets=(replace(notice_of(run, members), coordinator="this machine"),) if run else (),
        repositories=tuple(member_status(member) for member in members if member.place is not None),
    )
    try:
        if (board := Board(database)).exists():
            return _with_board(found, board)
    except SQLAlchemyError as error:
        return replace(found, problem=database.trouble(error))
    finally:
        database.engine.dispose()
    return found


def last_run() -> tuple[FleetRun | None, list[Member]]:
    """This machine's, with its members in the list's order. A coordinator that is killed records nothing of that."""
    was_running, store = is_running(home()), FleetStore()
    run, members = store.last_run, sorted(store.members.values(), key=lambda member: member.place or 0)
    if not run or was_running or is_running(home()):  # it may have ended or begun while its records were read
        return run, members
    if run.status == Status.RUNNING:
        run = replace(run, status=Status.CRASHED, detail=run.detail or _KILLED)
    cut_off = Status.CRASHED if run.status == Status.CRASHED else Status.WAITING
    left_as = {Status.WORKING: cut_off, Status.RESTING: Status.WAITING}
    return run, [replace(member, status=left_as.get(member.status, member.status)) for member in members]


def member_status(member: Member) -> MemberStatus:
    same = {
        name: getattr(member, name) for name in ("key", "name", "status", "detail", "rounds", "proposals", "shipped")
    }
    clone = str(folder) if is_cloned(folder := clone_folder(member.key)) else None
    return MemberStatus(url=member.typed, clone=clone, tokens=member.spent, **same)


def status_lines(status: FleetStatus) -> Iterator[str]:
    yield f"Database: {status.problem or status.database}"
    for fleet in status.fleets:
        counts = ", ".join(f"{count:,} {name}" for name, count in fleet.repositories.items())
        yield f"Fleet:    {fleet.command} from {fleet.coordinator}: {fleet.status}; repositories: {counts}"
        if fleet.detail:
            yield f"          {shorten(fleet.detail, 300)}"
        tokens = f"{fleet.tokens:,} of {fleet.budget_tokens:,} tokens"
        if money := fleet.cost.in_dollars:
            tokens += f", {money}" + (f" of {dollars(fleet.budget_usd)}" if fleet.budget_usd else "")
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


def _with_board(found: FleetStatus, board: Board) -> FleetStatus:
    """What this machine knows of its own run counts for more than what that run last posted."""
    own, posted = {fleet.key: fleet for fleet in found.fleets}, board.fleets()
    fleets = (*own.values(), *(_aged(fleet, age) for fleet, age in posted if fleet.key not in own))
    # A coordinator's own worker is the same process, and has its name.
    killed = {fleet.coordinator for fleet, _ in posted if fleet.key in own and own[fleet.key].status == Status.CRASHED}
    slots = [(slot, age) for slot, _, age in board.slots() if slot.worker not in killed]
    found = replace(found, fleets=fleets, workers=tuple(_workers(slots)))
    if not posted:  # before the first fleet, DBOS may still be making its tables
        return found
    live_fleets = {fleet.key for fleet in fleets if fleet.status == Status.RUNNING}
    live_slots = {slot.key for slot, age in slots if age <= _SILENT_SECONDS}
    return replace(found, queues=_queues(board, live_fleets, live_slots))


def _aged(fleet: FleetNotice, age: float) -> FleetNotice:
    if fleet.status != Status.RUNNING or age <= _SILENT_SECONDS:
        return fleet
    repositories = {"silent" if name == Status.WORKING else name: count for name, count in fleet.repositories.items()}
    return replace(fleet, status="silent", repositories=repositories)


def _workers(slots: list[tuple[SlotNotice, float]]) -> Iterator[WorkerStatus]:
    """Each slot comes with the age of its last beat. What a silent one last said is no longer so."""
    by_worker = defaultdict(list)
    for slot, age in slots:
        by_worker[slot.worker].append((slot, age))
    for name, own in sorted(by_worker.items()):
        latest, least_age = min(own, key=lambda aged: aged[1])
        heard = [slot for slot, age in own if age <= _SILENT_SECONDS]
        tasks = tuple(TaskStatus(slot.repository, slot.task) for slot in heard if slot.task)
        is_resting = bool(heard) and all(slot.resting_for for slot in heard)
        yield WorkerStatus(
            name=name,
            status="silent" if not heard else "busy" if tasks else "resting" if is_resting else "idle",
            detail=latest.resting_for if is_resting else "",
            heard_seconds_ago=round(max(least_age, 0), 1),
            jobs=len(heard or own),
            tasks=tasks,
            agents=latest.agents,
            confined=latest.confined,
            version=latest.version,
        )


def _queues(board: Board, live_fleets: set[str], live_slots: set[str]) -> tuple[QueueStatus, ...]:
    """What was begun by a process that is gone waits for another."""
    client = DBOSClient(
        system_database_engine=board.database.engine,
        serializer=DBOSPortableJSONSerializer(),
        retry_connection_errors=False,
    )
    counts = Counter[tuple[str, bool]]()
    for workflow in client.list_workflows(queues_only=True, load_input=False, load_output=False):
        if workflow.queue_name == TASKS:
            queue, is_attended = "tasks", workflow.executor_id in live_slots
        else:
            queue, is_attended = "visits", workflow.workflow_id.partition("/")[0] in live_fleets
        counts[queue, is_attended and workflow.status == "PENDING"] += 1
    return tuple(QueueStatus(name, counts[name, False], counts[name, True]) for name in ("visits", "tasks"))
