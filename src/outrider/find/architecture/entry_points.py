"""Where a repository's programs start, and what its packages offer first."""

import re
from collections.abc import Iterator
from itertools import islice
from posixpath import dirname, join, normpath
from typing import Any, NamedTuple

import msgspec

from outrider.base.secrets import masked
from outrider.base.text import shorten
from outrider.find.architecture.components import ASIDE
from outrider.index.facts import CALLABLE_KINDS, Definition
from outrider.index.graph.dialects import family_of
from outrider.index.roles import File
from outrider.index.snapshot import Snapshot

_MOST_READ = 40  # files of one kind
_SUFFIXES = ("", ".ts", ".tsx", ".js", ".jsx", ".mjs", "/index.ts", "/index.tsx", "/index.js")
_CONTAINER = r"(?i)(?:^|/)[\w.-]*(?:Docker|Container)file[\w.-]*$"
_PYTHON_TARGET = re.compile(r"([\w-]+)[\"']? *= *[\"']?([\w.]+):([\w.]+)")
_CONVENTIONS = (
    (r"__main__\.py", "is run by `python -m`"),
    (r"(?:wsgi|asgi)\.py", "is loaded by the web server"),
    (r"urls\.py", "maps URLs to Django's views"),
    (r"manage\.py", "runs Django's commands"),
    (r"(?:public/|web/)?index\.php", "takes the web server's requests"),
    (r"config/routes\.rb", "maps URLs to Rails' controllers"),
    (r"config\.ru", "is loaded by Rack"),
    (r"routes/(?:web|api)\.php", "maps URLs to Laravel's controllers"),
    (r"app/layout\.[jt]sx?|pages/_app\.[jt]sx?", "wraps every page of Next.js"),
    (r"src/hooks\.server\.[jt]s|src/routes/\+layout\.svelte", "wraps every route of SvelteKit"),
    (r"Program\.cs", "starts the .NET program"),
)
_LIBRARY_ROOT = r"^(?:(?:src/|lib/)?[^/]+/__init__\.py|(?:.*/)?src/lib\.rs|lib/[^/]+\.(?:rb|ex))$"


class EntryPoint(NamedTuple):
    path: str
    line: int
    how: str  # follows the path in a sentence
    is_code: bool = True  # else it only names a command


def entry_points(index: Snapshot, paths: list[str]) -> list[EntryPoint]:
    """Programs before libraries, and each file once."""
    finder = _Finder(index, paths)
    programs = [*finder.declared(), *finder.main_functions(), *finder.pages(), *finder.conventional()]
    found = [*programs, *finder.packages(), *([] if programs else finder.library_roots()), *finder.commands()]
    first: dict[str, EntryPoint] = {}
    for entry in found:
        first.setdefault(entry.path, entry)
    return list(first.values())


def _is_main(file: File, definition: Definition) -> bool:
    if definition.kind not in CALLABLE_KINDS or definition.name != ("Main" if file.language == "csharp" else "main"):
        return False
    if file.language == "rust":
        return file.path.endswith("main.rs") or "/bin/" in file.path
    return not definition.owner or family_of(file.language) in ("jvm", "csharp")


