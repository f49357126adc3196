"""Whoever signs their commits gets no unsigned one on the base. And no commit's message holds a secret."""

import os
import pty
import subprocess
import tempfile

import pytest

from github_server import needs_github
from looping import CLAMP, FINDINGS, MEAN, MEAN_TEST
from outrider.loop import signing
from outrider.loop.assembly import Parts
from support import OUTRIDER


def sign_with_ssh(repo, sealed, passphrase=""):
    key = sealed / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", key], check=True)
    (sealed / "signers").write_text(f"test@example.invalid {key.with_suffix('.pub').read_text()}")
    settings = {"gpg.format": "ssh", "user.signingKey": key, "gpg.ssh.allowedSignersFile": sealed / "signers"}
    for name, value in (settings | {"commit.gpgSign": "true"}).items():
        repo.git("config", name, value)


@pytest.fixture(autouse=True)
def ssh_keygen(programs):
    programs("ssh-keygen")


def signatures(repo, commits):
    """G is a good signature, and N none."""
    return "".join(repo.git("log", "--format=%G?", commits).split())


@pytest.mark.system
def test_specs_changes_reverts_picks_and_merges_are_all_signed(calc, sealed):
    repo, start = calc.repo, calc.repo.git("rev-parse", "main").strip()
    sign_with_ssh(repo, sealed)
    calc.file(MEAN).offer(FINDINGS[1]).loop("--sandbox-slug", "night")
    calc.run("reject", 2, "--reason", "Not now.")
    assert signatures(repo, f"main..{calc.branch}") == "GGGG" and not calc.status()["unsigned"]
    head = calc.status()["head_sha"]
    calc.run("promote", "--yes", "--only", 1)
    calc.run("promote", "--yes", "--specs")
    assert signatures(repo, f"{start}..main") == "GGGGGG"
    assert repo.git("rev-parse", "main^2").strip() == head


def test_a_locked_key_stops_no_night_and_promote_asks_for_it_or_refuses(calc, sealed):
    repo, start = calc.repo, calc.repo.git("rev-parse", "main").strip()
    sign_with_ssh(repo, sealed, passphrase="open sesame")
    assert "`outrider promote` signs them" in calc.run("fix", MEAN, "--sandbox-slug", "night").stderr
    assert calc.status()["unsigned"] and "git merge" not in calc.own("explore-summary.md")
    before, old_branch = calc.users_state(), calc.branch
    assert "signing failed" in calc.run("promote", "--yes", status=3).stderr
    assert calc.users_state() == before

    keyboard, terminal = pty.openpty()
    promoting = subprocess.Popen(
        [*OUTRIDER, "promote", "--yes"], cwd=repo.root, preexec_fn=lambda: os.login_tty(terminal)
    )
    os.close(terminal)
    shown = b""
    while b"passphrase" not in shown:
        shown += os.read(keyboard, 1000)
    os.write(keyboard, b"open sesame\n")
    assert promoting.wait(60) == 0
    os.close(keyboard)
    assert signatures(repo, f"{start}..main") == "G" and repo.git("status", "--porcelain") == ""

    calc.run("sandbox", "--slug", "night")
    assert calc.branch != old_branch and calc.status()["head_sha"] == repo.git("rev-parse", "main").strip()


def test_copies_keep_authors_and_reverts_and_leave_what_is_published(calc, sealed):
    repo = calc.repo
    repo.git("switch", "-qc", "work")
    published = repo.write({"a": "1"}).commit().git("rev-parse", "HEAD").strip()
    repo.git("update-ref", "refs/remotes/origin/main", published)
    repo.git("switch", "-qc", "side")
    repo.write({"a": "2"}).git("commit", "-qam", "Änderung", "--author=Zoë <z@example.invalid>", "--date=@99999 +0530")
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("switch", "-q", "work")
    repo.git("merge", "-q", "--no-ff", "side")
    sign_with_ssh(repo, sealed)
    head = Parts(repo.root, print).branches.signer.signed_history("main", repo.git("rev-parse", "work").strip(), False)
    assert signatures(repo, f"{published}..{head}") == "GGG"
    facts = ("log", "--topo-order", "--format=%T %an %ae %ai %s")
    assert repo.git(*facts, head) == repo.git(*facts, "work")
    assert repo.git("rev-parse", f"{head}^2^").strip() in repo.git("log", "-1", "--format=%b", f"{head}^2")


def test_gpg_signs_too(calc, programs, monkeypatch):
    programs("gpg", "gpgconf")
    with tempfile.TemporaryDirectory(dir="/tmp") as keys:  # its sockets need a short path
        monkeypatch.setenv("GNUPGHOME", keys)
        try:
            new_key = ["--batch", "--passphrase", "", "--quick-generate-key", "Test <test@example.invalid>", "ed25519"]
            subprocess.run(["gpg", *new_key], check=True, capture_output=True)
            calc.repo.git("config", "commit.gpgSign", "yes")
            signed = Parts(calc.repo.root, print).branches.signer.signed_if_possible(
                calc.repo.git("rev-parse", "main").strip()
            )
            assert signatures(calc.repo, signed) == "G"
        finally:
            subprocess.run(["gpgconf", "--kill", "all"], check=True)


def test_a_key_that_waits_for_a_touch_is_given_up_on_once(calc, sealed, programs, monkeypatch):
    programs("sleep")
    (signer := sealed / "signer").write_text("#!/bin/sh\nsleep 600\n")
    signer.chmod(0o755)
    calc.repo.git("config", "gpg.program", signer)
    calc.repo.git("config", "commit.gpgSign", "true")
    monkeypatch.setattr(signing, "UNATTENDED_SECONDS", 0.2)
    said, commit = [], calc.repo.git("rev-parse", "main").strip()
    signer = Parts(calc.repo.root, said.append).branches.signer
    assert [signer.signed_if_possible(commit) for _ in range(2)] == [commit] * 2
    assert len(said) == 1 and "had not finished" in said[0]


@needs_github
@pytest.mark.system
def test_a_pull_requests_branch_is_signed_and_promote_signs_what_the_forge_did_not(calc, sealed, on_github):
    calc.configure(tracker='[tracker]\nkind = "github"')
    github, start = on_github(calc.repo), calc.repo.git("rev-parse", "main").strip()
    sign_with_ssh(calc.repo, sealed)
    calc.run("fix", CLAMP)
    (pull,) = github.pulls()
    assert signatures(calc.repo, f"main..{pull['sha']}") == "G"
    calc.run("promote", "--yes")
    assert signatures(calc.repo, f"{start}..main") == "G"


def test_a_password_in_a_tests_failure_stays_out_of_every_commit(calc):
    test = MEAN_TEST.replace("assert mean([]) == 0", "assert 'else' in open('src/calc/mean.py').read(), URL")
    test += 'URL = "mysql://a:" + "DUMMYpw" + "123@db"\n'
    calc.agent(test=f"write('tests/test_mean.py', {test!r})")
    calc.run("fix", MEAN)
    messages = calc.repo.git("log", "--all", "--format=%B")
    assert "mysql://a:[masked]@db" in messages and "DUMMYpw123" not in messages
