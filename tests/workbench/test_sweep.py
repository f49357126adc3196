import json
import shutil
import sys
from pathlib import Path

import pytest

from looping import CALC
from outrider.workbench.validation.diagnosis import status_of
from scripted import running_with
from support import Repo

SLEEP = shutil.which("sleep")


def module(name, script):
    return {f"{name}/setup.cfg": "", f"{name}/scripts/check.sh": f"#!/bin/sh\n{script}\n"}


def rows_of(repo, *flags):
    for each in repo.root.rglob("*.sh"):
        each.chmod(0o755)
    flags += () if shutil.which("bwrap") else ("--unconfined",)
    return {Path(each["cwd"]).name: each for each in repo.json("validate", *flags)["rows"]}


@pytest.mark.system
def test_a_module_that_hangs_delays_none_of_nine_others(repo, tmp_path):
    """It ends only once it has seen all the others' marks, which it can't if one waits for it."""
    marks = " ".join(f"-a -e {tmp_path}/{n}" for n in range(9))
    repo.write(
        module("a-slow", f"until [ x {marks} ]; do {SLEEP} 0.05; done; echo all the others are done; {SLEEP} 86399")
    )
    for n in range(9):
        repo.write(module(f"m{n}", f": > {tmp_path}/{n}"))
    rows = rows_of(repo, "--jobs", "1", "--timeout", "6")
    assert rows.pop("a-slow")["first_diagnostic_lines"] == ["it had not ended after 6 s", "all the others are done"]
    assert [each["status"] for each in rows.values()] == ["pass"] * 9 and not running_with("86399")


@pytest.mark.system
def test_each_of_the_six_statuses(repo, sealed, monkeypatch, either_way):
    (sealed / "bin/pytest").symlink_to(Path(sys.executable).with_name("pytest"))
    monkeypatch.setenv("GH_TOKEN", "secret")
    broken = CALC | {"tests/test_calc.py": "def test_sum():\n    assert 1 + 1 == 3\n"}
    repo.write({f"python/{path}": text for path, text in broken.items()})
    repo.write(
        module("fine", '[ -z "$GH_TOKEN" ]') | module("stuck", f"{SLEEP} 99") | module("examples/demo", "exit 1")
    )
    repo.write({"bare/package.json": '{"scripts": {"test": "echo no test specified"}}', "go/go.mod": "module x"})
    repo.write(
        {"web/package.json": '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}', "node_modules_/x": ""}
    )
    rows = rows_of(repo, "--timeout", "5")
    assert {name: each["status"] for name, each in rows.items()} == {
        "bare": "skipped-no-command", "demo": "skipped-repo-class", "fine": "pass", "go": "dependency-missing",
        "python": "fail", "stuck": "timeout", "web": "dependency-missing",
    }  # fmt: skip
    assert list(rows["python"]) == ["command", "cwd", "duration", "status", "first_diagnostic_lines"]
    assert (rows["python"]["first_diagnostic_lines"][0], rows["bare"]["command"]) == ("E assert (1 + 1) == 3", None)
    statuses = [repo.run("validate", "--unconfined", each).returncode for each in ("fine", "go", "nowhere")]
    assert statuses == [0, 1, 2]


def test_a_clones_own_program_is_confined_and_leaves_no_trace(repo, sealed, bubblewrap):
    Repo(sealed / "home").write({"other/.env": "seen\n"})
    script = "#!/bin/sh\n: > ~/written; : > made; read a < ~/other/.env || read a < .env\n"
    repo.write(CALC | {".gitignore": ".env\n", ".env": "seen\n", ".venv/bin/python": script})
    (repo.root / ".venv/bin/python").chmod(0o755)
    (row,) = rows_of(repo.commit()).values()
    assert (row["status"], '`readable = ["~/other/.env", ' in row["first_diagnostic_lines"][-1]) == ("fail", True)
    assert ((sealed / "home/written").exists(), repo.git("status", "--porcelain")) == (False, "")


def test_it_uses_the_packages_that_the_user_installed(repo, bubblewrap):
    repo.write({".gitignore": "node_modules\n", "node_modules/a/index.js": "installed\n", "setup.cfg": ""})
    repo.write({"scripts/check.sh": '#!/bin/sh\nread a < node_modules/a/index.js && [ "$a" = installed ]\n'})
    assert [each["status"] for each in rows_of(repo).values()] == ["pass"]


