"""Several nights and sandboxes: which one a command means, and what is advised."""

import json
import sys

import pytest

from nights import Nights, path_of
from scripted import eventually

pytestmark = pytest.mark.system


@pytest.fixture
def nights(calc):
    return Nights(calc)


def test_promote_never_goes_back_to_an_older_sandbox_unasked(calc, nights):
    nights.night("tidy", 3)
    first = calc.branch
    calc.run("promote", "--yes", "--only", 1, 3)
    nights.night("harden", 1)
    second = calc.branch
    calc.run("promote", "--yes")
    assert [calc.status()[key] for key in ("sandbox", "sandbox_state")] == [second, "promoted"]
    assert nights.advice() == [f"status --sandbox {first}"]
    assert "--sandbox tidy" in calc.run("promote", "--yes", status=2).stderr
    assert "known: harden and tidy" in calc.run("promote", "--yes", "--sandbox", "tiddy", status=2).stderr
    assert f"outrider discard --sandbox {first}" in calc.run("status", "--sandbox", "TIDY").stdout
    assert not nights.is_fixed(2)

    calc.run("promote", "--yes", "--only", 2)  # naming the issue is asking
    assert nights.is_fixed(2) and second in calc.own("explore-summary.md") and nights.advice() == []


def test_a_change_that_was_left_out_stays_out_after_another_night_on_its_sandbox(calc, nights):
    nights.night("tidy", 2)
    calc.run("promote", "--yes", "--only", 1)
    summary = nights.night("tidy", 1).stdout
    assert "### Issue 3" in summary and "### Issue 1" not in summary and "git merge outrider" not in summary
    assert nights.advice() == ["promote", "promote --only 2", "discard"]
    assert "stays out: issue 2" in calc.run("promote", "--yes").stdout
    assert "Nothing new waits" in calc.run("promote", "--yes").stdout
    assert [nights.is_fixed(n) for n in (1, 2, 3)] == [True, False, True]


def test_promote_does_not_bring_back_what_was_reverted_on_the_base(calc, nights):
    nights.night("tidy", 2)
    nights.git("cherry-pick", nights.commit_of(1))
    nights.git("revert", "--no-edit", "HEAD")
    assert calc.states() == {1: "reverted", 2: "merged"}
    assert calc.repo.json("promote", "--yes")["issues"] == [2]
    assert [nights.is_fixed(n) for n in (1, 2)] == [False, True]


def test_a_promotion_that_was_reset_away_waits_again(calc, nights):
    nights.night("tidy", 1)
    old = calc.repo.json("promote", "--yes")["old"]
    nights.git("reset", "-q", "--hard", old)
    assert (calc.status()["sandbox_state"], nights.advice()) == ("open", ["promote", "discard"])
    assert calc.repo.json("promote", "--yes")["issues"] == [1] and nights.is_fixed(1)


def test_after_a_squash_the_next_night_starts_from_the_base(calc, nights):
    nights.night("tidy", 2)
    nights.git("merge", "--squash", first := calc.branch)
    calc.repo.write({"NEWS": "Mine."}).commit("The night's work")
    assert (calc.status()["sandbox_state"], nights.advice()) == ("promoted", [])
    assert "was promoted" in calc.own("explore-summary.md")
    nights.night("tidy", 1)
    assert (calc.branch, calc.shipped(), calc.show("NEWS")) == (f"{first}.2", ["value 3 is wrong"], "Mine.")


def test_a_fix_leaves_the_nights_goal_and_spending_in_the_summary(calc, nights):
    (spent,) = (line for line in nights.night("tidy", 1).stdout.splitlines() if line.startswith("Spent"))
    nights.fix()
    summary = calc.own("explore-summary.md")
    assert all(part in summary for part in ("Goal: tidy", spent, "by a later `fix`", "### Issue 1", "### Issue 2"))
    assert [run["command"] for run in calc.status()["runs"]] == ["loop", "fix"]


