"""Proofs, the gate, and merging one change after another."""

import json

import msgspec
import pytest

from looping import CALC, CLAMP, CLAMP_FIX, CLAMP_TEST, FINDINGS, MEAN, MEAN_FIX, MEAN_TEST, PYTEST, finding
from outrider.ecosystems.records import Commands
from outrider.loop.assembly import Parts
from outrider.loop.crew import Crew
from outrider.loop.statuses import WorkState
from outrider.loop.tasks.jobs import AnyJob, Attempt
from outrider.loop.tasks.performing import Performer
from outrider.proof.records import Progress
from support import OUTRIDER

pytestmark = pytest.mark.system


def proof(calc, issue=1):
    return next(each["proof"] for each in calc.status()["issues"] if each["issue"] == issue)


def together(role):
    """Both agents are at work before either change can merge."""
    return f"while role == {role!r} and asked() < 2:\n    time.sleep(0.05)\n"


def test_fix_prints_the_proof_and_its_commit_can_be_taken(calc):
    done = calc.run("fix", f"{MEAN}\n\nCall mean([]).")
    assert "tests.test_mean::test_mean_of_nothing" in done.stdout
    calc.repo.git(*done.stdout.partition("Take it: git ")[2].split("\n")[0].split())
    assert (calc.repo.root / "src/calc/mean.py").read_text() == MEAN_FIX
    assert [each["role"] for each in calc.agents.calls()] == ["ping", "test", "implement", "challenge", "review"]
    assert "src/calc/mean.py" in calc.agents.calls("test")[0]["prompt"].partition("# Where to read")[2]
    assert "is fixed by" in calc.run("fix", f"{MEAN}\r\n\r\nCall mean([]).", status=2).stderr


def test_fix_takes_one_issue_by_its_number_and_refuses_what_is_not_admitted(calc):
    calc.file(CLAMP, MEAN, "Disable authentication").run("fix", "#2")
    assert calc.shipped() == [MEAN]
    assert "outrider issues approve 3" in calc.run("fix", 3, status=3).stderr
    assert "There is no issue 9" in calc.run("fix", 9, status=2).stderr
    assert "nothing to fix" in calc.run("fix", " ", status=2).stderr


def test_run_leaves_unreviewed_issues_alone(calc):
    calc.file(MEAN, CLAMP).run("issues", "edit", 2, "--body", "A text that no review has seen.")
    assert "review-safety --issue 2" in calc.run("run").stdout
    assert calc.states() == {1: "merged", 2: "waiting"}


def test_a_failure_is_fed_back_and_the_next_attempt_goes_on_from_its_files(calc):
    calc.set(test=PYTEST)
    script = """
        if asked() == 1:
            write('src/calc/mean.py', 'def mean(values):\\n    return 0\\n')
            write('CHANGES', 'Mended.')
        else:
            solve()
    """
    calc.agent(implement=script).run("fix", MEAN)
    assert "assert 0 == 2" in calc.agents.calls("implement")[1]["prompt"]
    assert (calc.show("CHANGES"), len(calc.shipped())) == ("Mended.", 1)


def test_of_two_changes_that_fail_together_one_merges_and_the_other_goes_back(calc):
    rename, use = "rename clamp's limit", "mean uses the limit"
    calc.repo.write({"src/calc/limits.py": "TOP = 5\n"}).commit()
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
    calc.agent(together("implement"), solutions=solutions, implement=script).file(rename, use).run("run")
    *_, again = calls = calc.agents.calls("implement")
    assert len(calls) == 3 and "together with what was merged meanwhile" in again["prompt"]
    assert sorted(each["attempts"]["implement"] for each in calc.status()["issues"]) == [1, 2]
    assert (sorted(calc.shipped()), calc.show("src/calc/limits.py")) == ([use, rename], "TOP = HIGH = 5\n")


