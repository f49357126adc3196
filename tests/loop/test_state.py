"""What follows from each result of a task."""

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from outrider.ecosystems.records import Commands
from outrider.loop.records import Work
from outrider.loop.state import ATTEMPTS, advance, with_a_task
from outrider.loop.statuses import Verdict, WorkState
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.proof.records import Progress

NEW = Work(key="k", sandbox="s", issue=1, title="t", text_hash="h", progress=Progress(kind="defect", base="head"))
REFUSED, CRASHED = Result(verdict=Verdict.REFUSED, reason="No."), Result(verdict=Verdict.CRASHED, reason="Died.")
HALTED, FAULT = Result(verdict=Verdict.HALTED), Result(verdict=Verdict.FAULT, reason="No disk.")
TEST_FAILS, APPROVED = Result(phase=WorkState.IMPLEMENT), Result(phase=WorkState.MERGE)
SENT_BACK = replace(REFUSED, phase=WorkState.IMPLEMENT)


def after(*results, work=NEW, head="head"):
    setback = None
    for result in results:
        work = with_a_task(work)
        facts = {"id": work.task, "head": head, "base_branch": "main", "issue": 1, "title": "t", "body": ""}
        job = Attempt(**facts, phase=work.state, commands=Commands(), progress=work.progress)
        work, setback = advance(work, job, result, "now")
    return work, setback


def test_work_goes_from_test_to_implement_to_merge_and_waits_there_for_its_commit_to_land():
    work, setback = after(TEST_FAILS, APPROVED, Result(commit="abc"))
    assert (work.state, work.attempts, setback) == (WorkState.MERGE, {"test": 1, "implement": 1}, None)


def test_three_refused_tests_abandon_it_and_three_refused_changes_fail_it():
    work, setback = after(*[REFUSED] * ATTEMPTS)
    assert (work.state, setback.outcome) == (WorkState.ABANDONED, "abandoned")
    work, setback = after(TEST_FAILS, *[REFUSED] * ATTEMPTS)
    assert (work.state, setback.outcome, setback.reason) == (WorkState.FAILED, "qa_failed", "No.")


def test_a_crash_keeps_the_last_feedback_and_three_stall_it():
    assert after(REFUSED, CRASHED)[0].feedback == "Died.\n\nNo."
    assert after(*[CRASHED] * ATTEMPTS)[1].outcome == "stalled"


def test_a_halt_or_a_fault_costs_no_attempt_but_the_third_fault_stalls_it():
    work, setback = after(HALTED, FAULT, FAULT)
    assert (work.attempts, work.state, setback) == ({"test": 0}, WorkState.TEST, None)
    assert after(FAULT, work=work)[1].outcome == "stalled"


def test_a_question_costs_no_attempt_and_keeps_the_feedback_however_often_it_comes():
    asked = Result(verdict=Verdict.ASKED, reason="Which?")
    work, setback = after(TEST_FAILS, REFUSED, REFUSED, *[asked] * 5)
    assert (work.state, work.attempts["implement"], work.feedback, setback) == (WorkState.IMPLEMENT, 2, "No.", None)
    assert not work.is_active_in(work.turn)  # so it takes no room from other issues
    stopped_before_its_check = replace(HALTED, progress=replace(NEW.progress, is_unchecked=True))
    assert after(stopped_before_its_check, replace(asked, progress=NEW.progress))[0].attempts == {"test": 0}


def test_a_last_attempt_is_given_back_only_if_another_merge_came_first():
    at_the_merge, _ = after(TEST_FAILS, REFUSED, REFUSED, APPROVED)
    assert after(SENT_BACK, work=at_the_merge)[0].state == WorkState.FAILED
    assert after(SENT_BACK, work=at_the_merge, head="newer")[0].state == WorkState.IMPLEMENT


@given(st.lists(st.sampled_from([REFUSED, CRASHED, HALTED, FAULT, None]), max_size=20))
def test_attempts_stay_within_their_limit_and_work_ends_only_with_a_setback(results):
    work, passing = NEW, {WorkState.TEST: TEST_FAILS, WorkState.IMPLEMENT: APPROVED, WorkState.MERGE: SENT_BACK}
    for result in results:
        work, setback = after(result or passing[work.state], work=work)
        assert all(0 <= count <= ATTEMPTS for count in work.attempts.values())
        assert work.is_open == (setback is None)
        if setback:
            break
