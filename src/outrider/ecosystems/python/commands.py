"""The ways to set a Python project up and run its tests."""

import re
import shlex
import shutil
from collections.abc import Collection
from posixpath import basename, commonpath, dirname

from msgspec.structs import replace

from outrider.ecosystems.protocol import Detected, Project, Read, reader_of
from outrider.ecosystems.python import environments
from outrider.ecosystems.python.declared import Declared, for_tests, name_in, parsed
from outrider.ecosystems.python.environments import Environment
from outrider.ecosystems.records import Part

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
OTHER_MARKS = ("requirements.txt", "manage.py")
TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_tests?|tests?)\.py$")

_PYTEST = "-m pytest"
_OWN_PYTHON = ".venv/bin/python"
_LOCKERS = {"uv.lock": "uv lock", "poetry.lock": "poetry lock", "pdm.lock": "pdm lock --update-reuse"}
_NAMING_PYTEST = ("pyproject.toml", "setup.cfg", "tox.ini", "tox.toml")
_OTHER_RUNNER = re.compile(r"(?:-m (?:unittest|django test)\b|(?<!\S)(?P<script>[\w./]*tests?\.py)\b)[^;&|]*")
_OF_PYTEST = re.compile(r"(?m)^(async )?def test|^class Test\w*(\((object)?\))?:|\bpytest\b")
_THE_PROJECT_ALONE = ["--force-reinstall", "--no-deps", "-e", "."]
_BUILD_TOOLS = ".venv/build-tools"
_TESTS_SAMPLED = 300


def detect(project: Project) -> Detected | None:
    if not (tests := sorted(filter(TEST_FILE.search, project.paths))):
        return None
    ways = _Ways(project, tests)
    inputs = tuple(Declared(project).requirements_read)
    first, *others = (replace(part, inputs=inputs) for part in ways.in_order())
    return Detected(
        first,
        tools=tuple(ways.tools(first)),
        installs=() if first.is_borrowed else (".venv",),
        is_last_resort=not any(name in project.paths for name in (*MANIFESTS, *OTHER_MARKS)),
        is_guess=not ways.names_pytest and not ways.django_script,
        is_tested_from_above=_is_tested_from_above(project) or _has_only_inner_projects(project, tests),
        otherwise=tuple(others),
    )


def _is_tested_from_above(project: Project) -> bool:
    """A member of uv's workspace is, and so is a plain folder of a project above."""
    if any("tool.uv.workspace" in read("pyproject.toml") for read in project.above):
        return "uv.lock" not in project.paths
    return not any(name in project.paths for name in MANIFESTS) and any(map(_is_a_project, project.above))


def _is_a_project(read: Read) -> bool:
    return any(map(read, ("setup.py", *OTHER_MARKS))) or "[project]" in read("pyproject.toml")


def _has_only_inner_projects(project: Project, tests: list[str]) -> bool:
    """Then each of those is run by itself."""
    marks = MANIFESTS if _is_a_project(project.read) else (*MANIFESTS, *OTHER_MARKS)
    inner = tuple(f"{dirname(path)}/" for path in project.paths if "/" in path and path.rpartition("/")[2] in marks)
    is_a_workspace = "tool.uv.workspace" in project.read("pyproject.toml")
    return not is_a_workspace and all(test.startswith(inner) and not test.startswith("test") for test in tests)


def _runs_all(project: Project, script: str, tests: list[str]) -> bool:
    """Whether this `manage.py` is Django's, and has all tests below it."""
    return "django" in project.read(script) and all(test.startswith(script.removesuffix("manage.py")) for test in tests)


