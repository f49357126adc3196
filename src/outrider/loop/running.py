"""The loop itself: one round after another, until there is a reason to stop."""

import ctypes
import gc
import time
from collections.abc import Collection
from datetime import UTC, datetime

from dbos import DBOS

from outrider.agents.saved import SavedAnswers
from outrider.base.clock import timestamp
from outrider.discover.ledger import Ledger
from outrider.loop import sandbox as sandboxes
from outrider.loop.crew import Crew
from outrider.loop.drain import Drain
from outrider.loop.engine import Engine, engine
from outrider.loop.qa import run_qa
from outrider.loop.records import PAUSED, Run, Sandbox, Work
from outrider.loop.recovery import clean_up
from outrider.loop.rounds import RoundPlanner, begin_round, reason_for_no_round, unfinished_round
from outrider.loop.site import Site
from outrider.loop.stopping import Flags
from outrider.loop.taken import review_cap
from outrider.loop.tasks.jobs import OUTAGE, AnyJob, Halt, Result
from outrider.loop.tasks.performing import Step, perform
from outrider.loop.views import write_views
from outrider.loop.watch import Watch
from outrider.loop.workflows import Host, Planner

# They were true of the process that died, and this one finds them out for itself.
_PASSING = ("operator_stop", "agents_unavailable", "token_cap", "time_cap", "sandbox_missing")
_WAITED_OUT = ("usage_limit", OUTAGE)


class Loop(Host):
    def __init__(self, site: Site, crew: Crew, run: Run, flags: Flags) -> None:
        self._site, self._store, self._crew, self._run = site, site.store, crew, run
        self._sandbox = site.store.get(Sandbox, run.sandbox)
        self._watch = Watch(site, crew, run, flags)
        self._has_rounds = run.options.command == "loop"

    def run(self) -> Run:
        site = self._site
        with self._watch:
            try:
                site.store.update(self._sandbox, head=sandboxes.head_of(site, self._sandbox))
                clean_up(site, self._sandbox)
                with engine(site, self._run, self) as workflows:
                    ending = self._go_on(workflows)
            except sandboxes.SandboxMissing as error:
                ending = Halt("sandbox_missing", str(error))
            site.close_view()
            if self._run.options.qa_gate and ending.status != "sandbox_missing":
                run_qa(site, self._sandbox, self._run.options.pass_on_partial)
        return self._end(ending)

    def planner_for(self, turn: str) -> Planner:
        return (RoundPlanner if self._has_rounds else Drain)(self._site, self._run, self._watch, turn)

    def perform(self, job: AnyJob, step: Step) -> Result:
        return perform(self._site, self._crew, job, step)

    def halt(self) -> Halt | None:
        return Halt("operator_stop") if self._site.halt.is_set() else None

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
                sandboxes.head_of(self._site, self._sandbox)
                handle = workflows.start(run.workflows, self._turn(run))
            halt = workflows.outcome(handle)
            _release_memory()
            if halt and halt.status in _WAITED_OUT:
                moment = halt.until or time.time() + self._site.settings.loop.failed_drain_wait_sec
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
        return begin_round(self._site, run, self._sandbox, self._watch).key

    def _reason_to_stop(self) -> Halt | None:
        if self._watch.is_stopping:
            return Halt("operator_stop")
        own = reason_for_no_round(self._site, self._run, self._sandbox)
        return own if own and own.status == "round_cap" else self._watch.cap() or own

    def _pause(self, run: Run) -> Halt | None:
        if not run.resume_at:
            return None
        if (until := datetime.fromisoformat(run.resume_at).timestamp()) > time.time():
            self._site.say(f"Waiting until {datetime.fromtimestamp(until):%Y-%m-%d %H:%M:%S}: {run.waiting_for}.")
            self._show()
        self._watch.wait(until)
        if not (ending := self._reason_to_stop()):
            self._store.update(run, resume_at=None, waiting_for="")
        return ending

    def _drained(self) -> Halt:
        if self._watch.is_stopping:
            return Halt("operator_stop")
        is_failed = any(work.set_aside_in == self._run.key for work in self._store.all(Work, self._sandbox))
        return Halt("drain_failed") if is_failed else review_cap(self._site, self._sandbox) or Halt("drained")

    def _show(self) -> None:
        write_views(self._site, self._sandbox)

    def _end(self, ending: Halt) -> Run:
        self._watch.beat()
        return end_run(self._site, self._run, ending)


def end_run(site: Site, run: Run, ending: Halt) -> Run:
    sandbox = site.store.get(Sandbox, run.sandbox)
    Ledger(site.tracker).refresh()
    if current := run.options.command == "loop" and unfinished_round(site, sandbox):
        site.store.update(current, status=ending.status)
    run = site.store.update(run, status=ending.status, detail=ending.detail)
    if ending.status not in PAUSED:
        SavedAnswers(site.repository, run.key).forget()
    write_views(site, sandbox)
    return run


def _release_memory() -> None:
    """The command line makes collections rare, and glibc keeps for each thread what indexing has freed."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
