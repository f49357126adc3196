"""What an editing agent says at its end, and what follows from that before any check."""

from contextlib import suppress

import msgspec
from msgspec.structs import replace

from outrider.agents.answers import BadAnswer, parse_answer
from outrider.base.secrets import masked_value
from outrider.base.text import printable, shorten
from outrider.loop.statuses import Verdict, WorkState
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.proof.records import DONE, Answer, Progress
from outrider.proof.table import PROOFS, proof_in_use, stronger_than

_LONGEST_NOTE, _LONGEST_SUBJECT = 2000, 100


def answer_in(said: str) -> Answer:
    """Plain text means that it is done."""
    with suppress(BadAnswer):
        answer = msgspec.convert(masked_value(msgspec.to_builtins(parse_answer(said, Answer)[0])), Answer)
        note, subject = (
            shorten(answer.note, _LONGEST_NOTE),
            shorten(answer.subject.partition("\n")[0], _LONGEST_SUBJECT),
        )
        return replace(answer, note=printable(note), subject=printable(subject))
    return DONE


def with_a_note(progress: Progress, role: str, note: str) -> Progress:
    """It takes the place of that role's last one."""
    return replace(progress, notes={role: text for role, text in (progress.notes | {role: note}).items() if text})


def with_its_words(job: Attempt, progress: Progress) -> Progress:
    """A question is no note."""
    answer = progress.answer
    if answer.status == "needs-decision":
        return progress
    return replace(with_a_note(progress, job.phase.value, answer.note), subject=answer.subject or progress.subject)


def early_end(job: Attempt, progress: Progress) -> Result | None:
    """None if the draft is to be checked."""
    answer, kind = progress.answer, proof_in_use(job.kind, progress).name
    if answer.status == "needs-decision" and answer.note:
        return Result(verdict=Verdict.ASKED, reason=answer.note, progress=progress)
    if answer.kind in stronger_than(kind) and job.phase == WorkState.IMPLEMENT:
        reason = f"{progress.author} takes it for work of the kind `{answer.kind}`, whose proof is stronger."
        return Result(phase=WorkState.TEST, reason=reason, progress=replace(progress.afresh(), kind=answer.kind))
    has_no_test = job.phase == WorkState.TEST or progress.frozen == progress.base == progress.draft
    if answer.status in ("cannot-reproduce", "disputed") and has_no_test and answer.kind not in stronger_than(kind):
        verdict = "could not reproduce it" if answer.status == "cannot-reproduce" else "disputes it"
        reason = (
            f"{progress.author} {verdict}: {shorten(answer.note, 250) or 'It gave no reason.'}{_advice(job, progress)}"
        )
        return Result(verdict=Verdict.ABANDONED, reason=reason, progress=progress)
    return None


def with_the_proposed_kind(job: Attempt, progress: Progress) -> Progress:
    is_stronger = progress.answer.kind in stronger_than(proof_in_use(job.kind, progress).name)
    return replace(progress, kind=progress.answer.kind) if is_stronger else progress


def _advice(job: Attempt, progress: Progress) -> str:
    """Only the user may choose a weaker proof."""
    if (proposed := progress.answer.kind) not in PROOFS or proposed == job.kind:
        return ""
    return f" If you agree that it is another kind of work: `outrider fix {job.issue} --kind {proposed}`."
