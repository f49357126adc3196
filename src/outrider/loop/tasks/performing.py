"""Running one task as its steps. Whatever happens in a step becomes a result."""

import traceback
from collections.abc import Callable

from msgspec.structs import replace

from outrider.base.errors import GuardError, OutriderError
from outrider.base.text import well_formed
from outrider.checks.running import Halted
from outrider.loop.crew import Crew
from outrider.loop.site import Site
from outrider.loop.tasks.checking import check
from outrider.loop.tasks.defining import define
from outrider.loop.tasks.editing import edit
from outrider.loop.tasks.jobs import AnyJob, Attempt, Define, Halt, Job, Research, Result, Trial
from outrider.loop.tasks.merging import gate_merge
from outrider.loop.tasks.researching import research
from outrider.loop.tasks.trying import trial

Step = Callable[[str, Callable[[], Result]], Result]  # runs it, unless its result was saved


def perform(site: Site, crew: Crew, job: AnyJob, step: Step) -> Result:
    def safely(name: str, work: Callable[[], Result], so_far: Result | None = None) -> Result:
        return step(name, lambda: _portable(site, job, _watched(site, job, work, so_far or Result())))

    if isinstance(job, Trial):
        return safely("trial", lambda: trial(site, job))
    if isinstance(job, Research):
        return safely("research", lambda: research(site, crew, job))
    if isinstance(job, Define):
        return safely("define", lambda: define(site, crew, job))
    if job.phase == "merge":
        return safely("gate", lambda: gate_merge(site, job))
    edited = safely("edit", lambda: edit(site, crew, job))
    if edited.verdict == "passed" and edited.progress and edited.progress.is_unchecked:
        edited = safely("check", lambda: check(site, crew, job, edited), edited)
    # Until now it stood in for a checkpoint. If its work could not be saved, it stays.
    if edited.progress:
        site.worktrees.remove(site.worktrees.named(job.id))
    return edited


def _watched(site: Site, job: Job, work: Callable[[], Result], so_far: Result) -> Result:
    base = None if site.is_confined else site.refs.branch(job.base_branch)
    try:
        if isinstance(job, Attempt):
            site.objects.unpack(job.objects)
        result = work()
    except Halted:
        result = replace(so_far, verdict="halted", halt=Halt("operator_stop"))
    except GuardError as error:
        result = replace(so_far, verdict="halted", halt=Halt("guard", str(error)))
    except Exception as error:  # one issue's trouble must not end the night
        reason = str(error) if isinstance(error, OutriderError) else "".join(traceback.format_exception(error))
        result = replace(so_far, verdict="fault", reason=reason)
        result = replace(so_far, verdict="halted", halt=Halt("operator_stop")) if site.halt.is_set() else result
    if base is not None and (now := site.refs.branch(job.base_branch)) != base:
        detail = (
            f"base_moved: {job.base_branch} went from {base[:12]} to {now[:12] or 'nothing'} while an unconfined agent "
            "or test ran: if that was not you, put it back; then `outrider resume`."
        )
        progress = result.progress and replace(result.progress, is_unchecked=False)
        return Result(verdict="crashed", reason=detail, halt=Halt("guard", detail), progress=progress)
    return result


def _portable(site: Site, job: Job, result: Result) -> Result:
    commits = [result.commit, *((result.progress.frozen, result.progress.draft) if result.progress else ())]
    return replace(result, reason=well_formed(result.reason), objects=site.objects.pack(commits, job.head))
