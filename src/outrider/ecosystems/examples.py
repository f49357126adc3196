"""Having a script run the examples in some files, and reading what it reports."""

import json
import re
import shlex
from collections.abc import Iterator
from functools import partial

from outrider.base.wording import series
from outrider.ecosystems.hunting import Examples, Mismatch, Unsupported
from outrider.ecosystems.protocol import Project
from outrider.ecosystems.scripting import reported_in

# What is not the project's, or tells of other versions of it.
_LEFT_OUT = re.compile(
    r"(?i)(^|/)(\.[^/]+|tests?|_?vendor(ed)?|third[_-]?party|node_modules|site-packages)/"
    r"|(change(s|log)|history|news|whats[_-]?new|release|upgrad|migrat|deprecat).*\.(md|rst)$"
)
_LONGEST_LIST = 100_000  # it must fit in one argument


def files_with(mark: re.Pattern[str], endings: tuple[str, ...], project: Project) -> list[str]:
    paths = (path for path in sorted(project.paths) if path.endswith(endings) and not _LEFT_OUT.search(path))
    return [path for path in paths if mark.search(project.read(path))]


def examples_in(files: list[str], running: str, interpreter: str) -> Examples | None:
    """`running` starts the script. `interpreter` gets the options and the program with which that repeats one."""
    if len(listed := shlex.quote(json.dumps(files))) > _LONGEST_LIST:
        raise Unsupported("it has too many files with examples")
    return Examples(f"{running} {listed}", partial(_mismatches, files, interpreter)) if files else None


def _quoted(program: str) -> str:
    """Double quotes are easier to read around code with single ones, where the shell takes all in them as text."""
    return f'"{program}"' if set('"$`\\!').isdisjoint(program) else shlex.quote(program)


def _mismatches(files: list[str], interpreter: str, output: str) -> Iterator[Mismatch]:
    records = list(reported_in(output))
    for record in records:
        if record["outrider"] == "mismatch" and record["path"] in files:
            command = f"{interpreter} {shlex.join(record['options'])} {_quoted(record['alone'])}"
            yield Mismatch(record["path"], record["line"], record["source"], record["stated"], record["got"], command)
    if unloadable := [record["path"] for record in records if record["outrider"] == "unloadable"]:
        raise Unsupported(f"some examples in {series(unloadable)} were left out, as an import fails here")
    if not any(record["outrider"] == "reached" for record in records):
        raise Unsupported("each of its examples lacks a set-up, or may depend on the machine")
