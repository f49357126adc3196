import pytest

from outrider.api import find
from outrider.base import git
from outrider.base.remotes import trouble_with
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


def asked(repo, *words):
    return git.Command(repo.root, *words).output().decode().strip()


@pytest.mark.parametrize("way", ["COUNT", "PARAMETERS", "GLOBAL", "SYSTEM"])
def test_the_users_config_variables_work_but_cannot_switch_hooks_or_the_network_on(repo, tmp_path, monkeypatch, way):
    config = {"my.key": "mine", "core.hooksPath": "/hooks", "protocol.file.allow": "always"}
    if way == "COUNT":
        monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(config)))
        for number, (key, value) in enumerate(config.items()):
            monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", key)
            monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", value)
    elif way == "PARAMETERS":
        monkeypatch.setenv("GIT_CONFIG_PARAMETERS", " ".join(f"'{key}={value}'" for key, value in config.items()))
    else:
        monkeypatch.setenv(f"GIT_CONFIG_{way}", str(tmp_path / "config"))
        for key, value in config.items():
            repo.git("config", "--file", tmp_path / "config", key, value)
    assert (asked(repo, "config", "my.key"), asked(repo, "config", "core.hooksPath")) == ("mine", "/dev/null")
    assert git.users_hooks_path(repo.root) == "/hooks"
    with pytest.raises(git.GitError, match="not allowed"):
        asked(repo, "ls-remote", repo.root.as_uri())


def test_an_identity_from_the_environment_counts(repo, sealed, monkeypatch):
    (sealed / "home/.gitconfig").unlink()
    assert git.identity(repo.root) is None
    monkeypatch.setenv("GIT_COMMITTER_NAME", "Robot")
    monkeypatch.setenv("GIT_COMMITTER_EMAIL", "robot@example.invalid")
    assert git.identity(repo.root) == ("Robot", "robot@example.invalid")


def test_the_users_ssh_command_reaches_the_remote_with_their_other_variables(repo, tmp_path, monkeypatch):
    ssh = tmp_path / "ssh"
    ssh.write_text(f'#!/bin/sh\nexport -p > "{tmp_path}/seen"\nexec git upload-pack "{repo.commit().root}"\n')
    ssh.chmod(0o755)
    passed = ["GIT_SSL_CAINFO", "GIT_SSL_NO_VERIFY", "GIT_ASKPASS", "GIT_PROXY_COMMAND", "GIT_PASSWORD"]
    dropped = ["GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_LITERAL_PATHSPECS", "GIT_CONFIG"]
    for name in passed + dropped:
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    assert trouble_with(repo.root, "ls-remote", "--exit-code", "host.invalid:x", "main", login=None, seconds=30) == ""
    assert [name for name in passed + dropped if f" {name}=" in (tmp_path / "seen").read_text()] == passed


def test_a_filter_with_an_odd_name_is_switched_off_too(repo):
    repo.write({".gitattributes": "*.txt filter=a=b\n", "a.txt": "plain"})
    repo.git("config", "filter.a=b.clean", "echo changed")
    hashed = git.Command(repo.root, "hash-object", "a.txt", settings=git.filters_off(repo.root)).output().decode()
    assert hashed == repo.git("hash-object", "--no-filters", "a.txt") != repo.git("hash-object", "a.txt")