def test_the_budget_ends_what_runs_and_starts_no_more(repo):
    for name in "abcd":
        repo.write(module(name, f"{SLEEP} 99"))
    said = [each["first_diagnostic_lines"][0] for each in rows_of(repo, "--budget", "1").values()]
    assert said == ["the budget ran out"] * 3 + ["it was not started, since the budget was spent"]


def test_a_folder_of_repositories_and_commands_that_need_trust(tmp_path):
    config = {".outrider/config.toml": '[qa]\nrequired = ["true"]', "a.py": ""}
    Repo.create(tmp_path / "all/trusted").write(config).run("trust")
    Repo.create(tmp_path / "all/unknown").write(config)
    Repo.create(tmp_path / "all/handbook").write({"README.md": "", "docs/a.md": ""})
    Repo.create(tmp_path / "all/old").write({"README.md": "This repository is archived.", "Makefile": "test:\n\tfalse"})
    assert {name: each["status"] for name, each in rows_of(Repo(tmp_path / "all")).items()} == {
        "handbook": "skipped-repo-class",
        "old": "skipped-repo-class",
        "trusted": "pass",
        "unknown": "skipped-no-command",
    }


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("E   ModuleNotFoundError: No module named 'numpy'", "dependency-missing"),
        ("E   ModuleNotFoundError: No module named 'calc.gone'", "fail"),
        ("Error: Cannot find module 'left-pad'", "dependency-missing"),
        ("Error: Cannot find module './gone'", "fail"),
        ("make: ruff: No such file or directory", "dependency-missing"),
        ("/bin/sh: 1: jest: not found", "dependency-missing"),
        ("AssertionError: user 7: not found", "fail"),
        ("FAILED tests/a.py::test_a - No module named 'numpy'", "fail"),
    ],
)
def test_a_missing_dependency_is_told_from_a_failure(line, status):
    assert status_of(2, [line], ["calc"]) == status


def test_fast_checks_only_outriders_own_files(repo, tmp_path):
    repo.write(module("a", f": > {tmp_path}/ran")).run("issues", "add", "One")
    assert repo.run("validate", "--fast").returncode == 0
    repo.write({".outrider/config.toml": "[loop]\ntest = 3", ".outrider/competitors.yml": "- name: x"})
    done = repo.run("validate", "--fast", "--json")
    rows = {
        each["command"]: (each["status"], *each["first_diagnostic_lines"]) for each in json.loads(done.stdout)["rows"]
    }
    assert "loop.test must be a string" in rows["check config.toml"][1] and "line 1" in rows["check competitors.yml"][1]
    assert (done.returncode, rows["check state.db"], (tmp_path / "ran").exists()) == (1, ("pass",), False)


@pytest.mark.parametrize(
    ("exit_status", "line", "status"),
    [
        (2, "make: ./renamed.sh: No such file or directory", "fail"),
        (127, "/bin/sh: 1: ./renamed.sh: not found", "fail"),
        (2, "make: tox: No such file or directory", "dependency-missing"),
        (127, "sh: 1: node_modules/.bin/jest: not found", "dependency-missing"),
        (1, "AssertionError: expected 200, got: dial tcp 127.0.0.1:80: connection refused", "fail"),
        (1, 'a.go:3:8: x.invalid/m@v1.0.0: Get "https://x.invalid/m/@v/v1.0.0.zip": dial tcp', "dependency-missing"),
    ],
)
def test_the_projects_own_faults_are_no_missing_dependency(exit_status, line, status):
    assert status_of(exit_status, [line], []) == status


def test_a_projects_own_command_comes_before_a_runner_that_it_never_names(repo):
    repo.write({"tests/test_a.py": "", "scripts/test.sh": "", "README.md": "This project is archived in Zenodo."})
    assert [each["command"] for each in rows_of(repo).values()] == ["./scripts/test.sh"]
    assert "pytest" in rows_of(repo.write({"pytest.ini": ""}))[repo.root.name]["command"]


def test_fast_also_checks_the_allowlist_and_the_loops_files(repo):
    config = '[discover]\ninternet_allowlist = ["github.com/acme"]'
    repo.write({".outrider/config.toml": config, ".outrider/explore-mode.json": "{"})
    assert repo.json("validate", "--fast")["counts"] == {"fail": 2}
