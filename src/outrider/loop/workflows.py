"""Rounds and tasks as DBOS workflows. Their checkpoints are JSON, and can be thrown away at any time."""

import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from types import GenericAlias
from typing import Any, Generic, Protocol, TypeVar

import msgspec
from dbos import DBOS, SetWorkflowID, WorkflowHandle
from dbos import error as dbos_errors
from msgspec import Struct

from outrider.base.errors import GuardError, OutriderError
from outrider.loop.branches import SandboxMissing
from outrider.loop.statuses import Halt, Status, Verdict
from outrider.loop.tasks.jobs import AnyJob, Result
from outrider.tracker.base import Unreachable

T = TypeVar("T")
Kit = TypeVar("Kit")
Receipt = TypeVar("Receipt")

ROUND, TASK = "round", "task"  # as DBOS knows them
POLL_SECONDS = 0.05


class Parcel(Struct, Generic[Kit], frozen=True):
    """A job, and what a worker on another machine needs beside it."""

    job: AnyJob
    kit: Kit


class Reply(Struct, Generic[Receipt], frozen=True):
    """A result, and what a worker on another machine gives back beside it."""

    result: Result
    receipt: Receipt | None = None


Step = Callable[[str, Callable[[], Reply[Receipt]]], Reply[Receipt]]  # runs it, unless its reply was saved


class Planner(Protocol[Kit, Receipt]):
    """Either step may be run again after a crash."""

    def plan(
        self, under_way: Collection[Parcel[Kit]], halt: Halt | None
    ) -> tuple[Sequence[Parcel[Kit]], Halt | None]: ...

    def settle(self, parcel: Parcel[Kit], reply: Reply[Receipt]) -> None: ...


class Host(Generic[Kit, Receipt]):
    """What workflows need of their process. A loop runs both kinds, a fleet's coordinator rounds, a worker tasks."""

    queue = "tasks"
    parcel_type: type[Parcel[Kit]]
    reply_type: type[Reply[Receipt]]

    def planner_for(self, turn: str) -> Planner[Kit, Receipt]:
        raise NotImplementedError

    def perform(self, parcel: Parcel[Kit], step: Step[Receipt]) -> Reply[Receipt]:
        raise NotImplementedError

    def halt(self) -> Halt | None:
        """Why no round may start anything."""
        return None

    def why_called_off(self) -> Halt | None:
        """Of a task that was cancelled."""
        return self.halt()

    def on_planned(self) -> None:
        pass

    def before_waiting(self, tasks: Collection[str]) -> None:
        """For the first of these workflows to end."""


_hosts: list[Host[Any, Any]] = []  # one at most, as DBOS is one to a process


@contextmanager
def hosting(host: Host[Any, Any]) -> Iterator[None]:
    """DBOS is to be launched within, and is shut down at the end."""
    _hosts.append(host)
    try:
        yield
    finally:
        DBOS.destroy()
        _hosts.pop()


@DBOS.workflow(name=TASK, max_recovery_attempts=None)
def _task(run: str, parcel: str) -> str:
    host = _hosts[0]
    given = msgspec.json.decode(parcel, type=host.parcel_type)
    return _text(host.perform(given, lambda name, work: _step(name, work, host.reply_type)))


@DBOS.workflow(name=ROUND, max_recovery_attempts=None)
def round_workflow(run: str, turn: str) -> str:
    """Starts tasks and settles their results, until the planner has no more."""
    host, halt = _hosts[0], None
    planner = host.planner_for(turn)
    plan_type = GenericAlias(tuple, (GenericAlias(list, host.parcel_type), Halt | None))
    running: dict[str, tuple[Parcel[Any], WorkflowHandle[str]]] = {}

    def plan() -> tuple[Sequence[Parcel[Any]], Halt | None]:
        try:
            planned = planner.plan([parcel for parcel, _ in running.values()], host.halt() or halt)
            host.on_planned()
        except Exception as error:
            return [], halt_for(error)
        return planned

    def settle() -> Halt | None:
        try:
            planner.settle(parcel, reply)
        except Exception as error:
            return halt_for(error)
        return reply.result.halt

    while True:
        parcels, why = _step("plan", plan, plan_type) if _may_plan(halt) else ([], None)
        halt = _graver(halt, why)
        for parcel in parcels:
            with SetWorkflowID(name := f"{DBOS.workflow_id}/{parcel.job.id}"):
                running[name] = parcel, DBOS.enqueue_workflow(host.queue, _task, run, _text(parcel))
        if not running:
            return _text(halt)
        host.before_waiting(running.keys())
        first = DBOS.wait_first([handle for _, handle in running.values()], polling_interval_sec=POLL_SECONDS)
        parcel, _ = running.pop(first.workflow_id)
        reply = _reply_of(first, host)
        halt = _graver(halt, _step("settle", settle, Halt | None))


def halt_in(output: str) -> Halt | None:
    """Of a round's workflow."""
    halt: Halt | None = msgspec.json.decode(output, type=Halt | None)
    return halt


def _reply_of(task: WorkflowHandle[str], host: Host[Kit, Receipt]) -> Reply[Receipt]:
    try:
        return msgspec.json.decode(task.get_result(), type=host.reply_type)
    except dbos_errors.DBOSAwaitedWorkflowCancelledError:  # by a fleet's coordinator
        if halt := host.why_called_off():
            return Reply(Result.halted(halt))
        return Reply(Result(verdict=Verdict.FAULT, reason="One worker after another was lost while it had this task."))


def _may_plan(halt: Halt | None) -> bool:
    return not halt or halt.status not in (Status.GUARD, Status.SANDBOX_MISSING, Status.ERROR, Status.TRACKER_OUTAGE)


def _graver(first: Halt | None, second: Halt | None) -> Halt | None:
    return second if not first or (second and _may_plan(first) and not _may_plan(second)) else first


def halt_for(error: Exception) -> Halt:
    if isinstance(error, Unreachable):
        return Halt(Status.TRACKER_OUTAGE, error.cause.removesuffix("."), error.until)
    if isinstance(error, GuardError):
        return Halt(Status.SANDBOX_MISSING if isinstance(error, SandboxMissing) else Status.GUARD, str(error))
    return Halt(
        Status.ERROR, str(error) if isinstance(error, OutriderError) else "".join(traceback.format_exception(error))
    )


def _step(name: str, work: Callable[[], T], kind: Any) -> T:
    saved: T = msgspec.json.decode(DBOS.run_step({"name": name}, lambda: _text(work())), type=kind)
    return saved


def _text(value: object) -> str:
    return msgspec.json.encode(value).decode()
