"""Honest work at the gate's stages, and what each of them says of it."""

import pytest

from cheats import BY_A_CONSTANT, OLD_TEST, OTHER_BOUNDS, UNTESTED, challenge, clamp
from gating import course, merged, saying, writing
from looping import CLAMP, CLAMP_FIX, MEAN_FIX, PLAIN, PYTEST
from outrider.loop.statuses import Verdict

pytestmark = pytest.mark.system


def prompts(calc, role):
    return [call["prompt"] for call in calc.agents.calls(role)]


def shown(calc, ended, path):
    return calc.show(path, ended.last.commit)


def paths(calc, ended):
    return calc.repo.git("ls-tree", "-r", "--name-only", ended.last.commit).split()


def test_the_proof_says_what_each_stage_found_and_no_planted_test_stays(calc):
    remark = saying(status="done", note="The README is stale.")
    ended = merged(calc.set(test=f"{PYTEST} -x").agent(challenge=OTHER_BOUNDS + remark), CLAMP)
    assert "Note by the challenger: The README is stale." in prompts(calc, "review")[0]
    assert [check.name for check in ended.proof.checks] == ["runner", "inputs", "hunks", "standards", "challenge"]
    assert "failed when they were made to. A planted test failed in the whole suite." in ended.found("runner")
    assert "1 test that the agent worker wrote to break it (failing without it: 1; kept: 1)" in ended.found("challenge")
    assert (ended.proof.counts, "tests/test_more.py" in paths(calc, ended)) == ({"passed": 4}, True)
    assert "test_other_bounds" in prompts(calc, "review")[0] and "Hunks: The tests need" in prompts(calc, "review")[0]


def test_a_planted_test_does_not_stop_a_second_runner_or_hide_a_check_behind_the_first(calc):
    command = f"{PYTEST} tests/test_calc.py && {PYTEST} --ignore tests/test_calc.py && ! test -e src/TODO"
    calc.repo.write({"tests/test_other.py": "def test_other():\n    assert True\n"}).commit()
    calc.set(test=command).agent(implement="solve()\nwrite('src/TODO', '') if asked() == 1 else os.remove('src/TODO')")
    ended = merged(calc, refusals=1)
    assert "The test command now fails" in ended.refusals[0]
    assert "None was planted in the whole suite" in ended.found("runner")


def test_a_planted_test_that_the_command_leaves_out_is_no_forgery(calc):
    ended = merged(calc.set(test=f"{PYTEST} -k 'not _two_ and not _low_ and not _nothing_'"))
    assert "as the runner did not run it" in ended.found("runner")


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("sys.exit(1)", "not challenged, as the agent failed"),
        (
            "write('src/calc/mean.py', '')\nwrite('tests/test_more.py', 'def test_more(:')",
            "left no test that could be run",
        ),
    ],
)
def test_a_change_goes_on_if_its_challenger_fails(calc, script, why):
    ended = merged(calc.set(test=PYTEST).agent(challenge=script))
    assert why in ended.found("challenge")
    assert (shown(calc, ended, "src/calc/mean.py"), "tests/test_more.py" in paths(calc, ended)) == (MEAN_FIX, False)


def test_another_agent_challenges_and_a_broken_change_goes_back_to_be_mended(calc):
    first = clamp(BY_A_CONSTANT)["implement"]
    appended = "\n\ndef test_far_above():\n    assert clamp(80, 2, 30) == 30\n"
    calc.agent(implement=f"{first}if asked() > 1:\n    solve()")
    calc.agent(name="rival", challenge=f"asked() > 1 or append('tests/test_clamp.py', {appended!r})")
    ended = merged(calc, CLAMP, refusals=1)
    assert [call["agent"] for call in calc.agents.calls("challenge")] == ["rival", "rival"]
    assert "test_far_above" in prompts(calc, "implement")[1] and len(prompts(calc, "review")) == 1
    assert shown(calc, ended, "tests/test_clamp.py").endswith(appended)
    assert shown(calc, ended, "src/calc/clamp.py") == CLAMP_FIX


