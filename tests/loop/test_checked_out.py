"""Which sandbox `fix` and `run` work on, and where a new one starts."""

import pytest

from looping import CLAMP, MEAN, MEAN_FIX
from outrider.base.errors import GuardError, UsageError
from outrider.loop.assembly import Parts
from outrider.loop.checked_out import warn_of_edits


@pytest.fixture
def said():
    return []


@pytest.fixture
def choose(calc, said):
    """Gives a function that makes or finds the sandbox, as `fix` does."""

    def choose(slug="", base="", folder=calc.repo.root):
        sandboxes = Parts(folder, said.append).sandboxes
        return sandboxes.establish(sandboxes.for_a_fix(slug, base, internet=False))

    return choose


def tip(calc, name="HEAD"):
    return calc.repo.git("rev-parse", name).strip()


def on_a_feature(calc):
    calc.repo.git("switch", "-qc", "feature/ü")
    calc.repo.write({"feature.txt": "new"}).commit("A feature")
    return "feature/ü"


def test_a_fix_is_made_on_the_branch_that_is_checked_out_and_promoted_to_it(calc):
    calc.add_remote()
    feature, main = on_a_feature(calc), tip(calc, "main")
    calc.repo.write({"feature.txt": "edited"})
    assert "uncommitted edits are left out: feature.txt." in calc.run("fix", MEAN).stderr
    assert (calc.shipped(), calc.show("feature.txt")) == (["A feature", MEAN], "new")
    calc.repo.git("restore", ".")
    assert calc.repo.json("promote", "--yes")["base"] == feature
    assert (calc.show("src/calc/mean.py", "HEAD"), tip(calc, "main")) == (MEAN_FIX, main)
    calc.repo.write({"feature.txt": "more"}).commit("More")
    assert "left out" not in calc.run("fix", CLAMP).stderr
    assert calc.shipped() == ["A feature", MEAN, "More", CLAMP]


def test_run_works_straight_after_an_issue_is_added(calc):
    feature = on_a_feature(calc)
    calc.run("issues", "add", MEAN)
    calc.run("issues", "add", CLAMP, "--author", "a stranger")
    assert "issues approve 2" in calc.run("run").stdout
    assert (calc.states(), calc.own("explore-mode.json")["base"]) == ({1: "merged", 2: "waiting"}, feature)


def test_each_branch_gets_its_own_open_sandbox_again(calc, choose):
    of_main = choose()
    feature = on_a_feature(calc)
    of_feature = choose()
    assert (of_feature.base, of_feature.head, of_feature.slug) == (feature, tip(calc), "fix-2")
    assert (choose(base="main").key, choose(base="origin/main").key) == (of_main.key, of_main.key)
    assert (choose().key, choose(slug="fix").key) == (of_feature.key, of_main.key)
    assert choose(slug="other").base == feature
    calc.repo.git("switch", "-q", "main")
    assert choose().key == of_main.key


def test_a_branch_with_no_record_is_not_taken_for_a_new_sandbox(calc, choose):
    calc.repo.git("branch", "outrider/explore/2020-01-02-fix")
    on_a_feature(calc)
    assert choose().head == tip(calc)


def test_unpushed_commits_are_in_the_sandbox_unless_a_base_is_named(calc, choose, said):
    calc.add_remote()
    calc.repo.commit("Only here")
    assert (choose().head, said) == (tip(calc), [])
    assert choose("other", "main").head == tip(calc, "origin/main")


def test_a_branch_that_is_behind_its_remote_is_taken_as_it_is(calc):
    calc.add_remote()
    calc.repo.commit("Pushed by someone else").git("push", "-q", "origin", "main")
    calc.repo.git("reset", "-q", "--hard", "HEAD^")
    told = calc.run("fix", MEAN).stderr
    assert "lacks 1 commits of origin/main" in told and "another --sandbox-slug" not in told
    assert calc.shipped() == [MEAN]


def test_a_sandbox_that_is_pushed_does_not_publish_the_users_commits(calc, choose):
    calc.set(push=True).add_remote()
    feature = on_a_feature(calc)
    with pytest.raises(GuardError, match="would publish 1 of your commits"):
        choose()
    assert tip(calc) not in calc.repo.git("ls-remote", "origin")
    calc.repo.git("push", "-q", "origin", feature)
    assert choose().head == tip(calc)


def test_a_linked_worktree_has_its_own_branch(calc, choose):
    feature = on_a_feature(calc)
    calc.repo.git("switch", "-q", "main")
    calc.repo.git("worktree", "add", "-q", linked := calc.repo.root.with_name("linked tree"), feature)
    assert (choose(folder=linked / "src").base, choose().base) == (feature, "main")


def test_a_detached_head_stands_for_the_branch_whose_tip_it_is(calc, choose):
    calc.add_remote()
    calc.repo.git("branch", "another")
    feature = on_a_feature(calc)
    for branch in ("main", feature, feature):
        calc.repo.git("switch", "-q", "--detach", branch)
        assert choose().base == branch
    calc.repo.commit("On no branch")
    assert (choose().base, choose().head) == ("main", tip(calc, "main"))
    calc.repo.git("push", "-q", "origin", "HEAD:refs/heads/theirs")
    assert (choose().base, choose().head) == ("theirs", tip(calc))


def test_a_sandbox_that_is_checked_out_is_neither_moved_nor_a_base(calc, choose):
    calc.repo.git("switch", "-q", choose().branch)
    with pytest.raises(GuardError, match="in_primary_checkout"):
        choose()
    assert choose(slug="other").base == "main"
    calc.repo.git("switch", "-qc", "outrider/explore/2020-01-02-theirs")
    with pytest.raises(UsageError, match="one of your own branches"):
        choose()


def test_a_branch_with_no_commit_gives_way_to_the_default_branch(calc, choose):
    calc.repo.git("switch", "-q", "--orphan", "empty")
    assert choose().base == "main"


def test_staged_changed_and_new_files_are_named_but_not_ignored_ones_or_outriders(calc, said):
    calc.repo.write({".gitignore": "*.log"}).commit().write({"a.log": "", ".outrider/config.toml": ""})
    warn_of_edits(calc.repo.root, said.append)
    assert said == []
    calc.repo.git("mv", "README.md", "A.md")
    calc.repo.write({"new file.py": "", "src/calc/mean.py": ""})
    warn_of_edits(calc.repo.root, said.append)
    assert said == ["Your uncommitted edits are left out: A.md, README.md, new file.py and 1 more."]
