"""What git says of a change, after each way in which people take one or take it back."""

import shlex
from contextlib import closing

import pytest

from outrider.workbench.fates import Change, standings
from outrider.workbench.objects import Objects

BODY = "".join(f"line {n}\n" for n in range(30))
# The second rewrites what the first wrote, and the third has nothing to do with either.
EDITS = {
    1: ("größe a.py", "line 3\n", "first\n"),
    2: ("größe a.py", "first\n", "second\n"),
    3: ("b.py", "line 9\n", ""),
}


@pytest.fixture
def fates(repo):
    """Gives a function that runs git's commands, where {1} is a change, and then gives the three fates."""
    repo.write({"größe a.py": BODY, "b.py": BODY}).commit().git("switch", "-qc", "night")
    commits = [""]
    for issue, (path, old, new) in EDITS.items():
        files = {path: (repo.root / path).read_text().replace(old, new), f"test_{issue}.py": f"assert {issue}\n"}
        repo.write(files | {"docs/specs/2026-01-01-explore-night-round-1-design.md": f"{issue} ticked\n"})
        commits.append(repo.commit(f"Mend {issue}\n\nOutrider-Issue: {issue}").git("rev-parse", "HEAD").strip())
    repo.git("switch", "-q", "main")
    repo.write({"NEWS": "Meanwhile.\n"}).commit()

    def after(commands=""):
        for command in filter(str.strip, commands.format(*commits).split(";")):
            if command.split()[0] == "pick":  # without the spec, as `promote --only` does
                pick(repo, command.split()[1])
            else:
                repo.git(*shlex.split(command))
        changes = [Change(issue, commits[issue], "main", ("refs/heads/night",)) for issue in EDITS]
        with closing(Objects(repo.root / ".git")) as objects:
            found = standings(objects, changes)
        return " ".join(found[change].fate if change in found else "unknown" for change in changes)

    return after


def pick(repo, commit):
    """It stages the change."""
    patch = repo.root / ".git/change.patch"
    patch.write_text(repo.git("show", "--format=", commit, "--", ":!docs"))
    repo.git("apply", "--index", str(patch))


ALL, NONE = "promoted promoted promoted", "waiting waiting waiting"


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("", NONE),
        ("merge -m Take night", ALL),
        ("merge -m Take night; branch -D night", ALL),
        ("merge -m Take night; reset --hard HEAD^", NONE),
        ("merge --squash night; commit --no-edit", ALL),
        ("merge --squash night; commit -m 'The night'", ALL),
        ("merge --squash night; commit -m 'The night'; revert --no-edit HEAD", "undone undone undone"),
        ("merge -m Take night; revert --no-edit -m 1 HEAD", "undone undone undone"),
        ("merge -m Take night; revert --no-edit -m 1 HEAD; revert --no-edit HEAD", ALL),
        ("merge --squash night; checkout HEAD -- b.py; commit --no-edit", "promoted promoted waiting"),
        ("merge --no-commit night; checkout HEAD -- b.py; commit --no-edit", "promoted promoted undone"),
        ("pick {3}; commit -C {3}; merge -m Take night; revert --no-edit -m 1 HEAD", "undone undone promoted"),
        ("merge -m Take -s ours night", "undone undone undone"),
        ("merge -m Take night; revert --no-edit {3}", "promoted promoted undone"),
        ("merge -m Take night; revert -n {3}; commit -m Nein", "promoted promoted undone"),
        ("merge -m Take night; revert --no-edit --reference {3}; revert --no-edit HEAD", ALL),
        ("merge -m Take night; checkout HEAD^ -- b.py; rm test_3.py; commit -m Back", "promoted promoted undone"),
        ("merge -m Take night; mv b.py c.py; mv test_3.py test_c.py; commit -m Move", ALL),
        ("merge -m Take night; mv b.py c.py; commit -m Move; revert --no-edit {3}", "promoted promoted undone"),
        ("cherry-pick -x {1}", "promoted waiting waiting"),
        ("cherry-pick {1}; commit --amend -m 'My own words'", "promoted waiting waiting"),
        ("cherry-pick {1}; rm test_1.py; commit --amend --no-edit", "promoted waiting waiting"),
        ("pick {1}; mv test_1.py test_mine.py; commit -m 'My own words'", "promoted waiting waiting"),
        ("pick {3}; rm -f test_3.py; commit -m 'One line may go for any reason'", NONE),
        ("merge -m Take night; branch -m main trunk", ALL),
        ("pick {3}; commit -m 'My own words'", "waiting waiting promoted"),
        ("pick {3}; commit -C {3}; revert --no-edit HEAD", "waiting waiting undone"),
        ("pick {3}; commit -C {3}; revert --no-edit HEAD; merge -m Take night", ALL),
        ("pick {3}; commit -C {3}; switch night; revert --no-edit {3}; switch main; merge -m Take night", ALL),
        ("switch night; revert --no-edit {3}", "waiting waiting undone"),
        ("switch night; revert --no-edit {3}; revert --no-edit HEAD", NONE),
        ("switch night; revert --no-edit {3}; switch main; merge -m Take night", "promoted promoted undone"),
        (
            "switch night; revert --no-edit {3}; switch main; merge --squash night; commit --no-edit",
            "promoted promoted undone",
        ),
        ("switch night; rebase main", NONE),
        ("switch night; rebase main; switch main; merge --ff-only night", ALL),
        ("switch -c other; merge -m Take night; switch main", NONE),
        ("switch night; merge -m Update main; switch main; merge --ff-only night", ALL),
        ("switch -c theirs; merge -m Take night; update-ref refs/remotes/origin/main HEAD", ALL),
        ("branch -f night {2}", "waiting waiting gone"),
        ("branch -D night", "gone gone gone"),
        (
            "cherry-pick {1}; branch -D night; reflog expire --expire=now --all; gc --prune=now",
            "promoted unknown unknown",
        ),
    ],
)
def test_a_fate_follows_the_users_git_commands(fates, commands, expected):
    assert fates(commands) == expected


