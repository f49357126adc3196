"""Which commands set a project up and run its tests, told from a commit's files."""

import json
import re
import shlex
import shutil
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from outrider.base.config.settings import LoopSettings
from outrider.base.text import decode
from outrider.checks.records import Commands

Read = Callable[[str], str]  # a path's text; "" if there is no such file

PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_INSTALLERS = {
    "pnpm-lock.yaml": ("pnpm", "install --frozen-lockfile"),
    "yarn.lock": ("yarn", "install --frozen-lockfile"),
    "package.json": ("npm", "install --no-save --no-audit --no-fund"),
}
# A detected set-up also serves a configured test command that has one of these words.
_SERVES = dict.fromkeys(("npm", "pnpm", "yarn"), r"npm|pnpm|yarn|npx|node|vitest|jest|mocha")


def reader_of(folder: Path) -> Read:
    return lambda path: decode(file.read_bytes()) if (file := folder / path).is_file() else ""


def commands_for(settings: LoopSettings, paths: Collection[str], read: Read, checkout: Path) -> Commands:
    """What is configured, and else what is detected. The test command is "" if there is neither."""
    found = list(detected(paths, read, checkout))
    test = settings.test.strip() or next((commands.test for commands in found if commands.test), "")
    if settings.setup is not None:
        return Commands(settings.setup.strip(), test)
    tools = {commands.setup.split()[0]: commands.setup for commands in found if commands.setup}
    fitting = [setup for tool, setup in tools.items() if re.search(rf"\b({_SERVES.get(tool, tool)})\b", test)]
    return Commands(" && ".join(fitting), test)


def package_script(read: Read, name: str) -> str:
    try:
        return str(json.loads(read("package.json"))["scripts"][name])
    except (ValueError, LookupError, TypeError):
        return ""


def detected(paths: Collection[str], read: Read, checkout: Path) -> Iterator[Commands]:
    has_python_tests = any(map(_PYTHON_TEST.search, paths))
    is_python = has_python_tests and any(name in paths for name in PYTHON_MANIFESTS)
    if is_python:
        yield _python(paths, checkout)
    if "go.mod" in paths:
        yield Commands("go mod download", "go test ./...")
    if "Cargo.toml" in paths:
        yield Commands("cargo fetch", "cargo test" + " --workspace" * ("[workspace]" in read("Cargo.toml")))
    if "package.json" in paths:
        tool, install = next(each for name, each in _INSTALLERS.items() if name in paths)
        script = package_script(read, "test")
        has_packages = re.search(r'(?i)dependencies"|"workspaces"', read("package.json"))
        has_tests = script and "no test specified" not in script
        yield Commands(f"{tool} {install}" if has_packages else "", f"{tool} test" if has_tests else "")
    if has_python_tests and not is_python:
        yield _python(paths, checkout)


def _python(paths: Collection[str], checkout: Path) -> Commands:
    if "uv.lock" in paths and shutil.which("uv"):
        return Commands("uv sync --frozen", "uv run --no-sync pytest")
    # The user's environment lends its packages. The project's own code comes from the worktree all the same.
    for python in (checkout / name / "bin/python" for name in (".venv", "venv")):
        if python.exists():
            return Commands("", f"{shlex.quote(str(python))} -m pytest")
    if "poetry.lock" in paths and shutil.which("poetry"):
        return Commands("poetry install --no-interaction", "poetry run pytest")
    return Commands("", "pytest" if shutil.which("pytest") else "python3 -m pytest")
