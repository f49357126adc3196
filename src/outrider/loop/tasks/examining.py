"""All that a change goes through before the merge gate: its proof, the gate's stages, and the reviewer.

What costs no tokens comes first.
"""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from outrider.loop.tasks.challenging import Challenger, NoChallenge
from outrider.loop.tasks.jobs import Attempt
from outrider.loop.tasks.reviewing import Dispute, Reviewer
from outrider.loop.tasks.speaking import with_a_note
from outrider.proof import challenge_tests
from outrider.proof.gate import Gate
from outrider.proof.hook_verdicts import HookJob, verdict_on_the_change
from outrider.proof.records import Check, Progress
from outrider.proof.refusal import Refusal, RefusalOfTheTest, listed
from outrider.proof.stages import challenge, needed
from outrider.proof.stages.honest_runner import require_an_honest_runner
from outrider.proof.stages.spelled_inputs import refuse_spelled_inputs
from outrider.proof.stages.standards import require_no_new_complaint
from outrider.proof.table import proof_in_use
from outrider.workbench.suite import Unlockable


class Examination:
    def __init__(self, job: Attempt, gate: Gate, challenger: Challenger, reviewer: Reviewer, progress: Progress):
        self._job, self._gate, self._challenger, self._reviewer = job, gate, challenger, reviewer
        self._objects, self._proof = gate.bench.objects, proof_in_use(job.kind, progress)
        self.progress = challenge_tests.as_written(self._objects, progress)  # what goes back, if it is refused
        self._dispute: Dispute | None = None

    def passed(self) -> Progress:
        """Raises a Refusal unless it may go to the merge gate."""
        self._prove()
        try:
            progress = self._held_to_its_last_challenge()
            progress = replace(progress, checks=self._stages(progress))
            if self._proof.behaviour != "untouched":
                progress = self._challenged(progress)
        except challenge.Broken as broken:
            self.progress = broken.progress
            raise
        approval = self._reviewer.after_the_gate(progress, self._dispute)
        return replace(progress, reviewer=approval.reviewer, review=approval.reason)

    def _prove(self) -> None:
        objects, gate = self._objects, self._gate
        self._proof.inspect_change(gate, challenge_tests.without_files(objects, self.progress))
        try:
            locked = gate.suite.locked_again(self.progress.draft)
        except Unlockable as why:
            raise Refusal(f"Its dependencies can't be locked: {why}") from None
        if locked != objects.tree_of(self.progress.draft):
            self.progress = replace(
                self.progress, draft=objects.commit(locked, [self.progress.draft], "Lock it again\n")
            )
        proved = self._proof.check_change(gate, challenge_tests.without_files(objects, self.progress))
        self.progress = replace(proved, draft=self.progress.draft, challenge=self.progress.challenge)

    def _held_to_its_last_challenge(self) -> Progress:
        """Without the tests that its author disputes. Only those that it has been shown can be disputed."""
        progress = self.progress
        try:
            challenge.require_to_hold(self._gate, progress)
        except challenge.Broken as broken:
            return self._disputed(broken)
        return progress

    def _disputed(self, broken: challenge.Broken) -> Progress:
        earlier = self._job.progress.challenge
        if self.progress.answer.status != "disputed" or not earlier or not set(broken.failing) <= set(earlier.failing):
            raise broken
        without_them = challenge_tests.without(self._objects, broken.progress, broken.failing)
        tests = self._objects.diff(without_them.draft, broken.progress.draft)
        self._dispute = Dispute(tuple(broken.failing), tests, broken.said)
        return without_them

    def _stages(self, progress: Progress) -> tuple[Check, ...]:
        """All objections go back together, since each return costs an attempt."""
        gate, behaviour = self._gate, self._proof.behaviour
        alone = challenge_tests.without_files(self._objects, progress)
        checks = [require_an_honest_runner(gate.suite, alone, [run.why_not_planted for run in gate.runs])]
        stages: list[Callable[[], Check]] = []
        if behaviour != "untouched":
            stages.append(partial(refuse_spelled_inputs, gate, progress))
        if behaviour == "changed":
            stages.append(partial(needed.require_every_piece_needed, gate, progress))
        stages.append(partial(require_no_new_complaint, gate, progress.base, alone.draft, frozen=progress.frozen))
        refusals = []
        for stage in stages:
            try:
                checks.append(stage())
            except RefusalOfTheTest:
                raise
            except Refusal as refusal:
                refusals.append(str(refusal))
        if refusals:
            raise Refusal("\n\n".join(refusals))
        return tuple(checks)

    def _challenged(self, progress: Progress) -> Progress:
        why_not = "the challenger left no test that could be run"
        if challenge.is_due(self._objects, progress):
            try:
                progress = self._with_new_tests(progress)
            except NoChallenge as why:
                why_not = str(why)
        check = challenge.not_challenged(why_not)
        if progress.challenge and progress.challenge.tests:
            if not self._dispute:
                self.progress = progress
            progress, check = challenge.with_the_good_tests(self._gate, progress, self._is_tidy)
        if self._dispute:
            overruled = (
                f"It fails {listed(self._dispute.tests)}, which its author disputed, and the reviewer set aside."
            )
            found = f"{check.found} {overruled}" if check.outcome == "passed" else overruled
            check = replace(check, outcome="passed", found=found)
        return replace(progress, checks=(*progress.checks, check))

    def _with_new_tests(self, progress: Progress) -> Progress:
        found = [check.found for check in progress.checks if check.name == needed.NAME]
        tree, agent, note = self._challenger.ask(self._job, progress, self._gate.suite, found)
        progress = with_a_note(progress, challenge.NAME, note)
        try:
            return challenge.taken(self._gate, progress, tree, agent, self._proof.behaviour == "kept")
        except challenge.Broken as broken:
            return self._disputed(broken)

    def _is_tidy(self, progress: Progress) -> bool:
        """The change's author could not mend a complaint about the challenger's tests."""
        gate, job = self._gate, self._job
        try:
            require_no_new_complaint(gate, progress.base, progress.draft)
            verdict_on_the_change(gate.bench, gate.suite, HookJob(job.base_branch, job.kind), progress)
        except Refusal:
            return False
        return True
