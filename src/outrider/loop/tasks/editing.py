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
from outrider.loop.tasks.drafts import Drafts, lend
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.notes import Note, Notes
from outrider.loop.tasks.reading import conventions_at, reading_list, usual_subjects
from outrider.loop.tasks.speaking import answer_in
from outrider.proof.records import Progress
from outrider.proof.retiring import written_ids
from outrider.proof.table import proof_in_use, stronger_than
from outrider.proof.wording import note_lines
from outrider.workbench.agents_tool import AgentsTool
from outrider.workbench.bench import Workbench
from outrider.workbench.suite import Suite

_MOST_ISSUE, _MOST_FEEDBACK = 40_000, 12_000  # bytes


@dataclass(frozen=True)
class Editor:
    bench: Workbench
    crew: Crew
    drafts: Drafts

    def ask(self, job: Attempt, progress: Progress, suite: Suite) -> Result:
        head = progress.frozen or progress.base
        start, notes = progress.draft or head, Notes(self.bench)
        question = self._question(job, progress)
        note = lend(suite, job.issue, progress.base, head, start)
        question = question._replace(run_command=AgentsTool(suite, start))
        suite.slot.has_unsaved_work = True
        notes.put(job.id, note)
        with self.crew.panel(suite.worktree.folder) as panel:
            try:
                said, note.answered_by = panel.instruct(question)
                note.answer = answer_in(said)
                notes.put(job.id, note)
                result = Result(agent=note.answered_by, said=shorten(masked(said)[-4000:], 1000))
            except AgentError as error:
                result = Result(verdict=Verdict.CRASHED, reason=f"The agent failed ({error}).", agent=error.agent)
        if result.verdict == Verdict.CRASHED and (halt := self.crew.halt_after(panel, writing=True)):
            result = Result.halted(halt)
        note = self.drafts.save(job.id, note)
        suite.slot.has_unsaved_work = False
        return _with_its_files(note, result, progress)

    def after_a_crash(self, job: Attempt, progress: Progress) -> Result | None:
        """None unless Outrider was killed during this very task."""
        if not (note := Notes(self.bench).of(job.id)) or not (note := self.drafts.rescue(job.id, note)).draft:
            return None
        killed = Result(verdict=Verdict.CRASHED, reason="Outrider was killed while the agent worked.")
        return _with_its_files(note, Result(agent=note.answered_by) if note.answered_by else killed, progress)

    def _question(self, job: Attempt, progress: Progress) -> Question:
        proof = proof_in_use(job.kind, progress)
        if job.phase == WorkState.TEST:
            guidance = proof.for_the_tester(job.subject)
        else:
            guidance = proof.for_the_implementer(job.subject, progress)
        values: dict[str, Any] = {
            "number": job.issue,
            "issue": first_bytes(job.text, _MOST_ISSUE),
            "guidance": guidance,
            "retired": written_ids(job.body),
            "rules": conventions_at(self.bench.objects, progress.base),
            "command": job.commands.test,
            "feedback": first_bytes(job.feedback, _MOST_FEEDBACK),
            "decisions": list(job.decisions),
            "notes": list(note_lines(progress.notes)),
            "kind": proof.name,
            "stronger_kinds": stronger_than(proof.name),
            "subjects": usual_subjects(self.bench.objects, progress.base),
            # For a template of the user's own.
            "tests": list(progress.tests[:20]),
            "failure": first_bytes(progress.failure, _MOST_FEEDBACK),
            "gap_checks": [msgspec.json.encode(check).decode() for check in progress.gap_checks],
        }
        reading = reading_list(self.bench, self.crew, progress.base, job.text)
        seconds = self.bench.settings.loop.agent_timeout_sec
        return Question(job.phase.value, "B", "write", values, material=reading, author=job.avoid, seconds=seconds)


def _with_its_files(note: Note, result: Result, progress: Progress) -> Result:
    progress = replace(progress, draft=note.draft)
    if result.verdict != Verdict.PASSED:
        return replace(result, progress=progress)
    progress = replace(progress, author=result.agent, answer=note.answer)
    if note.objection and note.answer.status != "needs-decision":
        return replace(result, verdict=Verdict.REFUSED, reason=note.objection, progress=progress)
    return replace(result, progress=replace(progress, is_unchecked=True))
