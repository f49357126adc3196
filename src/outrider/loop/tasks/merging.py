"""The merge gate: approved changes are put on the sandbox's head, and the whole suite runs on exactly that tree.

Those that are ready together lie one on the other, and share the run. If it fails, the first half is tried alone.
Only the first change can be refused here. Any other that does not pass is left as it was, and gets its own turn.
"""

from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.errors import GuardError
from outrider.base.progress import Say
from outrider.loop import spec
from outrider.loop.statuses import Verdict, WorkState
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.rebasing import Conflict, moved_to
from outrider.proof import challenge_tests
from outrider.proof.changed_files import files_between
from outrider.proof.gate import Gate
from outrider.proof.hook_verdicts import HookJob, verdict_on_the_change, verdict_on_the_message
from outrider.proof.no_worse import Passed, require_no_worse
from outrider.proof.records import Evidence, HookRun, Progress
from outrider.proof.refusal import NothingToProve, Refusal, RefusalOfTheTest, listed
from outrider.proof.stages import challenge
from outrider.proof.table import proof_in_use
from outrider.proof.testcode import changed_names
from outrider.proof.wording import commit_message, evidence_of
from outrider.workbench.bench import Workbench
from outrider.workbench.comparing import bare_name
from outrider.workbench.fates import TRAILER
from outrider.workbench.filters import objection
from outrider.workbench.suite import Suite


class _Change(NamedTuple):
    """One that lacks only the whole suite."""

    job: Attempt
    progress: Progress  # on the change ahead of it
    tree: str  # with its box ticked
    retired: set[str]
    hooks: tuple[HookRun, ...]


def merge(bench: Workbench, job: Attempt, say: Say) -> Result:
    with Suite(bench, job.commands, job.head) as suite:
        gate, progress = _MergeGate(bench, suite, job.head, say), job.progress
        try:
            progress = gate.moved(job, job.head)
            changes = [gate.checked(job, progress)]
            for later in job.behind:
                with suppress(Refusal, NothingToProve):
                    ahead = bench.objects.commit(changes[-1].tree, [changes[-1].progress.base], "Ahead in the batch\n")
                    changes.append(gate.checked(later, gate.moved(later, ahead)))
            return gate.committed(*gate.passing(changes))
        except NothingToProve as why:
            return Result(verdict=Verdict.ABANDONED, reason=str(why), progress=progress)
        except RefusalOfTheTest as refusal:
            return Result.refused(str(refusal), progress.afresh(), back_to=WorkState.TEST)
        except Conflict as conflict:
            return Result.refused(str(conflict), conflict.progress, back_to=WorkState.IMPLEMENT)
        except Refusal as refusal:
            return Result.refused(str(refusal), progress, back_to=WorkState.IMPLEMENT)