def test_the_advice_after_a_rejection_under_qa_while_qa_runs_and_after_a_discard(calc, nights):
    hold = calc.sealed / "hold"
    waits = f"{sys.executable} -c 'import os, time\nwhile os.path.exists(\"{hold}\"): time.sleep(0.05)'"
    calc.configure(qa=f"[qa]\nrequired = [{json.dumps(waits)}]")
    nights.night("tidy", 2, "--qa-gate")
    assert nights.advice() == ["promote", "discard"]
    calc.run("reject", 1, "--reason", "No.")
    assert nights.advice() == ["qa", "discard"] and "git merge" not in calc.own("explore-summary.md")

    hold.touch()
    qa = calc.start("qa")
    eventually(lambda: calc.status()["busy_with"] == "qa")
    assert (calc.status()["running"], calc.status()["status"], nights.advice()) == (False, "round_cap", [])
    assert "No loop is running" in calc.run("stop").stdout
    assert "`outrider qa` is running" in calc.run("promote", "--yes", status=3).stderr
    hold.unlink()
    assert qa.wait() == 0 and nights.advice() == ["promote", "discard"]

    calc.run("discard", "--yes")
    assert (calc.states(), nights.advice()) == ({1: "rejected", 2: "discarded"}, [])


def test_what_was_passed_over_stays_out_whichever_run_made_it(calc, nights):
    nights.night("tidy", 1)
    nights.fix()
    calc.run("promote", "--yes", "--only", 1)
    assert nights.advice() == ["promote --only 2", "discard"] and "git merge outrider" not in calc.own(
        "explore-summary.md"
    )
    nights.night("tidy", 1)
    nights.night("tidy", 1)
    assert calc.repo.json("promote", "--yes")["issues"] == [3, 4]


def test_a_change_is_shown_and_promoted_as_the_user_has_amended_it(calc, nights):
    nights.night("tidy", 1)
    nights.git("switch", "-q", calc.branch)
    calc.repo.write({path_of(1): "def value():\n    return 42\n"})
    nights.git("commit", "-qa", "--amend", "-m", "Mine\n\nOutrider-Issue: 1")
    nights.git("switch", "-q", "main")
    (change,) = calc.repo.json("review")["changes"]
    assert (change["commit"], change["risks"][0]) == (
        nights.git("rev-parse", calc.branch).strip(),
        "Edited since its proof",
    )
    calc.run("promote", "--yes", "--only", 1)
    assert "42" in calc.show(path_of(1), "main") and calc.status()["issues"][0]["promoted"]


@pytest.mark.parametrize("taking", ["cherry-pick -x", "merge --ff-only"])
def test_the_advice_after_a_revert_leads_to_a_new_fix(calc, nights, taking):
    nights.night("tidy", 2, "--jobs", 1)
    nights.git(*taking.split(), nights.commit_of(1))
    nights.git("revert", "--no-edit", "HEAD")
    assert "`outrider reject 1 --reason TEXT`" in calc.run("status").stdout
    calc.run("reject", 1, "--reason", "It broke the build.")
    calc.run("fix", 1)
    branch = calc.branch
    assert calc.repo.json("promote", "--yes")["issues"] == [2, 1] and nights.is_fixed(1)

    nights.git("revert", "--no-edit", nights.git("log", "-1", "--format=%H", "--no-merges", "--", path_of(1)).strip())
    nights.git("branch", "-D", branch)
    calc.run("reject", 1, "--reason", "Still.")  # its sandbox is promoted and gone by now
    calc.run("fix", 1)
    assert nights.advice() == ["promote", "discard"]


def test_an_older_sandboxs_changes_are_neither_discarded_nor_carried_along_unasked(calc, nights):
    nights.night("tidy", 1)
    old = calc.repo.json("promote", "--yes")["old"]
    nights.night("harden", 1)
    nights.git("reset", "-q", "--hard", old)
    assert "stays out: issue 1" in calc.run("promote", "--yes").stdout
    assert [nights.is_fixed(n) for n in (1, 2)] == [False, True]
    calc.run("discard", "--yes")
    assert "--sandbox tidy" in calc.run("discard", "--yes", status=2).stderr


def test_a_discarded_change_gets_no_credit_for_a_later_one_on_a_branch_of_the_same_name(calc, nights):
    nights.night("tidy", 1)
    branch = calc.branch
    calc.run("discard", "--yes")
    calc.run("issues", "close", 1)
    calc.run("issues", "add", "value 1 is wrong still")
    nights.night("tidy", 0)
    assert (calc.branch, calc.states()) == (branch, {2: "merged"})
    assert {number: row["outcome"] for number, row in calc.ledger().items()} == {1: "abandoned", 2: "merged_clean"}


