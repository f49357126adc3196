"""The project's own linter, formatter and type checker report nothing new."""

import shutil
import sys
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from looping import MEAN, MEAN_FIX
from outrider.ecosystems.records import Commands
from outrider.loop.assembly import Parts
from outrider.proof.changed_files import with_files
from outrider.proof.gate import Gate, Subject
from outrider.proof.refusal import Refusal, RefusalOfTheTest
from outrider.proof.stages.standards import require_no_new_complaint
from outrider.workbench.suite import Suite

BESIDE_PYTHON = Path(sys.executable).parent
LINT = {"ruff.toml": '[lint]\nselect = ["F"]\n'}
FORMAT = {"ruff.toml": "[format]\n"}
UNUSED = "import os\n"


class Standards:
    """A repository at its base, with a `ruff` on PATH."""

    def __init__(self, repo, sealed, closing):
        self.repo, self.sealed, self._closing = repo, sealed, closing
        (sealed / "bin/ruff").symlink_to(BESIDE_PYTHON / "ruff")

    def of(self, files, config=""):
        (self.sealed / "outrider").mkdir(exist_ok=True)
        (self.sealed / "outrider/config.toml").write_text(config)
        self.repo.write({"a.py": "A = 1\n"} | files).commit()
        bench = Parts(self.repo.root, print).bench
        self._closing.callback(bench.close)
        bench.get_ready(is_confined=(self.sealed / "bin/bwrap").exists())
        self.base = bench.objects.commit_of("main")
        suite = self._closing.enter_context(Suite(bench, Commands(), self.base))
        self.gate = Gate(bench, suite, Subject("", "", "defect"), self.base)
        return self

    def tree(self, files):
        return with_files(
            self.gate.bench.objects, self.base, {path: text and text.encode() for path, text in files.items()}
        )

    def check(self, files, **how):
        return require_no_new_complaint(self.gate, self.base, self.tree(files), **how)

    def refusal(self, files, kind=Refusal, **how):
        with pytest.raises(Refusal) as raised:
            self.check(files, **how)
        assert type(raised.value) is kind
        return str(raised.value)


@pytest.fixture
def standards(repo, sealed):
    with ExitStack() as closing:
        yield Standards(repo, sealed, closing)


def test_only_a_new_complaint_is_refused_and_shown(standards, either_way):
    standards.of(LINT | {"a.py": UNUSED})
    check = standards.check({"a.py": f"# A note.\n\n{UNUSED}"})
    assert (check.outcome, check.found) == ("passed", "Nothing new was found by ruff check.")
    said = standards.refusal({"a.py": f"import sys\n{UNUSED}"})
    assert "`ruff check " in said and "- a.py:1: F401 [*] `sys`" in said and "`os`" not in said


def test_a_second_complaint_like_an_old_one_is_new(standards):
    said = standards.of(LINT | {"a.py": "A = x\n"}).refusal({"a.py": "B = x\nA = x\n"})
    assert "a.py:1:" in said and "a.py:2:" not in said


def test_old_complaints_may_move_to_another_file(standards):
    standards.of({"ruff.toml": LINT["ruff.toml"] + "[format]\n", "a.py": UNUSED, "ugly.py": "A  =  x\n"})
    moved = {"a.py": "A = 1\n", "b.py": f"{UNUSED}\nB = 2\n", "ugly.py": None, "renamed.py": "A  =  x\n"}
    assert standards.check(moved).outcome == "passed"


def test_a_formatter_says_how_to_mend_and_spares_what_was_unformatted(standards):
    standards.of(FORMAT | {"ugly.py": "A  =  1\n"})
    assert standards.check({"ugly.py": "A  =  2\n"}).found == (
        "Nothing new was found by ruff format. The layout of ugly.py was not checked, as it was unformatted before."
    )
    said = standards.refusal({"a.py": "A  =  2\n", "ugly.py": "A  =  2\n"})
    assert "+A = 2" in said and "`ruff format --force-exclude ./a.py` mends that." in said


@pytest.mark.parametrize(
    ("project", "change"),
    [({}, {"a.py": UNUSED}), (LINT, {"README.md": "Hello."}), (LINT, {"a.py": None})],
    ids=["not configured", "another language", "only deleted"],
)
def test_nothing_is_run_without_cause(standards, project, change):
    check = standards.of(project).check(change)
    assert (check.outcome, check.seconds) == ("not_run", 0)