class _MergeGate:
    def __init__(self, bench: Workbench, suite: Suite, head: str, say: Say) -> None:
        self._bench, self._objects, self._suite, self._head, self._say = bench, bench.objects, suite, head, say

    def moved(self, job: Attempt, base: str) -> Progress:
        return job.progress if job.progress.base == base else moved_to(base, job.progress, job.issue, self._suite)

    def checked(self, job: Attempt, progress: Progress) -> _Change:
        """All of its proof that depends on what lies beneath it."""
        changes = self._objects.changes(progress.base, progress.draft)
        if filtered := self._bench.filters.in_clear(changes, [progress.base, progress.draft]):
            raise RefusalOfTheTest(objection(filtered))  # a filter may be newer than the drafts
        gate, proof = Gate(self._bench, self._suite, job.subject, self._head), proof_in_use(job.kind, progress)
        progress = proof.check_opening_again(gate, progress, has_moved=progress.base != job.progress.base)
        proof.inspect_change(gate, challenge_tests.without_files(self._objects, progress))
        if proof.needs_a_failing_test and not progress.proving and gate.baseline().cases:
            progress = proof.check_change(gate, progress)  # which finds out what its tests are
        hooks = verdict_on_the_change(self._bench, self._suite, HookJob(job.base_branch, job.kind), progress)
        return _Change(job, progress, self._with_box_ticked(job, progress.draft), gate.retired.ids, hooks)

    def passing(self, changes: list[_Change]) -> tuple[list[_Change], Passed]:
        """The first few of them, and the run that they have passed."""
        while len(changes) > 1:
            try:
                return changes, self._whole_run(changes)
            except Refusal:
                issues = listed([str(change.job.issue) for change in changes])
                self._say(f"Issues {issues} do not pass together, so fewer are tried.")
                changes = changes[: len(changes) // 2]
        try:
            return changes, self._whole_run(changes)
        except Refusal as refusal:
            with suppress(Refusal):
                if alone := self._without_its_challenge(changes[0]):
                    return [alone], self._whole_run([alone])
            has_moved = changes[0].job.progress.base != self._head
            where = "together with what was merged meanwhile" if has_moved else "the whole suite"
            raise type(refusal)(f"It did not pass {where}. {refusal}") from None

    def committed(self, changes: list[_Change], passed: Passed) -> Result:
        parent, results = self._head, {}
        for change in changes:
            job, evidence = change.job, self._evidence(change, changes, passed)
            message = commit_message(change.progress.subject or job.title, evidence, f"{TRAILER}: {job.issue}")
            hook_job = HookJob(job.base_branch, job.kind)
            message, hooks = verdict_on_the_message(self._bench, self._suite, hook_job, change.progress, message)
            parent = self._objects.commit(change.tree, [parent], message)
            results[job.id] = Result(commit=parent, proof=replace(evidence, hooks=(*change.hooks, *hooks)))
        return replace(results.pop(changes[0].job.id), progress=changes[0].progress, behind=results)

    def _without_its_challenge(self, change: _Change) -> _Change | None:
        """A challenger's test that passes may still upset others, and the change's author could not mend that."""
        job, progress = change.job, change.progress
        if not (progress.challenge and progress.challenge.files):
            return None
        challenge.require_to_hold(Gate(self._bench, self._suite, job.subject, self._head), progress)
        progress = challenge.with_no_test_kept(self._objects, progress)
        return change._replace(progress=progress, tree=self._with_box_ticked(job, progress.draft))

    def _whole_run(self, changes: list[_Change]) -> Passed:
        tree, retired = changes[-1].tree, set[str]().union(*(change.retired for change in changes))
        tested = [change for change in changes if proof_in_use(change.job.kind, change.progress).needs_a_failing_test]
        proving = [test for change in tested for test in change.progress.proving] if tested else None
        passed = require_no_worse(self._suite, self._head, tree, retired.__contains__, proving)
        self._suite.slot.hold(tree)
        if changed := self._suite.worktree.modified():
            raise GuardError(f"dirty: the gate's worktree has changes that are not in its commit ({listed(changed)}).")
        # A test that has failed by chance must go on guarding.
        steady = {test: case for test, case in (passed.before.cases or {}).items() if test in passed.flaky}
        self._suite.remember(tree, replace(passed.after, cases=passed.after.cases and passed.after.cases | steady))
        return passed

    def _evidence(self, change: _Change, changes: list[_Change], passed: Passed) -> Evidence:
        job, progress, others = change.job, change.progress, [other for other in changes if other is not change]
        evidence = evidence_of(proof_in_use(job.kind, progress), progress, passed, job.commands.test)
        not_its_own = {test for other in others for test in (*other.progress.proving, *other.retired)} - change.retired
        added = evidence.added
        if others:
            only_theirs = self._names_written_by(others) - self._names_written_by([change])
            added = tuple(test for test in added if bare_name(test).partition("(")[0] not in only_theirs)
        return replace(
            evidence,
            before=self._head if change is changes[0] else job.progress.base,  # where it was seen too, and which lasts
            added=tuple(test for test in added if test not in not_its_own),
            retired=tuple(test for test in evidence.retired if test not in not_its_own),
            gated_with=tuple(other.job.issue for other in others),
        )

    def _names_written_by(self, changes: list[_Change]) -> set[str]:
        spans = ((change.progress.base, change.progress.draft) for change in changes)
        files = (file for span in spans for file in files_between(self._objects, *span))
        return {name for file in files for name in changed_names(file.old_tests, file.new_tests)}

    def _with_box_ticked(self, job: Attempt, draft: str) -> str:
        objects, box = self._objects, job.box
        if not box or not (text := objects.read(draft, box.spec)):
            return objects.tree_of(draft)
        text = spec.ticked(text, box.mark, "" if box.is_last else f"Issue {job.issue}: {job.title}")
        return objects.overlay(draft, {box.spec: objects.store(text.encode())})