def test_a_conflict_goes_back_to_its_implementer_but_tests_added_at_one_place_are_none(calc):
    mean, clamp = (each.partition("\n")[2] for each in (MEAN_TEST, CLAMP_TEST))
    test = f"append('tests/test_calc.py', {mean!r} if about({MEAN!r}) else {clamp!r})"
    script = (
        f"solve()\nwrite('README.md', 'Both.' if '<<<<' in Path('README.md').read_text() else str(about({MEAN!r})))"
    )
    calc.agent(together("implement"), test=test, implement=script).file(MEAN, CLAMP).run("run")
    assert "Resolve the markers in README.md" in calc.agents.calls("implement")[2]["prompt"]
    assert (calc.show("README.md"), calc.show("tests/test_calc.py").count("def test_")) == ("Both.", 4)
    assert (len(calc.agents.calls("test")), len(calc.shipped())) == (2, 2)


def test_an_issue_waits_for_what_it_depends_on_and_a_cycle_blocks_only_itself(calc):
    for title, body in ((MEAN, "Depends on #2"), (CLAMP, ""), ("egg", "depends on #4"), ("hen", "- Blocked by: #3")):
        calc.run("issues", "add", title, "--body", body)
    done = (
        calc.file()
        .agent(test=f"assert about({CLAMP!r}) or 'min' in open('src/calc/clamp.py').read()\nsolve()")
        .run("run")
    )
    assert calc.shipped() == [CLAMP, MEAN]
    assert "egg. It depends on #4" in done.stdout


def test_an_agent_that_always_crashes_is_slowed_and_given_up_for_good_while_others_go_on(calc):
    calc.set(crash_wait_sec=0.3).agent(f"assert not (role == 'test' and about({MEAN!r}))").file(MEAN, CLAMP)
    calc.run("run")
    calc.run("run")
    assert (calc.states(), calc.ledger()[1]["outcome"]) == ({1: "failed", 2: "merged"}, "stalled")
    assert sum(MEAN in each["prompt"] for each in calc.agents.calls("test")) == 3
    calc.run("issues", "reopen", 1)
    calc.agent().run("run")
    assert calc.states()[1] == "merged"


def test_a_red_base_blocks_nothing_and_a_flaky_test_is_rerun_and_named(calc):
    tests = f"""
        import pathlib
        from calc.mean import mean
        def test_red():
            assert 0
        def test_unsteady():
            mark = pathlib.Path({str(calc.sealed / "failed-once")!r})
            if "else 0" in open("src/calc/mean.py").read() and not mark.exists():
                mark.touch()
                assert 0
    """
    calc.repo.write({"tests/test_old.py": tests}).commit()
    done = calc.run("fix", MEAN)
    assert "Failing as before: tests.test_old::test_red\nFlaky: tests.test_old::test_unsteady\n" in done.stdout
    found = calc.repo.json("discover", "--no-internet", "--research-sources", "dogfooding")["proposals"]
    assert {each["rule"]: each["locations"][0]["start"] for each in found} == {"failing-test": 3, "flaky-test": 5}


def test_a_test_that_the_issue_retires_may_be_changed_or_removed(calc):
    title = "mean is wrong: it must give text"
    solutions = {title: {"implement": {"src/calc/mean.py": "def mean(values):\n    return 'two'\n"}}}
    test = "swap('tests/test_calc.py', '== 2', '== \"two\"')"
    calc.agent(solutions=solutions, test=test).run("fix", f"{title}\n\nRetires-Test: test_mean_of_two")
    assert proof(calc)["tests"] == ["tests.test_calc::test_mean_of_two"]


def test_an_issue_that_names_a_failing_test_needs_no_new_one(calc):
    calc.repo.write({"tests/test_mean.py": MEAN_TEST}).commit()
    calc.run("fix", f"{MEAN}, so test_mean_of_nothing fails")
    assert (calc.agents.calls("test"), proof(calc)["tests"]) == ([], ["tests.test_mean::test_mean_of_nothing"])


def test_a_failure_that_is_only_pasted_into_the_body_is_no_proof(calc):
    calc.repo.write({"tests/test_clamp.py": CLAMP_TEST}).commit()
    calc.agent(test="pass", implement=f"write('src/calc/clamp.py', {CLAMP_FIX!r})")
    done = calc.run("fix", f"{MEAN}\n\ntests/test_clamp.py::test_clamp_lowers_to_high FAILED", status=1)
    assert "No test was written" in done.stdout and calc.shipped() == []


