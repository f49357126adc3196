"""Running the loop's task from its kit alone, and adding the receipt to each step's result."""

import threading
from collections.abc import Callable

from msgspec.structs import replace

from outrider.base.config.settings import Settings
from outrider.base.errors import UsageError
from outrider.fleet import kits
from outrider.fleet.metering import Meter
from outrider.fleet.trusted import settings_on_a_worker
from outrider.fleet.worker_clones import clone_for
from outrider.loop.crew import Crew
from outrider.loop.statuses import Halt, Status, Verdict
from outrider.loop.tasks.jobs import AnyJob, Attempt, Define, Research, Result
from outrider.loop.tasks.performing import Performer
from outrider.loop.workflows import Reply, Step
from outrider.workbench.baselines import Baselines
from outrider.workbench.running import Halted

_REPOSITORIES_REMEMBERED = 32


class KitPerformer:
    def __init__(self, own: Settings, is_confined: bool) -> None:
        self._own, self._is_confined = own, is_confined
        self._baselines: dict[str, Baselines] = {}  # by repository

    def perform(
        self, job: AnyJob, kit: kits.Kit, step: Step[kits.Receipt], meter: Meter, halt: threading.Event
    ) -> Reply[kits.Receipt]:
        said: list[str] = []
        receipts: list[kits.Receipt] = []
        with clone_for(kit, settings_on_a_worker(kit.settings, self._own), said.append, halt) as parts:
            bench = parts.bench
            bench.is_confined, bench.baselines = self._is_confined, self._baselines_of(kit.source.key)
            kits.unpack(job, kit.state, bench.repository)
            if not isinstance(job, Define) and not (isinstance(job, Research) and job.is_survey):
                job = replace(job, commands=bench.commands_at(kit.commands_at))
            crew = Crew(bench, said.append, kit.account.fleet, kit.share, meter)

            def with_receipt(work: Callable[[], Result]) -> Reply[kits.Receipt]:
                result = work()
                if meter.outcomes == {"crashed"} and not result.halt and (why := _silence_of(crew, job)):
                    result = Result(verdict=Verdict.HALTED, halt=why, progress=result.progress)
                meter.flush()
                commits = [result.commit, *(result.progress.commits if result.progress else ())]
                receipt = kits.receipt_for(job, kit.state, bench.repository, said)
                return Reply(result, replace(receipt, objects=bench.objects.pack(commits, job.head)))

            def checkpoint(name: str, work: Callable[[], Result]) -> Result:
                reply = step(name, lambda: with_receipt(work))
                assert reply.receipt
                receipts.append(reply.receipt)
                bench.objects.unpack(reply.receipt.objects)  # another worker may have done this step
                return reply.result

            result = Performer(bench, parts.refs, crew, said.append).perform(job, checkpoint)
        return Reply(result, receipts[-1])

    def _baselines_of(self, repository: str) -> Baselines:
        self._baselines[repository] = self._baselines.pop(repository, Baselines())
        for old in list(self._baselines)[:-_REPOSITORIES_REMEMBERED]:
            del self._baselines[old]
        return self._baselines[repository]


def _silence_of(crew: Crew, job: AnyJob) -> Halt | None:
    """Whether the agents fail at whatever they are asked, and so not for this task's sake."""
    try:
        crew.require_an_answer(writing=isinstance(job, Attempt))
    except UsageError as error:
        return Halt(Status.AGENTS_UNAVAILABLE, f"{str(error)[0].lower()}{str(error)[1:]}")
    except Halted:
        return Halt(Status.OPERATOR_STOP)
    return None