def test_later_work_on_the_same_lines_undoes_nothing(fates, repo):
    fates("merge --squash night; commit -m 'The night'")
    repo.write({"größe a.py": BODY.replace("line 3\n", "third\n"), "test_2.py": "assert 2 + 2\n"}).commit()
    assert fates() == ALL


@pytest.mark.parametrize("message", ["Mend save", "Mend save\n\nOutrider-Issue: 2"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_same_edit_at_another_place_of_the_file_is_not_the_change(repo, message, ending):
    def write(load, save):
        lines = ["def load(d):", f"    return {load}", "", "", "def save(d):", f"    return {save}", ""]
        (repo.root / "io.py").write_bytes(ending.join(lines).encode())
        return repo

    def fate():
        with closing(Objects(repo.root / ".git")) as objects:
            return standings(objects, [change])[change].fate

    write("d[0]", "d[0]").commit().git("switch", "-qc", "night")
    commit = write("d.get(0)", "d[0]").commit("Mend load\n\nOutrider-Issue: 1").git("rev-parse", "HEAD").strip()
    change = Change(1, commit, "main", ("refs/heads/night",))
    repo.git("switch", "-q", "main")
    write("d[0]", "d.get(0)").commit(message)
    assert fate() == "waiting"
    write("d.get(0)", "d.get(0)").commit("And load")
    assert fate() == "promoted"


def test_a_second_attempt_with_the_same_lines_does_not_revive_the_first(repo):
    repo.write({"a.py": "wrong\n"}).commit().git("switch", "-qc", "night")
    changes = []
    for attempt in (1, 2):
        if changes:
            repo.git("revert", "--no-edit", "HEAD")
        repo.write({"a.py": "right\n"}).git(
            "commit", "-am", f"Try {attempt}\n\nOutrider-Issue: 1", f"--date=200{attempt}-01-01"
        )
        changes.append(Change(1, repo.git("rev-parse", "HEAD").strip(), "main", ("refs/heads/night",)))
    with closing(Objects(repo.root / ".git")) as objects:
        assert [own.fate for own in standings(objects, changes).values()] == ["undone", "waiting"]
        repo.git("branch", "-f", "main", "night")
        assert [own.fate for own in standings(objects, changes).values()] == ["undone", "promoted"]


def test_a_partial_clone_that_lacks_the_files_in_between_is_read_by_its_messages(fates, repo, tmp_path):
    fates("merge -m Take night")
    third = repo.git("rev-parse", "night").strip()
    for turn in range(3):
        repo.git("mv", f"größe {'abc'[turn]}.py", f"größe {'bcd'[turn]}.py")
        for path in ("b.py", "test_3.py", f"größe {'bcd'[turn]}.py"):
            repo.write({path: f"{(repo.root / path).read_text()}turn {turn}\n"})
        repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), str(tmp_path / "partial"))
    with closing(Objects(tmp_path / "partial/.git")) as objects:
        assert [own.fate for own in standings(objects, [Change(3, third, "main", ())]).values()] == ["promoted"]


def test_a_revert_on_the_remote_counts_though_the_users_branch_has_gone_its_own_way(fates):
    fates("merge -m Take night; revert --no-edit {3}; update-ref refs/remotes/origin/main HEAD; reset --hard HEAD^")
    assert fates("commit --allow-empty -m Mine") == "promoted promoted undone"