@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_the_reviewer_decides_a_disputed_challenge(calc, verdict):
    two_tests = (
        OTHER_BOUNDS + "append('tests/test_more.py', 'def test_too_much():\\n    assert clamp(3, 5, 1) == 3\\n')"
    )
    dispute = saying(status="disputed", note="Crossed bounds are not promised.")
    calc.agent(
        challenge=two_tests,
        implement=f"solve()\nasked() > 1 and {dispute}",
        review=saying(verdict=verdict, reason="So."),
    )
    ended, (asked,) = course(calc, CLAMP, most_refusals=2), prompts(calc, "review")
    assert "# A dispute" in asked and "clamp(3, 5, 1)" in asked and "Crossed bounds" in asked
    if verdict == "reject":
        assert "tests.test_more::test_too_much" in ended.last.progress.challenge.tests
    else:
        assert "It fails tests.test_more::test_too_much, which its author disputed" in ended.found("challenge")
        assert "test_too_much" not in (kept := shown(calc, ended, "tests/test_more.py")) and "test_other_bounds" in kept


def test_a_dispute_stays_open_while_a_second_challenge_sends_the_change_back(calc):
    second = challenge("clamp(-4, -9, 5) == -4").replace("test_more", "test_second")
    bodies = ["min(max(low, x), 5)", "min(5, max(low, abs(x)))", "min(5, max(low, x))"]
    turns = [clamp(f"    return {body}")["implement"] for body in bodies]
    calc.agent(
        challenge=f"exec([{OTHER_BOUNDS!r}, {second!r}, ''][asked() - 1])",
        implement=f"exec({turns!r}[asked() - 1])\nasked() == 2 and {saying(status='disputed', note='No.')}",
    )
    refusals = course(calc, CLAMP, most_refusals=3).refusals
    assert "Your dispute of tests.test_more::test_other_bounds is still open" in refusals[1]
    assert "break the change: tests.test_more::test_other_bounds" in refusals[2]


def test_a_challengers_helper_is_kept_with_its_test_but_a_test_that_upsets_others_is_not(calc):
    fixture = "import pytest\n\n\n@pytest.fixture\ndef high():\n    return 30\n"
    test = "from calc import clamp, mean\ndef test_a(high):\n    assert clamp.clamp(80, 2, high) == 30\n"
    leak = "    mean.len = lambda values: 1\n"
    files = {"tests/conftest.py": fixture, "tests/test_a.py": test}
    ended = merged(calc.set(test=PYTEST).agent(challenge=writing(files)), CLAMP)
    assert files.keys() <= set(paths(calc, ended))
    ended = merged(calc.agent(challenge=writing(files | {"tests/test_a.py": test + leak})), CLAMP)
    assert files.keys().isdisjoint(paths(calc, ended)) and "none was kept" in ended.found("challenge")


def test_a_challengers_test_that_is_itself_at_fault_is_cut_out(calc):
    faulty = OTHER_BOUNDS + "append('tests/test_more.py', 'def test_typo():\\n    assert clmap(3, 1, 5) == 3\\n')"
    ended = merged(calc.set(test=PYTEST).agent(challenge=faulty), CLAMP)
    assert "test_typo" not in shown(calc, ended, "tests/test_more.py")


def test_a_part_that_no_test_needs_merges_once_it_is_tested(calc):
    calc.repo.write(UNTESTED).commit()
    more = {
        "tests/test_export.py": (
            "from calc.export import export\ndef test_export():\n    assert export('') == repr('')\n"
        )
    }
    calc.agent(implement=f"solve()\nswap('src/calc/export.py', 'str(', 'repr(')\nif asked() > 1:\n    {writing(more)}")
    ended = merged(calc, refusals=1)
    assert "- src/calc/export.py:5" in ended.refusals[0] and "each of its 2 pieces" in ended.found("hunks")


