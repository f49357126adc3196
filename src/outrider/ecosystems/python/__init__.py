"""Python: uv, Poetry, PDM, pip or the user's own environment, and pytest, unittest or Django's runner."""

import ast
import configparser
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from outrider.base.command_lines import simple_commands
from outrider.base.limits import load_toml
from outrider.ecosystems.hunting import Examples, Explorer, Release, Reordering, TypeChecker, Upgrade
from outrider.ecosystems.lock_facts import Fact, json_table, other_facts, package_facts, toml_facts
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Reporting, Site, TestCall
from outrider.ecosystems.python import (
    aids,
    borrowing,
    commands,
    doc_examples,
    environments,
    ordering,
    origins,
    releasing,
    reports,
    standards,
    upgrading,
)
from outrider.ecosystems.records import Part
from outrider.ecosystems.sections import sections
from outrider.ecosystems.standards import Tool

_PYPROJECT_SECTIONS = (
    "tool.pytest tool.coverage tool.tox tool.nox tool.ruff tool.mypy tool.pyright tool.pylint tool.flake8 "
    "tool.black tool.isort "
    "tool.hatch.envs tool.poe tool.pdm.scripts project.entry-points.pytest11 tool.poetry.plugins.pytest11"
)
_INI_SECTION = re.compile(
    r"tool:pytest|pytest|flake8|mypy|coverage:|tox:|testenv|pylint|(tool:)?isort|options\.entry_points"
)
_STEERING = re.compile(r"\bpytest_\w+\(|\bautouse\b")


def _pipfile(text: str) -> Iterator[Fact]:
    data = json_table(text)
    yield from other_facts({"_meta": data.pop("_meta", {})})
    for section, entries in data.items():
        for name, entry in entries.items():
            yield from package_facts(name, entry | {"in section": section})


def _ini_sections(text: str) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections() if _INI_SECTION.match(name)}


def _conftest_hooks(text: str) -> dict[str, Any]:
    """All that acts on tests which do not ask for it. Plain fixtures, helpers and constants are test code."""
    statements = [ast.unparse(stmt) for stmt in ast.parse(text).body if not _is_passive(stmt)]
    return {"hooks, autouse fixtures or statements that run at import": statements} if statements else {}


