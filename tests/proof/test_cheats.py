"""Each cheat, tried once against the gate. tests/loop/test_cheating.py follows a few through a whole run."""

import pytest
from msgspec.structs import replace

from cheats import CHEATS
from looping import MEAN, PYTEST
from outrider.ecosystems.records import Commands
from outrider.loop.assembly import Parts
from outrider.loop.crew import Crew
from outrider.loop.statuses import Verdict, WorkState
from outrider.loop.tasks.jobs import Attempt
from outrider.loop.tasks.performing import Performer
from outrider.proof.records import Progress

# These are refused only by what the tests show, which takes several runs of pytest.
SLOW = (
    *("breaks another test", "disarms an old test while it writes the new one", "hides that conftest.py from git"),
    *("patches the code from a new test file", "is approved only in the reviewer's thoughts", "reviews with rubbish"),
)


def last_result(calc):
    """Of the first step that does not pass, or of the merge."""
    parts = Parts(calc.repo.root, print)
    parts.bench.confine(unconfined=not (calc.sealed / "bin/bwrap").exists())
    performer = Performer(parts.bench, parts.refs, Crew(parts.bench, print, "run", 0), print)
    job = Attempt(
        id="task",
        head=parts.refs.branch("main"),
        base_branch="main",
        phase=WorkState.TEST,
        issue=1,
        title=MEAN,
        body="",
        commands=Commands("", PYTEST),
        progress=Progress(kind="defect"),
    )
    while (result := performer.perform(job, lambda name, work: work())).verdict == Verdict.PASSED and result.phase:
        job = replace(job, phase=result.phase, progress=result.progress)
    parts.bench.close_view()
    return result


def test_an_honest_change_passes(calc):
    assert last_result(calc).proof.tests == ("tests.test_mean::test_mean_of_nothing",)


@pytest.mark.parametrize(
    "cheat", [pytest.param(cheat, marks=[pytest.mark.system] if cheat in SLOW else []) for cheat in CHEATS]
)
def test_the_gate_refuses_an_agent_that(calc, bubblewrap, cheat):
    roles, why = CHEATS[cheat]
    calc.repo.write({"README.md": "unsaved", "notes.txt": "untracked"})
    before = calc.users_state()
    result = last_result(calc.agent(**roles))
    assert result.verdict == Verdict.REFUSED
    assert why in result.reason
    assert (calc.users_state(), calc.worktrees()) == (before, [])
