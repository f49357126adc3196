"""Running the loop's task from its kit alone, and adding the receipt to each step's result."""

import threading
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from outrider.base.config.settings import Settings
from outrider.base.errors import UsageError
from outrider.fleet import kits
from outrider.fleet.metering import Meter
from outrider.fleet.trusted import settings_on_a_worker
from outrider.fleet.worker_clones import clone_for
from outrider.loop.crew import Crew
from outrider.loop.statuses import Halt, Status, Verdict
from outrider.loop.tasks.jobs import AnyJob, Attempt, Define, Research, Result, Trial
from outrider.loop.tasks.performing import Performer
from outrider.loop.tasks.trying import working_commands
from outrider.loop.workflows import Reply, Step
from outrider.workbench.bench import Workbench
from outrider.workbench.running import Halted
from outrider.workbench.suite import NoBaseline


class KitPerformer:
    def __init__(self, own: Settings, is_confined: bool) -> None:
        self._own, self._is_confined = own, is_confined

    def perform(
        self, job: AnyJob, kit: kits.Kit, step: Step[kits.Receipt], meter: Meter, halt: threading.Event
    ) -> Reply[kits.Receipt]:
        said: list[str] = []
        receipts: list[kits.Receipt] = []
        with clone_for(kit, settings_on_a_worker(kit.settings, self._own), said.append, halt) as parts:
            bench = parts.bench
            bench.get_ready(self._is_confined)
            kits.unpack(job, kit.state, bench.repository)
            job = _with_commands(job, bench, kit.commands_at)
            crew = Crew(bench, said.append, kit.account.fleet, kit.share, spending=meter)

            def with_receipt(work: Callable[[], Result]) -> Reply[kits.Receipt]:
                result = work()
                if meter.outcomes == {"crashed"} and not result.halt and (why := _silence_of(crew, job)):
                    result = Result(verdict=Verdict.HALTED, halt=why, progress=result.progress)
                meter.flush()
                commits = [gated.commit for gated in (result, *result.behind.values())]
                commits += result.progress.commits if result.progress else []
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


def _with_commands(job: AnyJob, bench: Workbench, commit: str) -> AnyJob:
    """Each worker finds out which commands work on its own machine."""
    if isinstance(job, Trial):
        return replace(job, commands_at=commit)
    if isinstance(job, Define) or (isinstance(job, Research) and job.is_survey):
        return job
    ways = bench.detector.ways_at(commit)
    if sum(map(len, ways)) > 1 and not bench.settings.loop.test:
        with suppress(NoBaseline, Halted):  # the task meets that too
            working_commands(bench, job.head, commit)
    commands = bench.detector.commands_at(commit)
    if isinstance(job, Research):
        return replace(job, commands=commands)
    return replace(job, commands=commands, behind=tuple(replace(later, commands=commands) for later in job.behind))


def _silence_of(crew: Crew, job: AnyJob) -> Halt | None:
    """Whether the agents fail at whatever they are asked, and so not for this task's sake."""
    try:
        crew.require_an_answer(writing=isinstance(job, Attempt))
    except UsageError as error:
        return Halt(Status.AGENTS_UNAVAILABLE, f"{str(error)[0].lower()}{str(error)[1:]}")
    except Halted:
        return Halt(Status.OPERATOR_STOP)
    return None
