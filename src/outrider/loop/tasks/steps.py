"""The steps of one issue, each a task of its own. Its kind's proof says what each must show.

1. Test: an agent writes the tests that the proof needs. They are then frozen.
2. Implement: an agent writes the change, which must pass all in `examining.py`.
3. Merge, which is in `merging.py`: the change must pass the whole suite on the sandbox's head.

`loop/state.py` says which step follows from each result.
"""

from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from outrider.base.progress import Say
from outrider.loop.crew import Crew
from outrider.loop.statuses import Verdict, WorkState
from outrider.loop.tasks import speaking
from outrider.loop.tasks.challenging import Challenger
from outrider.loop.tasks.defining import supply_gap_checks
from outrider.loop.tasks.editing import Editor
from outrider.loop.tasks.examining import Examination
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.reviewing import Reviewer
from outrider.proof import challenge_tests
from outrider.proof.gate import Gate
from outrider.proof.hook_verdicts import HookJob, tidied
from outrider.proof.records import DONE, Progress
from outrider.proof.refusal import Breached, NoFailure, NothingToProve, Refusal, RefusalOfTheTest
from outrider.proof.retiring import slips
from outrider.proof.stages.standards import require_no_new_complaint
from outrider.proof.table import proof_in_use
from outrider.workbench.bench import Workbench
from outrider.workbench.running import Halted
from outrider.workbench.suite import Suite