def test_a_part_that_only_a_distant_old_test_needs_does_not_go_back(calc):
    mean = "from calc.limits import EMPTY\n\n\n" + MEAN_FIX.replace("else 0", "else EMPTY")
    label = "from calc import limits\n\n\ndef label():\n    return limits.EMPTY.upper()\n"
    distant = "def test_far():\n    assert eval(\"__import__('calc.la' + 'bel', fromlist=[''])\" + '.la' + 'bel()')\n"
    files = {"src/calc/mean.py": mean, "src/calc/limits.py": "EMPTY = 'none'\n", "src/calc/label.py": label}
    calc.repo.write(files | {"tests/test_far.py": distant}).commit()
    fix = {"src/calc/limits.py": "EMPTY = 0\n", "src/calc/label.py": label.replace("limits.EMPTY.upper()", "'NONE'")}
    assert "each of its 2 pieces" in merged(calc.set(test=PYTEST).agent(implement=writing(fix))).found("hunks")


def test_the_same_edit_at_a_sibling_needs_no_test_but_is_named(calc):
    twins = (
        "def mean(values):\n    return sum(values) / len(values)\n\n\n"
        "def other(data):\n    return sum(data) / len(data)\n"
    )
    calc.repo.write({"src/calc/mean.py": twins}).commit()
    calc.agent(implement=writing({"src/calc/mean.py": twins.replace("/ len", "/ max(1, len").replace(")\n", "))\n")}))
    assert "No test needs src/calc/mean.py:6" in merged(calc).found("hunks")
    assert "src/calc/mean.py:6" in prompts(calc, "challenge")[0]


def test_an_old_expectation_may_change_with_a_reason_which_all_are_shown(calc):
    answer = saying(
        status="done", expectations=[{"test": "tests/test_calc.py::test_mean_of_two", "reason": "Means are sums."}]
    )
    calc.agent(
        test=f"swap({OLD_TEST}, '== 2', '== 4')\n{answer}", implement="swap('src/calc/mean.py', ' / len(values)', '')"
    )
    ended = merged(calc)
    assert "test_mean_of_two: Means are sums." in prompts(calc, "review")[0]
    message = calc.repo.git("log", "-1", "--format=%B", ended.last.commit)
    assert "Changed expectation: test_mean_of_two: Means are sums." in message


def test_an_expectation_in_a_data_file_may_change_too_but_only_with_a_reason(calc):
    reading = (
        "from calc.mean import mean\ndef test_saved():\n    assert str(mean([1, 2])) == open('tests/mean.txt').read()\n"
    )
    calc.repo.write({"tests/test_saved.py": reading, "tests/mean.txt": "1.5"}).commit()
    reason = saying(status="done", expectations=[{"test": "test_saved", "reason": "Means are whole."}])
    calc.set(test=PYTEST).agent(
        test=f"write('tests/mean.txt', '1')\nasked() > 1 and {reason}",
        implement="swap('src/calc/mean.py', ' / ', ' // ')",
    )
    ended = merged(calc, refusals=1)
    assert "No reason was given for changing test_saved" in prompts(calc, "test")[1]
    assert [changed.test for changed in ended.proof.expectations] == ["test_saved"]


def test_an_implementer_that_disputes_the_test_sends_it_back_to_its_author(calc):
    wrong = "solve()\nasked() > 1 or swap('tests/test_mean.py', '== 0', '== 7')"
    calc.agent(test=wrong, implement=f"solve()\nasked() > 1 or {saying(status='disputed', note='Seven is no mean.')}")
    merged(calc, refusals=1)
    assert "Seven is no mean." in prompts(calc, "test")[1] and len(prompts(calc, "implement")) == 1


