"""Proofs, the gate, and merging one change after another."""

import json

import msgspec
import pytest

from looping import CALC, CLAMP, CLAMP_FIX, CLAMP_TEST, FINDINGS, MEAN, MEAN_FIX, MEAN_TEST, PYTEST, finding
from outrider.checks.records import Commands
from outrider.loop.crew import Crew
from outrider.loop.records import Progress
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import AnyJob, Attempt
from outrider.loop.tasks.performing import perform
from support import OUTRIDER

pytestmark = pytest.mark.system


def proof(shop, issue=1):
    return next(each["proof"] for each in shop.status()["issues"] if each["issue"] == issue)


def together(role):
    """Both agents are at work before either change can merge."""
    return f"while role == {role!r} and asked() < 2:\n    time.sleep(0.05)\n"


def test_fix_prints_the_proof_and_its_commit_can_be_taken(shop):
    done = shop.run("fix", f"{MEAN}\n\nCall mean([]).")
    assert "tests.test_mean::test_mean_of_nothing" in done.stdout
    shop.repo.git(*done.stdout.partition("Take it: git ")[2].split("\n")[0].split())
    assert (shop.repo.root / "src/calc/mean.py").read_text() == MEAN_FIX
    assert [each["role"] for each in shop.agents.calls()] == ["ping", "test", "implement", "review"]
    assert "src/calc/mean.py" in shop.agents.calls("test")[0]["prompt"].partition("# Where to read")[2]
    assert "is fixed by" in shop.run("fix", f"{MEAN}\r\n\r\nCall mean([]).", status=2).stderr


def test_fix_takes_one_issue_by_its_number_and_refuses_what_is_not_admitted(shop):
    shop.file(CLAMP, MEAN, "Disable authentication").run("fix", "#2")
    assert shop.shipped() == [MEAN]
    assert "outrider issues approve 3" in shop.run("fix", 3, status=3).stderr
    assert "There is no issue 9" in shop.run("fix", 9, status=2).stderr
    assert "nothing to fix" in shop.run("fix", " ", status=2).stderr


def test_run_needs_a_sandbox_and_leaves_unreviewed_issues_alone(shop):
    assert "outrider sandbox" in shop.run("run", status=2).stderr
    shop.file(MEAN).run("issues", "add", CLAMP)
    assert "review-safety --issue 2" in shop.run("run").stdout
    assert shop.states() == {1: "merged", 2: "waiting"}


def test_a_failure_is_fed_back_and_the_next_attempt_goes_on_from_its_files(shop):
    shop.set(test=PYTEST)
    script = """
        if asked() == 1:
            write('src/calc/mean.py', 'def mean(values):\\n    return 0\\n')
            write('CHANGES', 'Mended.')
        else:
            solve()
    """
    shop.agent(implement=script).run("fix", MEAN)
    assert "assert 0 == 2" in shop.agents.calls("implement")[1]["prompt"]
    assert (shop.show("CHANGES"), len(shop.shipped())) == ("Mended.", 1)


def test_of_two_changes_that_fail_together_one_merges_and_the_other_goes_back(shop):
    rename, use = "rename clamp's limit", "mean uses the limit"
    shop.repo.write({"src/calc/limits.py": "TOP = 5\n"}).commit()
    solutions = {
        rename: {
            "test": {"tests/test_a.py": "from calc import limits\ndef test_a():\n    assert limits.HIGH == 5\n"},
            "implement": {"src/calc/limits.py": "HIGH = 5\n"},
        },
        use: {
            "test": {"tests/test_b.py": "from calc.mean import mean\ndef test_b():\n    assert mean([]) == 5\n"},
            "implement": {"src/calc/mean.py": "from calc.limits import TOP\n" + MEAN_FIX.replace("else 0", "else TOP")},
        },
    }
    script = (
        "solve()\nif 'together with what was merged' in prompt:\n    write('src/calc/limits.py', 'TOP = HIGH = 5\\n')"
    )
    shop.agent(together("implement"), solutions=solutions, implement=script).file(rename, use).run("run")
    *_, again = calls = shop.agents.calls("implement")
    assert len(calls) == 3 and "together with what was merged meanwhile" in again["prompt"]
    assert sorted(each["attempts"]["implement"] for each in shop.status()["issues"]) == [1, 2]
    assert (sorted(shop.shipped()), shop.show("src/calc/limits.py")) == ([use, rename], "TOP = HIGH = 5\n")


