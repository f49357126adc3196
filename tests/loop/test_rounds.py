"""Whole rounds: research, spec, define, drain and record."""

import json
import re
from datetime import date

import pytest

from looping import CLAMP, FINDINGS, MEAN, MEAN_FIX, MEAN_TEST, SOLUTIONS, finding

pytestmark = pytest.mark.system


def test_a_night_ships_each_finding_with_its_proof_and_leaves_the_users_files_alone(shop, either_way):
    shop.add_remote()
    shop.repo.write({"src/calc/mean.py": "def mean(values):\n    return 'unsaved'\n", "notes.txt": "mine"})
    before = shop.users_state()
    done = shop.offer(*FINDINGS).loop(rounds=2)

    assert shop.users_state() == before
    assert shop.branch == f"outrider/explore/{date.today()}-tidy"
    assert shop.shipped()[0] == "Add the spec of round 1"
    assert sorted(shop.shipped()[1:]) == [CLAMP, MEAN]
    assert shop.show("src/calc/mean.py") == MEAN_FIX
    mean, _ = shop.issues()
    message = shop.repo.git("log", "-1", "--format=%B", mean["commit"])
    parent = shop.repo.git("rev-parse", f"{mean['commit']}^")[:12]
    assert f"fail at {parent}, and pass with this change:\n  tests.test_mean::test_mean_of_nothing" in message
    assert "Before: ZeroDivisionError: division by zero\n" in message

    first, second = (record := shop.own("explore-loop.json"))["rounds"]
    assert (first["proposals_after_verify"], first["issues"], sorted(first["merges"])) == (2, [1, 2], [1, 2])
    assert (first["status"], second["status"], record["status"]) == ("ok", "dry", "round_cap")
    assert first["tokens"] > 0 == second["tokens"]
    assert first["spec"] in mean["body"]
    assert (shop.show(first["spec"]).count("- [x]"), shop.show(first["spec"]).count("- [ ]")) == (2, 0)
    assert {row["outcome"] for row in shop.ledger().values()} == {"merged_clean"}

    assert done.stdout == shop.own("explore-summary.md")
    assert "| Round | Researchers run | Proposals | Issues filed | PRs merged | Time | Status |" in done.stdout
    assert "| 1 | 1 | 2 (deduped to 2, 2 verified) | 2 | 2 |" in done.stdout
    assert f"git merge {shop.branch}" in done.stdout and f"git branch -D {shop.branch}" in done.stdout
    assert "QA" not in done.stdout and not any(key.startswith("qa") for key in record)
    assert (shop.worktrees(), shop.repo.git("for-each-ref", "refs/outrider")) == ([], "")
    assert shop.repo.git("ls-remote", "origin", "refs/heads/outrider/*") == ""


def test_define_splits_an_item_into_linked_issues_within_the_cap(shop):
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
    shop.agent(solutions=solutions, define=f"say({{'issues': {pieces}}})").offer(FINDINGS[0]).loop()
    assert shop.shipped()[1:] == [helper, "use is_empty"]
    assert ["Depends on #1" in each["body"] for each in shop.issues()] == [False, True]
    assert [each["proof"]["kind"] for each in shop.status()["issues"]] == ["test", "test"]
    spec = shop.show(shop.status()["rounds"][0]["spec"])
    assert f"- [x] {MEAN}" in spec and f"  - [x] Issue 1: {helper}" in spec
    assert shop.agents.calls("define")[0]["environment"]["OUTRIDER_TIER"] == "A"


def test_when_define_fails_the_spec_stays_and_the_proposals_are_filed_as_they_are(shop):
    done = shop.agent(define="sys.exit(1)").offer(*FINDINGS).loop("--max-issues-per-round", 1)
    assert "code_health:explore_define_unavailable\n" in done.stderr
    assert shop.shipped() == ["Add the spec of round 1", MEAN]


def test_what_is_refuted_or_not_admitted_is_not_worked_on(shop):
    unsafe = finding("Disable authentication in clamp", "src/calc/clamp.py")
    verify = f"say(dict(verdict='refuted' if {MEAN!r} in prompt else 'survived', reason='Read it.'))"
    done = shop.agent(verify=verify).offer(FINDINGS[0], unsafe).loop()
    assert [each["title"] for each in shop.issues()] == [unsafe["title"]]
    assert (shop.agents.calls("test"), shop.status()["rounds"][0]["issues_filed"]) == ([], 0)
    assert "outrider issues approve 1" in done.stdout


