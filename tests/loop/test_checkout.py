"""A promotion that fails half way leaves the checkout as it was."""

import os
import resource
import subprocess

import pytest

from looping import MEAN_FIX
from outrider.base.git import GitError
from outrider.loop.checkout import fast_forward
from support import OUTRIDER


def everything(repo):
    paths = (each for each in repo.root.rglob("*") if each.relative_to(repo.root).parts[0] not in (".git", ".outrider"))
    files = {
        each: (each.lstat().st_mode, os.readlink(each) if each.is_symlink() else each.is_file() and each.read_bytes())
        for each in paths
    }
    litter = [*repo.root.glob(".git/**/*.lock"), *repo.root.glob(".git/outrider-*")]
    return files, litter, repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain"), repo.git("ls-files", "-s")


@pytest.fixture
def ahead(repo):
    """The branch `next` changes files in every way that there is."""
    repo.write(dict.fromkeys(("changed", "gone/file", "to-folder", "to-file/a", "to-link", "script", "z"), "old"))
    repo.commit().git("switch", "-qc", "next")
    repo.git("rm", "-qr", "gone", "to-folder", "to-file", "to-link")
    repo.write(dict.fromkeys(("changed", "new/deep/file", "to-folder/a", "to-file", "z"), "new"))
    (repo.root / "to-link").symlink_to("changed")
    (repo.root / "script").chmod(0o755)
    repo.commit().git("switch", "-q", "main")
    return repo.write({"untracked": "mine"})


def forward(repo):
    changed = repo.git("diff", "--name-only", "--no-renames", "main", "next").split()
    fast_forward(repo.root, repo.git("rev-parse", "next").strip(), changed)


@pytest.mark.parametrize("fails_at", ["the last file", "the branch", "a file in the way"])
def test_whatever_git_had_written_is_put_back(ahead, fails_at):
    obstacle = {
        "the last file": {".git/info/attributes": "z filter=broken"},
        "the branch": {".git/refs/heads/main.lock": ""},
        "a file in the way": {"new/deep/file": "mine"},
    }[fails_at]
    for key, value in {"smudge": "exit 1", "clean": "printf old", "required": "true"}.items():
        ahead.git("config", f"filter.broken.{key}", value)
    before = everything(ahead.write(obstacle))
    with pytest.raises(GitError):
        forward(ahead)
    assert everything(ahead) == before
    (ahead.root / next(iter(obstacle))).unlink()
    forward(ahead)
    assert ahead.git("status", "--porcelain") == "?? untracked\n" and (ahead.root / "to-link").read_text() == "new"


def test_promote_without_room_for_a_file_changes_nothing_and_can_be_run_again(calc):
    calc.sandbox_with({"src/calc/mean.py": MEAN_FIX, "src/calc/table.py": b"ROW = 1\n" * 200_000})
    before = everything(calc.repo)
    done = subprocess.run(
        [*OUTRIDER, "promote", "--yes"],
        cwd=calc.repo.root,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000)),
    )
    assert (done.returncode, everything(calc.repo)) == (3, before)
    assert "main is unchanged" in done.stderr and "table.py" in done.stderr and "state.db" not in done.stderr
    calc.run("promote", "--yes")
    assert (calc.repo.root / "src/calc/mean.py").read_text() == MEAN_FIX
