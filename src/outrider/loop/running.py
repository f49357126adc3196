"""The loop itself: one round after another, until there is a reason to stop."""

import ctypes
import gc
import time
from datetime import UTC, datetime

from outrider.base.clock import timestamp
from outrider.discover.ledger import Ledger
from outrider.loop import sandbox as sandboxes
from outrider.loop.crew import Crew
from outrider.loop.drain import Drain
from outrider.loop.qa import run_qa
from outrider.loop.records import PAUSED, Round, Run, Sandbox, Work
from outrider.loop.recovery import clean_up
from outrider.loop.rounds import RoundPlanner, begin_round, unfinished_round
from outrider.loop.site import Site
from outrider.loop.stopping import Flags
from outrider.loop.taken import unreviewed
from outrider.loop.tasks.jobs import OUTAGE, Halt
from outrider.loop.views import write_views
from outrider.loop.watch import Watch
from outrider.loop.workflows import Engine, Host, Planner, engine

# They were true of the process that died, and this one finds them out for itself.
_PASSING = ("operator_stop", "agents_unavailable", "token_cap", "time_cap", "sandbox_missing")
_WAITED_OUT = ("usage_limit", OUTAGE)


class Loop:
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
                with engine(Host(site, self._crew, self._planner, self._show), self._run) as workflows:
                    ending = self._go_on(workflows)
            except sandboxes.SandboxMissing as error:
                ending = Halt("sandbox_missing", str(error))
            site.close_view()
            if self._run.options.qa_gate and ending.status != "sandbox_missing":
                run_qa(site, self._sandbox, self._run.options.pass_on_partial)
        return self._end(ending)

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
        return begin_round(self._site, self._crew, run, self._sandbox, self._watch.seconds).key

    def _planner(self, turn: str) -> Planner:
        site, run = self._site, self._run
        return (
            RoundPlanner(site, self._crew, run, self._watch, turn)
            if self._has_rounds
            else Drain(site, run, self._watch, turn)
        )

    def _reason_to_stop(self) -> Halt | None:
        if self._watch.is_stopping:
            return Halt("operator_stop")
        done = sum(each.run == self._run.key and each.phase == "done" for each in self._store.all(Round, self._sandbox))
        most = self._run.options.max_iterations
        if self._has_rounds and most is not None and done >= most:
            return Halt("round_cap")
        return self._watch.cap() or (None if unfinished_round(self._site, self._sandbox) else self._review_cap())

    def _review_cap(self) -> Halt | None:
        most = self._site.settings.loop.max_unreviewed
        if most and len(unreviewed(self._site, self._sandbox)) >= most:
            return Halt("max_unreviewed", f"{most} merged changes wait for your review")
        return None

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
        is_failed = any(each.set_aside_in == self._run.key for each in self._store.all(Work, self._sandbox))
        return Halt("drain_failed") if is_failed else self._review_cap() or Halt("drained")

    def _show(self) -> None:
        write_views(self._site, self._sandbox)

    def _end(self, ending: Halt) -> Run:
        self._watch.beat()
        Ledger(self._site.tracker).refresh()
        if current := self._has_rounds and unfinished_round(self._site, self._sandbox):
            self._store.update(current, status=ending.status)
        run = self._store.update(self._run, status=ending.status, detail=ending.detail)
        if ending.status not in PAUSED:
            self._crew.saved.forget()
        self._show()
        return run


def _release_memory() -> None:
    """The command line makes collections rare, and glibc keeps for each thread what indexing has freed."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
