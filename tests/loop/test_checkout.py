"""A promotion that fails half way leaves the checkout as it was."""

import os
import resource
import subprocess
import sys

import pytest

from looping import MEAN_FIX
from outrider.base.errors import GuardError
from outrider.base.git import GitError
from outrider.loop.checkout import fast_forward, undo_interrupted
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


def killed_at_the_last_file(repo):
    """A filter ends the process that fast-forwards and its git, as a power failure would."""
    changed = repo.git("diff", "--name-only", "--no-renames", "main", "next").split()
    program = (
        "import os, pathlib, sys; from outrider.loop.checkout import fast_forward; "
        "os.environ['FORWARDER'] = str(os.getpid()); fast_forward(pathlib.Path.cwd(), sys.argv[1], sys.argv[2:])"
    )
    repo.write({".git/info/attributes": "z filter=fatal"})
    repo.git("config", "filter.fatal.smudge", 'kill -9 "$FORWARDER" "$PPID"')
    commit = repo.git("rev-parse", "next").strip()
    assert subprocess.run([sys.executable, "-c", program, commit, *changed], cwd=repo.root).returncode == -9
    (repo.root / ".git/info/attributes").unlink()


def test_half_a_checkout_is_put_back_after_a_kill_once_gits_lock_is_removed(ahead):
    before = everything(ahead)
    killed_at_the_last_file(ahead)
    assert (ahead.root / "changed").read_text() == "new" and "outrider" not in ahead.git("status", "--porcelain")
    with pytest.raises(GuardError, match=r"remove .*index\.lock"):
        undo_interrupted(ahead.root)
    (ahead.root / ".git/index.lock").unlink()
    ahead.write({"new/deep/file": "ne"})  # as if git had not finished it
    undo_interrupted(ahead.root)
    assert everything(ahead) == before


def test_what_was_edited_after_a_kill_is_not_put_back(ahead):
    killed_at_the_last_file(ahead)
    (ahead.root / ".git/index.lock").unlink()
    edits = dict.fromkeys(("changed", "new/deep/file", "gone/file"), "mine")
    undo_interrupted(ahead.write(edits).root)
    assert {name: (ahead.root / name).read_text() for name in edits} == edits
    assert ahead.git("status", "--porcelain").splitlines() == [" M changed", " M gone/file", "?? new/", "?? untracked"]


def test_what_the_user_committed_after_a_kill_stays(ahead):
    killed_at_the_last_file(ahead)
    (ahead.root / ".git/index.lock").unlink()
    ahead.git("reset", "-q", "--hard", "next")
    undo_interrupted(ahead.root)
    assert ahead.git("status", "--porcelain", "--ignored") == "?? untracked\n"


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