def test_a_discarded_branch_that_is_restored_is_read_alike_by_status_and_the_ledger(calc, nights):
    nights.night("tidy", 1)
    branch, commit = calc.branch, nights.commit_of(1)
    calc.run("discard", "--yes")
    nights.git("branch", branch, commit)
    assert (calc.states(), calc.ledger()[1]["outcome"]) == ({1: "discarded"}, "abandoned")
    nights.git("merge", branch)
    assert (calc.states(), calc.ledger()[1]["outcome"]) == ({1: "merged"}, "merged_clean")


@pytest.mark.parametrize("kind", ["a follow-up with the trailer", "a revert of the base's commit"])
def test_the_users_own_commit_on_the_sandbox_is_still_promoted_after_all_changes_were_taken(calc, nights, kind):
    calc.repo.write({"NOTES": "old\n"}).commit().write({"NOTES": "new\n"}).commit()
    nights.night("tidy", 1)
    nights.git("switch", "-q", calc.branch)
    if kind == "a follow-up with the trailer":
        calc.repo.write({"NOTES": "old\n"}).commit("Polish\n\nOutrider-Issue: 1")
    else:
        nights.git("revert", "--no-edit", "main")
    nights.git("switch", "-q", "main")
    calc.run("promote", "--yes", "--only", 1)
    assert (calc.status()["own_commits"], calc.status()["sandbox_state"]) == (1, "open")
    calc.run("promote", "--yes")
    assert calc.show("NOTES", "main") == "old\n" and nights.is_fixed(1)


def test_what_the_remote_has_ahead_of_the_base_is_not_the_users_own_work_on_the_sandbox(calc, nights):
    calc.add_remote()
    calc.repo.write({"TEAM": "A teammate's.\n"}).commit().git("push", "-q", "origin", "main")
    nights.git("reset", "-q", "--hard", "HEAD^")
    nights.night("tidy", 1)
    calc.run("promote", "--yes", "--only", 1)
    assert (calc.status()["own_commits"], calc.status()["sandbox_state"]) == (0, "promoted")


def test_a_sandbox_that_starts_from_an_unpushed_promotion_is_not_said_to_lack_it(calc, nights):
    calc.add_remote()
    nights.night("tidy", 1)
    calc.run("promote", "--yes")
    assert "of your commits" not in nights.night("tidy", 0).stderr
    assert "lacks 1 of your commits" in nights.night("harden", 0).stderr


@pytest.mark.parametrize("command", [["run"], ["loop", "harden", "--max-iterations", 1, "--no-initial-handoff"]])
def test_the_issues_of_a_sandbox_that_was_deleted_with_git_are_worked_on_again(calc, nights, command):
    nights.night("tidy", 1)
    nights.git("branch", "-D", calc.branch)
    assert "counts as discarded" in calc.run(*command).stderr
    assert calc.states() == {1: "merged"} and nights.is_fixed(1, calc.branch)


def test_a_sandbox_that_was_squashed_and_deleted_stays_promoted(calc, nights):
    nights.night("tidy", 1)
    nights.git("merge", "--squash", branch := calc.branch)
    calc.repo.commit("The night").git("branch", "-D", branch)
    assert "discarded" not in nights.night("harden", 0).stderr
    assert calc.repo.json("status", "--sandbox", "tidy")["sandbox_state"] == "promoted"


def test_a_sandbox_that_was_renamed_keeps_its_issues_closed(calc, nights):
    nights.night("tidy", 1)
    nights.git("branch", "-m", calc.branch, "for-a-pull-request")
    nights.night("harden", 0)
    assert calc.states() == {}


@pytest.mark.parametrize("decision", [["discard", "--yes"], ["reject", 1, "--reason", "No."]])
def test_a_change_that_was_brought_back_with_git_closes_its_issue(calc, nights, decision):
    nights.night("tidy", 1)
    commit = nights.commit_of(1)
    calc.run(*decision)
    nights.git("cherry-pick", commit)
    calls = len(calc.agents.calls("test"))
    nights.night("harden", 0)
    assert len(calc.agents.calls("test")) == calls and calc.repo.json("issues", "show", "1")["state"] == "closed"
    assert calc.ledger()[1]["outcome"] == "merged_clean"


def test_a_sandbox_is_not_said_to_lack_the_copies_of_its_own_changes(calc, nights):
    nights.night("tidy", 2)
    calc.run("promote", "--yes", "--only", 2)
    assert "newer commit" not in calc.run("run").stderr
    calc.repo.write({"NEWS": "Meanwhile.\n"}).commit()
    assert "lacks 1 newer commit of main" in calc.run("run").stderr
