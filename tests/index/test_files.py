"""Which files are indexed, and that answers match the files on disk."""

import os
import shutil

import pytest

from outrider.api import UsageError, find
from outrider.index import scan
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index
from support import Repo, paths

REFUND = "def refund_order(order):\n    return order.total\n"


def indexed(folder):
    return read_index(folder, lambda index: list(index.files))


def left_out(folder):
    return read_index(folder, Snapshot.left_out)


def test_ignore_rules_agree_with_git_from_a_subfolder(repo):
    repo.write(
        {
            ".gitignore": "by_root.py\n",
            "pkg/.gitignore": "by_package.py\n",
            "pkg/by_root.py": REFUND,
            "pkg/by_package.py": REFUND,
            "pkg/kept.py": REFUND,
            "top.py": REFUND,
        }
    )
    assert sorted(paths(find("refund_order", repo.root / "pkg"))) == ["pkg/kept.py", "top.py"]
    assert indexed(repo.root / "pkg") == sorted(repo.git("ls-files", "-co", "--exclude-standard").split())


def test_a_tracked_file_counts_even_if_ignored(repo):
    repo.write({"kept.py": REFUND}).commit().write({".gitignore": "kept.py\n"})
    assert paths(find("refund_order", repo.root)) == ["kept.py"]


@pytest.mark.parametrize("in_git", [True, False])
def test_a_large_ignored_tree_is_never_entered(repo, in_git):
    repo.write({".gitignore": "env/\n", "app.py": REFUND, "env/lib/0.py": REFUND})
    for number in range(1, 50_000):
        os.link(repo.root / "env/lib/0.py", repo.root / f"env/lib/{number}.py")
    # Whoever entered the folder would read its ignore file, and wait for ever on this pipe.
    os.mkfifo(repo.root / "env/.gitignore")
    if not in_git:
        shutil.rmtree(repo.root / ".git")
    stats = repo.json("index")
    assert (stats["files"], stats["left_out"]) == (2, [])


def test_huge_minified_and_binary_files_are_listed_with_reasons(repo):
    repo.write(
        {
            "refunds.js": "export function refund(order) {\n  return order.total;\n}\n",
            "dist/bundle.js": "refund(); " * 500_000,
            "dist/small.js": "refund(); " * 5_000,
            "lib.min.js": "function refund(){}",
            "lib.js.map": '{"names": ["refund"]}',
            "logo.png": b"\x89PNG\0refund",
        }
    ).commit()
    done = repo.run("find", "refund", "--code")
    assert paths(find("refund", repo.root)) == ["refunds.js"]
    assert len(done.stdout) < 1000
    listed = repo.run("index", "--stats").stdout.partition("Left out:\n")[2]
    assert listed.splitlines() == [
        "  dist/bundle.js: over 2 MB",
        "  dist/small.js: minified",
        "  lib.js.map: a source map",
        "  lib.min.js: minified",
        "  logo.png: binary",
    ]


@pytest.mark.parametrize("name", ["données/計算 a.py", "-rf.py", "a'b\"c*[x].py"])
def test_an_unusual_path_is_printed_so_that_it_opens(repo, name):
    repo.write({name: REFUND}).commit()
    printed = repo.run("find", "refund_order", "--flat").stdout
    assert printed == f"{name}:1: def refund_order(order):\n"
    assert (repo.root / printed.partition(":")[0]).read_text() == REFUND


def test_a_name_that_is_not_utf8_is_reported(repo):
    repo.write({"good.py": REFUND})
    try:
        repo.write({os.fsdecode(b"bad\xff.py"): REFUND})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert indexed(repo.root) == ["good.py"]
    assert left_out(repo.root) == {"bad\\xff.py": "its name is not UTF-8"}


def test_symbolic_links_add_no_duplicates_and_nothing_from_outside(repo, tmp_path):
    Repo(tmp_path).write({"outside/secret.py": "def refund_secretly(): pass\n"})
    repo.write({"pkg/app.py": REFUND, "moved/secret.py": "x = 1\n"})
    for link, target in {"pkg/loop": "..", "dangling.py": "nowhere", "twin.py": "pkg/app.py"}.items():
        (repo.root / link).symlink_to(target)
    (repo.root / "leaving.py").symlink_to(tmp_path / "outside/secret.py")
    repo.commit()
    shutil.rmtree(repo.root / "moved")
    (repo.root / "moved").symlink_to(tmp_path / "outside")
    assert paths(find("refund", repo.root)) == indexed(repo.root) == ["pkg/app.py"]
    assert left_out(repo.root)["moved/secret.py"] == "behind a symbolic link"