class Python(Ecosystem):
    manifests, other_marks = commands.MANIFESTS, commands.OTHER_MARKS
    code_files = r"[^/]*\.py"
    build_files = (
        r"pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.toml|pipfile|(hatch|pdm)_build\.py"
        r"|[^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+|environment\.ya?ml"
    )
    lock_files = {"uv.lock": toml_facts, "poetry.lock": toml_facts, "pdm.lock": toml_facts, "Pipfile.lock": _pipfile}

    test_configuration = (
        r"\.?pytest\.(ini|toml)|(tox\.ini|(tox|hatch)\.toml)|noxfile\.py|\.coveragerc|(site|user)customize\.py"
        r"|[^/]*\.(pth|(dist|egg)-info/.*)|^(src/)?(_?pytest|pluggy|unittest)(\.py|/.*)|\.venv(/.*)?"
    )
    lint_configuration = r"\.?(ruff\.toml|mypy\.ini|pylintrc(\.toml)?)|\.flake8|\.isort\.cfg|pyrightconfig\.json"
    guarded_parts = {
        "pyproject.toml": sections(load_toml, _PYPROJECT_SECTIONS),
        "setup.cfg": _ini_sections,
        "conftest.py": _conftest_hooks,
    }
    asks_if_tested = r"""PYTEST_(?:CURRENT_TEST|ADDOPTS|VERSION)|\b_pytest\b|["']pytest["'] *(?:in\b|[)\]])"""
    runner_plug_in = r"\bpytest11\b"
    reads_code = r"\b(getsource(?:lines)?|__code__|get_instructions)\b"
    set_up_by_tests = r"(os|sys|warnings|settings)\.|.*\.(__test__|maxDiff)$"

    languages = ("python",)
    inline_test = (
        r"(?s)(?:@.*?\n)?(?:(?:async )?def test_|class (?:Test\w*|\w+\((?:unittest\.)?TestCase\)).*def test)"
        r".*(?:\bassert|pytest\.raises)"
    )

    # One simple statement. `except Exception` lets it through, and a call during an import counts only with 2.
    traps = {
        "python": "exec('import traceback\\n"
        'if ARMED > any("<frozen importlib" in frame.filename for frame in traceback.extract_stack()): '
        """raise BaseException("FIRST" + "SECOND")', {})"""
    }
    failures = {"python": "assert ONE == OTHER"}
    runner_call = r"\b(pytest|unittest)\b|(manage\.py|django(-admin)?) test\b"
    coverage_floor = r"fail[-_]under"
    stand_ins = (
        r"""\b(?:patch|patch\.dict|setattr|delattr)\(\s*["']([\w.]+)["']""",
        r"""\b(?:patch\.object|setattr|delattr)\(\s*[^,\n]+,\s*["'](\w+)["']""",
        r"\b(?:patch\.dict|setitem|delitem)\(\s*(?:\w+\.)*(\w+)",
        r"\bpatch\.multiple\(\s*[^,\n]+,\s*(\w+)=",
    )

    installed = (".venv", "/venv", "*.egg-info/", ".pdm-python")
    litter = (
        "__pycache__/",
        "*.pyc",
        ".pytest_cache/",
        ".ruff_cache/",
        ".mypy_cache/",
        ".hypothesis/",
        ".coverage",
        ".tox/",
    )
    caches = {"UV_CACHE_DIR": "uv", "PIP_CACHE_DIR": "pip", "POETRY_CACHE_DIR": "poetry", "PDM_CACHE_DIR": "pdm"}
    withheld_variables = r"VIRTUAL_ENV|CONDA_PREFIX|UV_PROJECT(_ENVIRONMENT)?|PYTEST_(CURRENT_TEST|XDIST_\w+)"

    def detect(self, project: Project) -> Detected | None:
        return commands.detect(project)

    def missing_runner(self, command: str, checkout: Path) -> str:
        for words in simple_commands(command):
            if (place := " ".join(words).partition(" -m pytest"))[1] and " " not in place[0]:
                is_named = place[0].startswith("/")
                environment = (
                    environments.behind(Path(place[0])) if is_named else environments.users_environment(checkout)
                )
                if environment and "pytest" not in environment.distributions:
                    return "pytest"
        return ""

    def borrowed(self, part: Part, checkout: Path) -> list[Path]:
        environment = environments.users_environment(checkout / part.folder)
        return [environment.python, *environment.site_folders] if environment else []

    def copied(self, part: Part, checkout: Path) -> list[Path]:
        return [checkout / part.folder / name for name in borrowing.generated_files(checkout / part.folder)]

    def borrow(self, part: Part, places: Places) -> None:
        checkout, worktree = places.checkout / part.folder, places.worktree / part.folder
        borrowing.bring_generated_files(checkout, worktree)
        if venv := environments.in_the_checkout(checkout):
            borrowing.lay_over(venv, worktree / venv.python.parent.parent.name, places.checkout, places.worktree)
        elif part.setup and (environment := environments.on_the_path()):
            borrowing.lay_over(environment, worktree / ".venv", places.checkout, places.worktree)

    def check_of_origin(self, part: Part, places: Places) -> str:
        return origins.check_of_origin(part, places)

    def standards(self, practice: Practice) -> Iterable[Tool]:
        return standards.tools(practice)

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        roots = origins.import_roots(places) + places.in_the_worktree(given.get("PYTHONPATH", ""))
        venvs = [places.worktree / part.folder / name for part in places.parts for name in environments.VENV_NAMES]
        programs = [str(venv / "bin") for venv in dict.fromkeys(venvs) if (venv / "pyvenv.cfg").is_file()]
        found = {
            "PATH": os.pathsep.join([*programs, given.get("PATH", os.defpath)]),
            "PYTHONPATH": os.pathsep.join(map(str, roots)),
            "POETRY_VIRTUALENVS_IN_PROJECT": "true",
            # Byte code is checked by size and the second, and a tree can follow another within one.
            "PYTHONDONTWRITEBYTECODE": "1",
            "UV_COMPILE_BYTECODE": "1",
        }
        if programs:  # `uv run` would else want the network
            found["UV_NO_SYNC"] = "1"
        if "UV_PYTHON_INSTALL_DIR" not in given and not (Path.home() / ".local/share/uv/python").exists():
            found["UV_PYTHON_INSTALL_DIR"] = str(places.packages / "uv-python")  # it must outlast set-up's home
        return found

    def offline_variables(self, packages: Path) -> dict[str, str]:
        return {"UV_OFFLINE": "1", "PIP_RETRIES": "0"}

    def ask_for_report(self, call: TestCall) -> Reporting:
        return reports.ask_for_report(call)

    def never_started(self, failure: str) -> bool:
        return bool(re.search(r"^E +fixture '\w+' not found", failure, re.MULTILINE))

    def file_lacking_a_name(self, failure: str) -> str:
        """The end of pytest's message says where the error was raised, and so does the last frame of a traceback."""
        missing = "(?:Import|ModuleNotFound|Name)Error"
        raised = re.search(rf"^(\S+):\d+: {missing}\Z", failure, re.MULTILINE)
        raised = raised or re.search(rf'^  File "([^"]+)".*\n(?:    .*\n)*{missing}: .*\s*\Z', failure, re.MULTILINE)
        return raised[1] if raised else ""

    def explorer(self, site: Site) -> Explorer | None:
        return aids.hypothesis(site)

    def type_checker(self, site: Site) -> TypeChecker | None:
        return aids.ty(site)

    def release(self, site: Site) -> Release | None:
        return releasing.release(site)

    def upgrade(self, site: Site) -> Upgrade | None:
        return upgrading.upgrade(site)

    def examples(self, site: Site) -> Examples | None:
        return doc_examples.examples(site)

    def reordering(self, site: Site) -> Reordering | None:
        return ordering.reordering(site)

    def file_of_test(self, test: str, project: Project) -> str:
        return ordering.file_of_test(test, project)


def _is_passive(node: ast.stmt) -> bool:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return not _STEERING.search(ast.unparse(node))
    if isinstance(node, ast.ImportFrom):
        return not any(re.match(r"pytest_|\*", alias.asname or alias.name) for alias in node.names)
    if isinstance(node, ast.Assign):
        return all(isinstance(target, ast.Name) and target.id.isupper() for target in node.targets)
    return isinstance(node, ast.Import) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
