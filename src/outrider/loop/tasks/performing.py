"""Running one task. Whatever happens in it becomes a result."""

import traceback
from collections.abc import Callable

from msgspec.structs import replace

from outrider.base.errors import GuardError, OutriderError
from outrider.base.progress import Say
from outrider.base.text import well_formed
from outrider.loop.crew import Crew, OutOfReach
from outrider.loop.refs import Refs
from outrider.loop.statuses import Halt, Status, Verdict, WorkState
from outrider.loop.tasks.defining import define
from outrider.loop.tasks.drafts import Drafts
from outrider.loop.tasks.editing import Editor
from outrider.loop.tasks.jobs import AnyJob, Define, Job, Research, Result, Trial
from outrider.loop.tasks.merging import merge
from outrider.loop.tasks.notes import Notes
from outrider.loop.tasks.researching import research
from outrider.loop.tasks.steps import Steps
from outrider.loop.tasks.trying import trial
from outrider.loop.tasks.validating import Validator
from outrider.workbench.bench import Workbench
from outrider.workbench.running import Halted

Checkpoint = Callable[[str, Callable[[], Result]], Result]  # runs it, unless its result was saved under that name


class Performer:
    def __init__(self, bench: Workbench, refs: Refs, crew: Crew, say: Say) -> None:
        self._bench, self._refs, self._crew, self._say = bench, refs, crew, say
        self._drafts = Drafts(bench, refs, say)
        self._validator = Validator(bench)

    def perform(self, job: AnyJob, checkpoint: Checkpoint) -> Result:
        bench, crew, say = self._bench, self._crew, self._say

        def once(name: str, work: Callable[[], Result], so_far: Result | None = None) -> Result:
            return checkpoint(name, lambda: self._watched(job, work, so_far or Result()))

        if isinstance(job, Trial):
            return once("trial", lambda: trial(bench, job))
        if isinstance(job, Research):
            return once("research", lambda: research(bench, crew, job, self._validator.checks_for(job), say))
        if isinstance(job, Define):
            return once("define", lambda: define(bench, crew, job, say))
        if job.phase == WorkState.MERGE:
            return once("merge", lambda: merge(bench, job, say))
        crew = crew.charging(job.account)
        steps = Steps(bench, crew, Editor(bench, crew, self._drafts), say, job)
        result = written = once("write", steps.write)
        if written.verdict == Verdict.PASSED and written.progress and written.progress.is_unchecked:
            result = once("check", lambda: steps.check(written), written)
        # Until now its note stood in for a checkpoint. If the agent's work could not be saved, that stays.
        if result.progress:
            Notes(bench).forget(job.id)
        return result

    def _watched(self, job: Job, work: Callable[[], Result], so_far: Result) -> Result:
        """Without confinement, an agent or a test could move the base."""
        before = self._refs.branch(job.base_branch)
        result = self._as_a_result(work, so_far)
        if self._bench.is_confined or (now := self._refs.branch(job.base_branch)) == before:
            return replace(result, reason=well_formed(result.reason))
        detail = (
            f"base_moved: {job.base_branch} went from {before[:12]} to {now[:12] or 'nothing'} while an unconfined "
            "agent or test ran: if that was not you, put it back; then `outrider resume`."
        )
        progress = result.progress and replace(result.progress, is_unchecked=False)
        return Result(verdict=Verdict.CRASHED, reason=detail, halt=Halt(Status.GUARD, detail), progress=progress)

    def _as_a_result(self, work: Callable[[], Result], so_far: Result) -> Result:
        try:
            return work()
        except OutOfReach as error:
            halt = error.halt
        except GuardError as error:
            halt = Halt(Status.GUARD, str(error))
        except Exception as error:  # one issue's trouble must not end the night
            if not isinstance(error, Halted) and not self._bench.halt.is_set():
                reason = str(error) if isinstance(error, OutriderError) else "".join(traceback.format_exception(error))
                return replace(so_far, verdict=Verdict.FAULT, reason=reason)
            halt = Halt(Status.OPERATOR_STOP)
        return replace(so_far, verdict=Verdict.HALTED, halt=halt)
