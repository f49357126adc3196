"""One git answers many questions, and must never answer from an older state of the repository."""

import pytest

from outrider.base.git import GitError
from outrider.workbench.objects import Objects


def test_refs_and_objects_are_seen_as_they_are_now(repo):
    objects = Objects(repo.write({"a": "1"}).commit().root / ".git")
    first = objects.commit_of("main")
    assert not objects.commit_of("refs/heads/side")
    repo.write({"a": "2"}).commit().git("branch", "side")
    repo.git("gc", "-q", "--prune=now")
    assert objects.parents("refs/heads/side") == [first]
    assert [change.path for change in objects.changes(first, "main")] == ["a"]
    repo.git("reset", "-q", "--hard", first)
    repo.git("branch", "-qD", "side")
    assert (objects.commit_of("main"), objects.commit_of("refs/heads/side")) == (first, "")
    assert objects.changes(first, "main") == []


def test_an_odd_name_disturbs_no_later_answer(repo):
    objects = Objects(repo.write({"a b": "text missing\n"}).commit().root / ".git")
    assert [objects.commit_of(name) for name in ("main\nmain", "no such", "--help")] == [""] * 3
    with pytest.raises(GitError):
        objects.read("main", "../outside")
    assert (objects.read("main", "a b"), objects.read("main", "a")) == ("text missing\n", "")


def test_a_commit_that_was_packed_and_then_pruned_is_gone(repo):
    repo.commit("First").commit("Second").git("gc", "-q")
    objects = Objects(repo.root / ".git")
    second = objects.commit_of("main")
    repo.git("reset", "-q", "--hard", "HEAD^")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert not objects.still_has([second])
