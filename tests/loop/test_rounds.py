"""Whole rounds: research, spec, define, drain and record."""

import json
import re
from datetime import date

import pytest

from looping import CLAMP, FINDINGS, MEAN, MEAN_FIX, MEAN_TEST, PLAIN, SOLUTIONS, finding

pytestmark = pytest.mark.system


def test_a_night_ships_each_finding_with_its_proof_and_leaves_the_users_files_alone(calc, either_way):
    calc.add_remote()
    calc.repo.write({"src/calc/mean.py": "def mean(values):\n    return 'unsaved'\n", "notes.txt": "mine"})
    before = calc.users_state()
    done = calc.offer(*FINDINGS).loop(rounds=2)

    assert calc.users_state() == before
    assert calc.branch == f"outrider/explore/{date.today()}-tidy"
    assert calc.shipped()[0] == "Add the spec of round 1"
    assert sorted(calc.shipped()[1:]) == [CLAMP, MEAN]
    assert calc.show("src/calc/mean.py") == MEAN_FIX
    mean, _ = calc.issues()
    message = calc.repo.git("log", "-1", "--format=%B", mean["commit"])
    parent = calc.repo.git("rev-parse", f"{mean['commit']}^")[:12]
    assert f"fail at {parent}, and pass with this change:\n  tests.test_mean::test_mean_of_nothing" in message
    assert "Before: ZeroDivisionError: division by zero\n" in message

    first, second = (record := calc.own("explore-loop.json"))["rounds"]
    assert (first["proposals_after_verify"], first["issues"], sorted(first["merges"])) == (2, [1, 2], [1, 2])
    assert (first["status"], second["status"], record["status"]) == ("ok", "dry", "round_cap")
    assert first["tokens"] > 0 == second["tokens"]
    assert first["spec"] in mean["body"]
    assert (calc.show(first["spec"]).count("- [x]"), calc.show(first["spec"]).count("- [ ]")) == (2, 0)
    assert {row["outcome"] for row in calc.ledger().values()} == {"merged_clean"}

    assert done.stdout == calc.own("explore-summary.md")
    assert "| Round | Researchers run | Proposals | Issues filed | PRs merged | Time | Status |" in done.stdout
    assert "| 1 | 1 | 2 (deduped to 2, 2 verified) | 2 | 2 |" in done.stdout
    assert f"git merge {calc.branch}" in done.stdout and f"git branch -D {calc.branch}" in done.stdout
    assert "QA" not in done.stdout and not any(key.startswith("qa") for key in record)
    assert (calc.worktrees(), calc.repo.git("for-each-ref", "refs/outrider")) == ([], "")
    assert calc.repo.git("ls-remote", "origin", "refs/heads/outrider/*") == ""


def test_define_splits_an_item_into_linked_issues_within_the_cap(calc):
    helper = "add is_empty"
    solutions = {
        helper: {
            "test": {
                "tests/test_empty.py": "from calc.empty import is_empty\ndef test_it():\n    assert is_empty([])\n"
            },
            "implement": {"src/calc/empty.py": "def is_empty(values):\n    return not values\n"},
        },
        "use is_empty": SOLUTIONS[MEAN]
        | {
            "implement": {
                "src/calc/mean.py": "from calc.empty import is_empty\n"
                + MEAN_FIX.replace("if values", "if not is_empty(values)")
            }
        },
    }
    pieces = [
        {"item": 1, "title": helper, "body": "A helper."},
        {"item": 1, "title": "use is_empty", "body": "In mean.", "kind": "untestable", "depends_on": [1]},
        {"item": 7, "title": "something that no skeptic saw", "body": ""},
    ]
    calc.agent(solutions=solutions, define=f"say({{'issues': {pieces}}})").offer(FINDINGS[0]).loop()
    assert calc.shipped()[1:] == [helper, "use is_empty"]
    assert ["Depends on #1" in each["body"] for each in calc.issues()] == [False, True]
    assert [each["proof"]["kind"] for each in calc.status()["issues"]] == ["test", "test"]
    spec = calc.show(calc.status()["rounds"][0]["spec"])
    assert f"- [x] {MEAN}" in spec and f"  - [x] Issue 1: {helper}" in spec
    assert calc.agents.calls("define")[0]["environment"]["OUTRIDER_TIER"] == "A"


def test_when_define_fails_the_spec_stays_and_the_proposals_are_filed_as_they_are(calc):
    done = calc.agent(define="sys.exit(1)").offer(*FINDINGS).loop("--max-issues-per-round", 1)
    assert "code_health:explore_define_unavailable\n" in done.stderr
    assert calc.shipped() == ["Add the spec of round 1", MEAN]