@dataclass(frozen=True)
class Steps:
    bench: Workbench
    crew: Crew
    editor: Editor
    say: Say
    job: Attempt

    def write(self) -> Result:
        """The agent's half of the first two steps. It gives a draft that is still to be checked."""
        job = self.job
        progress = job.progress if job.progress.base else replace(job.progress, base=job.head)
        if progress.is_unchecked:
            return Result(progress=progress)
        if left_by_a_crash := self.editor.after_a_crash(job, progress):
            return left_by_a_crash
        if self.bench.halt.wait(job.delay):
            raise Halted
        with Suite(self.bench, job.commands, progress.base) as suite:
            baseline = suite.baseline(progress.base)  # before a token is spent
            if job.phase == WorkState.TEST and not progress.draft:
                for slip in slips(job.body, baseline.cases or ()):
                    self.say(f"Issue {job.issue}: {slip}")
                try:
                    opening = proof_in_use(job.kind, progress).begin(self._gate(suite, progress.base), progress)
                except NothingToProve as why:
                    return Result(verdict=Verdict.ABANDONED, reason=str(why), progress=progress)
                if opening.reason:
                    return Result(phase=WorkState.IMPLEMENT, progress=opening.progress, reason=opening.reason)
                progress = opening.progress
                if given := self._with_the_given_test(progress):
                    return Result(progress=given)
            return self.editor.ask(job, progress, suite)

    def check(self, written: Result) -> Result:
        """Outrider's half of the first two steps."""
        assert written.progress
        progress = speaking.with_its_words(self.job, replace(written.progress, is_unchecked=False))
        result = speaking.early_end(self.job, progress) or self._checked(progress)
        return replace(result, agent=written.agent, said=written.said)

    def _checked(self, progress: Progress) -> Result:
        job, is_the_change = self.job, self.job.phase == WorkState.IMPLEMENT
        hook_job = HookJob(job.base_branch, job.kind)
        progress = replace(progress, draft=tidied(self.bench, job.commands, hook_job, progress, is_the_change))
        reviewer = Reviewer(self.bench, self.crew, job, progress)
        with Suite(self.bench, job.commands, progress.base, approve=reviewer.before_set_up) as suite:
            gate = self._gate(suite, progress.base)
            try:
                return self._implement(gate, reviewer, progress) if is_the_change else self._test(gate, progress)
            except NothingToProve as why:
                return Result(verdict=Verdict.ABANDONED, reason=str(why), progress=progress)
            except Breached as breached:
                return Result.refused(
                    f"{breached}\n\nThose files were put back.", self._put_back(progress, breached.paths)
                )

    def _with_the_given_test(self, progress: Progress) -> Progress | None:
        """It is checked as an agent's answer would be. If it no longer fits, an agent writes one after all."""
        objects, patch = self.bench.objects, self.job.given_test
        if not patch or (tree := objects.patched(progress.base, patch)) in ("", objects.tree_of(progress.base)):
            return None
        draft = objects.commit(tree, [progress.base], f"Reproduce issue {self.job.issue}\n")
        return replace(progress, draft=draft, is_unchecked=True)

    def _test(self, gate: Gate, progress: Progress) -> Result:
        progress = speaking.with_the_proposed_kind(self.job, progress)
        try:
            opening = proof_in_use(self.job.kind, progress).check_test(gate, progress)
            if opening.progress.frozen != progress.base:
                require_no_new_complaint(gate, progress.base, opening.progress.frozen, with_types=False)
        except Breached:
            raise
        except Refusal as refusal:
            if isinstance(refusal, NoFailure) and self.job.given_test and not progress.author:
                raise NothingToProve("The test that reproduced it passes now.") from None
            return Result.refused(str(refusal), progress)
        return Result(
            phase=WorkState.IMPLEMENT, progress=self._with_its_change(opening.progress), reason=opening.reason
        )

    def _with_its_change(self, progress: Progress) -> Progress:
        """One that has waited for its tests is checked again as it was."""
        objects, patch = self.bench.objects, progress.waiting_change
        if not patch or not (tree := objects.patched(progress.frozen, patch)):
            return progress
        draft = objects.commit(tree, [progress.frozen], f"Attempt at issue {self.job.issue}\n")
        answer = replace(DONE, note=progress.notes.get(WorkState.IMPLEMENT, ""))
        changed = replace(progress, draft=draft, is_unchecked=True, author=progress.waiting_author, answer=answer)
        return replace(changed, waiting_change=b"", waiting_author="")

    def _implement(self, gate: Gate, reviewer: Reviewer, progress: Progress) -> Result:
        challenger = Challenger(self.bench, self.crew, self.editor.drafts)
        examination = Examination(self.job, gate, challenger, reviewer, progress)
        try:
            progress = examination.passed()
        except RefusalOfTheTest as refusal:
            return self._back_to_the_test(str(refusal), progress)
        except Refusal as refusal:
            if _disputes_the_test(progress):
                reason = f"The change's author disputes the tests: {progress.answer.note}\n\n{refusal}"
                return self._back_to_the_test(reason, progress)
            if isinstance(refusal, Breached):
                raise
            return Result.refused(str(refusal), examination.progress)
        return Result(
            phase=WorkState.MERGE, progress=progress, reason=f"Its tests pass, and {progress.reviewer} approved."
        )

    def _back_to_the_test(self, reason: str, progress: Progress) -> Result:
        """Its author finds the tests as they were frozen. The change waits meanwhile."""
        objects = self.bench.objects
        waiting = replace(
            progress.afresh(),
            base=progress.base,
            draft=progress.frozen,
            waiting_change=objects.patch(progress.frozen, challenge_tests.without_files(objects, progress).draft),
            waiting_author=progress.author,
            expectations=progress.expectations,
            notes=progress.notes,
            subject=progress.subject,
        )
        return Result.refused(reason, waiting, back_to=WorkState.TEST)

    def _gate(self, suite: Suite, base: str) -> Gate:
        return Gate(self.bench, suite, self.job.subject, base, partial(supply_gap_checks, self.crew, self.job))

    def _put_back(self, progress: Progress, paths: set[str]) -> Progress:
        """An agent may have no way to restore a file."""
        objects, start = self.bench.objects, progress.frozen or progress.base
        changes = objects.changes(start, progress.draft)
        tree = objects.overlay(progress.draft, {change.path: change.old for change in changes if change.path in paths})
        return replace(progress, draft=objects.commit(tree, [start], "Put back what may not change\n"))


def _disputes_the_test(progress: Progress) -> bool:
    """A dispute is about the challenge, if that has sent the change back."""
    is_about_the_challenge = progress.challenge and progress.challenge.failing
    has_a_test = progress.frozen != progress.base
    return progress.answer.status in ("disputed", "cannot-reproduce") and has_a_test and not is_about_the_challenge
