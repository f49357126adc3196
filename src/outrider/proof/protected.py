"""What a change may not touch: whatever decides how changes are checked, or runs by itself on the user's machine."""

import configparser
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from outrider.agents.providers.table import repository_files_pattern
from outrider.base.config.settings import Settings
from outrider.base.globs import matcher
from outrider.base.text import decode
from outrider.ecosystems.files import paths_ending_in, without_new_tests
from outrider.ecosystems.records import Commands
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.disk_files import ROUND_SPEC
from outrider.index.roles import role
from outrider.workbench.parts import owner_of

_OF_CI = (
    r"\.(github/(workflows|actions)|ci|circleci|buildkite|woodpecker|gitlab|forgejo|gitea)/.*|ci/.*"
    r"|\.(gitlab-ci|travis|drone|cirrus|woodpecker|appveyor)\.ya?ml|(azure|bitbucket)-pipelines\.ya?ml|appveyor\.yml"
    r"|jenkinsfile|codeowners"
)
_OF_TOOLS = (
    r"\.(cursor|husky|githooks|vscode)/.*|agents\.md|\.mcp\.json|\.envrc|\.git(attributes|modules)|\.?lefthook\.ya?ml"
)
_WHOLE_FILES = {
    "CI configuration": paths_ending_in([_OF_CI]),
    "test configuration": paths_ending_in(
        ["^(gnu)?makefile|^justfile", *(ecosystem.test_configuration for ecosystem in ECOSYSTEMS)]
    ),
    "lint configuration": paths_ending_in(
        [r"\.pre-commit-config\.ya?ml", *(ecosystem.lint_configuration for ecosystem in ECOSYSTEMS)]
    ),
    "Outrider's own configuration": paths_ending_in([r"\.(outrider|autospec)(/.*)?"]),
    "instructions or hooks for tools": paths_ending_in([_OF_TOOLS, repository_files_pattern()]),
}
_GUARDED_PARTS = {name: parts for ecosystem in ECOSYSTEMS for name, parts in ecosystem.guarded_parts.items()}


class Protection:
    def __init__(self, settings: Settings, commands: Commands) -> None:
        self._projects, self._untested = (*commands.projects, *commands.untested), commands.untested
        self._allowed = [matcher(allow_change) for allow_change in settings.loop.allow_changes]
        programs = [agent.command for agent in settings.agents.values()]
        programs += [researcher.command for researcher in settings.researchers.values()]
        said = [
            commands.setup,
            commands.test,
            *(settings.loop.lint or ()),
            *settings.qa.required,
            *settings.qa.optional,
        ]
        words = re.findall(r"[\w./@+-]+", " ".join([*said, *(word for program in programs for word in program[:2])]))
        self._run = {word.removeprefix("./") for word in words if _may_be_a_script(word.removeprefix("./"), said)}

    def objection(self, path: str, old: bytes, new: bytes) -> str:
        if any(matches(path) for matches in self._allowed):
            return ""
        if ROUND_SPEC.fullmatch(path):
            return "it is a round's spec, whose boxes only Outrider ticks"
        if what := next((what for what, pattern in _WHOLE_FILES.items() if pattern.search(path)), ""):
            return f"it is {what}"
        if path in self._run:
            return "a configured command runs it"
        holding = (part for part in self._projects if part.is_about(path))
        owner = owner_of(path, self._projects) or max(holding, key=lambda part: len(part.folder), default=None)
        if owner and owner in self._untested and role(path) in ("source", "test"):
            return f"the tests of its project, {owner.title}, can't be run here"
        name, old_text = path.rpartition("/")[2].lower(), decode(old)
        before, after = _sections(name, old_text), _sections(name, without_new_tests(path, old_text, decode(new)))
        changed = [key for key in dict.fromkeys([*before, *after]) if before.get(key) != after.get(key)]
        return f"it changes how the checks run ({', '.join(changed)})" if changed else ""


def _may_be_a_script(word: str, commands: Iterable[str]) -> bool:
    """Not what a checker is only pointed at, as in `mypy app.py` or `pytest tests/test_app.py`."""
    starts = r"(^|[;&|(]\s*|\b(?:sh|bash|python[\d.]*|node|run|ruby|perl|source|-[cf]|--config)\s+(?:-\w+\s+)*)"
    is_argument = any(word in command for command in commands)
    is_run = any(re.search(rf"{starts}(\./)?{re.escape(word)}(\s|$)", command) for command in commands)
    return (is_run or not is_argument) and not (role(word) == "test" and not re.search(r"\.sh$|run", word))


def _sections(name: str, text: str) -> dict[str, Any]:
    parts = next((parts for pattern, parts in _GUARDED_PARTS.items() if fnmatchcase(name, pattern)), None)
    try:
        return parts(text) if parts else {}
    except (ValueError, SyntaxError, RecursionError, configparser.Error):
        return {"it can't be parsed": text}
