"""A branch that git is in the middle of something on is left where it is."""

import subprocess

import pytest

from outrider.base.errors import GuardError
from outrider.fleet.clones import freshen
from outrider.fleet.listing import Source
from outrider.loop.git_operations import require_at_rest
from support import Repo

STOP_AT_EACH = "-c 'sequence.editor=echo break >' rebase -i"
OPERATIONS = {
    f"git {STOP_AT_EACH} HEAD~1": "rebase",
    "git rebase side": "rebase",
    "git rebase --apply side": "rebase",
    "git switch -c top && git commit --allow-empty -m Top && git rebase --update-refs side": "rebase",
    "git bisect start HEAD HEAD~2": "bisect",
    "git bisect start": "bisect",
    "git merge side": "merge",
    "git merge --no-commit -s ours side": "merge",
    "git cherry-pick side": "cherry-pick",
    "git cherry-pick side~1 side; git commit -am Resolved": "cherry-pick",
    "git revert HEAD~1": "revert",
    "git format-patch -1 --stdout side | git am": "am",
}


def shell(folder, script):
    subprocess.run(["/bin/sh", "-c", script], cwd=folder, capture_output=True, check=False)


@pytest.fixture
def forked(repo):
    repo.write({"a": "0"}).commit().git("switch", "-qc", "side")
    repo.write({"a": "side 1"}).commit().write({"a": "side 2"}).commit().git("switch", "-q", "main")
    return repo.write({"a": "1"}).commit().write({"a": "2"}).commit()


@pytest.mark.parametrize("place", ["checkout", "linked"])
@pytest.mark.parametrize("script", OPERATIONS)
def test_an_unfinished_operation_is_named_with_its_work_tree(forked, script, place):
    folder = forked.root
    if place == "linked":
        forked.git("switch", "-q", "--detach")
        forked.git("worktree", "add", "-q", folder := forked.root.with_name("linked tree"), "main")
    require_at_rest(forked.root / ".git", forked.root, "main")
    shell(folder, script)
    with pytest.raises(GuardError, match=f"`git {OPERATIONS[script]}` is under way on main in {folder}:"):
        require_at_rest(forked.root / ".git", forked.root, "main")
    require_at_rest(forked.root / ".git", forked.root, "side")


def test_promote_refuses_during_a_rebase_in_any_form_and_works_after_it(calc):
    repo = calc.repo.write({"NEWS": "More."}).commit()
    calc.sandbox_with({"new": "x"})
    shell(repo.root, f"git {STOP_AT_EACH} HEAD~1")
    before = calc.users_state()
    for flags in ((), ("--only", 1)):
        assert "git rebase --abort" in calc.run("promote", "--yes", *flags, status=3).stderr
    assert calc.users_state() == before
    repo.git("rebase", "--abort")
    calc.run("promote", "--yes")
    assert repo.git("log", "-1", "--format=%s", "main") == "By hand\n"


@pytest.mark.parametrize("script", ["git bisect start HEAD HEAD~2", "git merge --no-commit -s ours origin/side"])
def test_a_fleet_does_not_move_the_base_under_its_operator(forked, tmp_path, script):
    source, clone = Source(str(forked.root), "repo"), Repo(tmp_path / "clone")
    freshen(source, clone.root, 30, lambda: False, "")
    shell(clone.root, script)
    before = clone.git("rev-parse", "HEAD", "main")
    forked.write({"b": "new"}).commit()
    freshen(source, clone.root, 30, lambda: False, "")
    assert clone.git("rev-parse", "HEAD", "main") == before
    shell(clone.root, "git bisect reset; git merge --abort")
    freshen(source, clone.root, 30, lambda: False, "")
    assert clone.git("rev-parse", "main") == forked.git("rev-parse", "main")