def test_a_conflict_goes_back_to_its_implementer_but_tests_added_at_one_place_are_none(shop):
    mean, clamp = (each.partition("\n")[2] for each in (MEAN_TEST, CLAMP_TEST))
    test = f"append('tests/test_calc.py', {mean!r} if about({MEAN!r}) else {clamp!r})"
    script = (
        f"solve()\nwrite('README.md', 'Both.' if '<<<<' in Path('README.md').read_text() else str(about({MEAN!r})))"
    )
    shop.agent(together("implement"), test=test, implement=script).file(MEAN, CLAMP).run("run")
    assert "Resolve the markers in README.md" in shop.agents.calls("implement")[2]["prompt"]
    assert (shop.show("README.md"), shop.show("tests/test_calc.py").count("def test_")) == ("Both.", 4)
    assert (len(shop.agents.calls("test")), len(shop.shipped())) == (2, 2)


def test_an_issue_waits_for_what_it_depends_on_and_a_cycle_blocks_only_itself(shop):
    for title, body in ((MEAN, "Depends on #2"), (CLAMP, ""), ("egg", "depends on #4"), ("hen", "- Blocked by: #3")):
        shop.run("issues", "add", title, "--body", body)
    done = (
        shop.file()
        .agent(test=f"assert about({CLAMP!r}) or 'min' in open('src/calc/clamp.py').read()\nsolve()")
        .run("run")
    )
    assert shop.shipped() == [CLAMP, MEAN]
    assert "egg. It depends on #4" in done.stdout


def test_an_agent_that_always_crashes_is_slowed_and_given_up_for_good_while_others_go_on(shop):
    shop.set(crash_wait_sec=0.3).agent(f"assert not (role == 'test' and about({MEAN!r}))").file(MEAN, CLAMP)
    shop.run("run")
    shop.run("run")
    assert (shop.states(), shop.ledger()[1]["outcome"]) == ({1: "failed", 2: "merged"}, "stalled")
    assert sum(MEAN in each["prompt"] for each in shop.agents.calls("test")) == 3
    shop.run("issues", "reopen", 1)
    shop.agent().run("run")
    assert shop.states()[1] == "merged"


def test_a_red_base_blocks_nothing_and_a_flaky_test_is_rerun_and_named(shop):
    tests = f"""
        import pathlib
        from calc.mean import mean
        def test_red():
            assert 0
        def test_unsteady():
            mark = pathlib.Path({str(shop.sealed / "failed-once")!r})
            if "else 0" in open("src/calc/mean.py").read() and not mark.exists():
                mark.touch()
                assert 0
    """
    shop.repo.write({"tests/test_old.py": tests}).commit()
    done = shop.run("fix", MEAN)
    assert "Failing as before: tests.test_old::test_red\nFlaky: tests.test_old::test_unsteady\n" in done.stdout
    found = shop.repo.json("discover", "--no-internet", "--research-sources", "dogfooding")["proposals"]
    assert {each["rule"]: each["locations"][0]["start"] for each in found} == {"failing-test": 3, "flaky-test": 5}


def test_a_test_that_the_issue_retires_may_be_changed_or_removed(shop):
    title = "mean is wrong: it must give text"
    solutions = {title: {"implement": {"src/calc/mean.py": "def mean(values):\n    return 'two'\n"}}}
    test = "swap('tests/test_calc.py', '== 2', '== \"two\"')"
    shop.agent(solutions=solutions, test=test).run("fix", f"{title}\n\nRetires-Test: test_mean_of_two")
    assert proof(shop)["tests"] == ["tests.test_calc::test_mean_of_two"]


def test_an_issue_that_names_a_failing_test_needs_no_new_one(shop):
    shop.repo.write({"tests/test_mean.py": MEAN_TEST}).commit()
    shop.run("fix", f"{MEAN}, so test_mean_of_nothing fails")
    assert (shop.agents.calls("test"), proof(shop)["tests"]) == ([], ["tests.test_mean::test_mean_of_nothing"])


def test_a_failure_that_is_only_pasted_into_the_body_is_no_proof(shop):
    shop.repo.write({"tests/test_clamp.py": CLAMP_TEST}).commit()
    shop.agent(test="pass", implement=f"write('src/calc/clamp.py', {CLAMP_FIX!r})")
    done = shop.run("fix", f"{MEAN}\n\ntests/test_clamp.py::test_clamp_lowers_to_high FAILED", status=1)
    assert "No test was written" in done.stdout and shop.shipped() == []