def test_a_look_is_not_taken_twice(standards):
    standards.of(LINT | {"a.py": UNUSED})
    assert standards.check({"a.py": f"\n{UNUSED}"}).seconds > 0
    again = standards.check({"a.py": f"\n{UNUSED}", "notes.txt": "More."})
    assert (again.outcome, again.seconds) == ("passed", 0)


def test_a_config_that_mends_is_only_asked_to_look(standards):
    standards.of({"ruff.toml": f"fix = true\n{LINT['ruff.toml']}", "Makefile": "lint:\n\truff check --fix .\n"})
    assert "F401" in standards.refusal({"a.py": UNUSED})


def test_excluded_files_stay_excluded(standards):
    standards.of({"ruff.toml": f'exclude = ["made"]\n{LINT["ruff.toml"]}'})
    assert standards.check({"made/b.py": UNUSED}).outcome == "passed"


@pytest.mark.parametrize("name", ["--fix.py", "a b'$(exit 9).py", "é.py"])
def test_a_files_name_is_only_text(standards, name):
    assert f"- {name}:1: F401" in standards.of(LINT).refusal({name: UNUSED})


def test_only_a_suppression_of_one_line_gets_through(standards):
    standards.of(LINT | {"old.py": "# ruff: noqa\n"})
    assert "a.py:1: `# ruff: noqa` turns ruff check off" in standards.refusal({"a.py": f"# ruff: noqa\n{UNUSED}"})
    allowed = {"a.py": "import os  # noqa: F401\n", "old.py": f"# ruff: noqa\n{UNUSED}"}
    assert standards.check(allowed).outcome == "passed"


def test_a_missing_tool_is_named_beside_those_that_ran(standards):
    hooks = "repos: [{repo: x, rev: 25.1.0, hooks: [{id: black}]}]"
    check = standards.of(LINT | {".flake8": "[flake8]\n", ".pre-commit-config.yaml": hooks}).check({"a.py": "A = 2\n"})
    assert check.found == (
        "Nothing new was found by ruff check. flake8 could not run, since it is not installed. "
        "black could not run, since it is not installed, and this run fetches no tools."
    )


@pytest.mark.parametrize("path", ["a.py", "new.py"])
def test_a_tool_that_fails_without_the_change_could_not_run(standards, path):
    check = standards.of({"ruff.toml": '[lint]\nselect = ["NO-SUCH-RULE"]\n'}).check({path: UNUSED})
    assert check.outcome == "not_run" and "ruff check could not run, since it fails without the change" in check.found


@pytest.mark.parametrize("path", ["a.py", "new.py"])
def test_a_tool_that_the_change_makes_fail_refuses_it(standards, path):
    assert "works without the change, and fails with it" in standards.of(FORMAT).refusal({path: "def (\n"})


def test_a_tool_in_the_users_checkout_serves(standards, sealed, bubblewrap):
    standards.of(LINT | {".gitignore": ".venv\n"})
    (sealed / "bin/ruff").unlink()
    (standards.repo.root / ".venv/bin").mkdir(parents=True)
    shutil.copy(BESIDE_PYTHON / "ruff", standards.repo.root / ".venv/bin")
    assert "F401" in standards.refusal({"a.py": UNUSED})


def test_a_project_in_a_folder_is_checked_there(standards):
    standards.of({"api/pyproject.toml": '[tool.ruff.lint]\nselect = ["F"]\n'})
    said = standards.refusal({"api/a.py": UNUSED, "a.py": "import sys\n"})
    assert "(cd api && ruff check" in said and "- api/a.py:1:" in said and "`sys`" not in said


def test_a_complaint_about_the_frozen_tests_goes_to_their_author(standards):
    tests = {"test_a.py": "import sys\n"}
    frozen = standards.of(LINT).tree(tests)
    assert "test_a.py:1" in standards.refusal(tests | {"a.py": "A = 2\n"}, RefusalOfTheTest, frozen=frozen)
    assert "`sys`" not in standards.refusal(tests | {"a.py": UNUSED}, frozen=frozen)
    in_one_file = standards.tree({"a.py": f"A = 1\n{UNUSED}"})
    assert "a.py:2" in standards.refusal({"a.py": f"A = 2\n{UNUSED}"}, RefusalOfTheTest, frozen=in_one_file)


