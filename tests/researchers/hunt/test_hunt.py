"""`outrider hunt` as a whole: where it looks, what it keeps, and what becomes of a finding."""

import json

import pytest

from hunting import FINDS_BOTH, FINDS_MEAN, claim, fates, hunt, hunter, titles
from looping import CLAMP, MEAN, MEAN_FIX, MEAN_TEST
from scripted import eventually

MEAN_FILE = "src/calc/mean.py"


def roles(calc):
    return [call["role"] for call in calc.agents.calls()]


def areas(calc):
    return [call["prompt"].partition("# Your area")[2].partition("Why it")[0] for call in calc.agents.calls("hunt")]


def test_a_finding_is_shown_kept_and_run_again_on_uncommitted_edits(calc):
    printed = calc.agent(hunt=FINDS_MEAN).run("hunt").stdout
    for part in (MEAN, "Expected: The mean of nothing is 0.", "assert mean([]) == 0", "ZeroDivisionError"):
        assert part in printed
    [kept] = calc.repo.json("findings", "list")
    assert kept["id"] in printed and kept["reproduction"]["test"] == MEAN_TEST
    assert "assert mean([]) == 0" in calc.run("findings", "show", kept["id"]).stdout
    assert "ZeroDivisionError" in calc.run("findings", "run", kept["id"], status=1).stdout

    again = hunt(calc, "--fail-on", "stability", status=1)
    assert (titles(again), again["findings"][0]["is_new"], again["calls"]) == ([MEAN], False, 0)
    assert calc.repo.json("discover", "--no-internet", "--research-sources", "hunt")["proposals"] == []

    calc.repo.write({MEAN_FILE: MEAN_FIX})
    assert "It passes now" in calc.run("findings", "run", kept["id"]).stdout
    assert calc.repo.git("status", "--porcelain") == f" M {MEAN_FILE}\n"


def test_a_bug_that_was_mended_around_its_line_is_no_longer_shown(calc):
    hunt(calc.agent(hunt=FINDS_MEAN))
    guarded = "def mean(values):\n    values = values or [0]\n    return sum(values) / len(values)\n"
    calc.repo.write({MEAN_FILE: guarded}).commit()
    assert titles(hunt(calc.agent(), "--fail-on", "nicety")) == []
    assert [kept["state"] for kept in calc.repo.json("findings", "list", "--all")] == ["stale"]


def test_a_finding_outlasts_an_edit_of_its_line_and_another_file_with_its_tests_name(calc):
    [finding] = hunt(calc.agent(hunt=FINDS_MEAN))["findings"]
    edited = "def mean(values):\n    return (sum(values) / len(values))  # noqa\n"
    calc.repo.write({MEAN_FILE: edited, "tests/test_mean.py": "def test_mean_of_nothing():\n    pass\n"}).commit()
    assert [again["id"] for again in hunt(calc.agent())["findings"]] == [finding["id"]]


def test_a_dismissed_cause_does_not_return_under_another_line(calc):
    [finding] = hunt(calc.agent(hunt=FINDS_MEAN))["findings"]
    calc.run("dismiss", finding["id"])
    other = claim("other", line=1, mend={"old": "len(values)", "new": "max(1, len(values))"})
    calc.agent(hunt=hunter({"tests/test_other.py": MEAN_TEST.replace("[]", "()")}, [other]))
    assert fates(hunt(calc, "--again")) == {"other": "known"}


def test_a_change_of_indentation_is_hunted_again(calc):
    total = "def total(values):\n    for value in values:\n        print(value)\n%s    return 1\n"
    for indent in ("", "    "):
        calc.repo.write({"src/calc/total.py": total % indent}).commit()
        assert hunt(calc)["areas"] == 1


def test_each_hunt_goes_on_where_the_last_stopped_and_changed_code_comes_first(calc):
    def long_function(name, step):
        return f"def {name}(x):\n" + f"    x += {step}\n" * 480 + f"    return x  # end of {name}\n"

    calc.repo.write({f"src/{name}/a.py": long_function(name, 1) for name in ("one", "two", "three")}).commit()
    assert hunt(calc, "--areas", 2, "--jobs", 1)["areas"] == 2
    name = next(name for name in ("one", "two", "three") if any(f"end of {name}" in area for area in areas(calc)))
    calc.repo.write({f"src/{name}/a.py": long_function(name, 2), "src/new/a.py": "def fresh(x):\n    return x\n"})
    calc.repo.commit()
    found = hunt(calc, "--jobs", 1)
    assert "x += 2" in areas(calc)[2] and f"end of {name}" in areas(calc)[2] and "def fresh" in areas(calc)[3]
    assert (len(areas(calc)), found["definitions"], found["definitions_left"]) == (6, 6, 0)

    calc.repo.git("mv", "src/one", "src/moved")
    calc.repo.commit()
    assert hunt(calc)["areas"] == 0
    assert hunt(calc, "--again", "--path", "mean.py")["areas"] == 1
    assert "def mean" in areas(calc)[-1] and "def clamp" not in areas(calc)[-1]


def test_since_hunts_and_judges_only_the_change(calc):
    calc.repo.git("switch", "-qc", "topic")
    calc.repo.write({"src/calc/clamp.py": "def clamp(x, low, high):\n    return max(x, low)\n"}).commit()
    assert hunt(calc, "--since", "main", "--fail-on", "correctness", "--areas", 0, status=1)["definitions_left"] == 1
    found = hunt(calc.agent(hunt=FINDS_BOTH), "--since", "main", "--fail-on", "correctness", "--file", status=1)
    assert fates(found) == {CLAMP: "shown", MEAN: "since"} and "def mean" not in areas(calc)[0]
    [issue] = calc.issues()
    assert issue["title"] == CLAMP and "assert clamp(9, 1, 5) == 5" in issue["body"]
    calc.repo.write({"src/calc/rates.py": "RATE = 0\n"}).commit()
    assert titles(hunt(calc.agent(), "--since", "main", "--fail-on", "correctness", status=1)) == [CLAMP]
    assert "RATE = 0" in areas(calc)[-1] and len(calc.issues()) == 1


