"""The commands that a repository runs on itself: in its CI, its task runners' files and its pre-commit config."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from posixpath import basename, dirname, join, normpath
from typing import Any, NamedTuple

from outrider.base.command_lines import simple_commands
from outrider.base.limits import require_small_yaml
from outrider.ecosystems.sections import ini_of, table_of, texts_in, value_at

_CI = re.compile(
    r"(\.(github|gitea|forgejo)/workflows/[^/]+|\.circleci/config|\.(gitlab-ci|travis)|azure-pipelines|\.?lefthook)"
    r"\.ya?ml"
)
_SCRIPT = re.compile(r"(?i)(gnu)?makefile|justfile|(scripts?|bin|\.?ci)/(lint|format|fmt|check|typecheck|run)(\.sh)?")
_KEYS_OF_COMMANDS = ("run", "script", "command", "commands", "cmd", "cmds")
_TASKS_IN_PYPROJECT = ("tool.poe.tasks", "tool.pdm.scripts", "tool.taskipy.tasks")
_SUFFIXES_OF_TYPES = {"python": "py", "javascript": "[cm]?js", "markdown": "md", "yaml": "ya?ml", "rust": "rs"}


class Call(NamedTuple):
    """The first word of a pre-commit hook is `hook:ID`, and that of a GitHub action `action:OWNER/NAME`."""

    words: tuple[str, ...]
    folder: str = ""  # where it is run
    only: tuple[str, ...] = ()  # a hook gets the paths that match all of these patterns
    never: tuple[str, ...] = ()  # and none of these
    version: str = ""  # of a hook's repository

    @property
    def is_a_hook(self) -> bool:
        return bool(self.only)


def calls_in(folder: str, path: str, text: str) -> Iterator[Call]:
    """Those of one file, whose `path` is from `folder`. One that can't be parsed has none."""
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        if path == ".pre-commit-config.yaml":
            yield from _hooks(_yaml(text))
        elif _CI.fullmatch(path):
            yield from _steps(_yaml(text), folder)
        else:
            for script in _scripts(path, text):
                yield from _commands(script, folder)


def may_have_calls(path: str) -> bool:
    named = (".pre-commit-config.yaml", "package.json", "composer.json", "tox.ini", "noxfile.py", "pyproject.toml")
    return path in named or bool(_CI.fullmatch(path) or _SCRIPT.fullmatch(path))


def _scripts(path: str, text: str) -> Iterator[str]:
    if path.endswith(".json"):
        yield from texts_in(json.loads(text).get("scripts"))
    elif path == "tox.ini":
        yield from (section.get("commands", "") for section in ini_of(text).values())
    elif path == "noxfile.py":
        for arguments in re.findall(r"\.run\(([^()]*)", text):
            yield " ".join(re.findall(r"""["']([^"'\s]+)["']""", arguments))
    elif path == "pyproject.toml":
        table = table_of(text)
        environments = value_at(table, "tool.hatch.envs") or {}
        yield from texts_in([value_at(table, key) for key in _TASKS_IN_PYPROJECT])
        yield from texts_in([value_at(environment, "scripts") for environment in environments.values()])
    elif basename(path).lower().endswith("file"):  # only the indented lines of a Makefile are commands
        yield from re.findall(r"(?m)^[\t ]+[@-]*(.+)", text.replace("\\\n", " "))
    else:
        yield text


def _commands(script: str, folder: str) -> Iterator[Call]:
    """Also those whose output is used in quotes, as in `test -z "$(gofmt -l .)"`."""
    for words in simple_commands(re.sub(r'"\$+(\([^"]*\))"', r"\1", script)):
        if words[0] == "cd" and words[1:]:
            folder = _inside(folder, words[1])
        else:
            yield Call(tuple(words), folder)


def _steps(value: Any, folder: str) -> Iterator[Call]:
    if isinstance(value, list):
        for inner in value:
            yield from _steps(inner, folder)
    elif isinstance(value, dict):
        places = (value_at(value, f"{key}working-directory") for key in ("", "with.", "defaults.run."))
        if place := next(filter(None, places), ""):
            folder = _inside("", str(place))
        if isinstance(action := value.get("uses"), str):
            given = texts_in([value_at(value, f"with.{key}") for key in ("command", "args", "options", "src")])
            yield from _commands(" ".join([f"action:{action.partition('@')[0]}", *given]), folder)
        for key, inner in value.items():
            if key in _KEYS_OF_COMMANDS and not isinstance(inner, dict):
                for script in texts_in(inner):
                    yield from _commands(script, folder)
            elif key != "with":
                yield from _steps(inner, folder)


def _hooks(config: Any) -> Iterator[Call]:
    for repository in config.get("repos", ()):
        for hook in repository.get("hooks", ()):
            if hook.get("stages") == ["manual"]:
                continue
            start = next(simple_commands(hook.get("entry", "")), [f"hook:{hook.get('id')}"])
            only = [str(config.get("files", "")), str(hook.get("files", ""))]
            if types := set(hook.get("types_or") or hook.get("types") or ()) - {"file", "text"}:
                only.append(rf"\.({'|'.join(_SUFFIXES_OF_TYPES.get(name) or re.escape(name) for name in types)})$")
            never = tuple(str(table["exclude"]) for table in (config, hook) if table.get("exclude"))
            words = (*start, *map(str, hook.get("args", ())))
            yield Call(words, "", tuple(only), never, str(repository.get("rev", "")))


def _inside(folder: str, step: str) -> str:
    """A folder that a variable names is taken for the one at hand."""
    return folder if "$" in step else dirname(normpath(join(folder, step, "_")))


def _yaml(text: str) -> Any:
    import yaml  # slow to import

    try:
        require_small_yaml(text)
        return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError:
        return None
