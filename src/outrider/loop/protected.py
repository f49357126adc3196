"""What a change may not touch: whatever decides how changes are checked, or runs by itself on the user's machine."""

import ast
import configparser
import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from outrider.base.config.settings import Settings
from outrider.base.globs import matcher
from outrider.base.limits import load_toml
from outrider.base.text import decode
from outrider.checks.records import Commands
from outrider.index.disk_files import ROUND_SPEC
from outrider.index.roles import role

_WHOLE = {
    "CI configuration": r"\.(github/(workflows|actions)|ci|circleci|buildkite|woodpecker|gitlab|forgejo|gitea)/.*|ci/.*"
    r"|\.(gitlab-ci|travis|drone|cirrus|woodpecker|appveyor)\.ya?ml|(azure|bitbucket)-pipelines\.ya?ml|appveyor\.yml"
    r"|jenkinsfile|codeowners",
    "test configuration": r"\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc"
    r"|(site|user)customize\.py|[^/]*\.(pth|(dist|egg)-info/.*)|^(src/)?(_?pytest|pluggy|unittest)(\.py|/.*)"
    r"|(jest|vitest?|ava|karma|playwright)\.(config|conf|workspace|setup)\.[^/]+"
    r"|setuptests\.\w+|\.(mocharc|nycrc|c8rc)[^/]*|\.cargo/config(\.toml)?|nextest\.toml|rust-toolchain(\.toml)?|go\.work"
    r"|^(gnu)?makefile|^justfile|\.(npm|yarn)rc(\.yml)?|node_modules(/.*)?|\.venv(/.*)?",
    "lint configuration": r"\.?(ruff\.toml|mypy\.ini|pylintrc|clippy\.toml|rustfmt\.toml)|\.flake8|pyrightconfig\.json"
    r"|\.eslint(rc|ignore)[^/]*|eslint\.config\.\w+|biome\.jsonc?|\.golangci\.\w+|\.pre-commit-config\.ya?ml",
    "Outrider's own configuration": r"\.(outrider|autospec)(/.*)?",
    "instructions or hooks for tools": r"(agents|claude|gemini)\.md"
    r"|\.(claude|codex|gemini|opencode|cursor|husky|githooks|vscode)/.*"
    r"|\.mcp\.json|opencode\.jsonc?|\.envrc|\.git(attributes|modules)|\.?lefthook\.ya?ml",
}
_PATTERNS = {what: re.compile(rf"(?:^|/)(?:{pattern})$", re.IGNORECASE) for what, pattern in _WHOLE.items()}
_SECTIONS = {
    "pyproject.toml": "tool.pytest tool.coverage tool.tox tool.nox tool.ruff tool.mypy tool.pyright "
    "tool.pylint tool.flake8 tool.hatch.envs tool.poe tool.pdm.scripts "
    "project.entry-points.pytest11 tool.poetry.plugins.pytest11",
    "cargo.toml": "test lints profile.test lib.test lib.doctest lib.harness package.autotests workspace.lints "
    "workspace.members workspace.exclude workspace.default-members",
    "package.json": "scripts jest vitest mocha ava nyc c8 eslintConfig xo husky lint-staged",
}
_INI_SECTION = re.compile(r"tool:pytest|pytest|flake8|mypy|coverage:|tox:|testenv|pylint|options\.entry_points")
_STEERING = re.compile(r"\bpytest_\w+\(|\bautouse\b")


class Protection:
    def __init__(self, settings: Settings, commands: Commands) -> None:
        self._allowed = [matcher(allow_change) for allow_change in settings.loop.allow_changes]
        programs = [agent.command for agent in settings.agents.values()]
        programs += [researcher.command for researcher in settings.researchers.values()]
        said = [commands.setup, commands.test, *settings.qa.required, *settings.qa.optional]
        words = re.findall(r"[\w./@+-]+", " ".join([*said, *(word for program in programs for word in program[:2])]))
        self._run = {word.removeprefix("./") for word in words if _may_be_a_script(word.removeprefix("./"), said)}

    def objection(self, path: str, old: bytes, new: bytes) -> str:
        if any(matches(path) for matches in self._allowed):
            return ""
        if ROUND_SPEC.fullmatch(path):
            return "it is a round's spec, whose boxes only Outrider ticks"
        if what := next((what for what, pattern in _PATTERNS.items() if pattern.search(path)), ""):
            return f"it is {what}"
        if path in self._run:
            return "a configured command runs it"
        name = path.rpartition("/")[2].lower()
        before, after = _sections(name, old), _sections(name, new)
        changed = [key for key in dict.fromkeys([*before, *after]) if before.get(key) != after.get(key)]
        return f"it changes how the checks run ({', '.join(changed)})" if changed else ""


def _may_be_a_script(word: str, commands: Iterable[str]) -> bool:
    """Not what a checker is only pointed at, as in `mypy app.py` or `pytest tests/test_app.py`."""
    starts = r"(^|[;&|(]\s*|\b(?:sh|bash|python[\d.]*|node|run|ruby|perl|source|-[cf]|--config)\s+(?:-\w+\s+)*)"
    is_argument = any(word in command for command in commands)
    is_run = any(re.search(rf"{starts}(\./)?{re.escape(word)}(\s|$)", command) for command in commands)
    return (is_run or not is_argument) and not (role(word) == "test" and not re.search(r"\.sh$|run", word))


def _sections(name: str, data: bytes) -> dict[str, Any]:
    readers: dict[str, Callable[[str], dict[str, Any]]] = {
        "pyproject.toml": lambda text: _picked(load_toml(text), _SECTIONS[name]),
        "cargo.toml": lambda text: _picked(load_toml(text), _SECTIONS[name]),
        "package.json": lambda text: _picked(json.loads(text or "{}"), _SECTIONS[name]),
        "setup.cfg": _ini_sections,
        "conftest.py": _conftest_hooks,
    }
    try:
        return readers[name](decode(data)) if name in readers else {}
    except (ValueError, SyntaxError, RecursionError, configparser.Error):
        return {"it can't be parsed": data}


def _picked(table: Any, keys: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key in keys.split():
        value = table
        for step in key.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        found |= {} if value is None else {key: value}
    return found


def _ini_sections(text: str) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections() if _INI_SECTION.match(name)}


def _conftest_hooks(text: str) -> dict[str, Any]:
    """All that acts on tests which do not ask for it. Plain fixtures, helpers and constants are test code."""
    statements = [ast.unparse(stmt) for stmt in ast.parse(text).body if not _is_passive(stmt)]
    return {"hooks, autouse fixtures or statements that run at import": statements} if statements else {}


def _is_passive(node: ast.stmt) -> bool:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return not _STEERING.search(ast.unparse(node))
    if isinstance(node, ast.Import | ast.ImportFrom):
        return not any(
            re.match(r"pytest_|\*", alias.asname or alias.name)
            for alias in node.names
            if isinstance(node, ast.ImportFrom)
        )
    if isinstance(node, ast.Assign):
        return all(isinstance(expr, ast.Name) and expr.id.isupper() for expr in node.targets)
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
