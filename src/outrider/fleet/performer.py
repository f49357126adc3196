"""Running the loop's task from its kit alone, and adding the receipt to each step's result."""

import threading
from collections.abc import Callable

from msgspec.structs import replace

from outrider.base.config.settings import Settings
from outrider.base.errors import UsageError
from outrider.checks.records import Commands, SuiteRun
from outrider.checks.running import Halted
from outrider.fleet import kits
from outrider.fleet.benches import bench_for
from outrider.fleet.metering import Meter
from outrider.fleet.trusted import settings_on_a_worker
from outrider.loop.crew import Crew
from outrider.loop.tasks.jobs import AnyJob, Attempt, Define, Halt, Research, Result
from outrider.loop.tasks.performing import Step, perform

_REPOSITORIES_REMEMBERED = 32


class Performer:
    def __init__(self, own: Settings, is_confined: bool) -> None:
        self._own, self._is_confined = own, is_confined
        self._known_runs: dict[str, dict[tuple[str, Commands], SuiteRun]] = {}  # by repository

    def perform(self, job: AnyJob, kit: kits.Kit, step: Step, meter: Meter, halt: threading.Event) -> Result:
        said: list[str] = []
        with bench_for(kit, settings_on_a_worker(kit.settings, self._own), said.append, halt) as site:
            site.is_confined, site.known_runs = self._is_confined, self._runs_of(kit.source.key)
            kits.unpack(job, kit.state, site.repository)
            if not isinstance(job, Define) and not (isinstance(job, Research) and job.is_survey):
                job = replace(job, commands=site.commands_at(kit.commands_at))
            crew = Crew(site, kit.account.fleet, kit.share, meter)

            def with_receipt(work: Callable[[], Result]) -> Result:
                result = work()
                if meter.outcomes == {"crashed"} and not result.halt and (why := _silence_of(crew, job)):
                    result = Result(verdict="halted", halt=why, progress=result.progress, objects=result.objects)
                meter.flush()
                return replace(result, receipt=kits.receipt_for(job, kit.state, site.repository, said))

            return perform(site, crew, job, lambda name, work: step(name, lambda: with_receipt(work)))

    def _runs_of(self, repository: str) -> dict[tuple[str, Commands], SuiteRun]:
        self._known_runs[repository] = self._known_runs.pop(repository, {})
        for old in list(self._known_runs)[:-_REPOSITORIES_REMEMBERED]:
            del self._known_runs[old]
        return self._known_runs[repository]


def _silence_of(crew: Crew, job: AnyJob) -> Halt | None:
    """Whether the agents fail at whatever they are asked, and so not for this task's sake."""
    try:
        crew.require_an_answer(writing=isinstance(job, Attempt))
    except UsageError as error:
        return Halt("agents_unavailable", f"{str(error)[0].lower()}{str(error)[1:]}")
    except Halted:
        return Halt("operator_stop")
    return None
