"""Confinement counts only if it is seen to work, and what is said where it does not."""

import pytest

from confining import executable
from outrider.base.confinement import canary
from support import Repo

RUNS_IT_BARE = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'
RESTRICTED = {"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n"}


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        (RUNS_IT_BARE, "let a forbidden read through"),
        ("exit 0", "stopped an allowed read"),
        ("echo readable", "stopped an allowed write"),
        ('for last; do :; done; echo x > "$last/forbidden/new"', "let a forbidden write through"),
        ("echo 'setting up uid map: Permission denied' >&2; exit 1", "setting up uid map"),
    ],
)
def test_a_tool_that_does_not_confine_does_not_count(sealed, script, fault):
    executable(sealed / "bin/bwrap", f"#!/bin/sh\n{script}\n")
    assert fault in canary.what_fails()


def test_doctor_and_validate_go_by_the_canary(repo, sealed):
    executable(sealed / "bin/bwrap", f"#!/bin/sh\n{RUNS_IT_BARE}\n")
    executable(repo.write({"setup.cfg": ""}).root / "scripts/check.sh", f"#!/bin/sh\n: > {sealed}/ran\n")
    (found,) = (each for each in repo.json("doctor")["checks"] if each["name"] == "confinement")
    assert (found["status"], "forbidden read" in found["remedy"]) == ("warning", True)
    refused = repo.run("validate")
    assert (refused.returncode, "--unconfined" in refused.stderr, (sealed / "ran").exists()) == (2, True, False)
    assert (repo.run("validate", "--unconfined").returncode, (sealed / "ran").exists()) == (0, True)


@pytest.mark.parametrize(
    ("files", "variables", "remedy"),
    [
        (RESTRICTED, {}, "sudo apparmor_parser -r /etc/apparmor.d/outrider-bwrap"),
        (RESTRICTED, {"GITHUB_ACTIONS": "true"}, "run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"),
        ({".dockerenv": ""}, {}, "--security-opt seccomp=unconfined"),
        ({"proc/sys/user/max_user_namespaces": "0\n"}, {}, "user.max_user_namespaces=10000"),
        ({}, {}, "apt-get install -y bubblewrap"),
    ],
)
def test_the_remedy_fits_the_machine(tmp_path, monkeypatch, files, variables, remedy):
    monkeypatch.setattr("sys.platform", "linux")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert remedy in canary.remedy(Repo(tmp_path).write(files).root)
