"""Examples after `>>>`, in docstrings and in Markdown or reST."""

import re
from posixpath import basename

from outrider.ecosystems.examples import examples_in, files_with
from outrider.ecosystems.hunting import Examples
from outrider.ecosystems.protocol import Site
from outrider.ecosystems.python.commands import TEST_FILE
from outrider.ecosystems.python.origins import interpreter_for
from outrider.ecosystems.scripting import script

_PROMPT = re.compile(r"(?m)^[ \t]*>>> ")
_PAGES, _PROGRAMS = (".md", ".rst"), ("setup.py", "__main__.py")
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py")
_RUNS_DOCSTRINGS = re.compile(r"--doctest-modules|--xdoctest|\bDocTestSuite\b|\bSybil\b")
_RUNS_PAGES = re.compile(r"--doctest-(glob|rst)|\bDocFileSuite\b|\bSybil\b")


def examples(site: Site) -> Examples | None:
    found = files_with(_PROMPT, _not_run_by_the_suite(site), site.project)
    files = [path for path in found if not TEST_FILE.search(path) and basename(path) not in _PROGRAMS]
    python = interpreter_for(site)
    is_in_src = not site.part.setup and any(path.startswith("src/") for path in site.project.paths)
    by_hand = f"PYTHONPATH=src:$PYTHONPATH {python}" if is_in_src else python
    return examples_in(files, f"{python} -c {script('run_examples.py')}", by_hand)


def _not_run_by_the_suite(site: Site) -> tuple[str, ...]:
    """The endings of such files."""
    steering = [*_SETTINGS, *filter(TEST_FILE.search, site.project.paths)] if site.part.test else []
    said = "\n".join([site.part.test, *map(site.project.read, steering)])
    return (*(() if _RUNS_DOCSTRINGS.search(said) else (".py",)), *(() if _RUNS_PAGES.search(said) else _PAGES))