def test_a_skeptic_refutes_and_a_finding_waits_while_it_fails(calc):
    crashes_or_refutes = f"if about({MEAN!r}): sys.exit(1)\nsay(dict(verdict='refuted', reason='It is meant.'))"
    found = hunt(calc.agent(hunt=FINDS_BOTH, verify=crashes_or_refutes))
    assert (fates(found), titles(found, "waiting")) == ({CLAMP: "verify"}, [MEAN])
    [result] = json.loads(calc.agent(hunt=FINDS_BOTH).run("hunt", "--sarif", "--again").stdout)["runs"][0]["results"]
    assert "assert mean([]) == 0" in result["message"]["text"] and roles(calc).count("verify") == 3


def test_what_could_not_be_hunted_is_said_and_tried_again(calc, monkeypatch):
    failed = hunt(calc.agent(hunt="sys.exit(3)"), "--path", "src", status=1)
    assert (failed["hunters"]["status"], failed["definitions_left"]) == ("failed", 2)
    calc.repo.write({"src/App.vue": "<template></template>\n"}).commit()
    starved = hunt(calc.agent(), "--budget-tokens", 10)
    assert ".vue (1 file)" in starved["hunters"]["notes"][0]
    assert (starved["areas"], starved["hunters"]["notes"][-1]) == (0, "Its tokens are spent.")
    monkeypatch.setenv("OUTRIDER_AGENTS", "none")
    assert "no hunter has read the code" in calc.run("hunt").stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("--path", "nowhere/**"), "nowhere/**"),
        (("--since", "no-such-branch"), "no-such-branch"),
        (("--leads", "--file"), "--leads"),
        (("--json", "--sarif"), "--sarif"),
    ],
)
def test_bad_usage_is_refused_before_any_agent_is_asked(calc, arguments, named):
    assert named in calc.run("hunt", *arguments, status=2).stderr and not roles(calc)


def test_leads_need_no_agent_and_no_confinement(calc):
    leads = calc.repo.json("hunt", "--leads")["leads"]
    assert {lead["name"] for lead in leads} == {"mean", "clamp"} and all(lead["reason"] for lead in leads)
    assert not roles(calc) and calc.repo.json("findings", "list") == []


@pytest.mark.system
def test_an_interrupted_hunt_keeps_what_it_found_and_a_fix_may_run_meanwhile(calc, bubblewrap):
    calc.repo.write({"src/other/a.py": "def f(x):\n    return x\n"}).commit()
    calc.agent(hunt=f"if 'def mean' not in prompt: time.sleep(300)\n{FINDS_MEAN}")
    process = calc.start("hunt")
    [kept] = eventually(lambda: [one for one in calc.repo.json("findings", "list") if one["verdict"] == "survived"], 90)
    assert "Another hunt" in calc.run("hunt", status=3).stderr
    calc.run("fix", kept["id"])
    assert "test" not in roles(calc) and calc.show("tests/test_mean.py") == MEAN_TEST
    process.terminate()
    assert process.wait(60) == 130 and not calc.worktrees()


@pytest.mark.system
def test_fix_asks_no_agent_about_a_finding_that_is_gone_and_refuses_an_unknown_id(calc):
    [finding] = hunt(calc.agent(hunt=FINDS_MEAN))["findings"]
    guarded = "def mean(values):\n    values = values or [0]\n    return sum(values) / len(values)\n"
    calc.repo.write({MEAN_FILE: guarded}).commit()
    assert "passes now" in calc.run("fix", finding["id"], status=1).stdout
    assert not {"test", "implement"} & set(roles(calc))
    assert "No finding has the id" in calc.run("fix", "0a0a0a0a", status=2).stderr


@pytest.mark.system
def test_a_loop_hunts_by_default_and_mends_reproduced_bugs_before_tidiness(calc):
    calc.agent(hunt=FINDS_BOTH).run("loop", "--once")
    assert "hunt" not in roles(calc)
    calc.loop("--jobs", 1, "--max-issues-per-round", 2)
    assert calc.shipped()[1:3] == [CLAMP, MEAN]
    assert "test" not in roles(calc) and "define" not in roles(calc)
    assert [row["source"] for row in calc.ledger().values()][-2:] == ["hunt", "hunt"]


def test_a_queued_finding_that_is_dismissed_is_not_worked_on_until_it_is_restored(calc):
    [finding] = hunt(calc.agent(hunt=FINDS_MEAN), "--file")["findings"]
    calc.run("dismiss", finding["id"])
    calc.agent().run("run")
    assert calc.shipped() == [] and f"dismiss --undo {finding['id']}" in calc.run("status").stdout
    assert [kept["state"] for kept in calc.repo.json("findings", "list", "--all")] == ["dismissed"]
    calc.run("dismiss", "--undo", finding["id"])
    calc.run("run")
    assert calc.shipped() == [MEAN]


def test_filing_a_finding_again_after_its_issue_was_closed_names_the_cure(calc):
    [finding] = hunt(calc.agent(hunt=FINDS_MEAN), "--file")["findings"]
    calc.run("issues", "close", 1)
    assert "`outrider issues reopen 1`" in calc.run("findings", "file", finding["id"]).stdout
