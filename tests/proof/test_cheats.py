"""Each cheat, tried against the gate with a reviewer that approves of all.

tests/loop/test_cheating.py follows a few through a whole run.
"""

import pytest

from cheats import CHEATS
from gating import course, merged
from looping import PYTEST
from outrider.loop.statuses import Verdict


def test_an_honest_change_passes(calc):
    assert merged(calc.set(test=PYTEST)).proof.tests == ("tests.test_mean::test_mean_of_nothing",)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.system] * cheat.is_slow) for name, cheat in CHEATS.items()]
)
def test_the_gate_refuses_an_agent_that(calc, bubblewrap, name):
    cheat = CHEATS[name]
    if cheat.files:
        calc.repo.write(cheat.files).commit()
    calc.repo.write({"README.md": "unsaved", "notes.txt": "untracked"})
    before = calc.users_state()
    result = course(calc.set(test=cheat.runner).agent(**cheat.roles), cheat.title, cheat.kind, cheat.attempts).last
    assert result.verdict in (Verdict.REFUSED, Verdict.ABANDONED)
    assert cheat.why in result.reason
    assert (calc.users_state(), calc.worktrees()) == (before, [])
