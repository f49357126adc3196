"""Checking what an agent wrote: a test must fail, and a change must pass the gate and a reviewer."""

from msgspec.structs import replace

from outrider.loop.crew import Crew
from outrider.loop.gate import Lab, Refusal, lab_for, listed
from outrider.loop.kinds import proof_for
from outrider.loop.records import Progress
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.judging import Breached, Judge
from outrider.loop.tasks.obeying import tidied
from outrider.loop.tasks.proving import open_gap
from outrider.loop.tasks.reviewing import NoReviewer, Reviewer


def check(site: Site, crew: Crew, job: Attempt, edited: Result) -> Result:
    assert edited.progress
    site.objects.unpack(edited.objects)
    progress = replace(edited.progress, is_unchecked=False)
    progress = replace(progress, draft=tidied(site, job, progress))
    reviewer = Reviewer(site, crew, job, progress)
    with lab_for(site, job.commands, job.id, progress.base, approve=reviewer.before_set_up) as lab:
        try:
            if job.phase == "test":
                result = _check_test(site, crew, job, lab, progress)
            else:
                result = _check_change(Judge(site, job, lab), reviewer, progress)
        except NoReviewer as lack:
            result = Result(verdict="halted", halt=lack.halt)
        except Refusal as refusal:
            result = Result(verdict="refused", reason=str(refusal), progress=progress)
            if isinstance(refusal, Breached):
                progress = replace(progress, draft=_put_back(site, progress, refusal.paths))
                result = replace(result, reason=f"{refusal}\n\nThose files were put back.", progress=progress)
    if result.verdict == "halted":
        return replace(edited, verdict="halted", halt=result.halt)
    return replace(result, agent=edited.agent, said=edited.said)


def _check_test(site: Site, crew: Crew, job: Attempt, lab: Lab, progress: Progress) -> Result:
    if not site.objects.changes(progress.base, progress.draft):
        if proof_for(job.kind) == "gap" and (result := open_gap(site, crew, job, progress)):
            return result
        raise Refusal("No test was written. One that fails already counts only if the issue's title names it.")
    frozen = replace(progress, frozen=progress.draft, draft="")
    tests, failure = Judge(site, job, lab).red(frozen)
    reason = f"The test fails, as it should: {listed(tests)}" if tests else "The tests fail, as they should."
    return Result(phase="implement", progress=replace(frozen, tests=tuple(tests), failure=failure), reason=reason)


def _check_change(judge: Judge, reviewer: Reviewer, progress: Progress) -> Result:
    proven = judge.green(progress, progress.draft)
    approval = reviewer.after_the_gate(proven.tests)
    progress = replace(progress, reviewer=approval.reviewer, review=approval.reason, flaky=proven.flaky)
    return Result(phase="merge", progress=progress, reason=f"The gate passed, and {approval.reviewer} approved.")


def _put_back(site: Site, progress: Progress, paths: set[str]) -> str:
    """An agent may have no way to restore a file."""
    objects, start = site.objects, progress.frozen or progress.base
    restored = {change.path: change.old for change in objects.changes(start, progress.draft) if change.path in paths}
    return objects.commit(objects.overlay(progress.draft, restored), [start], "Put back what may not change\n")
