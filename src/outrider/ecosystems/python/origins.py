"""Having the tests import the project from the worktree, wherever the user's environment has it installed."""

import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from outrider.base.command_lines import words_in
from outrider.ecosystems.protocol import Places, Project, Site, reader_of
from outrider.ecosystems.python import environments
from outrider.ecosystems.python.commands import MANIFESTS
from outrider.ecosystems.python.declared import Declared
from outrider.ecosystems.python.environments import Environment
from outrider.ecosystems.records import Part

_NO_PACKAGE = re.compile(r"tests?|examples?|docs?|fixtures|node_modules|vendor|venv|env|\..*")
_MAPPING = re.compile(r"'([\w.]+)': '(/[^']+)'")  # as setuptools writes an editable install that is no plain folder
_FINDING = """
import importlib.util, os, sys
worktree, checkout, *names = sys.argv[1:]
for name in names:
    origin = getattr(importlib.util.find_spec(name), "origin", None) or worktree
    own = origin.replace(checkout, worktree, 1)
    if not (own.startswith(worktree) and os.path.exists(own) and os.path.samefile(origin, own)):
        sys.exit("Python imports %s from %s, and not from the code under test." % (name, origin))
"""


def environment_of(part: Part, places: Places) -> Environment | None:
    """The one in which the part's tests run, if that is known."""
    for word in words_in(part.test):
        if word.startswith("/") and re.fullmatch(r"python[\d.]*|pytest", Path(word).name) and Path(word).is_file():
            return environments.behind(Path(word))
    if part.is_borrowed:
        return environments.users_environment(places.checkout / part.folder)
    return environments.in_the_checkout(places.worktree / part.folder)


def interpreter_for(site: Site) -> str:
    """That of the project's tests, as a word for the shell."""
    if own := environments.in_the_checkout(site.folder):
        return str(own.python.relative_to(site.folder))
    environment = environment_of(site.part, site.places)
    return shlex.quote(str(environment.python)) if environment else "python3"


def import_roots(places: Places) -> list[Path]:
    """On PYTHONPATH they come before any install."""
    worktree, own = places.worktree, places.parts[0].folder if places.parts else ""
    manifests = (path for depth in ("*", "*/*") for name in MANIFESTS for path in worktree.glob(f"{depth}/{name}"))
    roots: list[Path] = []
    for project in dict.fromkeys([worktree / own, worktree, *sorted(manifest.parent for manifest in manifests)]):
        is_a_package = project != worktree and (project / "__init__.py").exists()  # with a module that is called setup
        if not is_a_package and not any(map(_NO_PACKAGE.fullmatch, project.relative_to(worktree).parts)):
            roots += filter(_holds_packages, (project / name for name in ("src", "lib", "python")))
            roots.append(project)
    for part in places.parts:
        if environment := environment_of(part, places):
            installed = _installed(environment, part, places).items()
            roots += [code.parent for name, code in installed if code and code.stem == name]
    return list(dict.fromkeys(roots))


def check_of_origin(part: Part, places: Places) -> str:
    if not (environment := environment_of(part, places)) or not (names := _installed(environment, part, places)):
        return ""
    laid_over = environments.in_the_checkout(places.worktree / part.folder) if part.is_borrowed else None
    python = (laid_over or environment).python
    return shlex.join([str(python), "-c", _FINDING, str(places.worktree), str(places.checkout), *names])


def _installed(environment: Environment, part: Part, places: Places) -> dict[str, Path | None]:
    """The project's top modules that the environment has, each with its place in the worktree if that is known."""
    checkout, worktree = places.checkout, places.worktree
    found: dict[str, Path | None] = {}
    for name, project in _copied_modules(environment, part, places):
        patterns = [f"{depth}{name}{ending}" for depth in ("", "*/", "*/*/") for ending in ("/__init__.py", ".py")]
        files = (file for pattern in patterns for file in project.glob(pattern))
        if file := next(
            (file for file in files if not _NO_PACKAGE.fullmatch(file.relative_to(worktree).parts[0])), None
        ):
            found[name] = file.parent if file.name == "__init__.py" else file
    for name, place in _editable_modules(environment):
        if place.is_relative_to(checkout) and not place.is_relative_to(environment.python.parent.parent):
            counterpart = worktree / place.relative_to(checkout)
            if counterpart.is_dir() or counterpart.with_suffix(".py").is_file():
                found[name] = counterpart
    return found


def _editable_modules(environment: Environment) -> Iterator[tuple[str, Path]]:
    for _, text in environment.files("__editable__*.py"):
        yield from ((name, Path(place)) for name, place in _MAPPING.findall(text) if "." not in name)
    for _, text in environment.files("*.pth"):
        for folder in (Path(line) for line in text.splitlines() if line.startswith("/")):
            packages = (file.parent for file in folder.glob("*/__init__.py"))
            yield from ((package.name, package) for package in packages if not _NO_PACKAGE.fullmatch(package.name))


def _copied_modules(environment: Environment, part: Part, places: Places) -> Iterator[tuple[str, Path]]:
    """As `pip install .` leaves them, of any project in the repository. Each comes with its project's folder."""
    own = Declared(Project((), reader_of(places.worktree / part.folder), places.checkout)).name
    for name, metadata in environment.distributions.items():
        read = reader_of(metadata)
        source = re.search(r'"url": *"file://([^"]+)"', read("direct_url.json"))
        folder = places.in_the_worktree(unquote(source[1]))[0] if source else None
        if not (folder and folder.is_relative_to(places.worktree)):
            folder = places.worktree / part.folder if name == own else None
        if folder:
            modules = set(re.findall(r"(?m)^([A-Za-z]\w*)(?:/__init__)?\.py,", read("RECORD")))
            yield from ((module, folder) for module in sorted(modules))


def _holds_packages(folder: Path) -> bool:
    """Not if it is one itself, or would hide a module of the standard library."""
    modules = {file.stem for file in folder.glob("*.py")}
    return not modules & {"__init__", *sys.stdlib_module_names} and any(folder.rglob("*.py"))