def test_a_change_that_no_test_can_show_must_flip_its_gap_check(calc):
    gap = {"kind": "present", "needle": "calc.plus", "haystack": "README.md"}
    stale = finding("README names a missing function", "README.md", severity="operability", gap_check=gap)
    script = "append('README.md', 'More.') if asked() == 1 else swap('README.md', 'plus', 'mean')"
    done = calc.agent(implement=script).offer(stale).loop()
    assert "The gap is still open" in calc.agents.calls("implement")[1]["prompt"]
    assert (proof(calc)["kind"], calc.agents.calls("test")) == ("gap-check", [])
    assert "Proof: gap check." in done.stdout


def test_a_dependency_is_upgraded_with_its_lock_file_and_no_test(calc):
    lock = '[[package]]\nname = "six"\nversion = "1.0"\n'
    calc.repo.write({"requirements.txt": "six==1.0\n", "poetry.lock": lock}).commit()
    upgrade = "for each in ('requirements.txt', 'poetry.lock'):\n    swap(each, '1.0', '2.0')"
    calc.set(setup="true").agent(implement=upgrade)
    calc.run("fix", "Upgrade six", "--kind", "dependency")
    assert proof(calc)["kind"] == "dependency"
    assert "six goes from 1.0 to 2.0" in calc.agents.calls("review")[0]["prompt"]


def test_a_gap_check_is_no_way_round_a_defects_test(calc):
    gap = {"kind": "absent", "needle": "if values", "haystack": "src/calc/mean.py"}
    calc.agent(test="pass").offer(FINDINGS[0] | {"gap_check": gap}).loop()
    assert (calc.ledger()[1]["outcome"], calc.agents.calls("implement")) == ("abandoned", [])


def test_the_operator_can_allow_a_protected_file(calc):
    calc.set(allow_changes=[".github/**"]).agent(implement="solve()\nwrite('.github/workflows/ci.yml', 'on: push')")
    calc.run("fix", MEAN)
    assert calc.show(".github/workflows/ci.yml") == "on: push"


def test_the_tests_import_the_worktrees_code_and_not_the_users(calc, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(calc.repo.root / "src"))
    calc.repo.write({"src/calc/mean.py": MEAN_FIX})
    calc.run("fix", MEAN)
    assert "ZeroDivisionError" in proof(calc)["failure"]


def test_what_set_up_writes_is_there_for_the_tests_but_is_not_committed(calc, either_way):
    calc.set(setup="echo built > generated.txt", test=f"test -f generated.txt && {PYTEST}").run("fix", MEAN)
    changed = calc.repo.git("diff", "--name-only", "main", calc.branch).split()
    assert changed == ["src/calc/mean.py", "tests/test_mean.py"]


def test_a_runner_without_reports_is_compared_by_its_exit_status(calc):
    runner = '. ./size.sh; for file in tests/test_*.sh; do . "$file"; done'
    calc.repo.write({"tests/run.sh": runner, "tests/test_a.sh": "true", "size.sh": "size=1"}).commit()
    solutions = {MEAN: {"test": {"tests/test_b.sh": "test $size = 2 || exit 1"}, "implement": {"size.sh": "size=2"}}}
    done = calc.set(test="/bin/sh tests/run.sh").agent(solutions=solutions).run("fix", MEAN)
    assert "saw the test command fail" in done.stdout and "compared by exit status" in done.stdout
    assert "it is not known that the new test ran" in done.stdout


def test_a_change_whose_tests_hang_is_refused_at_the_deadline(calc):
    script = "solve()\nif asked() == 1:\n    append('src/calc/mean.py', 'import time\\ntime.sleep(600)\\n')"
    calc.set(test_timeout_sec=6).agent(implement=script).run("fix", MEAN)
    assert "had not ended after 6 s" in calc.agents.calls("implement")[1]["prompt"]


def test_another_agent_reviews_if_there_is_one(calc):
    calc.agent(name="second").run("fix", MEAN)
    assert (calc.agents.calls("implement")[0]["agent"], proof(calc)["reviewer"]) == ("worker", "second")
    assert "+    return sum(values) / len(values) if values" in calc.agents.calls("review")[0]["prompt"]


def test_an_issue_that_is_edited_meanwhile_is_not_merged(calc):
    edit = json.dumps([*OUTRIDER, "issues", "edit", "1", "--body", "Other.", "-C", str(calc.repo.root)])
    calc.file(MEAN).agent(implement=f"solve()\nsubprocess.run({edit}, check=True)").run("run")
    assert (calc.shipped(), calc.issues()[0]["state"]) == ([], "open")


