"""Rounds and tasks as DBOS workflows. Their checkpoints are JSON, and can be thrown away at any time."""

import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, NamedTuple, Protocol, TypeVar

import msgspec
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID, WorkflowHandle
from sqlalchemy.exc import SQLAlchemyError

from outrider.base.errors import GuardError, OutriderError
from outrider.loop.crew import Crew
from outrider.loop.records import Run
from outrider.loop.sandbox import SandboxMissing
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import OUTAGE, AnyJob, Halt, Result
from outrider.loop.tasks.performing import perform
from outrider.tracker.base import Unreachable

T = TypeVar("T")

_QUEUE, _POLL_SECONDS = "tasks", 0.05


class Planner(Protocol):
    """Either step may be run again after a crash."""

    def plan(self, running: Collection[str], halt: Halt | None) -> tuple[Sequence[AnyJob], Halt | None]: ...

    def settle(self, job: Any, result: Result) -> None: ...


class Host(NamedTuple):
    """What workflows need of the process that they run in."""

    site: Site
    crew: Crew
    planner_for: Callable[[str], Planner]
    on_change: Callable[[], None]


_hosts: dict[str, Host] = {}  # by run


@DBOS.workflow(name="task", max_recovery_attempts=None)
def _task(run: str, job: str) -> str:
    host = _hosts[run]
    result = perform(
        host.site, host.crew, msgspec.json.decode(job, type=AnyJob), lambda name, work: _step(name, work, Result)
    )
    return _text(result)


@DBOS.workflow(name="round", max_recovery_attempts=None)
def _round(run: str, turn: str) -> str:
    """Starts tasks and settles their results, until the planner has no more."""
    host, halt = _hosts[run], None
    planner = host.planner_for(turn)
    running: dict[str, tuple[AnyJob, WorkflowHandle[str]]] = {}

    def plan() -> tuple[Sequence[AnyJob], Halt | None]:
        try:
            stop = Halt("operator_stop") if host.site.halt.is_set() else None
            planned = planner.plan([job.id for job, _ in running.values()], stop or halt)
            host.on_change()
        except Exception as error:
            return [], _halt_for(error)
        return planned

    def settle() -> Halt | None:
        try:
            planner.settle(job, result)
        except Exception as error:
            return _halt_for(error)
        return result.halt

    while True:
        jobs, why = _step("plan", plan, tuple[list[AnyJob], Halt | None]) if _may_plan(halt) else ([], None)
        halt = _graver(halt, why)
        for job in jobs:
            with SetWorkflowID(name := f"{DBOS.workflow_id}/{job.id}"):
                running[name] = job, DBOS.enqueue_workflow(_QUEUE, _task, run, _text(job))
        if not running:
            return _text(halt)
        DBOS.wake_queue(_QUEUE)
        first = DBOS.wait_first([handle for _, handle in running.values()], polling_interval_sec=_POLL_SECONDS)
        job, _ = running.pop(first.workflow_id)
        result = msgspec.json.decode(first.get_result(), type=Result)
        halt = _graver(halt, _step("settle", settle, Halt | None))


def _may_plan(halt: Halt | None) -> bool:
    return not halt or halt.status not in ("guard", "sandbox_missing", "error", OUTAGE)


def _graver(first: Halt | None, second: Halt | None) -> Halt | None:
    return second if not first or (second and _may_plan(first) and not _may_plan(second)) else first


def _halt_for(error: Exception) -> Halt:
    if isinstance(error, Unreachable):
        return Halt(OUTAGE, str(error).rpartition(": ")[0] or str(error), error.until)
    if isinstance(error, GuardError):
        return Halt("sandbox_missing" if isinstance(error, SandboxMissing) else "guard", str(error))
    return Halt("error", str(error) if isinstance(error, OutriderError) else "".join(traceback.format_exception(error)))


def _step(name: str, work: Callable[[], T], kind: Any) -> T:
    saved: T = msgspec.json.decode(DBOS.run_step({"name": name}, lambda: _text(work())), type=kind)
    return saved


def _text(value: object) -> str:
    return msgspec.json.encode(value).decode()


class Engine:
    def __init__(self, run: str) -> None:
        self._run = run

    def recovered(self, serial: int) -> WorkflowHandle[str] | None:
        """The workflow that was under way when the process died. Launching has started it again."""
        name = f"{self._run}-{serial}"
        return DBOS.retrieve_workflow(name) if DBOS.get_workflow_status(name) else None

    def start(self, serial: int, turn: str) -> WorkflowHandle[str]:
        if earlier := DBOS.list_workflows(load_input=False, load_output=False):
            DBOS.delete_workflows([each.workflow_id for each in earlier])
        with SetWorkflowID(f"{self._run}-{serial}"):
            return DBOS.start_workflow(_round, self._run, turn)

    def outcome(self, handle: WorkflowHandle[str]) -> Halt | None:
        halt: Halt | None = msgspec.json.decode(handle.get_result(polling_interval_sec=_POLL_SECONDS), type=Halt | None)
        return halt


@contextmanager
def engine(host: Host, run: Run) -> Iterator[Engine]:
    """Each run and version has its own database. Without one, unfinished tasks are queued again from `state.db`."""
    folder, name = host.site.folder, f"workflows-{run.key}-{version('outrider')}.db"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def forget(but: str = "") -> None:
        for path in folder.glob("workflows-*"):
            if not (but and path.name.startswith(but)):
                path.unlink()

    def launch() -> None:
        config: DBOSConfig = {
            "name": "outrider",
            "system_database_url": f"sqlite:///{folder / name}",
            "application_version": version("outrider"),
            "serializer": DBOSPortableJSONSerializer(),
            "max_executor_threads": 2 * run.options.jobs + 4,  # else their number creeps up, and each keeps memory
            "log_level": "CRITICAL",
        }
        DBOS(config=config)
        DBOS.launch()
        DBOS.register_queue(_QUEUE, worker_concurrency=run.options.jobs)

    forget(but=name)
    _hosts[run.key] = host
    try:
        try:
            launch()
        except SQLAlchemyError:  # it was killed while it made its tables
            DBOS.destroy()
            forget()
            launch()
        yield Engine(run.key)
    finally:
        DBOS.destroy()
        del _hosts[run.key]
    forget()