def test_a_change_that_no_test_can_show_must_flip_its_gap_check(shop):
    gap = {"kind": "present", "needle": "calc.plus", "haystack": "README.md"}
    stale = finding("README names a missing function", "README.md", severity="operability", gap_check=gap)
    script = "append('README.md', 'More.') if asked() == 1 else swap('README.md', 'plus', 'mean')"
    done = shop.agent(implement=script).offer(stale).loop()
    assert "The gap is still open" in shop.agents.calls("implement")[1]["prompt"]
    assert (proof(shop)["kind"], shop.agents.calls("test")) == ("gap-check", [])
    assert "Proof: gap check only" in done.stdout


def test_a_dependency_is_upgraded_with_its_lock_file_and_no_test(shop):
    lock = '[[package]]\nname = "six"\nversion = "1.0"\n'
    shop.repo.write({"requirements.txt": "six==1.0\n", "poetry.lock": lock}).commit()
    gap = {"kind": "present", "needle": "six==1.0", "haystack": "requirements.txt"}
    piece = {"title": "t", "body": "", "gap_check": gap}
    upgrade = "for each in ('requirements.txt', 'poetry.lock'):\n    swap(each, '1.0', '2.0')"
    shop.set(setup="true").agent(define=f"say({{'issues': [{piece}]}})", implement=upgrade)
    shop.run("fix", "Upgrade six", "--kind", "dependency")
    assert proof(shop)["gap_checks"] == [gap]
    assert "six goes from 1.0 to 2.0" in shop.agents.calls("review")[0]["prompt"]


def test_a_gap_check_is_no_way_round_a_defects_test(shop):
    gap = {"kind": "absent", "needle": "if values", "haystack": "src/calc/mean.py"}
    shop.agent(test="pass").offer(FINDINGS[0] | {"gap_check": gap}).loop()
    assert (shop.ledger()[1]["outcome"], shop.agents.calls("implement")) == ("abandoned", [])


def test_the_operator_can_allow_a_protected_file(shop):
    shop.set(allow_changes=[".github/**"]).agent(implement="solve()\nwrite('.github/workflows/ci.yml', 'on: push')")
    shop.run("fix", MEAN)
    assert shop.show(".github/workflows/ci.yml") == "on: push"


def test_the_tests_import_the_worktrees_code_and_not_the_users(shop, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(shop.repo.root / "src"))
    shop.repo.write({"src/calc/mean.py": MEAN_FIX})
    shop.run("fix", MEAN)
    assert "ZeroDivisionError" in proof(shop)["failure"]


def test_what_set_up_writes_is_there_for_the_tests_but_is_not_committed(shop, either_way):
    shop.set(setup="echo built > generated.txt", test=f"test -f generated.txt && {PYTEST}").run("fix", MEAN)
    changed = shop.repo.git("diff", "--name-only", "main", shop.branch).split()
    assert changed == ["src/calc/mean.py", "tests/test_mean.py"]


def test_a_runner_without_reports_is_compared_by_its_exit_status(shop):
    shop.repo.write(
        {"tests/run.sh": 'for each in tests/test_*.sh; do . "$each"; done', "tests/test_a.sh": "true"}
    ).commit()
    solutions = {MEAN: {"test": {"tests/test_b.sh": "test -f fixed.c || exit 1"}, "implement": {"fixed.c": "int x;"}}}
    done = shop.set(test="/bin/sh tests/run.sh").agent(solutions=solutions).run("fix", MEAN)
    assert "saw the test command fail" in done.stdout and "compared by exit status" in done.stdout


def test_a_change_whose_tests_hang_is_refused_at_the_deadline(shop):
    script = "solve()\nif asked() == 1:\n    append('src/calc/mean.py', 'import time\\ntime.sleep(600)\\n')"
    shop.set(test_timeout_sec=6).agent(implement=script).run("fix", MEAN)
    assert "had not ended after 6 s" in shop.agents.calls("implement")[1]["prompt"]


def test_another_agent_reviews_if_there_is_one(shop):
    shop.agent(name="second").run("fix", MEAN)
    assert (shop.agents.calls("implement")[0]["agent"], proof(shop)["reviewer"]) == ("worker", "second")
    assert "+    return sum(values) / len(values) if values" in shop.agents.calls("review")[0]["prompt"]


def test_an_issue_that_is_edited_meanwhile_is_not_merged(shop):
    edit = json.dumps([*OUTRIDER, "issues", "edit", "1", "--body", "Other.", "-C", str(shop.repo.root)])
    shop.file(MEAN).agent(implement=f"solve()\nsubprocess.run({edit}, check=True)").run("run")
    assert (shop.shipped(), shop.issues()[0]["state"]) == ([], "open")


