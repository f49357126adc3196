"""The steps of one issue, each a task of its own. Its kind's proof says what each must show.

1. Test: an agent writes a test, which must fail. It is then frozen.
2. Implement: an agent writes the change, which must pass the gate and a reviewer.
3. Merge: the change is put on the sandbox's head, and its whole proof is seen again on exactly that tree.

`loop/state.py` says which step follows from each result.
"""

from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from outrider.base.errors import GuardError
from outrider.base.progress import Say
from outrider.discover.ledger import TRAILER
from outrider.loop import spec
from outrider.loop.crew import Crew
from outrider.loop.statuses import Verdict, WorkState
from outrider.loop.tasks.defining import supply_gap_checks
from outrider.loop.tasks.editing import Editor
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.rebasing import Conflict, moved_to
from outrider.loop.tasks.reviewing import Reviewer
from outrider.proof.gate import Gate
from outrider.proof.hook_verdicts import HookJob, obey, tidied
from outrider.proof.records import Progress
from outrider.proof.refusal import Breached, NothingToProve, Refusal, RefusalOfTheTest, listed
from outrider.proof.retiring import slips
from outrider.proof.table import PROOFS, proof_in_use
from outrider.proof.wording import commit_message, evidence_of
from outrider.workbench.bench import Workbench
from outrider.workbench.filters import objection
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
        with Suite(self.bench, job.commands, job.id, progress.base) as suite:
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
        return self.editor.ask(job, progress)

    def check(self, written: Result) -> Result:
        """Outrider's half of the first two steps."""
        assert written.progress
        job, progress = self.job, replace(written.progress, is_unchecked=False)
        is_the_change = job.phase == WorkState.IMPLEMENT
        progress = replace(progress, draft=tidied(self.bench, self._hook_job(), progress, is_the_change))
        reviewer = Reviewer(self.bench, self.crew, job, progress)
        with Suite(self.bench, job.commands, job.id, progress.base, approve=reviewer.before_set_up) as suite:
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

    def merge(self) -> Result:
        job, progress = self.job, self.job.progress
        with Suite(self.bench, job.commands, job.id, job.head) as suite:
            try:
                if progress.base != job.head:
                    progress = moved_to(job.head, progress, job.issue, self.bench.objects, suite.worktree)
                self._refuse_filtered_files(progress)
                gate = self._gate(suite, job.head)
                progress = proof_in_use(job.kind, progress).check_opening_again(gate, progress)
                return self._gated_commit(gate, progress)
            except NothingToProve as why:
                return Result(verdict=Verdict.ABANDONED, reason=str(why), progress=progress)
            except RefusalOfTheTest as refusal:
                return Result.refused(str(refusal), progress.afresh(), back_to=WorkState.TEST)
            except Conflict as conflict:
                return Result.refused(str(conflict), conflict.progress, back_to=WorkState.IMPLEMENT)
            except Refusal as refusal:
                return Result.refused(str(refusal), progress, back_to=WorkState.IMPLEMENT)

    def _test(self, gate: Gate, progress: Progress) -> Result:
        opening = PROOFS[self.job.kind].check_test(gate, progress)
        return Result(phase=WorkState.IMPLEMENT, progress=opening.progress, reason=opening.reason)

    def _implement(self, gate: Gate, reviewer: Reviewer, progress: Progress) -> Result:
        proven = proof_in_use(self.job.kind, progress).check_change(gate, progress, progress.draft, thorough=True)
        approval = reviewer.after_the_gate(proven.tests)
        progress = replace(progress, reviewer=approval.reviewer, review=approval.reason, flaky=proven.flaky)
        reason = f"The gate passed, and {approval.reviewer} approved."
        return Result(phase=WorkState.MERGE, progress=progress, reason=reason)

    def _gated_commit(self, gate: Gate, progress: Progress) -> Result:
        job, proof = self.job, proof_in_use(self.job.kind, progress)
        tree, has_moved = self._with_box_ticked(progress.draft), job.progress.base != job.head
        try:
            proven = proof.check_change(gate, progress, tree, thorough=has_moved)
        except Refusal as refusal:
            where = "together with what was merged meanwhile" if has_moved else "a second time"
            raise Refusal(f"It did not pass {where}. {refusal}") from None
        gate.suite.worktree.switch(tree)
        if strays := gate.suite.worktree.changed_since(tree):
            raise GuardError(f"dirty: the gate's worktree has changes that are not in its commit ({listed(strays)}).")
        self.bench.baselines.remember(tree, job.commands, proven.passed.after)
        evidence = evidence_of(proof, progress, proven, job.commands.test)
        message = commit_message(job.title, evidence, f"{TRAILER}: {job.issue}")
        message, hook_runs = obey(self.bench, self._hook_job(), progress, message)
        commit = self.bench.objects.commit(tree, [job.head], message)
        return Result(commit=commit, proof=replace(evidence, hooks=hook_runs), progress=progress)

    def _gate(self, suite: Suite, base: str) -> Gate:
        return Gate(self.bench, suite, self.job.subject, base, partial(supply_gap_checks, self.crew, self.job))

    def _hook_job(self) -> HookJob:
        return HookJob(f"{self.job.id}-hooks", self.job.commands.setup, self.job.base_branch, self.job.kind)

    def _refuse_filtered_files(self, progress: Progress) -> None:
        """A filter may be newer than the drafts."""
        changes = self.bench.objects.changes(progress.base, progress.draft)
        if filtered := self.bench.filters.in_clear(changes, [progress.base, progress.draft]):
            raise RefusalOfTheTest(objection(filtered))

    def _put_back(self, progress: Progress, paths: set[str]) -> Progress:
        """An agent may have no way to restore a file."""
        objects, start = self.bench.objects, progress.frozen or progress.base
        changes = objects.changes(start, progress.draft)
        tree = objects.overlay(progress.draft, {change.path: change.old for change in changes if change.path in paths})
        return replace(progress, draft=objects.commit(tree, [start], "Put back what may not change\n"))

    def _with_box_ticked(self, draft: str) -> str:
        objects, job, box = self.bench.objects, self.job, self.job.box
        if not box or not (text := objects.read(draft, box.spec)):
            return objects.tree_of(draft)
        text = spec.ticked(text, box.mark, "" if box.is_last else f"Issue {job.issue}: {job.title}")
        return objects.overlay(draft, {box.spec: objects.store(text.encode())})
