"""Checking what an agent wrote: a test must fail, and a change must pass the gate and a reviewer."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.panel import Question
from outrider.agents.records import AgentError
from outrider.base.text import first_bytes, shorten
from outrider.loop.crew import Crew
from outrider.loop.gate import Lab, Refusal, lab_for, listed
from outrider.loop.proofs import may_be_untestable
from outrider.loop.records import Progress
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.judging import Breached, Judge
from outrider.loop.tasks.proving import open_gap

_LOCK_FILES = (":(exclude)*.lock", ":(exclude)*-lock.json", ":(exclude)*-lock.yaml", ":(exclude)*go.sum")


class Review(Struct):
    verdict: Literal["approve", "reject"]
    reason: str = ""


def check(site: Site, crew: Crew, job: Attempt, edited: Result) -> Result:
    assert edited.progress
    site.objects.unpack(edited.objects)
    progress = replace(edited.progress, is_unchecked=False)
    with lab_for(site, job.commands, job.id, progress.base) as lab:
        try:
            result = (_check_test if job.phase == "test" else _check_change)(site, crew, job, lab, progress)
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
        if (
            progress.kind != "defect"
            and may_be_untestable(job.title)
            and (result := open_gap(site, crew, job, progress))
        ):
            return result
        raise Refusal("No test was written.")
    frozen = replace(progress, frozen=progress.draft, draft="")
    tests, failure = Judge(site, job, lab).red(frozen)
    reason = f"The test fails, as it should: {listed(tests)}" if tests else "The tests fail, as they should."
    return Result(phase="implement", progress=replace(frozen, tests=tuple(tests), failure=failure), reason=reason)


def _check_change(site: Site, crew: Crew, job: Attempt, lab: Lab, progress: Progress) -> Result:
    proven = Judge(site, job, lab).green(progress, progress.draft)
    values = {
        "issue": first_bytes(job.text, 20_000),
        "tests": list(proven.tests[:20]),
        "failure": first_bytes(progress.failure, 4000),
        "is_gap": progress.kind == "gap",
    }
    diff = site.objects.diff(progress.base, progress.draft, *_LOCK_FILES)
    names = [each.path for each in site.objects.changes(progress.base, progress.draft)]
    question = Question("review", "A", "read", values | {"files": listed(names)}, diff, progress.author, is_whole=True)
    review: Review | AgentError
    with site.worktrees.temporary(f"{job.id}-review", progress.draft) as worktree, crew.panel(worktree.folder) as panel:
        try:
            review, reviewer = panel.ask(question, Review)
        except AgentError as error:
            review = error
    if isinstance(review, AgentError):
        if halt := crew.halt_after(panel):
            return Result(verdict="halted", halt=halt)
        raise Refusal(f"The reviewer gave no answer ({review}), which counts as a rejection.")
    if review.verdict == "reject":
        raise Refusal(f"The reviewer rejected it: {shorten(review.reason, 2000)}")
    progress = replace(progress, reviewer=reviewer, review=shorten(review.reason, 600), flaky=proven.flaky)
    return Result(phase="merge", progress=progress, reason=f"The gate passed, and {reviewer} approved.")


def _put_back(site: Site, progress: Progress, paths: set[str]) -> str:
    """An agent may have no way to restore a file."""
    objects, start = site.objects, progress.frozen or progress.base
    restored = {each.path: each.old for each in objects.changes(start, progress.draft) if each.path in paths}
    return objects.commit(objects.overlay(progress.draft, restored), [start], "Put back what may not change\n")