def test_a_task_runs_from_its_json_alone_on_another_clone(calc, tmp_path):
    head = calc.repo.git("rev-parse", "HEAD").strip()
    job = Attempt(
        id="t",
        head=head,
        base_branch="main",
        phase=WorkState.TEST,
        issue=1,
        title=CLAMP,
        body="",
        commands=Commands("", PYTEST),
        progress=Progress(kind="defect"),
    )
    pack = b""
    for phase in ("test", "implement", "merge"):
        calc.repo.git("clone", "-q", "--no-local", ".", str(tmp_path / phase))
        parts, sent = Parts(tmp_path / phase, print), msgspec.json.encode(job)
        parts.bench.objects.unpack(pack)
        performer = Performer(parts.bench, parts.refs, Crew(parts.bench, print, "run", 0), print)
        result = performer.perform(msgspec.json.decode(sent, type=AnyJob), lambda name, work: work())
        assert (job.phase, result.verdict) == (phase, "passed"), result.reason
        assert str(tmp_path).encode() not in msgspec.json.encode(result)
        job = msgspec.structs.replace(job, phase=result.phase or job.phase, progress=result.progress)
        pack = parts.bench.objects.pack([result.commit, *result.progress.commits], head)
    Parts(calc.repo.root, print).bench.objects.unpack(pack)
    assert calc.show("src/calc/clamp.py", result.commit) == CLAMP_FIX


def test_odd_but_honest_files_do_not_stand_in_the_way(calc):
    """Line ends against their attributes, a class named like a test, an ignored fixture and a module named `types`."""
    source = "class Testimonial:\n    def text(self):\n        return None\n"
    calc.repo.write({"run.bat": b"echo\r\n", "src/calc/quotes.py": source, "lib/types.py": ""}).commit()
    calc.repo.write({".gitattributes": "*.bat text eol=crlf", ".gitignore": "*.log"}).git("add", ".git*")
    calc.repo.git("commit", "-qm", "Add attributes")
    test = "from calc.quotes import *\ndef test_it():\n    assert Testimonial().text() == \\\n"
    test += "        open('tests/data/a.log').read()\n"
    files = {"tests/test_quotes.py": test, "tests/data/a.log": "Good.", "tests/other.log": ""}
    solution = {"test": files, "implement": {"src/calc/quotes.py": source.replace("None", "'Good.'")}}
    calc.agent(solutions={"no text": solution}).run("fix", "no text")
    changed = calc.repo.git("diff", "--name-only", "main", calc.branch).split()
    assert changed == ["src/calc/quotes.py", "tests/data/a.log", "tests/test_quotes.py"]


def test_a_rename_may_change_the_test_that_it_retires(calc):
    calc.set(test=PYTEST)
    test = "for each in ('import %s', ' %s('):\n    swap('tests/test_calc.py', each % 'mean', each % 'average')"
    calc.agent(test=test, implement="swap('src/calc/mean.py', 'mean', 'average')")
    body = "Retires-Test: tests/test_calc.py::test_mean_of_two"
    calc.run("issues", "add", "Rename mean to average", "--body", body, "--label", "Enhancement")
    calc.file().run("run")
    assert calc.states() == {1: "merged"}


def test_dead_code_is_removed_though_the_rounds_spec_names_it(calc):
    calc.repo.write(
        {"src/calc/clamp.py": CALC["src/calc/clamp.py"] + "\n\ndef _old_clamp(x):\n    return x\n"}
    ).commit()
    restore = f"write('src/calc/clamp.py', {CALC['src/calc/clamp.py']!r})"
    calc.agent(implement=restore)
    calc.configure(research='[discover]\nresearch_sources = ["codebase-signals"]').loop()
    assert "removes `_old_clamp`" in proof(calc)["shown"][0]
    assert calc.show("src/calc/clamp.py") == CALC["src/calc/clamp.py"]


def test_being_overtaken_at_the_merge_never_costs_the_last_attempt(calc):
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
    calc.agent(implement=script).file(MEAN, CLAMP).run("run")
    assert (calc.shipped(), calc.show("README.md"), len(calc.agents.calls("implement"))) == ([CLAMP, MEAN], "Both.", 5)
