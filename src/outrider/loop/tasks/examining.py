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
        self._disputed: dict[str, str] = {}  # the challenger's tests that it fails, each with what the runner said

    def passed(self) -> Progress:
        """Raises a Refusal unless it may go to the merge gate."""
        self._prove()
        self._unless_broken(partial(challenge.require_to_hold, self._gate, self.progress))
        self.progress = replace(self.progress, checks=self._stages(self.progress))
        progress, dispute = self._challenged() if self._proof.behaviour != "untouched" else (self.progress, None)
        approval = self._reviewer.after_the_gate(progress, dispute)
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

    def _unless_broken(self, challenging: Callable[[], Progress | None]) -> None:
        """Only tests that the change's author has been shown can be disputed. They stay until the reviewer decides."""
        try:
            self.progress = challenging() or self.progress
        except challenge.Broken as broken:
            shown = self._job.progress.challenge.failing if self._job.progress.challenge else ()
            is_disputed = self.progress.answer.status == "disputed" and set(broken.failing) <= set(shown)
            self.progress = challenge.with_failing(broken.progress, [*self._disputed, *broken.failing])
            if is_disputed:
                self._disputed |= dict.fromkeys(broken.failing, broken.said)
            elif self._disputed:
                waiting = (
                    f"Your dispute of {listed(list(self._disputed))} is still open: repeat it in your next answer."
                )
                raise Refusal(f"{broken}\n\n{waiting}") from None
            else:
                raise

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

    def _challenged(self) -> tuple[Progress, Dispute | None]:
        """With the challenger's tests that are kept."""
        check = challenge.NO_TEST_LEFT
        if challenge.is_due(self._objects, self.progress):
            try:
                self._unless_broken(self._with_new_tests)
            except NoChallenge as why:
                check = challenge.not_challenged(str(why))
        self.progress = challenge.with_failing(self.progress, list(self._disputed))
        progress, dispute = challenge_tests.without(self._objects, self.progress, self._disputed), None
        if self._disputed:
            said = "\n\n".join(dict.fromkeys(self._disputed.values()))
            dispute = Dispute(self._objects.diff(progress.draft, self.progress.draft), said)
        if progress.challenge and progress.challenge.tests:
            progress, check = challenge.with_the_good_tests(self._gate, progress, self._is_tidy)
        else:
            progress = challenge_tests.without_files(self._objects, progress)
        check = challenge.with_the_dispute(check, list(self._disputed))
        return replace(challenge.with_failing(progress, []), checks=(*progress.checks, check)), dispute

    def _with_new_tests(self) -> Progress:
        found = [check.found for check in self.progress.checks if check.name == needed.NAME]
        tree, agent, note = self._challenger.ask(self._job, self.progress, self._gate.suite, found)
        progress = with_a_note(self.progress, challenge.NAME, note)
        return challenge.taken(self._gate, progress, tree, agent, self._proof.behaviour == "kept")

    def _is_tidy(self, progress: Progress) -> bool:
        """The change's author could not mend a complaint about the challenger's tests."""
        gate, job = self._gate, self._job
        try:
            require_no_new_complaint(gate, progress.base, progress.draft)
            verdict_on_the_change(gate.bench, gate.suite, HookJob(job.base_branch, job.kind), progress)
        except Refusal:
            return False
        return True
