"""The morning after: promote, reject and discard."""

import pytest

from looping import CLAMP, CLAMP_FIX, CLAMP_TEST, FINDINGS, MEAN, MEAN_FIX, MEAN_TEST

pytestmark = pytest.mark.system


@pytest.fixture
def morning(calc):
    """The operator's own issue and a finding are merged, each with a test at the end of one file."""
    mean, clamp = (each.partition("\n")[2] for each in (MEAN_TEST, CLAMP_TEST))
    calc.agent(test=f"append('tests/test_calc.py', {mean!r} if about({MEAN!r}) else {clamp!r})")
    calc.file(MEAN).offer(FINDINGS[1]).loop("--sandbox-slug", "night", "--jobs", 1)
    return calc


def read(calc, path):
    return (calc.repo.root / path).read_text()


def test_promote_asks_refuses_a_dirty_checkout_and_never_pushes(morning):
    calc, remote = morning, morning.add_remote()
    before = calc.users_state()
    assert "--yes" in calc.run("promote", status=2).stderr
    calc.repo.write({"README.md": "unsaved"})
    assert "dirty" in calc.run("promote", "--yes", status=3).stderr
    calc.repo.git("checkout", "README.md")
    assert calc.users_state() == before
    head = calc.status()["head_sha"]
    assert calc.repo.json("promote", "--yes", "--specs") == {
        "base": "main",
        "old": before[0].split()[0],
        "new": head,
        "issues": [1, 2],
        "specs_left_out": [],
    }
    assert (read(calc, "src/calc/mean.py"), calc.repo.git("status", "--porcelain")) == (MEAN_FIX, "")
    assert calc.repo.git("ls-remote", str(remote), "refs/heads/main") == before[3]
    assert "no sandbox" in calc.run("promote", "--yes", status=2).stderr


def test_promote_merges_into_a_base_that_has_moved_unless_they_conflict_or_fail_together(morning):
    calc, old = morning, morning.repo.git("rev-parse", "HEAD").strip()
    unbounded = "from calc.clamp import clamp\ndef test_unbounded():\n    assert clamp(9, 1, 5) == 9\n"
    for files, why in (
        ({"src/calc/mean.py": "mean = 1\n"}, "conflicts"),
        ({"tests/test_x.py": unbounded}, "test_unbounded"),
    ):
        before = calc.repo.write(files).commit() and calc.users_state()
        assert why in calc.run("promote", "--yes", status=3).stderr
        assert calc.users_state() == before
        calc.repo.git("reset", "-q", "--hard", old)
    calc.repo.write({"NEWS": "More."}).commit().git("switch", "-qc", "elsewhere")
    assert calc.status()["base_ahead"] == 1
    calc.run("promote", "--yes")
    assert (calc.show("src/calc/clamp.py", "main"), calc.show("NEWS", "main")) == (CLAMP_FIX, "More.")
    assert read(calc, "src/calc/clamp.py") != CLAMP_FIX
    calc.run("sandbox", "--slug", "night")
    assert calc.status()["head_sha"] == calc.repo.git("rev-parse", "main").strip()


def test_promote_only_takes_the_chosen_change_and_the_rest_can_follow(morning):
    calc = morning
    assert "Issue 9 has no change" in calc.run("promote", "--yes", "--only", 2, 9, status=2).stderr
    calc.run("promote", "--yes", "--only", 2)
    assert (read(calc, "src/calc/clamp.py"), "else 0" in read(calc, "src/calc/mean.py")) == (CLAMP_FIX, False)
    assert "nothing" not in read(calc, "tests/test_calc.py") and not (calc.repo.root / "docs").exists()
    assert "Proof: Outrider saw" in calc.repo.git("log", "-1")
    calc.run("promote", "--yes")
    assert (read(calc, "src/calc/mean.py"), read(calc, "tests/test_calc.py").count("def test_")) == (MEAN_FIX, 4)


def test_promote_leaves_the_spec_out_of_the_bases_history_and_the_sandbox_goes_on(morning):
    calc, git, first, spec = morning, morning.repo.git, morning.branch, morning.status()["rounds"][0]["spec"]
    calc.run("reject", 1, "--reason", "No.")
    old, head = git("rev-parse", "main", first).split()
    assert "either --only or --specs" in calc.run("promote", "--yes", "--specs", "--only", 2, status=2).stderr
    assert calc.repo.json("promote", "--yes")["specs_left_out"] == [spec]
    assert (git("log", "main", "--", "docs"), git("rev-parse", first).strip()) == ("", head)
    assert git("diff", "--name-only", "main", first).split() == [spec]
    facts = ("log", "--reverse", "--format=%an %at %s")
    assert git(*facts, f"{old}..main").splitlines() == git(*facts, f"{old}..{first}").splitlines()[1:]
    assert f"This reverts commit {git('rev-parse', 'main~2').strip()}." in git("log", "-1", "main")
    git("fsck", "--strict")

    calc.run("sandbox", "--slug", "night")
    assert (calc.branch, calc.shipped(), len(calc.status()["rounds"])) == (f"{first}.2", [], 1)
    calc.run("discard", "--yes")
    calc.run("sandbox", "--slug", "night")
    assert calc.shipped() == []

    git("branch", "-D", first)
    git("reset", "-q", "--hard", "main^")
    git("revert", "--no-edit", "HEAD")
    calc.run("ledger", "rebuild")
    assert calc.ledger()[2]["outcome"] == "reverted"


