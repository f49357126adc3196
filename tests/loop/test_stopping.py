"""Stopping, budgets, usage limits and crashes."""

import os
import signal
import time

import pytest

from looping import CLAMP, FINDINGS, MEAN
from outrider.base.folders import state_folder
from scripted import eventually, running_with

pytestmark = pytest.mark.system

HANGS_ONCE = (
    "write('NOTES', 'half done')\nif asked() == 1:\n    (calls / 'ready').touch()\n    time.sleep(600)\nsolve()"
)
WAITS = "(calls / 'ready').touch()\nwhile not (calls / 'go').exists():\n    time.sleep(0.05)\nsolve()"


def under_way(calc, *arguments):
    process = calc.start(*arguments)
    eventually(lambda: (calc.sealed / "calls/ready").exists() or process.poll() is not None, 90)
    assert process.poll() is None
    return process


def release(calc):
    (calc.sealed / "calls/go").touch()


def agents_left(calc):
    return running_with(str(calc.sealed / "calls"))


def test_a_graceful_stop_lets_the_round_finish_and_a_second_loop_is_refused(calc):
    process = under_way(calc.agent(implement=WAITS).offer(FINDINGS[0]), "loop", "--no-initial-handoff")
    status = calc.status()
    assert (status["running"], status["status"], status["issues"][0]["active"]) == (True, "running", True)
    for command in (["loop"], ["promote", "--yes"], ["discard", "--yes"], ["resume"]):
        assert "A loop is running" in calc.run(*command, status=3).stderr
    calc.run("stop")
    release(calc)
    assert process.wait(60) == 0
    assert (calc.status()["status"], calc.states(), len(calc.status()["rounds"])) == ("operator_stop", {1: "merged"}, 1)
    assert "No loop is running" in calc.run("stop").stdout


@pytest.mark.parametrize("how", ["immediate", "all", "ctrl-c"])
def test_an_immediate_stop_ends_the_agents_keeps_their_work_and_costs_no_attempt(calc, how):
    process = under_way(calc.agent(implement=HANGS_ONCE), "fix", MEAN)
    if how == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        calc.run("stop", "--immediate", *["--all"] * (how == "all"))
    assert process.wait(30) == (130 if how == "ctrl-c" else 1)
    assert (agents_left(calc), calc.worktrees(), calc.status()["status"]) == ([], [], "operator_stop")
    assert calc.show("NOTES", "refs/outrider/work/1") == "half done"
    calc.run("resume")
    assert (calc.shipped(), calc.status()["issues"][0]["attempts"]) == ([MEAN], {"test": 1, "implement": 1})
    assert "nothing to resume" in calc.run("resume").stderr


def test_an_old_flag_is_reported_and_ignored_and_a_new_one_stops_the_loop(calc):
    flag = calc.sealed / "home/.autospec/explore-stop.flag"
    flag.parent.mkdir()
    flag.touch()
    assert "older than this loop" in calc.offer().loop().stderr
    assert calc.status()["status"] == "round_cap"
    process = calc.set(dry_wait_sec=600).start("loop", "--no-initial-handoff")
    eventually(lambda: calc.status()["status"] == "waiting", 60)
    flag.write_text("graceful\n")
    assert (process.wait(30), calc.status()["status"]) == (0, "operator_stop")


@pytest.mark.parametrize("way", ["resume", "again", "without checkpoints"])
def test_a_killed_loop_goes_on_with_its_task_once(calc, way):
    words = ("loop", "tidy", "--max-iterations", 1, "--no-initial-handoff")
    process = under_way(calc.agent(implement=HANGS_ONCE).offer(FINDINGS[0]), *words)
    process.kill()
    eventually(lambda: not agents_left(calc))
    crashed = calc.status()
    assert (crashed["status"], crashed["running"], crashed["issues"][0]["active"]) == ("crashed", False, False)
    for path in state_folder().glob("loops/*/workflows-*") if way == "without checkpoints" else ():
        path.unlink()
    calc.run(*(words if way == "again" else ["resume"]))
    roles = [each["role"] for each in calc.agents.calls()]
    assert roles == ["ping", "verify", "judge", "define", "test", "implement", "implement", "challenge", "review"]
    assert (calc.shipped()[1:], len(calc.issues()), calc.worktrees()) == ([MEAN], 1, [])
    assert calc.status()["tokens"] > crashed["tokens"] > 0
    assert calc.status()["issues"][0]["attempts"]["implement"] == 2


def test_an_agent_that_kills_outrider_each_time_uses_up_its_attempts(calc):
    script = "(calls / 'ready').touch()\ntime.sleep(600)"
    calc.agent(test=script).file(MEAN)
    for command in ("run", "resume", "resume"):
        process = under_way(calc, command)
        process.kill()
        process.wait()
        (calc.sealed / "calls/ready").unlink()
    calc.run("resume")
    assert (len(calc.agents.calls("test")), calc.ledger()[1]["outcome"]) == (3, "stalled")


