"""Whether a project uses a tool, with which options, and on which files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from posixpath import basename, join, normpath
from typing import NamedTuple

from outrider.base.globs import matcher
from outrider.ecosystems.calls import Call, calls_in, may_have_calls
from outrider.ecosystems.paths import folders_above
from outrider.ecosystems.protocol import Project

# After one of these, a tool's name is only a package, an environment or a text.
_NO_RUN = {"install", "add", "i", "remove", "rm", "uninstall", "update", "echo", "printf", "which", "grep", "make"}
_OPTIONS_THAT_NAME = {"--with", "--from", "--group", "--only-group", "--extra", "--package", "-p", "-e", "-s", "-v"}
_NO_CHECK = {"--version", "--help", "--exit-zero"}


class Use(NamedTuple):
    """How a project uses one tool."""

    calls: tuple[Call, ...]  # each with only the words that follow the tool's name
    options: tuple[str, ...]  # of the first call: those that say what the standard is
    targets: tuple[str, ...]  # the files, folders and globs that the calls name
    covers: Callable[[str], bool]


class Practice:
    """Of the project in one folder."""

    def __init__(self, project: Project, folder: str, above: "Practice | None" = None) -> None:
        self.project, self.folder, self._above = project, folder, above

    def has(self, name: str) -> bool:
        """Whether a file's path matches this pattern."""
        return any(map(re.compile(name).fullmatch, self.project.paths))

    def has_here_or_above(self, name: str) -> bool:
        return self.has(name) or bool(self._above and self._above.has_here_or_above(name))

    def calls(self, names: str, from_above: bool = False) -> list[Call]:
        """`names` are the ways to start one tool, such as `ruff check|hook:ruff`."""
        folders = [self.folder, *(folders_above(self.folder) if from_above else ())]
        found = (_after(name.split(), call) for call in self._all_calls for name in names.split("|"))
        return [call for call in found if call and call.folder in folders]

    def use(self, names: str, files: str, is_configured: bool = False, flags: str = "", valued: str = "") -> Use | None:
        """None unless the tool `is_configured` or called. `files` is a pattern for the end of the paths that it reads.

        Only the options that match `flags`, or `valued` if they take a value, are kept, so none that rewrites files is.
        """
        calls = self.calls(names)
        if not calls and not is_configured:
            return None
        is_readable = re.compile(rf"(?:{files})\Z").search
        readable = list(filter(is_readable, self.project.paths))
        parsed = [_split(call.words, flags, valued) for call in calls]
        targets = [[word for word in words if any(map(_glob(word), readable))] for _, words in parsed]
        scopes = [self._scope(call, own) for call, own in zip(calls, targets, strict=True)]
        scopes = scopes or [self._scope(call, []) for call in self.calls(names, from_above=True) if call.is_a_hook]

        def covers(path: str) -> bool:
            return bool(is_readable(path)) and (not scopes or any(takes(path) for takes in scopes))

        options = parsed[0][0] if parsed else ()
        return Use(tuple(calls), tuple(options), tuple(next(filter(None, targets), ())), covers)

    @cached_property
    def _all_calls(self) -> list[Call]:
        paths = sorted(filter(may_have_calls, self.project.paths))
        own = [call for path in paths for call in calls_in(self.folder, path, self.project.read(path))]
        return own + (self._above._all_calls if self._above else [])

    def _scope(self, call: Call, targets: Sequence[str]) -> Callable[[str], bool]:
        globs = [_glob(target) for target in targets]

        def takes(path: str) -> bool:
            whole = join(self.folder, path)
            if not all(matches(pattern, whole) for pattern in call.only):
                return False
            if any(matches(pattern, whole) for pattern in call.never):
                return False
            return not globs or any(glob(path) for glob in globs)

        return takes


def matches(pattern: str, path: str) -> bool:
    """For a regular expression of the repository's, which may be faulty."""
    with suppress(re.error):
        return bool(re.search(pattern, path))
    return False


def options_in(words: Sequence[str], flags: str = "", valued: str = "") -> list[str]:
    return _split(words, flags, valued)[0]


def without(excluded: Iterable[Callable[[str], bool]], covers: Callable[[str], bool]) -> Callable[[str], bool]:
    tests = list(excluded)
    return lambda path: covers(path) and not any(is_excluded(path) for is_excluded in tests)


def _after(name: list[str], call: Call) -> Call | None:
    """The call with the words that follow this name; None if it does not run that. `+toolchain` is moved behind."""
    words = [word for word in call.words if not word.startswith("+")]
    toolchains = [word for word in call.words if word.startswith("+")]
    for at, word in enumerate(words):
        program = word if ":" in word else re.sub(r"@.*", "", basename(word))
        is_only_named = at and words[at - 1] in _OPTIONS_THAT_NAME
        if [program, *words[at + 1 : at + len(name)]] == name and not is_only_named:
            rest = words[at + len(name) :]
            return call._replace(words=(*toolchains, *rest)) if _NO_CHECK.isdisjoint(rest) else None
        if word in _NO_RUN:
            break
    return None


def _split(words: Sequence[str], flags: str, valued: str) -> tuple[list[str], list[str]]:
    """The options that are kept, and the words that are no options."""
    options, others, rest = list[str](), list[str](), iter(words)
    for word in rest:
        name, has_value, _ = word.partition("=")
        if word and re.fullmatch(flags, word):
            options.append(word)
        elif name and re.fullmatch(valued, name):
            option = [word] if has_value else [word, next(rest, "$")]
            options += [] if "$" in "".join(option) else option  # only the caller knows a variable's value
        elif word and not word.startswith("-"):
            others.append(word)
    return options, others


def _glob(target: str) -> Callable[[str], bool]:
    """From the project's folder, as a shell or a tool would read it."""
    globs = [matcher(f"./{normpath(glob)}") for glob in _expanded(re.sub(r"^\{\w+:(.*)\}$", r"\1", target))]
    return lambda path: any(glob(path) for glob in globs)


def _expanded(glob: str) -> Iterator[str]:
    """The first pair of braces only, so that their number can't multiply."""
    if found := re.search(r"\{([^{}]*,[^{}]*)\}", glob):
        rest = re.sub(r"\{[^{}]*\}", "*", glob[found.end() :])
        yield from (f"{glob[: found.start()]}{choice}{rest}" for choice in found[1].split(","))
    else:
        yield glob