class _Ways:
    def __init__(self, project: Project, tests: list[str]) -> None:
        self._project, self._declared, self._tests = project, Declared(project), tests
        self._venv = environments.in_the_checkout(project.checkout)
        self._lock = next((name for name in _LOCKERS if name in project.paths and shutil.which(_tool_of(name))), "")
        has_config = any(path.rpartition("/")[2] in ("conftest.py", "pytest.ini") for path in project.paths)
        self.names_pytest = (
            has_config
            or any("pytest" in project.read(name) for name in _NAMING_PYTEST)
            or "pytest" in map(name_in, self._declared.needed)
        )
        scripts = sorted((path for path in project.paths if re.fullmatch(r"(\w[\w.-]*/)?manage\.py", path)), key=len)
        self.django_script = next((path for path in scripts if _runs_all(project, path, tests)), "")
        self._runner = self._own_runner() or _PYTEST

    def in_order(self) -> list[Part]:
        """A lock file of uv's is quick and exact. Else the user's environment is what their tests pass in."""
        installed, environment = self._locked() or self._own_venv(), self._venv or environments.on_the_path()
        if not environment:
            return [installed]
        has = environment.distributions
        has_runner = self._runner != _PYTEST or "pytest" in has
        has_all = not self._lock and all(name_in(text) in has for text in self._declared.needed if _applies(text))
        is_first = has_runner and self._lock != "uv.lock" and (self._venv or has_all)
        borrowed = self._borrowed(environment, has_runner)
        return [borrowed, installed] if is_first else [installed, borrowed]

    def tools(self, part: Part) -> list[str]:
        if part.is_borrowed:
            return []
        return [*filter(None, [_tool_of(self._lock)]), _OWN_PYTHON, ".venv/bin/pytest"]

    def _own_runner(self) -> str:
        """Python's arguments for a runner other than pytest."""
        project, declared = self._project, self._declared
        uses_pytest = "pytest-django" in map(name_in, declared.everything)
        if not uses_pytest and not any("pytest" in line for line in declared.test_commands):
            for found in filter(None, map(_OTHER_RUNNER.search, declared.test_commands)):
                if not found["script"] or found["script"].removeprefix("./") in project.paths:
                    return re.sub(r"\{posargs:?(.*?)\}|\$[({]\w+[)}]", r"\1", found[0]).strip()
        if self.django_script and not uses_pytest:
            return shlex.join([self.django_script, "test", "--noinput", *filter(None, [dirname(self.django_script)])])
        if self.names_pytest:
            return ""
        if script := next((path for path in ("runtests.py", "tests/runtests.py") if path in project.paths), ""):
            return script
        if not self._needs_unittest():
            return ""
        start = commonpath(map(dirname, self._tests))
        top = start
        while top and f"{top}/__init__.py" in project.paths:
            top = dirname(top)
        return f"-m unittest discover -s {shlex.quote(top)}" if top else "-m unittest discover"

    def _needs_unittest(self) -> bool:
        """Only if it would run every test. pytest runs its tests too, but finds none in a file such as `tests.py`."""
        texts = [(basename(path), self._project.read(path)) for path in self._tests[:_TESTS_SAMPLED]]
        with_tests = [(name, text) for name, text in texts if "def test" in text]
        if not with_tests or any(_OF_PYTEST.search(text) or not name.startswith("test") for name, text in with_tests):
            return False
        has_pytest = self._venv and "pytest" in self._venv.distributions
        return not has_pytest or not all(name.startswith("test_") for name, _ in with_tests)

    def _locked(self) -> Part | None:
        declared, relock = self._declared, _LOCKERS.get(self._lock, "")
        if not self._lock:
            return None
        has = self._venv.distributions if self._venv else {}
        extras = [name for name in self._wanted(declared.test_extras, declared.extras, has) if name in declared.extras]
        groups, test = self._wanted(declared.test_groups, declared.groups, has), f"{_OWN_PYTHON} {self._runner}"
        if self._lock == "uv.lock":
            members = ["--all-packages"] if declared.at("tool.uv.workspace") else []
            setup = shlex.join(
                ["uv", "sync", "--frozen", *members, *_flagged("--extra", extras), *_flagged("--group", groups)]
            )
            test = "uv run --no-sync pytest" if self._runner == _PYTEST else f"uv run --no-sync python {self._runner}"
        elif self._lock == "poetry.lock":
            groups += for_tests(declared.groups_of_tools)
            extras += for_tests({name: [] for name in declared.at("tool.poetry.extras")})
            setup = shlex.join(
                ["poetry", "install", "--no-interaction", *_flagged("--extras", extras), *_flagged("--with", groups)]
            )
        else:
            setup = "pdm sync"
        if self._runner == _PYTEST and 'name = "pytest"' not in self._project.read(self._lock):
            setup += f" && {_installing([*declared.test_requirements, 'pytest'])}"
        return Part(self._with_build_tools(setup), test, self._rebuild(), relock)

    def _wanted(self, for_the_tests: list[str], sets: dict[str, list[str]], has: Collection[str]) -> list[str]:
        """Also those that the user has installed."""
        installed = [name for name, listed in sets.items() if listed and all(name_in(text) in has for text in listed)]
        may_clash = bool(self._declared.at("tool.uv").get("conflicts"))
        return list(dict.fromkeys([*for_the_tests, *([] if may_clash else installed)]))

    def _own_venv(self) -> Part:
        declared = self._declared
        if declared.is_installable:
            own = ["-e", f".[{','.join(declared.test_extras)}]" if declared.test_extras else "."]
        else:
            own = [
                *declared.dependencies,
                *(text for name in declared.test_extras for text in declared.extras.get(name, ())),
            ]
        wanted = [*own, *_flagged("-r", declared.requirements_files)]
        wanted += [text for text in declared.test_requirements if name_in(text) != declared.name]
        wanted += ["pytest"] if self._runner == _PYTEST and "pytest" not in wanted else []
        making = "uv venv --quiet" if shutil.which("uv") else "python3 -m venv .venv"
        setup = f"{making} && {_installing(wanted)}" if wanted else making
        test = self._with_settings(f"{_OWN_PYTHON} {self._runner}")
        return Part(self._with_build_tools(setup), test, self._rebuild())

    def _borrowed(self, environment: Environment, has_runner: bool) -> Part:
        """What the user's checkout does not ask for is installed on top."""
        checkout, declared = self._project.checkout, self._declared
        python = f"{environment.python.parent.parent.name}/bin/python" if self._venv else _OWN_PYTHON
        users_own = Declared(Project(self._project.paths, reader_of(checkout), checkout)).everything
        added = [text for text in declared.everything if text not in users_own]
        rebuild = self._rebuild(python)
        building = rebuild and self._with_build_tools(_installing(_THE_PROJECT_ALONE, python), python)
        setup = " && ".join(filter(None, [_installing(added, python) if added else "", building]))
        if self._venv:
            test = f"{python} {self._runner}"
        else:
            test = "pytest" if self._runner == _PYTEST and shutil.which("pytest") else f"python3 {self._runner}"
        if self._venv and not has_runner and shutil.which("pytest"):
            test = "pytest"
        return Part(setup, self._with_settings(test), rebuild, _LOCKERS.get(self._lock, ""), is_borrowed=True)

    def _rebuild(self, python: str = _OWN_PYTHON) -> str:
        """Offline an installer has no cache, so set-up puts the build's own requirements aside for it."""
        if not (self._declared.builds_code and self._declared.is_installable):
            return ""
        variables = f'PYTHONPATH="$PWD/{_BUILD_TOOLS}" PATH="$PWD/{_BUILD_TOOLS}/bin:$PATH"'
        return f"{variables} {_installing(['--no-build-isolation', *_THE_PROJECT_ALONE], python)}"

    def _with_build_tools(self, setup: str, python: str = _OWN_PYTHON) -> str:
        tools = ["--target", _BUILD_TOOLS, *self._declared.build_requirements]
        return f"{setup} && {_installing(tools, python)}" if self._rebuild() else setup

    def _with_settings(self, test: str) -> str:
        """Django's, if only tox names them."""
        lines = [*self._declared.tox("setenv"), *self._declared.tox("set_env")]
        found = re.search(r"(?m)^DJANGO_SETTINGS_MODULE *= *([\w.]+)$", "\n".join(lines))
        return f"DJANGO_SETTINGS_MODULE={found[1]} {test}" if found else test


def _installing(words: list[str], python: str = _OWN_PYTHON) -> str:
    installer = (
        f"uv pip install --quiet --python {python}" if shutil.which("uv") else f"{python} -m pip install --quiet"
    )
    return f"{installer} {shlex.join(words)}"


def _tool_of(lock_file: str) -> str:
    return lock_file.removesuffix(".lock")


def _flagged(flag: str, values: list[str]) -> list[str]:
    return [word for value in dict.fromkeys(values) for word in (flag, value)]


def _applies(text: str) -> bool:
    """One with a condition may rightly be missing."""
    return bool((requirement := parsed(text)) and not requirement.marker)
