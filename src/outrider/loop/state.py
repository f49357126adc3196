"""How the work on an issue moves on: test, implement, merge. These functions read and write nothing."""

from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.text import first_bytes, shorten
from outrider.loop.records import Entry, Work
from outrider.loop.statuses import Verdict, WorkState
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.proof.records import DONE
from outrider.proof.table import PROOFS, proof_in_use
from outrider.tracker.records import Setback

ATTEMPTS = 3  # at the test, and as many at the change

_MOST_FAULTS, _REASON_BYTES = 3, 12_000
_ANSWERED = "The agent stopped to ask a question, which is now answered."


class Advanced(NamedTuple):
    work: Work
    setback: Setback | None = None  # if it is given up


def with_a_task(work: Work) -> Work:
    """An attempt is counted before it starts, so that a crash can't make it free."""
    if work.task:
        return work
    if work.state != WorkState.MERGE and not work.progress.is_unchecked:
        work = _with_attempts(work, work.state, +1)
    return replace(work, task=f"{work.issue}-{work.state}-{work.tasks + 1}", tasks=work.tasks + 1)


def advance(work: Work, job: Attempt, result: Result, now: str) -> Advanced:
    """A result that has a commit leaves the work at the merge, until that commit is on the branch."""
    work = replace(work, task="", progress=result.progress or work.progress)
    entry = Entry(now, job.phase, result.verdict, first_bytes(result.reason, _REASON_BYTES), result.agent, result.said)
    if result.verdict == Verdict.HALTED:
        return Advanced(_refunded(work, job))
    if result.verdict == Verdict.FAULT:
        return _set_aside(_refunded(work, job), entry)
    if result.verdict == Verdict.ASKED:
        return Advanced(_asked(work, entry))
    if result.commit:
        return Advanced(work)

    was_overtaken = job.phase == WorkState.MERGE and job.progress.base != job.head
    if was_overtaken and result.phase and _has_no_attempts(work, result.phase):
        work = _with_attempts(work, result.phase, -1)  # not its author's fault, who always gets to answer that
    work = replace(work, state=result.phase or work.state, log=(*work.log, entry))
    work = _with_feedback(work, entry)
    if result.verdict == Verdict.ABANDONED:
        return given_up(work, WorkState.ABANDONED, Setback("abandoned", first_paragraph(entry.reason)))
    if _has_no_attempts(work, work.state) and not work.progress.is_unchecked:
        return _out_of_attempts(work, job, entry)
    return Advanced(work)


def merged(work: Work, now: str) -> Work:
    entry = Entry(now, WorkState.MERGE, Verdict.PASSED, f"Merged as {work.commit[:12]}.")
    return replace(work, state=WorkState.MERGED, task="", feedback="", log=(*work.log, entry))


def given_up(work: Work, state: WorkState, setback: Setback) -> Advanced:
    return Advanced(replace(work, state=state, task="", feedback=setback.reason), setback)


def first_paragraph(reason: str) -> str:
    return shorten(reason.partition("\n\n")[0], 400)


def _with_attempts(work: Work, step: WorkState, more: int) -> Work:
    return replace(work, attempts=work.attempts | {step: work.attempts.get(step, 0) + more})


def _has_no_attempts(work: Work, step: WorkState) -> bool:
    return work.attempts.get(step, 0) >= ATTEMPTS


def _refunded(work: Work, job: Attempt) -> Work:
    """The agent was not at fault, so its attempt is given back, unless its answer is still to be checked."""
    was_counted = job.phase != WorkState.MERGE and not job.progress.is_unchecked
    return _with_attempts(work, job.phase, -1) if was_counted and not work.progress.is_unchecked else work


def _asked(work: Work, entry: Entry) -> Work:
    """It stays at its step, with its files and its feedback. The tracker holds it until the answer comes."""
    work = _with_attempts(work, work.state, -1) if work.attempts.get(work.state) else work
    work = replace(work, progress=replace(work.progress, answer=DONE), log=(*work.log, entry))
    return replace(work, feedback=work.feedback or _ANSWERED, crashes=0, crashed_agent="")


def _set_aside(work: Work, entry: Entry) -> Advanced:
    work = replace(work, faults=work.faults + 1, set_aside_in=work.turn, log=(*work.log, entry))
    if work.faults < _MOST_FAULTS:
        return Advanced(work)
    return given_up(work, WorkState.FAILED, Setback("stalled", first_paragraph(entry.reason)))


def _with_feedback(work: Work, entry: Entry) -> Work:
    if entry.verdict != Verdict.CRASHED:
        feedback = "" if entry.verdict == Verdict.PASSED else entry.reason
        return replace(work, feedback=feedback, crashes=0, crashed_agent="")
    # What the agent was told before its first crash still holds.
    feedback = entry.reason if work.crashes else f"{entry.reason}\n\n{work.feedback}".strip()
    return replace(work, feedback=feedback, crashes=work.crashes + 1, crashed_agent=entry.agent)


def _out_of_attempts(work: Work, job: Attempt, entry: Entry) -> Advanced:
    reason = first_paragraph(entry.reason)
    if entry.verdict == Verdict.CRASHED:
        return given_up(work, WorkState.FAILED, Setback("stalled", reason))
    others = ", ".join(kind for kind in PROOFS if kind != job.kind)
    advice = f"If it is another kind of work, say so: `outrider fix {work.issue} --kind KIND`, with one of {others}."
    needs_a_failing_test = proof_in_use(job.kind, work.progress).needs_a_failing_test
    if work.state == WorkState.TEST:
        lack = "No failing test could be had." if needs_a_failing_test else "Its proof lacks the tests that it needs."
        reason = f"{lack} {shorten(reason, 280)} {advice}"
        return given_up(work, WorkState.ABANDONED, Setback("abandoned", reason))
    if entry.verdict != Verdict.REFUSED:
        reason = "Its attempts at the change are used up."
    if not needs_a_failing_test:
        reason = f"{shorten(reason, 300)} {advice}"
    return given_up(work, WorkState.FAILED, Setback("qa_failed", reason))
