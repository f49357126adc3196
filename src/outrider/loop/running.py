"""The loop itself: one round after another, until there is a reason to stop."""

import ctypes
import gc
import time
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime

from dbos import DBOS

from outrider.agents.saved import SavedAnswers
from outrider.base.clock import timestamp
from outrider.discover.ledger import Ledger
from outrider.loop.assembly import Parts
from outrider.loop.branches import SandboxMissing
from outrider.loop.crew import Crew
from outrider.loop.drain import Drain
from outrider.loop.engine import Engine, engine
from outrider.loop.landing import Landing
from outrider.loop.notices.notifier import Notifier
from outrider.loop.notices.wording import question
from outrider.loop.qa import run_qa
from outrider.loop.records import Run, Sandbox, Work
from outrider.loop.recovery import clean_up
from outrider.loop.rounds import RoundPlanner, begin_round, reason_for_no_round, unfinished_round
from outrider.loop.statuses import PAUSED, Halt, Status
from outrider.loop.stopping import Flags
from outrider.loop.tasks.jobs import Result
from outrider.loop.tasks.performing import Performer
from outrider.loop.views import write_views
from outrider.loop.waiting import review_cap
from outrider.loop.watch import Limits, Watch
from outrider.loop.workflows import Host, Parcel, Planner, Reply, Step
from outrider.tracker.records import Issue

# They were true of the process that died, and this one finds them out for itself.
_PASSING = (
    Status.OPERATOR_STOP,
    Status.AGENTS_UNAVAILABLE,
    Status.TOKEN_CAP,
    Status.COST_CAP,
    Status.TIME_CAP,
    Status.SANDBOX_MISSING,
)
_WAITED_OUT = (Status.USAGE_LIMIT, Status.TRACKER_OUTAGE)


def planner_of(parts: Parts, run: Run, limits: Limits, turn: str, notifier: Notifier) -> RoundPlanner | Drain:
    def on_question(issue: Issue) -> None:
        notifier.send(question(notifier.command, parts.bench.repository.primary, issue))

    store, refs, tracker, branches, say = parts.store, parts.refs, parts.tracker, parts.branches, parts.say
    settings, sandbox = parts.bench.settings, store.get(Sandbox, run.sandbox)
    landing = Landing(store, refs, tracker, branches, say, run, sandbox)
    drain = Drain(store, refs, tracker, branches, landing, settings.loop, say, run, sandbox, limits, turn, on_question)
    if run.options.command != "loop":
        return drain
    return RoundPlanner(store, tracker, branches, drain, settings, say, run, sandbox, limits, turn)


class _WithoutKits:
    """Tasks that run in this process need nothing beside their jobs."""

    def __init__(self, planner: RoundPlanner | Drain) -> None:
        self._planner = planner

    def plan(
        self, under_way: Collection[Parcel[None]], halt: Halt | None
    ) -> tuple[Sequence[Parcel[None]], Halt | None]:
        jobs, halt = self._planner.plan([parcel.job for parcel in under_way], halt)
        return [Parcel(job, None) for job in jobs], halt

    def settle(self, parcel: Parcel[None], reply: Reply[None]) -> None:
        self._planner.settle(parcel.job, reply.result)


