"""One fix in each usual kind of Python project, with no config, real installers and real runners, confined."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UV = os.environ.get("UV") or shutil.which("uv")
pytestmark = [pytest.mark.system, pytest.mark.skipif(not UV, reason="needs uv")]

# What installers need to reach their package index.
INSTALLERS = {
    name: value
    for name, value in os.environ.items()
    if re.fullmatch(r"(?i)(UV|PIP)_\w*INDEX\w*|SSL_CERT_\w+|REQUESTS_CA_BUNDLE|\w+_PROXY", name)
}
TITLE = "add subtracts"
PROJECT = '[project]\nname = "calc"\nversion = "1"\nrequires-python = ">=3.11"\n'
SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
IGNORED = ".venv\n__pycache__\n*.egg-info\n_version.py\n*.so\nbuild\n.pdm-python\n"
BUG, MENDED = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
EDITABLE = "uv venv -q && uv pip install -q -e . pytest"


def for_pytest(name, b, needs=""):
    return f"{needs}from calc import add\n\n\ndef test_{name}():\n    assert add(2, {b}) == {2 + b}\n"


def for_unittest(name, b):
    body = f"    def test_{name}(self):\n        self.assertEqual(add(2, {b}), {2 + b})\n"
    return f"import unittest\nfrom calc import add\n\n\nclass Add(unittest.TestCase):\n{body}"


SRC = {"src/calc/__init__.py": BUG, "tests/test_old.py": for_pytest("zero", 0, "import six\n")}
PLAIN_SRC = SRC | {"tests/test_old.py": for_pytest("zero", 0)}
NEW_TEST, FIX = {"tests/test_new.py": for_pytest("three", 3)}, {"src/calc/__init__.py": MENDED}
EXTENSION = """#include <Python.h>
static PyObject *add(PyObject *self, PyObject *args) {
    int a, b;
    return PyArg_ParseTuple(args, "ii", &a, &b) ? PyLong_FromLong(a - b) : NULL;
}
static PyMethodDef methods[] = {{"add", add, METH_VARARGS, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", NULL, -1, methods};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""


@pytest.fixture
def project(calc, bubblewrap, sealed, monkeypatch):
    """Gives a function from files, and what their user then types, to a workshop with no test command."""
    (sealed / "bin/uv").symlink_to(UV)
    (sealed / "bin/python3").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setenv("PATH", f"{sealed}/bin:{sealed}/home/.local/bin:/usr/bin:/bin")
    monkeypatch.setenv("OUTRIDER_AGENTS", "worker")
    for name, value in INSTALLERS.items():
        monkeypatch.setenv(name, value)

    def make(files, typed="true", test=NEW_TEST, fix=FIX, **roles):
        calc.repo.git("rm", "-rq", ".")
        calc.repo.write({".gitignore": IGNORED, **files}).commit()
        done = subprocess.run(["sh", "-ec", typed], cwd=calc.repo.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        calc.repo.git("add", "-A")
        calc.repo.git("commit", "-q", "--allow-empty", "-m", "Prepare")
        return calc.set(test=None).agent(solutions={TITLE: {"test": test, "implement": fix}}, **roles)

    return make


def proof_of_the_fix(calc):
    calc.run("fix", TITLE)
    proof = calc.status()["issues"][0]["proof"]
    assert ([test.endswith("::test_three") for test in proof["tests"]], proof["counts"]) == ([True], {"passed": 2})
    return proof


DECLARED = {
    "uv group": (
        {"pyproject.toml": f'{PROJECT}{SETUPTOOLS}[dependency-groups]\ntest = ["pytest", "six"]\n'},
        "uv lock -q",
    ),
    "uv extra": (
        {"pyproject.toml": f'{PROJECT}optional-dependencies.tests = ["pytest", "six"]\n{SETUPTOOLS}'},
        "uv lock -q",
    ),
    "poetry": (
        {"pyproject.toml": f'{PROJECT}[tool.poetry.group.test.dependencies]\npytest = "*"\nsix = "*"\n'},
        "uv tool install -q poetry && poetry lock -q",
    ),
    "pdm": (
        {"pyproject.toml": f'{PROJECT}[dependency-groups]\ntest = ["pytest", "six"]\n'},
        "uv tool install -q pdm --with 'hishel<2' && pdm lock -q && rm -rf .venv",
    ),
    "hatch": (
        {"pyproject.toml": f'{PROJECT}{SETUPTOOLS}[tool.hatch.envs.default]\ndependencies = ["pytest", "six"]\n'},
        "true",
    ),
    "tox": (
        {
            "pyproject.toml": PROJECT + SETUPTOOLS,
            "tox.ini": "[testenv]\r\ndeps =\r\n  pytest\r\n  six\r\ncommands = pytest\r\n",
        },
        "true",
    ),
    "requirements": (
        {"requirements.txt": "\ufeffsix\n", "requirements-dev.txt": "-r requirements.txt\npytest\n"},
        "true",
    ),
    "a plain venv": ({"pyproject.toml": PROJECT + SETUPTOOLS}, f"{EDITABLE} six"),
}


@pytest.mark.parametrize("kind", DECLARED)
def test_the_tests_get_what_the_project_declares_or_its_user_has_installed(project, kind):
    files, typed = DECLARED[kind]
    proof_of_the_fix(project(SRC | files, typed))


def test_a_failure_is_plain_text_where_the_project_forces_colours(project):
    manifest = PROJECT + SETUPTOOLS + '[tool.pytest.ini_options]\naddopts = "--color=yes"\n'
    test = "from calc import add\n\n\ndef test_three():\n    assert f'{add(2, 3)} apples' == '5 apples'\n"
    proof = proof_of_the_fix(project(PLAIN_SRC | {"pyproject.toml": manifest}, EDITABLE, {"tests/test_new.py": test}))
    assert "- 5 apples" in str(proof) and "[0m" not in str(proof)


def test_a_generated_version_file_is_there(project):
    manifest = '[project]\nname = "calc"\ndynamic = ["version"]\n' + SETUPTOOLS.replace('"]', '", "setuptools-scm"]', 1)
    manifest += '[tool.setuptools_scm]\nversion_file = "src/calc/_version.py"\n'
    version = "from ._version import __version__\n"
    files = PLAIN_SRC | {"pyproject.toml": manifest, "src/calc/__init__.py": version + BUG}
    proof_of_the_fix(project(files, f"git tag v1.0 && {EDITABLE}", fix={"src/calc/__init__.py": version + MENDED}))


def test_an_extension_is_built_from_the_change(project):
    setup = (
        "from setuptools import Extension, setup\nsetup(ext_modules=[Extension('calc.fast', ['src/calc/fast.c'])])\n"
    )
    files = PLAIN_SRC | {"pyproject.toml": PROJECT + SETUPTOOLS, "setup.py": setup}
    files |= {"src/calc/__init__.py": "from calc.fast import add\n", "src/calc/fast.c": EXTENSION}
    proof_of_the_fix(project(files, EDITABLE, fix={"src/calc/fast.c": EXTENSION.replace("a - b", "a + b")}))


def test_unittest_needs_no_pytest(project):
    files = {
        "pyproject.toml": PROJECT,
        "calc.py": BUG,
        "tests/__init__.py": "",
        "tests/test_old.py": for_unittest("zero", 0),
    }
    calc = project(files, "uv venv -q", {"tests/test_new.py": for_unittest("three", 3)}, {"calc.py": MENDED})
    assert "unittest" in proof_of_the_fix(calc)["command"]


def test_djangos_own_runner_is_used(project):
    files = {
        "requirements.txt": "django\n",
        "calc.py": BUG,
        "shop/__init__.py": "",
        "shop/tests.py": for_unittest("zero", 0),
    }
    typed = "uv venv -q && uv pip install -q django && .venv/bin/django-admin startproject config ."
    calc = project(files, typed, {"shop/test_new.py": for_unittest("three", 3)}, {"calc.py": MENDED})
    assert "manage.py test" in proof_of_the_fix(calc)["command"]


@pytest.mark.parametrize("install", [EDITABLE, "uv venv -q && uv pip install -q . pytest"])
def test_a_package_outside_src_is_imported_from_the_worktree(project, install):
    files = PLAIN_SRC | {
        "pyproject.toml": f'{PROJECT}{SETUPTOOLS}[tool.setuptools.packages.find]\nwhere = ["src", "backend"]\n',
        "backend/api/__init__.py": "TWO = 2\n",
        "tests/test_api.py": "import api\n\n\ndef test_two():\n    assert api.TWO == 2\n",
    }
    calc = project(files, install, fix=FIX | {"backend/api/__init__.py": "TWO = 3\n"})
    assert "newly fail: tests.test_api::test_two" in calc.run("fix", TITLE, status=1).stderr


def test_a_changed_manifest_is_locked_again_and_installed(project):
    manifest = f'{PROJECT}dependencies = []\n{SETUPTOOLS}[dependency-groups]\ndev = ["pytest"]\n'
    wishes = [manifest.replace("[]", f'["{wish}"]') for wish in ("six>=999", "six")]
    code = f"import six\n{MENDED}"
    implement = f"write('pyproject.toml', {wishes!r}[asked() - 1])\nwrite('src/calc/__init__.py', {code!r})"
    calc = project(PLAIN_SRC | {"pyproject.toml": manifest}, "uv lock -q", implement=implement)
    proof_of_the_fix(calc)
    assert "can't be locked" in calc.agents.calls("implement")[1]["prompt"]
    assert 'name = "six"' in calc.show("uv.lock")
    assert "Lock file uv.lock" in calc.agents.calls("review")[-1]["prompt"]


def test_a_module_that_the_install_generates_is_generated_from_the_change(project):
    setup = (
        "from setuptools import setup\nopen('src/calc/made.py', 'w').write(open('src/calc/add.txt').read())\nsetup()\n"
    )
    files = PLAIN_SRC | {"pyproject.toml": PROJECT + SETUPTOOLS, "setup.py": setup, ".gitignore": f"{IGNORED}made.py\n"}
    files |= {"src/calc/__init__.py": "from calc.made import add\n", "src/calc/add.txt": BUG}
    proof_of_the_fix(project(files, fix={"src/calc/add.txt": MENDED}))


def test_a_path_dependency_is_imported_from_the_worktree_and_not_from_its_copy(project):
    manifest = PROJECT.replace("calc", "app") + 'dependencies = ["calc"]\n[dependency-groups]\ndev = ["pytest"]\n'
    files = {
        "pyproject.toml": f'{manifest}[tool.uv.sources]\ncalc = {{ path = "libs/python/core" }}\n',
        "libs/python/core/pyproject.toml": PROJECT + SETUPTOOLS,
        "libs/python/core/calc/__init__.py": BUG,
        "tests/test_old.py": for_pytest("zero", 0),
    }
    proof_of_the_fix(project(files, "uv lock -q", fix={"libs/python/core/calc/__init__.py": MENDED}))
