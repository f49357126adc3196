"""Asking the reviewer about an attempt: after its tests have run, or before, if its set-up needs the network."""

from typing import Literal, NamedTuple

from msgspec import Struct

from outrider.agents.panel import MOST_QUOTED, Question
from outrider.agents.records import AgentError
from outrider.base.text import first_bytes, shorten
from outrider.ecosystems.files import is_lock_file
from outrider.loop.crew import Crew, OutOfReach
from outrider.loop.statuses import WorkState
from outrider.loop.tasks.jobs import Attempt
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal
from outrider.proof.retiring import written_ids
from outrider.proof.showing import first_draft_of_tests, shown
from outrider.proof.table import proof_in_use
from outrider.proof.wording import check_line, note_lines
from outrider.workbench.bench import Workbench


class Review(Struct):
    verdict: Literal["approve", "reject"]
    reason: str = ""


class Approval(NamedTuple):
    reviewer: str
    reason: str


class Dispute(NamedTuple):
    """A challenger's tests that the change fails, and that its author takes for wrong."""

    diff: str
    failure: str


class Reviewer:
    """Anything but its approval raises a Refusal."""

    def __init__(self, bench: Workbench, crew: Crew, job: Attempt, progress: Progress) -> None:
        self._bench, self._crew, self._job, self._progress = bench, crew, job, progress
        self._early: Approval | None = None

    def before_set_up(self) -> None:
        self._early = self._early or self._ask(self._progress, None, is_early=True)

    def after_the_gate(self, progress: Progress, dispute: Dispute | None) -> Approval:
        """It is asked again only if there is more to see, such as a lock file or a challenger's tests."""
        is_as_seen = not dispute and not self._bench.objects.changes(self._progress.draft, progress.draft)
        return self._early if self._early and is_as_seen else self._ask(progress, dispute, is_early=False)

    def _ask(self, progress: Progress, dispute: Dispute | None, is_early: bool) -> Approval:
        question, crew = self._question(progress, dispute, is_early), self._crew
        review: Review | AgentError
        with (
            self._bench.worktrees.temporary(f"{self._job.id}-review", progress.draft) as worktree,
            crew.panel(worktree.folder) as panel,
        ):
            try:
                review, reviewer = panel.ask(question, Review)
            except AgentError as error:
                review = error
        if isinstance(review, AgentError):
            if halt := crew.halt_after(panel):
                raise OutOfReach(halt)
            raise Refusal(f"The reviewer gave no answer ({review}), which counts as a rejection.")
        if review.verdict == "reject":
            raise Refusal(f"The reviewer rejected it: {shorten(review.reason, 2000)}")
        return Approval(reviewer, shorten(review.reason, 600))

    def _question(self, progress: Progress, dispute: Dispute | None, is_early: bool) -> Question:
        objects, job = self._bench.objects, self._job
        files, change = shown(objects, progress.base, progress.draft)
        if first := progress.frozen and first_draft_of_tests(objects, progress.base, progress.frozen, progress.draft):
            change += f"\n\nThese tests are also run as they were first written:\n{first}"
        if (size := len(change.encode())) > MOST_QUOTED:
            raise Refusal(
                f"Its diff has {size:,} bytes, and a reviewer is shown all of a change or none of it. "
                f"Keep it below {MOST_QUOTED:,}, or split the issue."
            )
        proof = proof_in_use(job.kind, progress)
        values = {
            "issue": first_bytes(job.text, 20_000),
            "kind": job.kind,
            "tests": list(progress.proving[:20]),
            "failure": first_bytes(progress.failure, 4000),
            "is_gap": not proof.needs_a_failing_test,
            "files": files,
            "has_lock_file": any(
                is_lock_file(changed.path) for changed in objects.changes(progress.base, progress.draft)
            ),
            "retired": written_ids(job.body),
            "guidance": proof.for_the_reviewer(job.subject),
            "is_early": is_early,
            "found": []
            if is_early
            else [*(f"Proof: {line}" for line in progress.shown), *map(check_line, progress.checks)],
            "expectations": [f"{old.test}: {old.reason}" for old in progress.expectations],
            "notes": list(note_lines(progress.notes)),
            "decisions": list(job.decisions),
            "subject": progress.subject,
            "disputed": dispute and first_bytes(f"{dispute.failure}\n\n{dispute.diff}", 20_000),
            "is_test_only": job.phase == WorkState.TEST,
        }
        return Question("review", "A", "read", values, material=change, author=progress.author, is_whole=True)
