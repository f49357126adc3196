"""The steps of one issue, each a task of its own. Its kind's proof says what each must show.

1. Test: an agent writes a test, which must fail. It is then frozen.
2. Implement: an agent writes the change, which must pass the tests that are near it, and a reviewer.
3. Merge, which is in `merging.py`: the change must pass the whole suite on the sandbox's head.

`loop/state.py` says which step follows from each result.
"""

from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from outrider.base.progress import Say
from outrider.loop.crew import Crew
from outrider.loop.statuses import Verdict, WorkState
from outrider.loop.tasks.defining import supply_gap_checks
from outrider.loop.tasks.editing import Editor
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.reviewing import Reviewer
from outrider.proof.gate import Gate
from outrider.proof.hook_verdicts import HookJob, tidied
from outrider.proof.records import Progress
from outrider.proof.refusal import Breached, NoFailure, NothingToProve, Refusal
from outrider.proof.retiring import slips
from outrider.proof.table import PROOFS, proof_in_use
from outrider.workbench.bench import Workbench
from outrider.workbench.running import Halted
from outrider.workbench.suite import Suite, Unlockable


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
        job, progress = self.job, replace(written.progress, is_unchecked=False)
        is_the_change = job.phase == WorkState.IMPLEMENT
        hook_job = HookJob(job.base_branch, job.kind)
        progress = replace(progress, draft=tidied(self.bench, job.commands, hook_job, progress, is_the_change))
        reviewer = Reviewer(self.bench, self.crew, job, progress)
        with Suite(self.bench, job.commands, progress.base, approve=reviewer.before_set_up) as suite:
            gate = self._gate(suite, progress.base)
            try:
                result = self._implement(gate, reviewer, progress) if is_the_change else self._test(gate, progress)
            except NothingToProve as why:
                result = Result(verdict=Verdict.ABANDONED, reason=str(why), progress=progress)
            except Breached as breached:
                put_back = self._put_back(progress, breached.paths)
                result = Result.refused(f"{breached}\n\nThose files were put back.", put_back)
            except Refusal as refusal:
                result = Result.refused(str(refusal), progress)
        return replace(result, agent=written.agent, said=written.said)

    def _with_the_given_test(self, progress: Progress) -> Progress | None:
        """It is checked as an agent's answer would be. If it no longer fits, an agent writes one after all."""
        objects, patch = self.bench.objects, self.job.given_test
        if not patch or (tree := objects.patched(progress.base, patch)) in ("", objects.tree_of(progress.base)):
            return None
        draft = objects.commit(tree, [progress.base], f"Reproduce issue {self.job.issue}\n")
        return replace(progress, draft=draft, is_unchecked=True)

    def _test(self, gate: Gate, progress: Progress) -> Result:
        try:
            opening = PROOFS[self.job.kind].check_test(gate, progress)
        except NoFailure:
            if self.job.given_test and not progress.author:
                raise NothingToProve("The test that reproduced it passes now.") from None
            raise
        return Result(phase=WorkState.IMPLEMENT, progress=opening.progress, reason=opening.reason)

    def _implement(self, gate: Gate, reviewer: Reviewer, progress: Progress) -> Result:
        proof, objects = proof_in_use(self.job.kind, progress), self.bench.objects
        proof.inspect_change(gate, progress)
        try:
            locked = gate.suite.locked_again(progress.draft)
        except Unlockable as why:
            raise Refusal(f"Its dependencies can't be locked: {why}") from None
        if locked != objects.tree_of(progress.draft):
            progress = replace(progress, draft=objects.commit(locked, [progress.draft], "Lock it again\n"))
            reviewer = Reviewer(self.bench, self.crew, self.job, progress)  # who has yet to see the lock file
        progress = proof.check_change(gate, progress)
        approval = reviewer.after_the_gate(progress.proving)
        progress = replace(progress, reviewer=approval.reviewer, review=approval.reason)
        return Result(
            phase=WorkState.MERGE, progress=progress, reason=f"Its tests pass, and {approval.reviewer} approved."
        )

    def _gate(self, suite: Suite, base: str) -> Gate:
        return Gate(self.bench, suite, self.job.subject, base, partial(supply_gap_checks, self.crew, self.job))

    def _put_back(self, progress: Progress, paths: set[str]) -> Progress:
        """An agent may have no way to restore a file."""
        objects, start = self.bench.objects, progress.frozen or progress.base
        changes = objects.changes(start, progress.draft)
        tree = objects.overlay(progress.draft, {change.path: change.old for change in changes if change.path in paths})
        return replace(progress, draft=objects.commit(tree, [start], "Put back what may not change\n"))
