"""The morning after: promote, reject and discard."""

import pytest

from looping import CLAMP, CLAMP_FIX, CLAMP_TEST, FINDINGS, MEAN, MEAN_FIX, MEAN_TEST

pytestmark = pytest.mark.system


@pytest.fixture
def morning(shop):
    """The operator's own issue and a finding are merged, each with a test at the end of one file."""
    mean, clamp = (each.partition("\n")[2] for each in (MEAN_TEST, CLAMP_TEST))
    shop.agent(test=f"append('tests/test_calc.py', {mean!r} if about({MEAN!r}) else {clamp!r})")
    shop.file(MEAN).offer(FINDINGS[1]).loop("--sandbox-slug", "night", "--jobs", 1)
    return shop


def read(shop, path):
    return (shop.repo.root / path).read_text()


def test_promote_asks_refuses_a_dirty_checkout_and_never_pushes(morning):
    shop, remote = morning, morning.add_remote()
    before = shop.users_state()
    assert "--yes" in shop.run("promote", status=2).stderr
    shop.repo.write({"README.md": "unsaved"})
    assert "dirty" in shop.run("promote", "--yes", status=3).stderr
    shop.repo.git("checkout", "README.md")
    assert shop.users_state() == before
    head = shop.status()["head_sha"]
    assert shop.repo.json("promote", "--yes") == {
        "base": "main",
        "old": before[0].split()[0],
        "new": head,
        "issues": [1, 2],
    }
    assert (read(shop, "src/calc/mean.py"), shop.repo.git("status", "--porcelain")) == (MEAN_FIX, "")
    assert shop.repo.git("ls-remote", str(remote), "refs/heads/main") == before[3]
    assert "no sandbox" in shop.run("promote", "--yes", status=2).stderr


def test_promote_merges_into_a_base_that_has_moved_unless_they_conflict_or_fail_together(morning):
    shop, old = morning, morning.repo.git("rev-parse", "HEAD").strip()
    unbounded = "from calc.clamp import clamp\ndef test_unbounded():\n    assert clamp(9, 1, 5) == 9\n"
    for files, why in (
        ({"src/calc/mean.py": "mean = 1\n"}, "conflicts"),
        ({"tests/test_x.py": unbounded}, "test_unbounded"),
    ):
        before = shop.repo.write(files).commit() and shop.users_state()
        assert why in shop.run("promote", "--yes", status=3).stderr
        assert shop.users_state() == before
        shop.repo.git("reset", "-q", "--hard", old)
    shop.repo.write({"NEWS": "More."}).commit().git("switch", "-qc", "elsewhere")
    assert shop.status()["base_ahead"] == 1
    shop.run("promote", "--yes")
    assert (shop.show("src/calc/clamp.py", "main"), shop.show("NEWS", "main")) == (CLAMP_FIX, "More.")
    assert read(shop, "src/calc/clamp.py") != CLAMP_FIX
    shop.run("sandbox", "--slug", "night")
    assert shop.status()["head_sha"] == shop.repo.git("rev-parse", "main").strip()


def test_promote_only_takes_the_chosen_change_and_the_rest_can_follow(morning):
    shop = morning
    assert "Issue 9 has no change" in shop.run("promote", "--yes", "--only", 2, 9, status=2).stderr
    shop.run("promote", "--yes", "--only", 2)
    assert (read(shop, "src/calc/clamp.py"), "else 0" in read(shop, "src/calc/mean.py")) == (CLAMP_FIX, False)
    assert "nothing" not in read(shop, "tests/test_calc.py") and not (shop.repo.root / "docs").exists()
    assert "Proof: Outrider saw" in shop.repo.git("log", "-1")
    shop.run("promote", "--yes")
    assert (read(shop, "src/calc/mean.py"), read(shop, "tests/test_calc.py").count("def test_")) == (MEAN_FIX, 4)


def test_reject_reverts_one_change_and_tells_the_ledger_why(morning):
    shop, before = morning, morning.users_state()
    shop.run("reject", 1, "--reason", "An empty list is an error.")
    assert ("else 0" in shop.show("src/calc/mean.py"), shop.show("src/calc/clamp.py")) == (False, CLAMP_FIX)
    assert shop.show("tests/test_calc.py").count("def test_") == 3
    assert [shop.ledger()[1][key] for key in ("outcome", "reason")] == ["reverted", "An empty list is an error."]
    shop.run("reject", 2, "--reason", "Not now.")
    assert "- [ ]" in shop.show(shop.status()["rounds"][0]["spec"])
    shop.loop("--sandbox-slug", "night")
    assert (shop.states(), shop.users_state()) == ({1: "rejected", 2: "rejected"}, before)
    shop.run("reject", 1, "--reason", "Again.", status=2)


def test_reject_refuses_to_break_a_later_change(shop):
    later = "def test_later():\n    from calc.mean import mean, ZERO\n    assert mean([]) == ZERO\n"
    shop.run("fix", MEAN)
    shop.agent(
        test=f"write('tests/test_later.py', {later!r})",
        implement="append('src/calc/__init__.py', 'from calc import mean\\nmean.ZERO = 0\\n')",
    )
    shop.run("fix", "ZERO is missing")
    assert "test_later" in shop.run("reject", 1, "--reason", "No.", status=3).stderr
    assert len(shop.shipped()) == 2


def test_discard_keeps_a_backup_and_reopens_the_operators_issues(morning):
    shop, branch, head = morning, morning.branch, morning.status()["head_sha"]
    assert "--yes" in shop.run("discard", status=2).stderr
    done = shop.repo.json("discard", "--yes")
    assert (shop.repo.git("rev-parse", done["backup"]).strip(), shop.repo.git("branch", "--list", branch)) == (head, "")
    assert [each["state"] for each in shop.issues()] == ["open", "closed"]
    assert [row["outcome"] for row in shop.ledger().values()] == ["abandoned", "abandoned"]
    shop.file().run("run")
    assert (shop.shipped(), shop.ledger()[1]["outcome"]) == ([MEAN], "merged_clean")


def test_a_branch_that_the_operator_deleted_counts_as_discarded(shop):
    shop.run("fix", CLAMP)
    shop.repo.git("branch", "-D", shop.branch)
    assert "was deleted" in shop.run("fix", MEAN).stderr
    assert (shop.shipped(), [each["state"] for each in shop.issues()]) == ([MEAN], ["open", "closed"])


def test_a_cherry_picked_change_counts_as_taken_and_the_next_fix_starts_from_the_base(shop):
    shop.run("fix", CLAMP)
    shop.repo.commit("Meanwhile").git("cherry-pick", first := shop.branch)
    assert "has no change" in shop.run("promote", "--yes", "--only", 1, status=2).stderr
    shop.run("fix", MEAN)
    assert (shop.branch, shop.shipped()) == (f"{first}-2", [MEAN])
    assert [shop.repo.json("discard", "--yes")["reopened"] for _ in range(2)] == [[2], []]


def test_a_merged_change_stays_on_record_when_its_issue_is_reopened(shop):
    shop.run("fix", MEAN)
    shop.run("issues", "reopen", 1)
    shop.run("fix", 1, status=1)
    assert [each["state"] for each in shop.status()["issues"]] == ["merged", "abandoned"]
    assert shop.repo.json("promote", "--yes")["issues"] == [1]
