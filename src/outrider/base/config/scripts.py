"""The files of a repository that its config's commands run. Trust in a command ends when one of them changes.

Any file that a command names may be its script. The exceptions are the files that are handed to a known test runner or
checker, and the data that is handed to a script.
"""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from outrider.base.command_lines import paths_in_word, simple_commands
from outrider.base.config.reading import Table

_CHECKERS = {
    "pytest", "py.test", "unittest", "mypy", "pyright", "ruff", "flake8", "pylint", "black", "isort", "bandit",
    "py_compile", "compileall", "doctest", "jest", "vitest", "mocha", "ava", "playwright", "eslint", "prettier",
    "biome", "tsc", "stylelint", "gofmt", "golangci-lint", "rustfmt", "rspec", "rubocop", "phpunit", "shellcheck",
    "bats", "pip", "pip3", "grep", "diff",
}  # fmt: skip
_CHECKING_SUBCOMMANDS = {
    ("go", "test"), ("go", "vet"), ("node", "--test"), ("node", "--check"), ("deno", "test"), ("bun", "test"),
}  # fmt: skip
# After these, a checker's name is only a package or an environment: `uv run --with pytest tool.py`.
_OPTIONS_THAT_NAME = {"--with", "--from", "--group", "--extra", "--package", "-p", "--name", "-n"}
_SCRIPT_SUFFIXES = {".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".go"}
# A variable or a command's output at the start of a path is taken for the root: `$PWD/run.sh`, `$(pwd)/run.sh`.
_ROOT_VARIABLE = re.compile(r"^\$(?:\w+|\{[^}]*\})/")
_SUBSTITUTED_ROOT = re.compile(r"(?:\$\([^()]*\)|`[^`]*`)/")
_DEEPEST_SHELL = 4


def scripts_in(settings: Table, root: Path) -> list[Path]:
    """Those that exist in this work tree."""
    programs = [*settings.get("agents", {}).values(), *settings.get("researchers", {}).values()]
    loop, qa, style = (settings.get(section, {}) for section in ("loop", "qa", "style"))
    lines = [
        loop.get("setup"),
        loop.get("test"),
        *loop.get("lint", ()),
        style.get("command"),
        style.get("test"),
        *qa.get("required", ()),
        *qa.get("optional", ()),
        settings.get("notify", {}).get("command"),
    ]
    commands = [program.get("command", ()) for program in programs] + [[style.get("browser", "")]]
    found = [script for words in commands for script in _ScriptFinder(root, root).command(words)]
    found += [script for line in lines if line for script in _ScriptFinder(root, root).shell(line)]
    return sorted(set(found))


class _ScriptFinder:
    def __init__(self, root: Path, folder: Path, depth: int = 0) -> None:
        self._root, self._depth = root, depth
        self._folders = [folder]  # all that a `cd` may have led to

    def shell(self, line: str) -> Iterator[Path]:
        for words in simple_commands(_SUBSTITUTED_ROOT.sub("./", line)):
            if words[0] in ("cd", "pushd"):
                self._folders += [self._folders[-1] / _ROOT_VARIABLE.sub("", word) for word in words[1:2]]
            else:
                yield from self.command(words)

    def command(self, words: Sequence[str]) -> Iterator[Path]:
        has_script = False
        for previous, word in zip(["", *words], words, strict=False):
            files = self._files(word, is_module=previous == "-m")
            scripts = [file for file in files if not has_script or _looks_like_code(file)]
            yield from scripts
            if _starts_a_check(previous, word):
                return
            # An option's file, as in `node --env-file .env main`, may come before the script.
            if scripts and not previous.startswith("-") and "=" not in word:
                has_script = True
            if not files and len(word.split()) > 1 and self._depth < _DEEPEST_SHELL:  # as after `sh -c`
                yield from _ScriptFinder(self._root, self._folders[-1], self._depth + 1).shell(word)

    def _files(self, word: str, is_module: bool) -> list[Path]:
        name = _ROOT_VARIABLE.sub("", word)
        if is_module:
            name = name.replace(".", "/")
        spellings = {name, f"{name}/__main__.py", *paths_in_word(word)}
        if is_module:
            spellings |= {f"{name}.py", f"src/{name}.py", f"src/{name}/__main__.py"}
        elif "/" in name:
            spellings |= {f"{name}.js", f"{name}/index.js", f"{name}/main.go"}
        paths = set()
        for folder in {self._folders[0], self._folders[-1]}:
            paths |= {Path(os.path.normpath(folder / spelling)) for spelling in spellings}
            if "*" in name and ".." not in name and not os.path.isabs(name):
                paths |= {Path(os.path.normpath(folder / match)) for match in glob.glob(name, root_dir=folder)}
        return [path for path in paths if path.is_relative_to(self._root) and os.path.isfile(path)]


def _starts_a_check(previous: str, word: str) -> bool:
    if (os.path.basename(previous), word) in _CHECKING_SUBCOMMANDS:
        return True
    return os.path.basename(word) in _CHECKERS and previous not in _OPTIONS_THAT_NAME and "=" not in word


def _looks_like_code(file: Path) -> bool:
    return file.suffix.lower() in _SCRIPT_SUFFIXES or not file.suffix or os.access(file, os.X_OK)