def test_clean_up_saves_commits_and_files_first_and_keeps_a_worktree_that_it_cannot_save(calc):
    script = f"write('A', 'a')\ngit('add', 'A')\ngit('commit', '-m', 'mine')\nos.remove('A')\n{HANGS_ONCE}"
    process = under_way(calc.agent(implement=script), "fix", MEAN)
    process.kill()
    eventually(lambda: not agents_left(calc))
    calc.repo.git("update-ref", "-d", "refs/outrider/work/1")
    calc.repo.git("update-ref", "refs/outrider/work/1/in-the-way", "HEAD")
    assert "could not be saved" in calc.offer().loop("--sandbox-slug", "other", rounds=0).stderr
    assert len(calc.worktrees()) == 1
    calc.repo.git("update-ref", "-d", "refs/outrider/work/1/in-the-way")
    calc.loop("--sandbox-slug", "other", rounds=0)
    assert (calc.worktrees(), calc.show("NOTES", "refs/outrider/work/1")) == ([], "half done")
    assert "mine" in calc.repo.git("log", "--format=%s", "refs/outrider/work/1").split("\n")


def test_an_answer_that_breaks_the_token_budget_counts_and_nothing_further_starts(calc):
    calc.agent(test="solve()\nprint('Done. ' * 30_000)").file(MEAN, CLAMP)
    done = calc.run("run", "--jobs", 1, "--budget-tokens", "20k")
    assert [each["role"] for each in calc.agents.calls()] == ["ping", "test"]
    assert calc.status()["tokens"] > 60_000 and "`token_cap`" in done.stdout and "20,000" in done.stdout
    calc.agent().run("run")
    assert (len(calc.shipped()), len(calc.agents.calls("test"))) == (2, 2)


def test_the_time_budget_ends_even_a_wait(calc):
    calc.set(dry_wait_sec=600).offer().loop("--budget-hours", 0.001, rounds=9)
    assert calc.status()["status"] == "time_cap"


def test_at_a_usage_limit_another_agent_takes_over(calc):
    calc.agent(implement="sys.exit(75)").agent(name="second").run("fix", MEAN)
    assert [each["agent"] for each in calc.agents.calls("implement")] == ["worker", "second"]
    assert calc.status()["issues"][0]["attempts"]["implement"] == 1


def test_a_usage_limit_is_waited_out_also_across_a_reboot(calc):
    calc.set(limit_wait_sec=8).agent(implement="asked() == 1 and sys.exit(75)\nsolve()")
    process = calc.start("fix", MEAN)
    until = eventually(lambda: calc.status()["resume_at"], 60)
    process.kill()
    process.wait()
    assert "the usage limit of worker" in calc.run("status").stdout
    calc.run("resume")
    second = sorted((calc.sealed / "calls").glob("*.json"))[-2]
    assert time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second.stat().st_mtime + 0.1)) >= until[:19]
    assert calc.shipped() == [MEAN]


def test_an_agents_words_about_a_limit_are_no_limit(calc):
    done = calc.agent(test="print('429: usage limit reached, resets at 5pm')").run("fix", MEAN, status=1)
    assert "Waiting" not in done.stderr and calc.states() == {1: "abandoned"}


def test_a_deleted_sandbox_stops_the_loop_with_the_way_to_restore_it(calc):
    script = f"import os, subprocess\nsubprocess.run('git branch -D {calc.file().branch}'.split(), capture_output=True)"
    done = calc.offer(script=script).loop("--sandbox-slug", "night", rounds=2, status=3)
    assert "code_health:explore_sandbox_missing\n" in done.stderr
    calc.repo.git(*done.stderr.partition("restore it with `git ")[2].partition("`")[0].split())
    calc.offer().run("resume")
    assert calc.status()["status"] == "round_cap"


def test_an_immediate_stop_also_ends_the_checks_at_the_start(calc):
    calc.set(test=f"echo > {calc.sealed}/calls/ready; while :; do :; done")
    process = under_way(calc, "fix", MEAN)
    calc.run("stop", "--immediate")
    assert (process.wait(30), calc.worktrees()) == (1, [])
    assert [call["role"] for call in calc.agents.calls()] == ["ping"]


@pytest.mark.parametrize("is_ref_deleted", [False, True])
def test_a_stopped_loop_outlasts_a_fix_and_gits_clean_up(calc, is_ref_deleted):
    script = f"if about({MEAN!r}) and asked() == 1:\n    write('pytest.ini', '')\nelif asked() == 2:\n"
    calc.agent(implement=f"{script}    (calls / 'ready').touch()\n    time.sleep(600)\nelse:\n    solve()")
    process = under_way(calc.offer(FINDINGS[0]), "loop", "--max-iterations", 1)
    calc.run("stop", "--immediate")
    process.wait(30)
    calc.run("fix", CLAMP)
    if is_ref_deleted:
        calc.repo.git("update-ref", "-d", "refs/outrider/work/1")
    calc.repo.git("gc", "-q", "--prune=now")
    assert ("starts afresh" in calc.run("resume").stderr) == is_ref_deleted
    assert (calc.status()["status"], calc.shipped()[1:]) == ("round_cap", [CLAMP, MEAN])