class _Finder:
    def __init__(self, index: Snapshot, paths: list[str]) -> None:
        self._index = index
        # PHP's front controller lies among the public files.
        own = (path for path in paths if not ASIDE.search(path) or path.endswith("/index.php"))
        own = (path for path in own if index.files[path].role != "example")
        self._paths = sorted(own, key=lambda path: (path.count("/"), path))
        self._source = {path for path in self._paths if index.files[path].role == "source"}

    def declared(self) -> Iterator[EntryPoint]:
        """The commands that manifests install or start."""
        for path, package in self._packages():
            commands = package.get("bin")
            for name, target in (commands if isinstance(commands, dict) else {package.get("name"): commands}).items():
                yield from self._file(path, target, f"is the command `{name}` ({path})")
            scripts = package.get("scripts")
            if isinstance(scripts, dict) and isinstance(start := scripts.get("start"), str):
                for other in re.findall(r"\brun ([\w:-]+)", start):
                    start += f" {scripts.get(other, '')}"
                for word in start.split():
                    yield from self._file(path, word, f"is run by the script `start` ({path})", suffixes=("",))
        for path in self._named(r"(?:^|/)(?:pyproject\.toml|setup\.cfg|setup\.py)$"):
            for name, module, function in self._python_commands(path)[:3]:
                yield from self._module(module, function, f"is the command `{name}` ({path})")

    def main_functions(self) -> Iterator[EntryPoint]:
        """The shallowest first. Those that lie much deeper are generators and other tools."""
        index = self._index
        paths = sorted(self._source.intersection([*index.defining("main"), *index.defining("Main")]))
        paths.sort(key=lambda path: path.count("/"))
        found = [
            EntryPoint(path, definition.line, f"has {definition.name}()")
            for path in paths[:_MOST_READ]
            for definition in index.outline(path).definitions
            if _is_main(index.files[path], definition)
        ]
        yield from (entry for entry in found if entry.path.count("/") <= max(2, found[0].path.count("/") + 1))

    def pages(self) -> Iterator[EntryPoint]:
        for path in self._named(r"^(?:[^/]+/){0,2}index\.html$"):
            for tag in re.findall(r"<script\b[^<>]*\bmodule\b[^<>]*>", self._index.source(path)):
                for target in re.findall(r"""\bsrc=["']/?([^"']+)""", tag):
                    yield from self._file(path, target, f"is loaded by {path}")

    def conventional(self) -> Iterator[EntryPoint]:
        for pattern, how in _CONVENTIONS:
            named = self._named(rf"^(?:[^/]+/){{0,2}}(?:{pattern})$")
            yield from (EntryPoint(path, 1, how) for path in named[:1])

    def commands(self) -> Iterator[EntryPoint]:
        """What a process file or else a container runs: the file, where the command names one."""
        commands = (self._command(path) for path in (*self._named(r"^Procfile$"), *self._named(_CONTAINER)))
        for path, line, command in islice(filter(None, commands), 1):
            how = f"is run by {path}:{line}"
            named = [entry for word in command.split() for entry in self._file("", word.lstrip("/"), how, ("",))]
            for module, function in re.findall(r"\b([A-Za-z_][\w.]*):([A-Za-z_]\w*)", command):
                named += self._module(module, function, how)
            yield from named or [EntryPoint(path, line, f"runs `{shorten(command, 80)}`", is_code=False)]

    def _command(self, path: str) -> tuple[str, int, str] | None:
        """Of the last stage. CMD gives the arguments of ENTRYPOINT."""
        said: dict[str, tuple[int, str]] = {}
        for line, text in enumerate(self._index.lines(path), 1):
            if found := re.match(r"(FROM|ENTRYPOINT|CMD|WEB:) *(.*)", masked(text), re.IGNORECASE):
                words = " ".join(re.findall(r"[^\s\[\]\",\\]+", found[2]))
                said = {} if found[1].upper() == "FROM" else said | {found[1].upper(): (line, words)}
        given = [said[keyword] for keyword in ("WEB:", "ENTRYPOINT", "CMD") if said.get(keyword, (0, ""))[1]]
        return (path, given[0][0], " ".join(words for _, words in given)) if given else None

    def packages(self) -> list[EntryPoint]:
        """What the published npm packages export; the one that imports the most first."""
        found = []
        for path, package in self._packages():
            how = f"is what the package `{package.get('name')}` exports"
            # What a manifest names is often built from the source, and not in the repository.
            targets = (package.get("source"), package.get("module"), package.get("main"), "src/index", "index")
            if package.get("name") and not package.get("private"):
                found += [entry for target in targets for entry in self._file(path, target, how)][:1]
        return sorted(found, key=lambda entry: -len(self._index.outline(entry.path).imports))[:2]

    def library_roots(self) -> list[EntryPoint]:
        roots = [path for path in self._named(_LIBRARY_ROOT) if path in self._source]
        return [EntryPoint(path, 1, "is the library's root") for path in roots if self._index.outline(path).imports][:2]

    def _named(self, pattern: str) -> list[str]:
        return list(filter(re.compile(pattern).search, self._paths))[:_MOST_READ]

    def _packages(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for path in self._named(r"(?:^|/)package\.json$"):
            try:
                yield path, msgspec.json.decode(self._index.source(path).removeprefix("\ufeff"), type=dict[str, Any])
            except msgspec.DecodeError:
                continue

    def _python_commands(self, path: str) -> list[tuple[str, str, str]]:
        text = self._index.source(path)
        sections = re.findall(r"(?:^\[(?:project|tool\.poetry)\.scripts\]|console_scripts\W*)([^\[\]]*)", text, re.M)
        return _PYTHON_TARGET.findall("\n".join(sections))

    def _file(self, beside: str, target: object, how: str, suffixes: tuple[str, ...] = _SUFFIXES) -> list[EntryPoint]:
        paths = (normpath(join(dirname(beside), f"{target}{suffix}")) for suffix in suffixes)
        return [EntryPoint(path, 1, how) for path in paths if target and path in self._source][:1]

    def _module(self, module: str, function: str, how: str) -> Iterator[EntryPoint]:
        stem = module.replace(".", "/")
        endings = (f"/{stem}.py", f"/{stem}/__init__.py")
        for path in [path for path in self._paths if path in self._source and f"/{path}".endswith(endings)][:1]:
            definitions = self._index.outline(path).definitions
            yield EntryPoint(path, next((found.line for found in definitions if found.name == function), 1), how)