def test_the_import_of_a_module_that_is_still_to_be_written_may_be_anywhere(standards):
    standards.of({"ruff.toml": '[lint]\nselect = ["I"]\n'})
    assert standards.check({"test_b.py": "import pytest\n\nimport b\n"}, with_types=False).outcome == "passed"
    assert "I001" in standards.refusal({"test_b.py": "import a\nimport pytest\n"}, with_types=False)


@pytest.mark.system
def test_a_type_error_in_an_unchanged_file_counts(standards, sealed):
    (sealed / "bin/mypy").symlink_to(BESIDE_PYTHON / "mypy")
    standards.of({"mypy.ini": "[mypy]\n", "a.py": "A = 111\n", "b.py": "from a import A\n\nB: int = A\n"})
    change = {"a.py": "A = '1'\n", "mypy.py": "raise SystemExit\n"}
    assert standards.check(change, with_types=False).outcome == "not_run"
    assert "- b.py:3: Incompatible types" in standards.refusal(change)


@pytest.mark.system
def test_the_version_that_a_hook_pins_is_installed_if_the_run_may(standards, sealed, programs, monkeypatch, tmp_path):
    programs("uv")
    (sealed / "bin/python3").symlink_to(Path(sys.executable).resolve())
    (tmp_path / "wheels").mkdir()
    for version in ("1.0", "2.0"):
        with zipfile.ZipFile(tmp_path / f"wheels/ruff-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"ruff-{version}.data/scripts/ruff", f"#!/bin/sh\necho './b.py:1:1: Rule of {version}'\n")
            about = f"ruff-{version}.dist-info"
            wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: ruff\nVersion: {version}\n")
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{about}/RECORD", f"ruff-{version}.data/scripts/ruff,,\n")
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "wheels"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    hooks = {".pre-commit-config.yaml": "repos: [{rev: v1.0, hooks: [{id: ruff}]}]"}
    standards.of(hooks, '[loop]\npass_env = ["UV_FIND_LINKS", "UV_OFFLINE"]\n')
    assert standards.check({"b.py": "B = 1\n"}).outcome == "passed"  # by the one on PATH
    standards.gate.bench.may_fetch_tools = True
    assert "Rule of 1.0" in standards.refusal({"b.py": "B = 2\n"})


@pytest.mark.system
def test_gofmt_is_obeyed(standards, programs):
    programs("gofmt")
    standards.of({"go.mod": "module m\n", "Makefile": 'lint:\n\ttest -z "$$(gofmt -s -l .)"\n'})
    assert standards.check({"a.go": "package m\n"}).found == "Nothing new was found by gofmt."
    assert "`gofmt -s -w ./a.go` mends that." in standards.refusal({"a.go": "package  m\n"})


def test_configured_commands_replace_what_is_detected(standards):
    standards.of(LINT, '[loop]\nlint = ["! git grep -n XXX", "ruff format -q"]\n')
    assert standards.check({"a.py": UNUSED}).outcome == "passed"
    assert "a.py:1:" in standards.refusal({"a.py": "# XXX\n"})
    assert "- a.py: It is not formatted." in standards.refusal({"a.py": "A  =  2\n"})


def test_a_repositorys_commands_need_trust(standards):
    standards.of({".outrider/config.toml": '[loop]\nlint = ["! git grep XXX"]\n'})
    assert standards.check({"a.py": "# XXX\n"}).outcome == "not_run"


@pytest.mark.system
def test_an_agent_mends_its_complaint_and_the_change_merges(calc, sealed):
    (sealed / "bin/ruff").symlink_to(BESIDE_PYTHON / "ruff")
    calc.repo.write(LINT).commit()
    calc.agent(implement=f"write('src/calc/mean.py', ('' if 'F401' in prompt else {UNUSED!r}) + {MEAN_FIX!r})")
    calc.run("fix", MEAN)
    log = " ".join(str(calc.repo.git("log", "--branches", "-p")).split())
    assert "if values else 0" in log and "+import os" not in log and "Nothing new was found by ruff check." in log
