"""Before any agent is given work, the project's tests are tried, and commands are found that work."""

import json
import sys
import tomllib
from pathlib import Path

import pytest

from looping import MEAN, PLAIN

NEEDS_SETTINGS = {
    ".gitignore": "local_settings.py\nother.txt\n",
    "src/calc/__init__.py": "import calc.local_settings\n",
}


def roles(calc):
    return [call["role"] for call in calc.agents.calls()]


def proposing(calc, *tests):
    """A project that no ecosystem knows, and an agent that proposes these commands in turn."""
    calc.repo.git("mv", "tests/test_calc.py", "tests/check.txt")
    calc.repo.write({"README.md": "Test it with our own runner."}).commit()
    return calc.set(test=None).agent(setup=f"say(dict(setup='', test={tests!r}[asked() - 1]))")


def test_a_baseline_that_does_not_load_names_the_error_and_the_ignored_file(calc, bubblewrap):
    calc.repo.write(NEEDS_SETTINGS | {"src/calc/local_settings.py": "", "other.txt": ""}).commit()
    said = calc.run("fix", MEAN, status=2).stderr
    assert "No module named 'calc.local_settings'" in said
    assert "lacks src/calc/local_settings.py, which git ignores" in said
    assert roles(calc) == ["ping"]


@pytest.mark.system
def test_worktreeinclude_brings_ignored_files_once_it_is_trusted(calc, bubblewrap):
    files = {"src/calc/local_settings.py": "", ".worktreeinclude": "\ufeff# for tests\r\nlocal_settings.py\r\n"}
    calc.repo.write(NEEDS_SETTINGS | files).commit()
    calc.run("fix", MEAN, status=2)
    assert ".worktreeinclude" in calc.run("trust").stdout
    calc.agent("assert not Path('src/calc/local_settings.py').exists()").run("fix", MEAN)
    assert "local_settings" not in calc.repo.git("diff", "--name-only", "main", calc.branch)


@pytest.mark.system
def test_an_agent_proposes_commands_and_init_saves_those_that_work(calc, bubblewrap, sealed):
    calc.repo.write({"check.py": "import sys\nsys.path.insert(0, 'src')\nimport calc.mean\n"})
    (sealed / "bin/python3").symlink_to(sys.executable)
    proposing(calc, "true", "no-such-runner", "python3 -B check.py").run("init")
    assert tomllib.loads(calc.own("config.toml"))["loop"] == {"setup": "", "test": "python3 -B check.py"}
    assert calc.repo.json("trust", "--show")["trusted"]
    prompts = [call["prompt"] for call in calc.agents.calls("setup")]
    assert "our own runner" in prompts[0] and "is spoilt" in prompts[1] and "could not be started" in prompts[2]


def test_a_proposed_command_lets_no_file_into_its_confinement(calc, bubblewrap, sealed):
    (secret := sealed / "home/notes.txt").write_text("planted-words")
    said = proposing(calc, f"read x < {secret}; echo $x; exit 1", "read x < ~/notes.txt; echo $x; exit 1", "")
    said = said.run("fix", MEAN, status=2).stderr
    assert "No test command" in said and said.count("no path outside") == 2
    assert "planted-words" not in said + json.dumps(calc.agents.calls())


def test_without_confinement_no_proposal_is_asked_for(calc):
    proposing(calc, PLAIN).run("fix", MEAN, status=2)
    assert roles(calc) == ["ping"]


@pytest.mark.system
def test_a_project_whose_tests_cannot_run_is_left_out_and_its_code_is_not_changed(calc, sealed):
    (sealed / "bin/pytest").symlink_to(Path(sys.executable).with_name("pytest"))
    calc.repo.write(
        {"api/go.mod": "module api\n", "api/a.go": "package api\n", "api/a_test.go": "package api\n"}
    ).commit()
    calc.set(test=None).agent(implement="solve()\nif asked() == 1: append('api/a.go', 'var X = 1')")
    assert "No change to the code of api (go) can merge" in calc.run("fix", MEAN).stderr
    assert "api/a.go: the tests of its project" in calc.agents.calls("implement")[1]["prompt"]
    assert calc.show("api/a.go") == "package api\n"


@pytest.mark.parametrize("test", ["no-such-runner -q", "CI=1 ./scripts/no-such-runner"])
def test_doctor_does_not_call_a_missing_runner_ok(calc, test):
    def verdict():
        return next(check for check in calc.repo.json("doctor")["checks"] if check["name"] == "tests")

    assert verdict()["status"] == "ok"
    calc.set(test=test)
    assert verdict()["status"] == "warning" and "no-such-runner is not installed" in verdict()["detail"]


@pytest.mark.system
def test_an_exit_status_does_not_show_that_a_test_has_run(calc):
    calc.set(test=f"unset OUTRIDER_JUNIT; {PLAIN}").agent(
        test="write('tests/test_new.py', 'from calc.mean import helper')",
        implement="append('src/calc/mean.py', 'def helper():\\n    pass\\n' * (asked() == 1))",
    )
    assert "The test uses helper, which only this change adds" in calc.run("fix", MEAN, status=1).stderr