def test_the_handoff_turns_the_prompt_into_issues_once(shop):
    define = f"say({{'issues': [dict(title={MEAN!r}, body='See mean.', kind='defect', criteria=['It gives 0.'])]}})"
    shop.agent(define=define).offer()
    for _ in range(2):
        shop.run("loop", "make mean robust", "--max-iterations", 2)
    assert (shop.shipped(), len(shop.issues())) == ([MEAN], 1)
    assert "src/calc/mean.py" in shop.agents.calls("refine")[0]["prompt"]
    assert "No crash." in shop.agents.calls("define")[0]["prompt"]
    assert len(shop.agents.calls("refine")) == 2


@pytest.mark.parametrize("variable", ["SKIP_INITIAL_HANDOFF", "OUTRIDER_SKIP_INITIAL_HANDOFF"])
def test_the_handoff_can_be_skipped_by_a_variable(shop, monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    shop.offer().run("loop", "tidy", "--max-iterations", 1)
    assert shop.agents.calls("refine") == []


def test_a_handoff_that_hangs_is_ended_and_the_loop_goes_on(shop, monkeypatch):
    monkeypatch.setenv("AUTOSPEC_EXPLORE_HANDOFF_TIMEOUT_SEC", "1")
    done = (
        shop.agent(refine="time.sleep(600)", define="time.sleep(600)").offer().run("loop", "x", "--max-iterations", 1)
    )
    assert done.stderr.count("code_health:explore_handoff_timeout\n") == 2
    assert shop.status()["status"] == "round_cap"


def test_dry_rounds_wait_longer_each_time_and_cost_nothing(shop):
    shop.set(dry_wait_sec=0.4).configure(research='[discover]\nresearch_sources = ["source-analysis"]')
    done = shop.loop(rounds=3)
    rounds = shop.status()["rounds"]
    assert [(each["status"], each["tokens"] > 0) for each in rounds] == [("dry", True), ("dry", False), ("dry", False)]
    assert done.stderr.count("the pause after a dry round") == 2


def test_an_open_issue_is_adopted_and_not_copied(shop):
    shop.run("issues", "add", MEAN, "--body", "See src/calc/mean.py:2")
    shop.loop("--research-sources", "open-issues")
    assert [(each["state"], "explore" in each["labels"]) for each in shop.issues()] == [("closed", True)]
    assert shop.agents.calls("define") == []


def test_when_all_researchers_fail_the_loop_pauses_and_resume_goes_on(shop):
    done = shop.offer(script="raise SystemExit(1)").loop(status=1)
    assert "code_health:explore_all_researchers_failed" in done.stderr
    assert shop.status()["status"] == "researchers_failed"
    shop.offer().run("resume")
    assert [each["status"] for each in shop.status()["rounds"]] == ["dry"]


def test_a_failed_drain_is_recorded_and_delays_the_next_round(shop):
    shop.set(setup="test ! -d docs", failed_drain_wait_sec=1)
    done = shop.offer(FINDINGS[0]).loop(rounds=2)
    assert "code_health:explore_drain_failed" in done.stderr and "the pause after a failure" in done.stderr
    first = shop.status()["rounds"][0]
    assert first["status"] == "drain_failed" and "the set-up command" in first["faults"][0]
    assert shop.agents.calls("test") == []


def test_the_loop_stops_at_max_unreviewed(shop):
    shop.set(max_unreviewed=1).offer(*FINDINGS).loop(rounds=9)
    assert (shop.status()["status"], shop.states()) == ("max_unreviewed", {1: "merged", 2: "waiting"})


def test_the_spec_is_pushed_before_an_issue_links_to_it_and_only_the_sandbox_is_pushed(shop):
    remote = shop.add_remote()
    shop.repo.git("config", "push.default", "upstream")
    define = f"write({str(shop.sealed / 'seen')!r}, git('-C', {str(remote)!r}, 'log', '--all', '--format=%s').stdout)"
    before = shop.users_state()
    shop.set(push=True).agent(define=define).offer(FINDINGS[0]).loop()
    assert "Add the spec of round 1" in (shop.sealed / "seen").read_text()
    assert shop.repo.git("ls-remote", "origin", shop.branch).split()[0] == shop.status()["head_sha"]
    assert shop.users_state() == before


def test_beside_an_autospec_folder_the_files_and_the_branch_are_autospecs(shop):
    (shop.repo.root / ".autospec").mkdir()
    shop.offer().loop("--qa-gate")
    assert shop.branch.startswith("autospec/explore/")
    names = {"explore-mode.json", "explore-loop.json", "explore-summary.md", "explore-qa-gate.json", "qa-verdict.json"}
    assert {each.name for each in (shop.repo.root / ".autospec").iterdir()} == names | {"explore-specialists.json"}


def test_hostile_text_stays_text_in_the_summary_the_spec_and_the_commit(shop):
    title = f"{MEAN} | <img src=x> $(touch owned) \x1b[31m [a](b)"
    done = shop.offer(FINDINGS[0] | {"title": title}).run("loop", "# <b>go</b>\n| x", "--max-iterations", 1)
    assert shop.states() == {1: "merged"}
    for text in (done.stdout, shop.show(shop.status()["rounds"][0]["spec"])):
        assert not re.search(r"(?<!\\)<(img|b)|\x1b|^\| x", text, re.MULTILINE)
    assert "\x1b" not in done.stderr + shop.repo.git("log", shop.branch)


def test_once_files_and_prints_only_its_json(shop):
    shop.offer(*FINDINGS)
    first, second = (json.loads(shop.run("loop", "--once").stdout) for _ in range(2))
    counts = ("tier", "proposals_seen", "new_candidates", "filed", "dry")
    assert [first[key] for key in counts] == ["local", 2, 2, 2, False]
    assert [second[key] for key in counts] == ["local", 2, 0, 0, True]
    assert list(first) == [*counts, "reason", "candidates"]
    assert list(first["candidates"][0]) == ["title", "body", "severity", "labels", "roi_score", "evidence"]
    assert [each["admitted"] for each in shop.issues()] == [True, True]
    assert shop.repo.git("branch", "--format=%(refname:short)") == "main\n"


def test_once_fails_closed_without_a_skeptic_and_tells_an_outage_from_a_dry_well(shop, monkeypatch):
    monkeypatch.setenv("OUTRIDER_AGENTS", "none")
    closed = json.loads(shop.offer(*FINDINGS).run("loop", "--once").stdout)
    assert (closed["dry"], closed["filed"], "failed closed" in closed["reason"]) == (True, 0, True)
    outage = json.loads(shop.offer(script="raise SystemExit(1)").run("loop", "--once", status=1).stdout)
    assert (outage["dry"], outage["reason"]) == (False, "every researcher failed")


@pytest.mark.parametrize("prefix", ["OUTRIDER_", "AUTOSPEC_EXPLORE_"])
def test_once_takes_its_cycle_from_a_command(shop, monkeypatch, prefix):
    answer = json.dumps({"proposals_total": 7, "proposals": [FINDINGS[0], FINDINGS[1] | {"verdict": "unverified"}]})
    command = f"test ${prefix}ONCE_SOURCES = internet,mine && echo noise && echo '{answer}' > ${prefix}ONCE_OUT"
    monkeypatch.setenv(f"{prefix}ONCE_CYCLE_CMD", command)
    found = shop.repo.json("loop", "--once", "--research-sources", "internet,mine")
    assert [found[key] for key in ("tier", "proposals_seen", "filed")] == ["competitor", 7, 1]
    assert "ended with status" in json.loads(shop.run("loop", "--once", status=1).stdout)["reason"]


def test_a_round_and_a_single_cycle_take_up_what_discover_found(shop):
    assert len(shop.offer(*FINDINGS).repo.json("discover", "--no-internet")["proposals"]) == 2
    shop.offer().loop("--max-issues-per-round", "1")
    assert shop.shipped()[1:] == [MEAN]
    assert [each["title"] for each in shop.repo.json("loop", "--once", "--no-internet")["candidates"]] == [CLAMP]
    assert [each["state"] for each in shop.repo.json("findings", "list", "--all")] == ["fixed", "filed"]


def test_what_fails_in_the_validation_sweep_becomes_a_proposal(shop):
    check = "#!/bin/sh\necho 'lib/words.py:1: error: the list is unsorted'; exit 1\n"
    files = {"tools/setup.cfg": "", "tools/scripts/check.sh": check, "tools/lib/words.py": "WORDS = 'ba'\n"}
    shop.repo.write(files | {"tests/test_mean.py": MEAN_TEST})
    (shop.repo.root / "tools/scripts/check.sh").chmod(0o755)
    shop.repo.commit()
    shop.agent(verify="say({'verdict': 'refuted', 'reason': 'No.'})").loop("--research-sources", "dogfooding")
    titles = sorted(each["title"] for each in shop.repo.json("ledger", "show"))
    assert titles == ["The test `test_mean_of_nothing` fails", "`./scripts/check.sh` fails in tools/"]
    assert any("tools/lib/words.py:1: Outrider ran it" in each["prompt"] for each in shop.agents.calls("verify"))