def test_the_answer_follows_edits_additions_renames_and_deletions(repo):
    repo.write(dict.fromkeys(("edited.py", "renamed.py", "deleted.py"), REFUND)).commit()
    assert len(find("refund_order", repo.root).files) == 3
    repo.write({"edited.py": f"import os\n\n{REFUND}", "added.py": REFUND})
    (repo.root / "renamed.py").rename(repo.root / "new_name.py")
    (repo.root / "deleted.py").unlink()
    assert {each.path: each.ranges for each in find("refund_order", repo.root).files} == {
        "added.py": ((1, 2),),
        "edited.py": ((3, 4),),
        "new_name.py": ((1, 2),),
    }


def test_an_edit_that_keeps_size_and_time_is_noticed(repo):
    repo.write({"a.py": "def apples(): pass\n"})
    before = (repo.root / "a.py").stat()
    assert paths(find("apples", repo.root)) == ["a.py"]
    repo.write({"a.py": "def grapes(): pass\n"})
    os.utime(repo.root / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (paths(find("apples", repo.root)), paths(find("grapes", repo.root))) == ([], ["a.py"])


def test_a_nested_work_tree_has_its_own_text_and_lines(repo):
    repo.write({"app.py": REFUND}).commit()
    repo.git("worktree", "add", "-q", "trees/fix")
    nested = Repo(repo.root / "trees/fix").write({"app.py": "import os\n\ndef refund_order(order):\n    return 0\n"})
    (outer,), (inner,) = (find("refund_order", each.root, code=True).files for each in (repo, nested))
    assert (outer.path, outer.ranges, outer.code[0].text) == ("app.py", ((1, 2),), REFUND.rstrip())
    assert (inner.path, inner.ranges, inner.code[0].text) == (
        "app.py",
        ((3, 4),),
        "def refund_order(order):\n    return 0",
    )


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("between", ["", "\f", "# a\fb\x1cc\u2028d"])
def test_line_numbers_match_grep(repo, ending, between):
    lines = ["def first_thing(): pass", "", between, "", "def last_thing(): pass"]
    repo.write({"a.py": ending.join(lines).encode()})
    for name in ("first_thing", "last_thing"):
        line = int(repo.git("grep", "--untracked", "-hn", name).partition(":")[0])
        (found,) = find(name, repo.root, code=True).files
        assert (found.ranges, found.code[0].text) == (((line, line),), f"def {name}(): pass")


def test_secret_files_are_never_shown(repo):
    key = f"-----BEGIN RSA PRIVATE KEY-----\n{'refund' * 10}\n-----END RSA PRIVATE KEY-----\n"
    secret = "REFUND_TOKEN=hunter2\n"
    repo.write(
        {".env": secret, "a/.ENV.production": secret, "id_rsa": key, "refund.txt": key, "app.py": REFUND}
    ).commit()
    repo.write({".env": "REFUND_TOKEN=hunter22\n"})
    assert indexed(repo.root) == ["app.py"]
    for arguments in (["REFUND_TOKEN"], [".env"], ["refund", "--level", "very-thorough"], ["--diff"]):
        assert "hunter2" not in repo.run("find", *arguments, "--code").stdout


def test_outside_git_a_folder_is_searched_under_its_ignore_rules(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write({".gitignore": "out/\n", "out/a.py": REFUND, "node_modules/x/b.py": REFUND, "src/c.py": REFUND})
    Repo.create(folder.root / "clone").write({"d.py": REFUND}).commit()
    assert sorted(paths(find("refund_order", folder.root))) == ["clone/d.py", "src/c.py"]
    assert not (folder.root / ".git").exists()


def test_too_many_files_are_refused_with_the_limit(repo, monkeypatch):
    monkeypatch.setattr(scan, "MOST_FILES", 2)
    repo.write({f"{number}.py": REFUND for number in range(3)})
    with pytest.raises(UsageError, match="limit of 2 files"):
        find("refund", repo.root)
