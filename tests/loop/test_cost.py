"""A fix costs two runs of the whole suite, and changes that are ready together share one."""

import json

import pytest

from looping import CLAMP, MEAN, MEAN_FIX, PYTEST, SOLUTIONS

pytestmark = pytest.mark.system

PARTS = range(1, 6)


@pytest.fixture
def runner():
    return PYTEST


@pytest.fixture
def whole_runs(calc, sealed):
    """Gives a function that counts them, by a test that has nothing to do with any change."""
    tally = sealed / "tally"
    tally.touch()
    far_away = f"def test_far_away():\n    with open({str(tally)!r}, 'a') as file:\n        assert file.write('.')\n"
    calc.repo.write({"tests/test_far_away.py": far_away}).commit()
    return lambda: len(tally.read_text())


def five_issues(calc, broken=0):
    """The change for the `broken` one makes a test fail that nothing ties to it."""
    calc.repo.write({f"src/calc/part{n}.py": "VALUE = 0\n" for n in PARTS})
    texts = "".join(f"open('src/calc/part{n}.py').read() + " for n in PARTS)
    reading = f"def test_by_reading():\n    assert 'BAD' not in {texts}''\n"
    calc.repo.write({"tests/test_reading.py": reading}).commit()
    solutions = {
        f"part {n} is wrong": {
            "test": {
                f"tests/test_{n}.py": f"from calc.part{n} import VALUE\ndef test_{n}():\n    assert VALUE == {n}\n"
            },
            "implement": {f"src/calc/part{n}.py": f"VALUE = {n}\n" + ("BAD = 1\n" if n == broken else "")},
        }
        for n in PARTS
    }
    return calc.agent(solutions=solutions).file(*solutions)


def test_a_fix_costs_two_runs_and_the_next_one(calc, whole_runs):
    calc.run("fix", MEAN)
    assert whole_runs() == 2
    calc.run("fix", CLAMP)
    assert whole_runs() == 3


def test_five_changes_that_are_ready_together_share_the_gate(calc, whole_runs):
    five_issues(calc).run("run")
    assert (calc.states(), whole_runs() <= 3) == (dict.fromkeys(PARTS, "merged"), True)
    proofs = [issue["proof"] for issue in calc.status()["issues"]]
    assert all(proof["added"] == proof["tests"] and len(proof["tests"]) == 1 for proof in proofs)
    assert max(len(proof["gated_with"]) for proof in proofs) >= 2
    changed = calc.repo.git("log", "--format=", "--name-only", "-z", f"main..{calc.branch}").split("\0")
    assert len(calc.shipped()) == 5 and len(changed[:-1]) == 10
    calc.run("reject", 2, "--reason", "Not wanted.")
    assert calc.show("src/calc/part2.py") == "VALUE = 0\n"


def test_a_batch_that_fails_is_split_and_only_the_change_at_fault_is_refused(calc):
    five_issues(calc, broken=2).repo.run(*calc.words("run"))
    assert calc.states() == dict.fromkeys(PARTS, "merged") | {2: "failed"}
    retried = [call["prompt"] for call in calc.agents.calls("implement") if "# The last attempt" in call["prompt"]]
    assert len(retried) == 2 and all("part 2" in prompt and "test_by_reading" in prompt for prompt in retried)


def test_a_test_near_the_change_refuses_it_before_the_reviewer_and_the_whole_suite(calc, whole_runs):
    calc.agent(
        implement=f"write('src/calc/mean.py', 'def mean(values):\\n    return 0\\n' if asked() == 1 else {MEAN_FIX!r})"
    )
    calc.run("fix", MEAN)
    assert "newly fail: tests.test_calc::test_mean_of_two" in calc.agents.calls("implement")[1]["prompt"]
    assert (len(calc.agents.calls("review")), whole_runs()) == (1, 2)


def test_a_new_test_that_the_projects_command_leaves_out_proves_nothing(calc):
    calc.set(test=f"{PYTEST} -k 'not nothing'").run("fix", MEAN, status=1)
    assert calc.shipped() == []


def test_set_up_is_reused_until_a_lock_file_changes(calc, sealed):
    tally = sealed / "set-ups"
    calc.set(setup=f"echo >> {tally}").run("fix", MEAN)
    calc.run("fix", CLAMP)
    assert tally.read_text() == "\n"
    calc.repo.write({"flake.lock": json.dumps({})}).commit()
    calc.agent(solutions=SOLUTIONS).run("fix", "Again: " + MEAN, "--sandbox-slug", "other")
    assert tally.read_text() == "\n\n"
