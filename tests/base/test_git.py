from outrider.api import find
from support import Repo, paths


def test_the_callers_git_variables_are_ignored(repo, tmp_path, monkeypatch):
    other = Repo.create(tmp_path / "other").write({"theirs.py": "def refund(): pass\n"}).commit()
    repo.write({"ours.py": "def refund(): pass\n"})
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(other.root))
    assert paths(find("refund", repo.root)) == ["ours.py"]


def test_no_command_from_the_repositorys_config_runs(repo, tmp_path):
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\necho >> '{tmp_path}/ran'\n")
    script.chmod(0o755)
    repo.write({"a.py": "def refund(): pass\n", ".gitattributes": "* diff=x filter=x\n"}).commit().commit()
    repo.write({"a.py": "def refund(): return 1\n"})
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "filter.x.clean"):
        repo.git("config", key, str(script))
    assert paths(find("refund", repo.root)) == paths(find(diff="HEAD", root=repo.root)) == ["a.py"]
    assert not (tmp_path / "ran").exists()


def test_missing_git_is_named(repo, sealed):
    (sealed / "bin/git").unlink()
    done = repo.run("find", "refund")
    assert (done.returncode, done.stderr) == (2, "outrider: git was not found: install it and put it on PATH.\n")


def test_a_bare_repository_is_refused(repo):
    done = repo.run("find", "refund", "-C", ".git")
    assert done.returncode == 2
    assert "run this in a checkout" in done.stderr
