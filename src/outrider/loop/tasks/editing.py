"""An agent's turn in a worktree of its own."""

from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from outrider.agents.panel import Question
from outrider.agents.records import AgentError
from outrider.base.secrets import masked
from outrider.base.text import first_bytes, shorten
from outrider.loop.crew import Crew
from outrider.loop.statuses import Verdict, WorkState
from outrider.loop.tasks.drafts import Drafts, Note, stamp
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.reading import reading_list
from outrider.proof.records import Progress
from outrider.proof.retiring import written_ids
from outrider.proof.table import PROOFS, proof_in_use
from outrider.workbench.bench import Workbench
from outrider.workbench.worktrees import Worktree

_MOST_ISSUE, _MOST_RULES, _MOST_FEEDBACK = 40_000, 16_000, 12_000  # bytes


@dataclass(frozen=True)
class Editor:
    bench: Workbench
    crew: Crew
    drafts: Drafts

    def ask(self, job: Attempt, progress: Progress) -> Result:
        start = progress.draft or progress.frozen or progress.base
        question = self._question(job, progress)
        worktree = self.bench.worktree_for_an_agent(job.id, job.commands.setup, progress.base, start)
        written_by_set_up = worktree.changed_since(start) if job.commands.setup else []
        note = Note(job.issue, start, {path: stamp(worktree, path) for path in written_by_set_up}, base=progress.base)
        note.put_beside(worktree)
        with self.crew.panel(worktree.folder) as panel:
            try:
                said, note.answered_by = panel.instruct(question)
                note.put_beside(worktree)
                result = Result(agent=note.answered_by, said=shorten(masked(said)[-4000:], 1000))
            except AgentError as error:
                result = Result(verdict=Verdict.CRASHED, reason=f"The agent failed ({error}).", agent=error.agent)
        if result.verdict == Verdict.CRASHED and (halt := self.crew.halt_after(panel, writing=True)):
            result = Result.halted(halt)
        return self._with_its_files(worktree, result, progress)

    def after_a_crash(self, job: Attempt, progress: Progress) -> Result | None:
        """None unless Outrider was killed during this very task."""
        worktree = self.bench.worktrees.named(job.id)
        if not worktree.note.exists():
            return None
        if agent := Note.beside(worktree).answered_by:
            return self._with_its_files(worktree, Result(agent=agent), progress)
        killed = Result(verdict=Verdict.CRASHED, reason="Outrider was killed while the agent worked.")
        return self._with_its_files(worktree, killed, progress)

    def _with_its_files(self, worktree: Worktree, result: Result, progress: Progress) -> Result:
        draft, objection = self.drafts.save(worktree)
        progress = replace(progress, draft=draft)
        if result.verdict != Verdict.PASSED:
            return replace(result, progress=progress)
        progress = replace(progress, author=result.agent)
        if objection:
            return replace(result, verdict=Verdict.REFUSED, reason=objection, progress=progress)
        return replace(result, progress=replace(progress, is_unchecked=True))

    def _question(self, job: Attempt, progress: Progress) -> Question:
        if job.phase == WorkState.TEST:
            guidance = PROOFS[job.kind].for_the_tester()
        else:
            guidance = proof_in_use(job.kind, progress).for_the_implementer(job.subject, progress)
        values: dict[str, Any] = {
            "number": job.issue,
            "issue": first_bytes(job.text, _MOST_ISSUE),
            "guidance": guidance,
            "retired": written_ids(job.body),
            "rules": first_bytes(self.bench.objects.read(progress.base, "AGENTS.md"), _MOST_RULES),
            "command": job.commands.test,
            "feedback": first_bytes(job.feedback, _MOST_FEEDBACK),
            # For a template of the user's own.
            "kind": progress.kind,
            "tests": list(progress.tests[:20]),
            "failure": first_bytes(progress.failure, _MOST_FEEDBACK),
            "gap_checks": [msgspec.json.encode(check).decode() for check in progress.gap_checks],
        }
        reading = reading_list(self.bench, progress.base, job.text)
        seconds = self.bench.settings.loop.agent_timeout_sec
        return Question(job.phase.value, "B", "write", values, material=reading, author=job.avoid, seconds=seconds)