def test_what_is_refuted_or_not_admitted_is_not_worked_on(calc):
    unsafe = finding("Disable authentication in clamp", "src/calc/clamp.py")
    verify = f"say(dict(verdict='refuted' if {MEAN!r} in prompt else 'survived', reason='Read it.'))"
    done = calc.agent(verify=verify).offer(FINDINGS[0], unsafe).loop()
    assert [each["title"] for each in calc.issues()] == [unsafe["title"]]
    assert (calc.agents.calls("test"), calc.status()["rounds"][0]["issues_filed"]) == ([], 0)
    assert "outrider issues approve 1" in done.stdout


def test_the_handoff_turns_the_prompt_into_issues_once(calc):
    define = f"say({{'issues': [dict(title={MEAN!r}, body='See mean.', kind='defect', criteria=['It gives 0.'])]}})"
    calc.agent(define=define).offer()
    for _ in range(2):
        calc.run("loop", "make mean robust", "--max-iterations", 2)
    assert (calc.shipped(), len(calc.issues())) == ([MEAN], 1)
    assert "src/calc/mean.py" in calc.agents.calls("refine")[0]["prompt"]
    assert "No crash." in calc.agents.calls("define")[0]["prompt"]
    assert len(calc.agents.calls("refine")) == 2


@pytest.mark.parametrize("variable", ["SKIP_INITIAL_HANDOFF", "OUTRIDER_SKIP_INITIAL_HANDOFF"])
def test_the_handoff_can_be_skipped_by_a_variable(calc, monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    calc.offer().run("loop", "tidy", "--max-iterations", 1)
    assert calc.agents.calls("refine") == []


def test_a_handoff_that_hangs_is_ended_and_the_loop_goes_on(calc, monkeypatch):
    monkeypatch.setenv("AUTOSPEC_EXPLORE_HANDOFF_TIMEOUT_SEC", "1")
    done = (
        calc.agent(refine="time.sleep(600)", define="time.sleep(600)").offer().run("loop", "x", "--max-iterations", 1)
    )
    assert done.stderr.count("code_health:explore_handoff_timeout\n") == 2
    assert calc.status()["status"] == "round_cap"


def test_dry_rounds_wait_longer_each_time_and_cost_nothing(calc):
    calc.set(dry_wait_sec=0.4).configure(research='[discover]\nresearch_sources = ["source-analysis"]')
    done = calc.loop(rounds=3)
    rounds = calc.status()["rounds"]
    assert [(each["status"], each["tokens"] > 0) for each in rounds] == [("dry", True), ("dry", False), ("dry", False)]
    assert done.stderr.count("the pause after a dry round") == 2


def test_an_open_issue_is_adopted_and_not_copied(calc):
    calc.run("issues", "add", MEAN, "--body", "See src/calc/mean.py:2")
    calc.loop("--research-sources", "open-issues")
    assert [(each["state"], "explore" in each["labels"]) for each in calc.issues()] == [("closed", True)]
    assert calc.agents.calls("define") == []


def test_when_all_researchers_fail_the_loop_pauses_and_resume_goes_on(calc):
    done = calc.offer(script="raise SystemExit(1)").loop(status=1)
    assert "code_health:explore_all_researchers_failed" in done.stderr
    assert calc.status()["status"] == "researchers_failed"
    calc.offer().run("resume")
    assert [each["status"] for each in calc.status()["rounds"]] == ["dry"]


def test_a_failed_drain_is_recorded_and_delays_the_next_round(calc):
    calc.set(test=f"test ! -d docs && {PLAIN}", failed_drain_wait_sec=1)
    done = calc.offer(FINDINGS[0]).loop(rounds=2)
    assert "code_health:explore_drain_failed" in done.stderr and "the pause after a failure" in done.stderr
    first = calc.status()["rounds"][0]
    assert first["status"] == "drain_failed" and "names no test that ran" in first["faults"][0]
    assert calc.agents.calls("test") == []


def test_the_loop_stops_at_max_unreviewed(calc):
    calc.set(max_unreviewed=1).offer(*FINDINGS).loop(rounds=9)
    assert (calc.status()["status"], calc.states()) == ("max_unreviewed", {1: "merged", 2: "waiting"})


def test_the_spec_is_pushed_before_an_issue_links_to_it_and_only_the_sandbox_is_pushed(calc):
    remote = calc.add_remote()
    calc.repo.git("config", "push.default", "upstream")
    define = f"write({str(calc.sealed / 'seen')!r}, git('-C', {str(remote)!r}, 'log', '--all', '--format=%s').stdout)"
    before = calc.users_state()
    calc.set(push=True).agent(define=define).offer(FINDINGS[0]).loop()
    assert "Add the spec of round 1" in (calc.sealed / "seen").read_text()
    assert calc.repo.git("ls-remote", "origin", calc.branch).split()[0] == calc.status()["head_sha"]
    assert calc.users_state() == before


def test_beside_an_autospec_folder_the_files_and_the_branch_are_autospecs(calc):
    (calc.repo.root / ".autospec").mkdir()
    calc.offer().loop("--qa-gate")
    assert calc.branch.startswith("autospec/explore/")
    names = {"explore-mode.json", "explore-loop.json", "explore-summary.md", "explore-qa-gate.json", "qa-verdict.json"}
    assert {each.name for each in (calc.repo.root / ".autospec").iterdir()} == names | {"explore-specialists.json"}


def test_hostile_text_stays_text_in_the_summary_the_spec_and_the_commit(calc):
    title = f"{MEAN} | <img src=x> $(touch owned) \x1b[31m [a](b)"
    done = calc.offer(FINDINGS[0] | {"title": title}).run("loop", "# <b>go</b>\n| x", "--max-iterations", 1)
    assert calc.states() == {1: "merged"}
    for text in (done.stdout, calc.show(calc.status()["rounds"][0]["spec"])):
        assert not re.search(r"(?<!\\)<(img|b)|\x1b|^\| x", text, re.MULTILINE)
    assert "\x1b" not in done.stderr + calc.repo.git("log", calc.branch)


def test_once_files_and_prints_only_its_json(calc):
    calc.offer(*FINDINGS)
    first, second = (json.loads(calc.run("loop", "--once").stdout) for _ in range(2))
    counts = ("tier", "proposals_seen", "new_candidates", "filed", "dry")
    assert [first[key] for key in counts] == ["local", 2, 2, 2, False]
    assert [second[key] for key in counts] == ["local", 2, 0, 0, True]
    assert list(first) == [*counts, "reason", "candidates"]
    assert list(first["candidates"][0]) == ["title", "body", "severity", "labels", "roi_score", "evidence"]
    assert [each["admitted"] for each in calc.issues()] == [True, True]
    assert calc.repo.git("branch", "--format=%(refname:short)") == "main\n"


def test_once_starts_no_agent_after_its_hours(calc):
    late = json.loads(calc.offer(*FINDINGS).run("loop", "--once", "--budget-hours", "0.000001").stdout)
    assert (late["filed"], calc.agents.calls()) == (0, []) and "2 could not be verified" in late["reason"]
    assert json.loads(calc.run("loop", "--once").stdout)["filed"] == 2


def test_once_fails_closed_without_a_skeptic_and_tells_an_outage_from_a_dry_well(calc, monkeypatch):
    monkeypatch.setenv("OUTRIDER_AGENTS", "none")
    closed = json.loads(calc.offer(*FINDINGS).run("loop", "--once").stdout)
    assert (closed["dry"], closed["filed"], "failed closed" in closed["reason"]) == (True, 0, True)
    outage = json.loads(calc.offer(script="raise SystemExit(1)").run("loop", "--once", status=1).stdout)
    assert (outage["dry"], outage["reason"]) == (False, "every researcher failed")


@pytest.mark.parametrize("prefix", ["OUTRIDER_", "AUTOSPEC_EXPLORE_"])
def test_once_takes_its_cycle_from_a_command(calc, monkeypatch, prefix):
    answer = json.dumps({"proposals_total": 7, "proposals": [FINDINGS[0], FINDINGS[1] | {"verdict": "unverified"}]})
    command = f"test ${prefix}ONCE_SOURCES = internet,mine && echo noise && echo '{answer}' > ${prefix}ONCE_OUT"
    monkeypatch.setenv(f"{prefix}ONCE_CYCLE_CMD", command)
    found = calc.repo.json("loop", "--once", "--research-sources", "internet,mine")
    assert [found[key] for key in ("tier", "proposals_seen", "filed")] == ["competitor", 7, 1]
    assert "ended with status" in json.loads(calc.run("loop", "--once", status=1).stdout)["reason"]


def test_a_round_and_a_single_cycle_take_up_what_discover_found(calc):
    assert len(calc.offer(*FINDINGS).repo.json("discover", "--no-internet")["proposals"]) == 2
    calc.offer().loop("--max-issues-per-round", "1")
    assert calc.shipped()[1:] == [MEAN]
    assert [each["title"] for each in calc.repo.json("loop", "--once", "--no-internet")["candidates"]] == [CLAMP]
    assert [each["state"] for each in calc.repo.json("findings", "list", "--all")] == ["fixed", "filed"]


def test_what_fails_in_the_validation_sweep_becomes_a_proposal(calc):
    check = "#!/bin/sh\necho 'lib/words.py:1: error: the list is unsorted'; exit 1\n"
    files = {"tools/setup.cfg": "", "tools/scripts/check.sh": check, "tools/lib/words.py": "WORDS = 'ba'\n"}
    calc.repo.write(files | {"tests/test_mean.py": MEAN_TEST})
    (calc.repo.root / "tools/scripts/check.sh").chmod(0o755)
    calc.repo.commit()
    calc.agent(verify="say({'verdict': 'refuted', 'reason': 'No.'})").loop("--research-sources", "dogfooding")
    titles = sorted(each["title"] for each in calc.repo.json("ledger", "show"))
    assert titles == ["The test `test_mean_of_nothing` fails", "`./scripts/check.sh` fails in tools/"]
    assert any("tools/lib/words.py:1: Outrider ran it" in each["prompt"] for each in calc.agents.calls("verify"))