class Loop(Host[None, None]):
    parcel_type, reply_type = Parcel[None], Reply[None]

    def __init__(self, parts: Parts, crew: Crew, run: Run, flags: Flags, notifier: Notifier) -> None:
        self._notifier = notifier
        self._parts, self._store, self._bench, self._run = parts, parts.store, parts.bench, run
        self._sandbox = parts.store.get(Sandbox, run.sandbox)
        self._watch = Watch(parts.store, parts.bench.halt, crew, run, flags)
        self._performer = Performer(parts.bench, parts.refs, crew, parts.say)
        self._has_rounds = run.options.command == "loop"
        self._most_unreviewed = parts.bench.settings.loop.max_unreviewed

    def run(self) -> Run:
        parts, store, bench, sandbox, options = self._parts, self._store, self._bench, self._sandbox, self._run.options
        with self._watch:
            try:
                store.update(sandbox, head=parts.branches.head(sandbox))
                clean_up(bench, parts.refs, parts.say, {work.task for work in store.all(Work, sandbox)})
                with engine(bench.repository.loop_folder, self._run, self) as workflows:
                    ending = self._go_on(workflows)
            except SandboxMissing as error:
                ending = Halt(Status.SANDBOX_MISSING, str(error))
            bench.close_view()
            if options.qa_gate and ending.status != Status.SANDBOX_MISSING:
                run_qa(store, parts.branches, bench, parts.say, sandbox, options.pass_on_partial)
        self._watch.beat()
        return end_run(parts, self._run, ending)

    def planner_for(self, turn: str) -> Planner[None, None]:
        return _WithoutKits(planner_of(self._parts, self._run, self._watch, turn, self._notifier))

    def perform(self, parcel: Parcel[None], step: Step[None]) -> Reply[None]:
        def checkpoint(name: str, work: Callable[[], Result]) -> Result:
            return step(name, lambda: Reply(work())).result

        return Reply(self._performer.perform(parcel.job, checkpoint))

    def halt(self) -> Halt | None:
        return Halt(Status.OPERATOR_STOP) if self._bench.halt.is_set() else None

    def on_planned(self) -> None:
        self._show()

    def before_waiting(self, tasks: Collection[str]) -> None:
        DBOS.wake_queue(self.queue)

    def _go_on(self, workflows: Engine) -> Halt:
        while True:
            run = self._store.fresh(self._run)
            if not (handle := (recovered := workflows.recovered(run.workflows))):
                if ending := self._reason_to_stop() or self._pause(run):
                    return ending
                self._parts.branches.head(self._sandbox)
                handle = workflows.start(run.workflows, self._turn(run))
            halt = workflows.outcome(handle)
            self._bench.objects.close()
            _release_memory()
            if halt and halt.status in _WAITED_OUT:
                moment = halt.until or time.time() + self._bench.settings.loop.failed_drain_wait_sec
                until = timestamp(datetime.fromtimestamp(moment, UTC))
                self._store.update(run, resume_at=until, waiting_for=halt.detail)
            self._store.update(run, workflows=run.workflows + 1)
            if halt and halt.status not in _WAITED_OUT and not (recovered and halt.status in _PASSING):
                return halt
            if not halt and not self._has_rounds:
                return self._drained()

    def _turn(self, run: Run) -> str:
        if not self._has_rounds:
            return run.key
        return begin_round(self._store, self._parts.branches, self._parts.say, run, self._sandbox, self._watch).key

    def _reason_to_stop(self) -> Halt | None:
        if self._watch.is_stopping:
            return Halt(Status.OPERATOR_STOP)
        own = reason_for_no_round(self._store, self._parts.refs, self._run, self._sandbox, self._most_unreviewed)
        return own if own and own.status == Status.ROUND_CAP else self._watch.cap() or own

    def _pause(self, run: Run) -> Halt | None:
        if not run.resume_at:
            return None
        if (until := datetime.fromisoformat(run.resume_at).timestamp()) > time.time():
            self._parts.say(f"Waiting until {datetime.fromtimestamp(until):%Y-%m-%d %H:%M:%S}: {run.waiting_for}.")
            self._show()
        self._watch.wait(until)
        if not (ending := self._reason_to_stop()):
            self._store.update(run, resume_at=None, waiting_for="")
        return ending

    def _drained(self) -> Halt:
        if self._watch.is_stopping:
            return Halt(Status.OPERATOR_STOP)
        if any(work.set_aside_in == self._run.key for work in self._store.all(Work, self._sandbox)):
            return Halt(Status.DRAIN_FAILED)
        return review_cap(self._store, self._parts.refs, self._sandbox, self._most_unreviewed) or Halt(Status.DRAINED)

    def _show(self) -> None:
        write_views(self._parts.reporter, self._sandbox)


def end_run(parts: Parts, run: Run, ending: Halt) -> Run:
    sandbox = parts.store.get(Sandbox, run.sandbox)
    Ledger(parts.tracker).refresh()
    if run.options.command == "loop" and (current := unfinished_round(parts.store, sandbox)):
        parts.store.update(current, status=ending.status)
    run = parts.store.update(run, status=ending.status, detail=ending.detail)
    if ending.status not in PAUSED:
        SavedAnswers(parts.bench.repository, run.key).forget()
    write_views(parts.reporter, sandbox)
    return run


def _release_memory() -> None:
    """The command line makes collections rare, and glibc keeps for each thread what indexing has freed."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
