"""Having pytest, unittest and Django's runner name each test, and run only some."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

from outrider.ecosystems.case_lines import cases_in
from outrider.ecosystems.paths import folders_above
from outrider.ecosystems.protocol import Reporting, TestCall

_ARGUMENTS = r"""(?:'[^']*'|"[^"]*"|(?!\d+[<>]| -- )[^;&|<>()#`\n'"])*"""
_PYTEST_CALL = re.compile(rf"(?P<installing>\b(?:install|add) {_ARGUMENTS})|(?<![\w.=-])pytest(?![\w./=-]){_ARGUMENTS}")
_UNITTEST_CALL = re.compile(r"\bunittest\b|(?:manage\.py|django(?:-admin)?) test\b|run_?tests\.py")
_LONGEST_OPTIONS = 40_000  # they must fit in one variable
_HOOK = Path(__file__).with_name("unittest_hook.py.txt")


def ask_for_report(call: TestCall) -> Reporting:
    # One broken file must not hide all other tests.
    options = f"--junitxml={shlex.quote(str(call.junit_file))} --continue-on-collection-errors --maxfail=0"
    names_pytest = any(not found["installing"] for found in _PYTEST_CALL.finditer(call.command))
    choosing = _choosing(call)
    # Where pytest can be seen they come last, and so overrule the command's own.
    command = _PYTEST_CALL.sub(
        lambda found: found[0] if found["installing"] else f"{found[0]} {options} ", call.command
    )
    # Through a variable they reach it behind any wrapper.
    variables = {"PYTEST_ADDOPTS": f"{call.environment.get('PYTEST_ADDOPTS', '')} {options} {choosing}".strip()}
    variables["TOX_OVERRIDE"] = "testenv.pass_env+=PYTEST_ADDOPTS"
    if names_pytest and not _UNITTEST_CALL.search(call.command):
        return Reporting(command, variables, is_partial=bool(choosing))
    if not any(path.endswith(".py") for path in call.project.paths):
        return Reporting(command, variables)
    (hook := call.scratch / "unittest").mkdir()
    shutil.copyfile(_HOOK, hook / "sitecustomize.py")
    wanted = {"files": [str(call.folder / file) for file in call.only.files], "names": call.only.names}
    (hook / "only.json").write_text(json.dumps(wanted), "utf-8")
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(hook), call.environment.get("PYTHONPATH")]))
    return Reporting(command, variables, lambda lines: cases_in(hook / "cases"), bool(call.only.files))


def _choosing(call: TestCall) -> str:
    """All else is ignored. To name the files would also run one that the whole suite leaves out."""
    if not call.only.files:
        return ""
    on_the_way = {folder for file in call.only.files for folder in folders_above(file)}
    others = set()
    for path in call.project.paths:
        if path not in call.only.files and path.endswith((".py", ".rst", ".txt", ".md", ".ipynb")):
            away = [folder for folder in folders_above(path) if folder not in on_the_way]
            if away:
                others.add(f"--ignore-glob={away[-1]}/*")
            elif not path.endswith(("__init__.py", "conftest.py")):
                others.add(f"--ignore={path}")
    names = call.only.names
    by_name = ["-k", " or ".join(names)] if names and all(map(str.isidentifier, names)) else []
    options = shlex.join([*sorted(others), *by_name])
    return options if len(options) < _LONGEST_OPTIONS else shlex.join(by_name)