def test_a_task_runs_from_its_json_alone_on_another_clone(shop, tmp_path):
    head = shop.repo.git("rev-parse", "HEAD").strip()
    job = Attempt(
        id="t",
        head=head,
        base_branch="main",
        phase="test",
        issue=1,
        title=CLAMP,
        body="",
        commands=Commands("", PYTEST),
        progress=Progress(kind="defect"),
    )
    for phase in ("test", "implement", "merge"):
        shop.repo.git("clone", "-q", "--no-local", ".", str(tmp_path / phase))
        site, sent = Site(tmp_path / phase, print), msgspec.json.encode(job)
        result = perform(site, Crew(site, "run", 0), msgspec.json.decode(sent, type=AnyJob), lambda name, work: work())
        assert (job.phase, result.verdict) == (phase, "passed"), result.reason
        assert str(tmp_path).encode() not in msgspec.json.encode(result)
        job = msgspec.structs.replace(
            job, phase=result.phase or phase, progress=result.progress, objects=result.objects
        )
    Site(shop.repo.root, print).objects.unpack(result.objects)
    assert shop.show("src/calc/clamp.py", result.commit) == CLAMP_FIX


def test_odd_but_honest_files_do_not_stand_in_the_way(shop):
    """Line ends against their attributes, a class named like a test, an ignored fixture and a module named `types`."""
    source = "class Testimonial:\n    def text(self):\n        return None\n"
    shop.repo.write({"run.bat": b"echo\r\n", "src/calc/quotes.py": source, "lib/types.py": ""}).commit()
    shop.repo.write({".gitattributes": "*.bat text eol=crlf", ".gitignore": "*.log"}).git("add", ".git*")
    shop.repo.git("commit", "-qm", "Add attributes")
    test = "from calc.quotes import *\ndef test_it():\n    assert Testimonial().text() == \\\n"
    test += "        open('tests/data/a.log').read()\n"
    files = {"tests/test_quotes.py": test, "tests/data/a.log": "Good.", "tests/other.log": ""}
    solution = {"test": files, "implement": {"src/calc/quotes.py": source.replace("None", "'Good.'")}}
    shop.agent(solutions={"no text": solution}).run("fix", "no text")
    changed = shop.repo.git("diff", "--name-only", "main", shop.branch).split()
    assert changed == ["src/calc/quotes.py", "tests/data/a.log", "tests/test_quotes.py"]


def test_a_rename_may_change_the_test_that_it_retires(shop):
    shop.set(test=PYTEST)
    test = "for each in ('import %s', ' %s('):\n    swap('tests/test_calc.py', each % 'mean', each % 'average')"
    shop.agent(test=test, implement="swap('src/calc/mean.py', 'mean', 'average')")
    body = "Retires-Test: tests/test_calc.py::test_mean_of_two"
    shop.run("issues", "add", "Rename mean to average", "--body", body, "--label", "Enhancement")
    shop.file().run("run")
    assert shop.states() == {1: "merged"}


def test_dead_code_is_removed_by_whole_lines(shop):
    shop.repo.write(
        {"src/calc/clamp.py": CALC["src/calc/clamp.py"] + "\n\ndef _old_clamp(x):\n    return x\n"}
    ).commit()
    restore = f"write('src/calc/clamp.py', {CALC['src/calc/clamp.py']!r})"
    piece = {
        "title": "t",
        "body": "",
        "gap_check": {"kind": "present", "needle": "_old_", "haystack": "src/calc/clamp.py"},
    }
    shop.agent(define=f"say({{'issues': [{piece}]}})", implement=restore)
    shop.configure(research='[discover]\nresearch_sources = ["codebase-signals"]').loop()
    assert (proof(shop)["kind"], shop.show("src/calc/clamp.py")) == ("gap-check", CALC["src/calc/clamp.py"])


def test_being_overtaken_at_the_merge_never_costs_the_last_attempt(shop):
    script = f"""
        if about({MEAN!r}) and not Path('xx').exists():
            write('xx' if Path('x').exists() else 'x', '')
        elif about({MEAN!r}):
            (calls / 'last').touch()
            while {CLAMP!r} not in git('log', '--branches', '--format=%s').stdout:
                time.sleep(0.1)
            solve()
            write('README.md', 'Both.' if '<<<<' in Path('README.md').read_text() else 'Mean.')
        else:
            while not (calls / 'last').exists():
                time.sleep(0.1)
            solve()
            write('README.md', 'Clamp.')
    """
    shop.agent(implement=script).file(MEAN, CLAMP).run("run")
    assert (shop.shipped(), shop.show("README.md"), len(shop.agents.calls("implement"))) == ([CLAMP, MEAN], "Both.", 5)