def test_reject_reverts_one_change_and_tells_the_ledger_why(morning):
    calc, before = morning, morning.users_state()
    calc.run("reject", 1, "--reason", "An empty list is an error.")
    assert ("else 0" in calc.show("src/calc/mean.py"), calc.show("src/calc/clamp.py")) == (False, CLAMP_FIX)
    assert calc.show("tests/test_calc.py").count("def test_") == 3
    assert [calc.ledger()[1][key] for key in ("outcome", "reason")] == ["reverted", "An empty list is an error."]
    calc.run("reject", 2, "--reason", "Not now.")
    assert "- [ ]" in calc.show(calc.status()["rounds"][0]["spec"])
    calc.loop("--sandbox-slug", "night")
    assert (calc.states(), calc.users_state()) == ({1: "rejected", 2: "rejected"}, before)
    calc.run("reject", 1, "--reason", "Again.", status=2)


def test_reject_refuses_to_break_a_later_change(calc):
    later = "def test_later():\n    from calc.mean import mean, ZERO\n    assert mean([]) == ZERO\n"
    calc.run("fix", MEAN)
    calc.agent(
        test=f"write('tests/test_later.py', {later!r})",
        implement="append('src/calc/__init__.py', 'from calc import mean\\nmean.ZERO = 0\\n')",
    )
    calc.run("fix", "ZERO is missing")
    assert "test_later" in calc.run("reject", 1, "--reason", "No.", status=3).stderr
    assert len(calc.shipped()) == 2


def test_discard_keeps_a_backup_and_reopens_the_operators_issues(morning):
    calc, branch, head = morning, morning.branch, morning.status()["head_sha"]
    assert "--yes" in calc.run("discard", status=2).stderr
    done = calc.repo.json("discard", "--yes")
    assert (calc.repo.git("rev-parse", done["backup"]).strip(), calc.repo.git("branch", "--list", branch)) == (head, "")
    assert [each["state"] for each in calc.issues()] == ["open", "closed"]
    assert [row["outcome"] for row in calc.ledger().values()] == ["abandoned", "abandoned"]
    calc.file().run("run")
    assert (calc.shipped(), calc.ledger()[1]["outcome"]) == ([MEAN], "merged_clean")


def test_a_branch_that_the_operator_deleted_counts_as_discarded(calc):
    calc.run("fix", CLAMP)
    calc.repo.git("branch", "-D", calc.branch)
    assert "was deleted" in calc.run("fix", MEAN).stderr
    assert (calc.shipped(), [each["state"] for each in calc.issues()]) == ([MEAN], ["open", "closed"])


def test_a_cherry_picked_change_counts_as_taken_and_the_next_fix_starts_from_the_base(calc):
    calc.run("fix", CLAMP)
    calc.repo.commit("Meanwhile").git("cherry-pick", first := calc.branch)
    assert "has no change" in calc.run("promote", "--yes", "--only", 1, status=2).stderr
    calc.run("fix", MEAN)
    assert (calc.branch, calc.shipped()) == (f"{first}-2", [MEAN])
    assert [calc.repo.json("discard", "--yes")["reopened"] for _ in range(2)] == [[2], []]


def test_a_merged_change_stays_on_record_when_its_issue_is_reopened(calc):
    calc.run("fix", MEAN)
    calc.run("issues", "reopen", 1)
    calc.run("fix", 1, status=1)
    assert [each["state"] for each in calc.status()["issues"]] == ["merged", "abandoned"]
    assert calc.repo.json("promote", "--yes")["issues"] == [1]


def test_a_sandbox_is_promoted_once_the_base_has_copies_of_all_even_of_ones_own_commits(morning):
    calc, branch = morning, morning.branch
    calc.repo.git("switch", "-q", branch)
    calc.repo.write({"NOTES.md": "mine"}).commit("By hand").git("switch", "-q", "main")
    *changes, by_hand = calc.repo.git("rev-list", "--reverse", f"main..{branch}").split()
    calc.repo.write({"other.txt": "moved on"}).commit().git("cherry-pick", *changes)
    assert calc.status()["sandbox_state"] == "open"
    calc.repo.git("cherry-pick", by_hand)
    assert calc.status()["sandbox_state"] == "promoted"
