"""What a project's ruff, flake8 and pylint settings turn off. Nothing that they turn on is taken over."""

import configparser
import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from outrider.base.globs import matcher
from outrider.base.limits import load_toml
from outrider.discover.inquiry import Code
from outrider.researchers.codebase_signals.sites import prefixes_above, source_if_any

Table = dict[str, Any]

_PLACES = {
    "ruff": {".ruff.toml": "", "ruff.toml": "", "pyproject.toml": "tool.ruff"},
    "flake8": {".flake8": "flake8", "setup.cfg": "flake8", "tox.ini": "flake8", "pyproject.toml": "tool.flake8"},
    "pylint": {
        ".pylintrc": "messages_control",
        "pylintrc": "messages_control",
        "pyproject.toml": "tool.pylint.messages_control",
    },
    "project": {"pyproject.toml": "project"},
}
_OLDEST, _USUAL, _NEWEST = 7, 13, 14  # minor versions of Python 3


class _Settings(NamedTuple):
    folder: str
    table: Table

    def words(self, key: str) -> list[str]:
        return [*_words(self.table.get(key)), *_words(self.table.get(f"extend_{key}"))]

    def covers(self, glob: str, path: str) -> bool:
        inside = path.removeprefix(self.folder)
        # In both linters a star crosses slashes.
        return bool(glob) and (matcher(glob)(inside) or fnmatchcase(inside, glob) or fnmatchcase(f"./{inside}", glob))

    def ignored_in(self, path: str) -> Iterator[str]:
        for key in ("per_file_ignores", "extend_per_file_ignores"):
            for glob, selectors in _per_file(self.table.get(key)):
                if self.covers(glob.removeprefix("!"), path) != glob.startswith("!"):
                    yield from selectors


class LintConfig:
    """For each linter, the nearest file above a path decides."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self.unreadable: set[str] = set()
        self._in_folder: Callable[[str, str], _Settings | None] = cache(self._load)
        self._document: Callable[[str], Table] = cache(self._parse)

    def target_version(self, path: str) -> str:
        stated = re.fullmatch(r"py3(\d\d?)", str(self._nearest("ruff", path).table.get("target_version")))
        required = re.search(r"[>~=]=\s*3\.(\d\d?)", str(self._nearest("project", path).table.get("requires_python")))
        found = stated or required
        return f"py3{min(max(int(found[1]), _OLDEST), _NEWEST) if found else _USUAL}"

    def is_builtin(self, path: str, name: str) -> bool:
        return any(name in self._nearest(linter, path).words("builtins") for linter in ("ruff", "flake8"))

    def turns_off(self, path: str, code: str, pylint_names: frozenset[str]) -> bool:
        for settings in (self._nearest("ruff", path), self._nearest("flake8", path)):
            if (
                _closeness(code, settings.words("ignore")) >= max(1, _closeness(code, settings.words("select")))
                or _closeness(code, list(settings.ignored_in(path)))
                or any(settings.covers(glob, path) for glob in settings.words("exclude"))
            ):
                return True
        return not pylint_names.isdisjoint(self._nearest("pylint", path).words("disable"))

    def _nearest(self, linter: str, path: str) -> _Settings:
        found = (self._in_folder(linter, folder) for folder in prefixes_above(path))
        return next(filter(None, found), _Settings("", {}))

    def _load(self, linter: str, folder: str) -> _Settings | None:
        for name, section in _PLACES[linter].items():
            if (table := _section(self._document(folder + name), section)) is not None:
                return _Settings(folder, self._extended(folder + name, table, depth=5))
        return None

    def _extended(self, path: str, table: Table, depth: int) -> Table:
        """With ruff's `lint` table lifted, and what it takes from the file that it extends."""
        lint = _section(table, "lint") or {}
        table = table | lint | {"exclude": [*_words(table.get("exclude")), *_words(lint.get("exclude"))]}
        if not depth or not isinstance(table.get("extend"), str):
            return table
        other = posixpath.normpath(posixpath.join(posixpath.dirname(path), table["extend"]))
        base = _section(self._document(other), "tool.ruff" if other.endswith("pyproject.toml") else "")
        base = self._extended(other, base or {}, depth - 1)
        added = ("ignore", "extend_ignore", "exclude", "extend_exclude")
        return base | table | {key: [*_words(base.get(key)), *_words(table.get(key))] for key in added}

    def _parse(self, path: str) -> Table:
        if path not in self._code.index.files:
            return {}
        source = source_if_any(self._code, path)
        try:
            if path.endswith(".toml"):
                return load_toml(source) or {"lint": {}}  # an empty file still hides those above it
            parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#", ";"))
            parser.read_string(source)
            return {name: dict(parser[name]) for name in parser.sections()}
        except (ValueError, configparser.Error, RecursionError):
            self.unreadable.add(path)
            return {}


def _section(document: Table, dotted: str) -> Table | None:
    """The table at a dotted name, with `_` for the `-` and spaces in its keys."""
    found: object = document or None
    for step in [*filter(None, dotted.split(".")), ""]:
        if not isinstance(found, dict):
            return None
        table = {re.sub("[- ]", "_", key.lower()): value for key, value in found.items()}
        found = table.get(step)
    return table


def _words(value: object) -> list[str]:
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _per_file(value: object) -> Iterator[tuple[str, list[str]]]:
    """From ruff's table, or from flake8's text: `a.py, b.py: F821,E501 c.py: B`."""
    if isinstance(value, dict):
        yield from ((glob, _words(selectors)) for glob, selectors in value.items())
        return
    globs: list[str] = []
    after_codes = False
    for word in _words(" ".join(_words(value)).replace(":", " ")):
        if is_code := bool(re.fullmatch(r"[A-Z]+\d*", word)):
            yield from ((glob, [word]) for glob in globs)
        else:
            globs = [word] if after_codes else [*globs, word]
        after_codes = is_code


def _closeness(code: str, selectors: list[str]) -> int:
    """How exactly the best selector names this code; 0 if none does. `A` is a linter apart from `ASYNC`."""
    linter = code.rstrip("0123456789")
    fitting = (
        selector
        for selector in selectors
        if code.startswith(selector) and (selector.startswith(linter) or selector == "PL")
    )
    return max((1 + len(selector) for selector in fitting), default=int("ALL" in selectors))
