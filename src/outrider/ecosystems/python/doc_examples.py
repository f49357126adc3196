"""Examples after `>>>`, in docstrings and in Markdown or reST."""

import json
import re
import shlex
from collections.abc import Iterator
from functools import partial

from outrider.base.wording import series
from outrider.ecosystems.hunting import Examples, Mismatch, Unsupported
from outrider.ecosystems.protocol import Project, Site
from outrider.ecosystems.python.commands import TEST_FILE
from outrider.ecosystems.python.origins import interpreter_for
from outrider.ecosystems.python.scripting import reported_in, script

_PAGES = (".md", ".rst")
# What is not the project's, or tells of other versions of it.
_LEFT_OUT = re.compile(
    r"(?i)(^|/)(\.[^/]+|tests?|_?vendor(ed)?|third[_-]?party|node_modules|site-packages)/|(^|/)(setup|__main__)\.py$"
    r"|(change(s|log)|history|news|whats_?-?new|release|upgrad|migrat|deprecat).*\.(md|rst)$"
)
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py")
_RUNS_DOCSTRINGS = re.compile(r"--doctest-modules|--xdoctest|\bDocTestSuite\b|\bSybil\b")
_RUNS_PAGES = re.compile(r"--doctest-(glob|rst)|\bDocFileSuite\b|\bSybil\b")
_LONGEST_LIST = 100_000  # it must fit in one argument


def examples(site: Site) -> Examples | None:
    project, endings = site.project, _not_run_by_the_suite(site)
    paths = (path for path in sorted(project.paths) if path.endswith(endings) and not _LEFT_OUT.search(path))
    files = [path for path in paths if not TEST_FILE.search(path) and ">>> " in project.read(path)]
    if not files:
        return None
    if len(listed := shlex.quote(json.dumps(files))) > _LONGEST_LIST:
        raise Unsupported("it has too many files with examples")
    python = interpreter_for(site)
    return Examples(f"{python} -c {script('run_examples')} {listed}", partial(_mismatches, project, python))


def _not_run_by_the_suite(site: Site) -> tuple[str, ...]:
    """The endings of such files."""
    steering = [*_SETTINGS, *filter(TEST_FILE.search, site.project.paths)] if site.part.test else []
    said = "\n".join([site.part.test, *map(site.project.read, steering)])
    return (*(() if _RUNS_DOCSTRINGS.search(said) else (".py",)), *(() if _RUNS_PAGES.search(said) else _PAGES))


def _mismatches(project: Project, python: str, output: str) -> Iterator[Mismatch]:
    has_reached_the_project, unloadable = False, []
    in_src = "PYTHONPATH=src:$PYTHONPATH " if any(path.startswith("src/") for path in project.paths) else ""
    for record in reported_in(output):
        if record["outrider"] == "mismatch" and record["path"] in project.paths:
            command = f"{in_src}{python} -c {shlex.quote(record['alone'])}"
            yield Mismatch(record["path"], record["line"], record["source"], record["stated"], record["got"], command)
        elif record["outrider"] == "unloadable":
            unloadable.append(record["path"])
        has_reached_the_project |= record["outrider"] == "reached"
    if unloadable:
        raise Unsupported(f"some examples in {series(unloadable)} were left out, as an import fails here")
    if not has_reached_the_project:
        raise Unsupported("none of its examples runs its code without a set-up that they don't show")