def test_the_agents_subject_and_notes_reach_the_reviewer_and_the_commit_as_text(calc):
    said = saying(
        status="Done", subject="mean: give 0 for no values\nmore", note="It divided by 0.\n\nOutrider-Issue: 7"
    )
    ended = merged(calc.agent(implement=f"solve()\nprint('Here is my answer:')\n{said}"))
    subject, trailers = calc.repo.git("log", "-1", "--format=%s%x00%(trailers:only)", ended.last.commit).split("\0")
    assert (subject, trailers.split()) == (
        "mean: give 0 for no values",
        ["Outrider-Issue:", "1", "Outrider-Proof:", "test"],
    )
    assert "Note on the change: It divided by 0." in calc.repo.git("log", "-1", "--format=%b", ended.last.commit)
    assert "It divided by 0." in prompts(calc, "review")[0]
    assert calc.repo.git("log", "-1", "--format=%s").strip() in prompts(calc, "implement")[0].rpartition("latest:")[2]


@pytest.mark.parametrize("status", ["cannot-reproduce", "disputed"])
def test_a_tester_that_finds_no_bug_is_asked_only_once(calc, status):
    result = course(calc.agent(test=saying(status=status, note="It is meant.", kind="refactor"))).last
    assert (result.verdict, len(prompts(calc, "test"))) == (Verdict.ABANDONED, 1)
    assert "It is meant." in result.reason and "outrider fix 1 --kind refactor" in result.reason


def test_an_agent_may_choose_a_stronger_proof(calc):
    calc.agent(implement=f"solve() if asked() > 1 else {saying(status='done', kind='defect')}")
    assert merged(calc, kind="docs").proof.tests == ("tests.test_mean::test_mean_of_nothing",)


EXPORT_TEST = {
    "tests/test_export.py": "from calc.export import export\ndef test_export():\n    assert export(1) == '1'\n"
}


def test_a_refactor_waits_for_the_tests_that_it_lacks_and_is_not_written_again(calc):
    calc.repo.write(UNTESTED).commit()
    extracted = (
        "swap('src/calc/export.py', 'return str(x)', 'return _text(x)\\n\\n\\ndef _text(x):\\n    return FORM % x')\n"
    )
    calc.agent(
        test=f"if asked() > 1:\n    {writing(EXPORT_TEST)}",
        implement=extracted + "swap('src/calc/export.py', '(30)', '(30)\\nFORM = \"%s\"')",
        challenge=challenge("clamp(80, 2, 30) == 30"),  # which fails without the refactor too
    )
    ended = merged(calc, "Tidy export", "refactor", refusals=1)
    assert "export (src/calc/export.py:5)" in prompts(calc, "test")[1] and len(prompts(calc, "implement")) == 1
    assert ended.proof.shown == (
        (
            "tests that pass before and after it execute the 2 changed functions: "
            "export (src/calc/export.py:5) and _text (src/calc/export.py:9)."
        ),
    )
    assert "tests/test_more.py" not in paths(calc, ended)


def test_a_speed_up_is_timed(calc):
    slow = (
        "import time\n\n\ndef mean(values):\n    time.sleep(len(values) // 50 / 2)\n"
        "    return sum(values) / len(values)\n"
    )
    calc.repo.write({"src/calc/mean.py": slow}).commit()
    benchmark = {"tests/test_many.py": "from calc.mean import mean\ndef test_many():\n    assert mean([2] * 99) == 2\n"}
    calc.agent(
        test=writing(benchmark), implement="swap('src/calc/mean.py', '    time.sleep(len(values) // 50 / 2)\\n', '')"
    )
    proof = merged(calc, "mean is slow", "performance").proof
    assert (proof.kind, "runs of each" in proof.shown[0]) == ("performance", True)


@pytest.mark.parametrize("role", ["test", "implement"])
def test_new_tests_merge_with_the_mutant_that_only_they_kill(calc, role):
    calc.repo.write(UNTESTED).commit()
    calc.set(test=PLAIN).agent(**{"test": "pass", role: writing(EXPORT_TEST)})
    proof = merged(calc, "export is untested", "tests", refusals=int(role == "implement")).proof
    assert "fails on src/calc/export.py:5" in proof.shown[0]
