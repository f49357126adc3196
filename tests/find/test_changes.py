"""`--diff`."""

import pytest

from outrider.api import UsageError, find
from support import Repo, entry, paths


def edit(repo, path, old, new):
    (repo.root / path).write_text((repo.root / path).read_text().replace(old, new))


def test_changed_definitions_are_the_core_with_their_callers_and_tests(shop):
    edit(shop, "src/pay/service.py", "continue", "pass")
    found = find(root=shop.root, diff="HEAD")
    first = found.files[0]
    assert (paths(found, "must"), first.ranges, first.reason) == (
        ["src/pay/service.py"],
        ((8, 15),),
        "Changes charge()",
    )
    assert {"src/cart/basket.py", "src/pay/gateway.py", "tests/test_service.py"} <= set(paths(found, "should"))


def test_a_base_means_since_the_fork_with_uncommitted_and_untracked_work(shop):
    shop.git("branch", "topic")
    shop.write({"src/auth/login.py": "def moved_on(): pass\n"}).commit()
    shop.git("switch", "-q", "topic")
    edit(shop, "src/net/wire.py", "return body", "return None")
    (shop.root / "src/mail/sender.py").unlink()
    shop.commit().write({"src/new é.py": "def fresh(): pass\n"})
    found = find(root=shop.root, diff="main")
    assert sorted(paths(found, "must")) == ["src/net/wire.py", "src/new é.py"]
    assert entry(found, "src/new é.py").reason == "Adds fresh()"
    assert found.notes == ("Removed: src/mail/sender.py.",)


@pytest.mark.parametrize("name", ["données/計算 a.py", 'a"b.py', "b/a.py"])
def test_removed_lines_odd_paths_and_lines_like_headers(repo, name):
    repo.write(
        {name: 'def a():\n    x = 1\n    return 1\n\n\nB = """\n-- x\n"""\n\n\ndef c():\n    return 1\n'}
    ).commit()
    edit(repo, name, "    x = 1\n", "")
    edit(repo, name, "-- x", "++ y")
    (found,) = find(root=repo.root, diff="HEAD").files
    assert (found.path, found.reason) == (name, "Changes a() and B")


def test_before_the_first_commit_every_file_is_new(repo):
    assert paths(find(root=repo.write({"a.py": "def a(): pass\n"}).root, diff="HEAD")) == ["a.py"]


def test_no_change_is_nothing_found(indexed_shop):
    done = indexed_shop.run("find", "--diff")
    assert (done.returncode, "No changed files" in done.stdout) == (1, True)


@pytest.mark.parametrize("base", ["nowhere", "--output=stolen"])
def test_a_bad_base_is_named(indexed_shop, base):
    with pytest.raises(UsageError, match=f"--diff {base} names no commit"):
        find(root=indexed_shop.root, diff=base)


def test_it_needs_git(tmp_path):
    with pytest.raises(UsageError, match="needs a git repository"):
        find(root=Repo(tmp_path).write({"a.py": "x = 1\n"}).root, diff="HEAD")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda repo: edit(repo, "tokens.py", "\n\ndef verify(x):\n    return x\n", ""), "Removes verify()"),
        (lambda repo: edit(repo, "tokens.py", "def verify", "def check"), "Adds check(); removes verify()"),
        (lambda repo: repo.git("mv", "tokens.py", "keys.py"), "Moved from tokens.py"),
        (lambda repo: repo.git("rm", "-q", "tokens.py"), None),
    ],
    ids=["removed", "renamed", "file moved", "file removed"],
)
def test_what_still_uses_a_removed_definition_is_listed(repo, change, reason):
    repo.write({"tokens.py": "def create():\n    return 1\n\n\ndef verify(x):\n    return x\n"})
    repo.write({"routes.py": "from tokens import verify\n\n\ndef me(x):\n    verify(x)\n"})
    repo.write({"other.py": "from library import verify\n\nverify(1)\n"}).commit()
    change(repo)
    found = find(root=repo.root, diff="HEAD")
    stale = "Still uses verify(), which is gone from tokens.py"
    assert [each.reason for each in found.files] == [*filter(None, [reason]), stale]
    assert (found.files[-1].ranges, found.reason) == (((1, 5),), "changes in 1 file since HEAD")
    assert "Something that is gone is still used in routes.py." in found.overview
    assert "routes.py" not in found.overview.partition("Something")[0]


@pytest.mark.parametrize("span", ["HEAD~2..HEAD~1", "HEAD~2...HEAD~1", "HEAD~1^!"])
def test_a_range_leaves_out_later_and_uncommitted_work(shop, span):
    edit(shop, "src/net/wire.py", "return body", "return None")
    shop.commit().write({"src/mail/sender.py": "def other(): pass\n"}).commit().write({"new.py": "x = 1\n"})
    found = find(root=shop.root, diff=span)
    assert (paths(found, "must"), found.notes, found.reason) == (
        ["src/net/wire.py"],
        (),
        f"changes in 1 file in {span}",
    )


def test_a_branch_that_is_not_checked_out_is_read_as_it_stands(shop):
    shop.git("switch", "-qc", "topic")
    shop.write({"src/net/retry.py": "import os\n\n\ndef again():\n    return 1\n"}).commit()
    shop.git("switch", "-q", "main")
    before = (shop.root / ".git/index").read_bytes()
    found = find(root=shop.root, diff="..topic", code=True)
    assert (paths(found), found.files[0].code[0].text[-8:]) == (["src/net/retry.py"], "return 1")
    assert "not of your checkout" in found.notes[0]
    assert (shop.git("status", "--porcelain"), (shop.root / ".git/index").read_bytes() == before) == ("", True)


@pytest.mark.parametrize("span", ["main..nowhere", "nowhere..main", "main..--output=stolen"])
def test_a_bad_range_is_named(indexed_shop, span):
    with pytest.raises(UsageError, match="names no commit"):
        find(root=indexed_shop.root, diff=span)


def test_a_large_change_stays_short(repo):
    def files(value):
        many = "".join(f"def f{n}():\n    return {value}\n\n\nX{n} = 0\n\n\n" for n in range(40))
        return {f"pkg/m{n}.py": f"def g{n}():\n    return {value}\n" for n in range(60)} | {"big.py": many}

    found = find(root=repo.write(files(1)).commit().write(files(2)).root, diff="HEAD")
    assert (len(found.files), found.additional_files, found.files[0].path) == (25, 36, "big.py")
    assert (len(found.files[0].ranges), found.files[0].ranges[-1][1]) == (8, 275)
    assert found.notes == ("36 more changed files: pkg/ (36). Narrow it with --scope.",)


def test_a_first_commit_adds_all_its_files(repo):
    repo.write({"a.py": "def a(): pass\n"}).commit().write({"b.py": "def b(): pass\n"}).commit()
    assert [(file.path, file.reason) for file in find(root=repo.root, diff="HEAD~1^!").files] == [("a.py", "Adds a()")]
