"""Rounds and tasks as DBOS workflows. Their checkpoints are JSON, and can be thrown away at any time."""

import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

import msgspec
from dbos import DBOS, SetWorkflowID, WorkflowHandle
from dbos import error as dbos_errors

from outrider.base.errors import GuardError, OutriderError
from outrider.loop.sandbox import SandboxMissing
from outrider.loop.tasks.jobs import OUTAGE, AnyJob, Halt, Result
from outrider.loop.tasks.performing import Step
from outrider.tracker.base import Unreachable

T = TypeVar("T")

ROUND, TASK = "round", "task"  # as DBOS knows them
POLL_SECONDS = 0.05


class Planner(Protocol):
    """Either step may be run again after a crash."""

    def plan(self, under_way: Collection[AnyJob], halt: Halt | None) -> tuple[Sequence[AnyJob], Halt | None]: ...

    def settle(self, job: Any, result: Result) -> None: ...


class Host:
    """What workflows need of their process. A loop runs both kinds, a fleet's coordinator rounds, a worker tasks."""

    queue = "tasks"

    def planner_for(self, turn: str) -> Planner:
        raise NotImplementedError

    def perform(self, job: AnyJob, step: Step) -> Result:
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


_hosts: list[Host] = []  # one at most, as DBOS is one to a process


@contextmanager
def hosting(host: Host) -> Iterator[None]:
    """DBOS is to be launched within, and is shut down at the end."""
    _hosts.append(host)
    try:
        yield
    finally:
        DBOS.destroy()
        _hosts.pop()


@DBOS.workflow(name=TASK, max_recovery_attempts=None)
def _task(run: str, job: str) -> str:
    return _text(_hosts[0].perform(msgspec.json.decode(job, type=AnyJob), lambda name, work: _step(name, work, Result)))


@DBOS.workflow(name=ROUND, max_recovery_attempts=None)
def round_workflow(run: str, turn: str) -> str:
    """Starts tasks and settles their results, until the planner has no more."""
    host, halt = _hosts[0], None
    planner = host.planner_for(turn)
    running: dict[str, tuple[AnyJob, WorkflowHandle[str]]] = {}

    def plan() -> tuple[Sequence[AnyJob], Halt | None]:
        try:
            planned = planner.plan([job for job, _ in running.values()], host.halt() or halt)
            host.on_planned()
        except Exception as error:
            return [], halt_for(error)
        return planned

    def settle() -> Halt | None:
        try:
            planner.settle(job, result)
        except Exception as error:
            return halt_for(error)
        return result.halt

    while True:
        jobs, why = _step("plan", plan, tuple[list[AnyJob], Halt | None]) if _may_plan(halt) else ([], None)
        halt = _graver(halt, why)
        for job in jobs:
            with SetWorkflowID(name := f"{DBOS.workflow_id}/{job.id}"):
                running[name] = job, DBOS.enqueue_workflow(host.queue, _task, run, _text(job))
        if not running:
            return _text(halt)
        host.before_waiting(running.keys())
        first = DBOS.wait_first([handle for _, handle in running.values()], polling_interval_sec=POLL_SECONDS)
        job, _ = running.pop(first.workflow_id)
        result = _result_of(first, host)
        halt = _graver(halt, _step("settle", settle, Halt | None))


def halt_in(output: str) -> Halt | None:
    """Of a round's workflow."""
    halt: Halt | None = msgspec.json.decode(output, type=Halt | None)
    return halt


def _result_of(task: WorkflowHandle[str], host: Host) -> Result:
    try:
        return msgspec.json.decode(task.get_result(), type=Result)
    except dbos_errors.DBOSAwaitedWorkflowCancelledError:  # by a fleet's coordinator
        if halt := host.why_called_off():
            return Result(verdict="halted", halt=halt)
        return Result(verdict="fault", reason="One worker after another was lost while it had this task.")


def _may_plan(halt: Halt | None) -> bool:
    return not halt or halt.status not in ("guard", "sandbox_missing", "error", OUTAGE)


def _graver(first: Halt | None, second: Halt | None) -> Halt | None:
    return second if not first or (second and _may_plan(first) and not _may_plan(second)) else first


def halt_for(error: Exception) -> Halt:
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
