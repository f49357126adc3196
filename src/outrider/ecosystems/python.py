"""Python, with uv, Poetry or a virtual environment, and pytest."""

import ast
import configparser
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from outrider.base.limits import load_toml
from outrider.ecosystems.lock_facts import Fact, json_table, other_facts, package_facts, toml_facts
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Reporting, TestCall
from outrider.ecosystems.records import Commands
from outrider.ecosystems.sections import sections

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_NO_PACKAGE = re.compile(r"tests?|examples?|docs?|fixtures|node_modules|vendor|\..*")
_ARGUMENTS = r"""(?:'[^']*'|"[^"]*"|(?!\d+[<>]| -- )[^;&|<>()#`\n'"])*"""
_PYTEST_CALL = re.compile(rf"(?P<installing>\b(?:install|add) {_ARGUMENTS})|(?<![\w.=-])pytest(?![\w./=-]){_ARGUMENTS}")
_PYPROJECT_SECTIONS = (
    "tool.pytest tool.coverage tool.tox tool.nox tool.ruff tool.mypy tool.pyright tool.pylint tool.flake8 "
    "tool.hatch.envs tool.poe tool.pdm.scripts project.entry-points.pytest11 tool.poetry.plugins.pytest11"
)
_INI_SECTION = re.compile(r"tool:pytest|pytest|flake8|mypy|coverage:|tox:|testenv|pylint|options\.entry_points")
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
    manifests = _MANIFESTS
    build_files = (
        r"pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.toml|pipfile|(hatch|pdm)_build\.py"
        r"|[^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+|environment\.ya?ml"
    )
    lock_files = {"uv.lock": toml_facts, "poetry.lock": toml_facts, "pdm.lock": toml_facts, "Pipfile.lock": _pipfile}

    test_configuration = (
        r"\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|(site|user)customize\.py"
        r"|[^/]*\.(pth|(dist|egg)-info/.*)|^(src/)?(_?pytest|pluggy|unittest)(\.py|/.*)|\.venv(/.*)?"
    )
    lint_configuration = r"\.?(ruff\.toml|mypy\.ini|pylintrc)|\.flake8|pyrightconfig\.json"
    guarded_parts = {
        "pyproject.toml": sections(load_toml, _PYPROJECT_SECTIONS),
        "setup.cfg": _ini_sections,
        "conftest.py": _conftest_hooks,
    }
    asks_if_tested = r"""PYTEST_(?:CURRENT_TEST|ADDOPTS|VERSION)|\b_pytest\b|["']pytest["'] *(?:in\b|[)\]])"""
    runner_plug_in = r"\bpytest11\b"

    languages = ("python",)
    inline_test = (
        r"(?s)(?:@.*?\n)?(?:(?:async )?def test_|class (?:Test\w*|\w+\((?:unittest\.)?TestCase\)).*def test)"
        r".*(?:\bassert|pytest\.raises)"
    )

    installed = (".venv", "*.egg-info/")
    litter = ("__pycache__/", "*.pyc", ".pytest_cache/", ".ruff_cache/", ".mypy_cache/", ".hypothesis/")
    caches = {"UV_CACHE_DIR": "uv", "PIP_CACHE_DIR": "pip"}
    withheld_variables = r"VIRTUAL_ENV|UV_PROJECT(_ENVIRONMENT)?|PYTEST_(CURRENT_TEST|XDIST_\w+)"

    def detect(self, project: Project) -> Detected | None:
        if not any(map(_TEST_FILE.search, project.paths)):
            return None
        has_manifest = any(name in project.paths for name in _MANIFESTS)
        return _runner_for(project)._replace(is_last_resort=not has_manifest, is_guess=not _names_pytest(project))

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        roots = _import_roots(places.worktree) + places.in_the_worktree(given.get("PYTHONPATH", ""))
        found = {
            "PYTHONPATH": os.pathsep.join(map(str, roots)),
            "POETRY_VIRTUALENVS_IN_PROJECT": "true",
            # Byte code is checked by size and the second, and a tree can follow another within one.
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        if "UV_PYTHON_INSTALL_DIR" not in given and not (Path.home() / ".local/share/uv/python").exists():
            found["UV_PYTHON_INSTALL_DIR"] = str(places.packages / "uv-python")  # it must outlast set-up's home
        return found

    def offline_variables(self, packages: Path) -> dict[str, str]:
        return {"UV_OFFLINE": "1", "PIP_RETRIES": "0"}

    def ask_for_report(self, call: TestCall) -> Reporting:
        # One broken file must not hide all other tests.
        options = f"--junitxml={shlex.quote(str(call.junit_file))} --continue-on-collection-errors --maxfail=0"
        # Where pytest can be seen they come last, and so overrule the command's own.
        command = _PYTEST_CALL.sub(
            lambda found: found[0] if found["installing"] else f"{found[0]} {options} ", call.command
        )
        # Through a variable they reach it behind any wrapper.
        return Reporting(command, {"PYTEST_ADDOPTS": f"{call.environment.get('PYTEST_ADDOPTS', '')} {options}".strip()})

    def never_started(self, failure: str) -> bool:
        return bool(re.search(r"^E +fixture '\w+' not found", failure, re.MULTILINE))

    def file_lacking_a_name(self, failure: str) -> str:
        """The end of pytest's message says where the error was raised."""
        raised = re.search(r"^(\S+):\d+: (?:Import|ModuleNotFound|Name)Error\Z", failure, re.MULTILINE)
        return raised[1] if raised else ""


def _runner_for(project: Project) -> Detected:
    if "uv.lock" in project.paths and shutil.which("uv"):
        return Detected(Commands("uv sync --frozen", "uv run --no-sync pytest"), ("uv",), installs=(".venv",))
    # The user's environment lends its packages. The project's own code comes from the worktree all the same.
    for python in (project.checkout / name / "bin/python" for name in (".venv", "venv")):
        if python.exists():
            return Detected(Commands("", f"{shlex.quote(str(python))} -m pytest"))
    if "poetry.lock" in project.paths and shutil.which("poetry"):
        return Detected(Commands("poetry install --no-interaction", "poetry run pytest"), ("poetry",))
    return Detected(Commands("", "pytest" if shutil.which("pytest") else "python3 -m pytest"))


def _names_pytest(project: Project) -> bool:
    if any(path.rpartition("/")[2] in ("conftest.py", "pytest.ini") for path in project.paths):
        return True
    return any("pytest" in project.read(name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))


def _import_roots(worktree: Path) -> list[Path]:
    """They come before an editable install, which would lead to the user's checkout."""
    manifests = (path for depth in ("*", "*/*") for name in _MANIFESTS for path in worktree.glob(f"{depth}/{name}"))
    roots: list[Path] = []
    for project in (worktree, *sorted({manifest.parent for manifest in manifests})):
        if not any(map(_NO_PACKAGE.fullmatch, project.relative_to(worktree).parts)):
            roots += filter(_holds_packages, (project / name for name in ("src", "lib", "python")))
            roots.append(project)
    return roots


def _holds_packages(folder: Path) -> bool:
    """Not if it is one itself, or would hide a module of the standard library."""
    modules = {file.stem for file in folder.glob("*.py")}
    return not modules & {"__init__", *sys.stdlib_module_names} and any(folder.rglob("*.py"))


def _is_passive(node: ast.stmt) -> bool:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return not _STEERING.search(ast.unparse(node))
    if isinstance(node, ast.ImportFrom):
        return not any(re.match(r"pytest_|\*", alias.asname or alias.name) for alias in node.names)
    if isinstance(node, ast.Assign):
        return all(isinstance(target, ast.Name) and target.id.isupper() for target in node.targets)
    return isinstance(node, ast.Import) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
