"""Who depends on a function, and whether a test does."""

import re
from collections.abc import Iterator

from outrider.researchers.hunt.leads.functions import Function
from outrider.researchers.hunt.leads.project import Hint, Project, saturating

_PRIVATE = re.compile(r"\b(?:private|fileprivate|internal|defp|local)\b")
_PRIVATE_PATH = re.compile(r"(^|/)(internal/|_[^_])")
_FEWEST_CALLERS = 2


def central(project: Project) -> Iterator[Hint]:
    for function in project.calls_of:
        if (callers := _caller_count(project, function)) >= _FEWEST_CALLERS:
            strength = saturating(callers, 5) * saturating(len(function.bare), 5)
            yield Hint(function, strength, f"{callers} functions call it.")


def untested(project: Project) -> Iterator[Hint]:
    """No test names it, nor anything that leads to it. Without any tests, that tells nothing."""
    if not project.words_in_tests:
        return
    reached = _reached_by_tests(project)
    for function in project.functions:
        if function.name and function not in reached:
            reason = "No test names it or a function that leads to it: try its plainest use first."
            yield Hint(function, saturating(len(function.bare), 10), reason)


def reach(project: Project, function: Function) -> float:
    callers = saturating(_caller_count(project, function), 4)
    importers = saturating(project.code.graph.importer_count(function.path), 5)
    return 0.35 * _is_public(function) + 0.2 * (function in project.in_docs) + 0.3 * callers + 0.15 * importers


def _reached_by_tests(project: Project) -> set[Function]:
    """By names alone, and so generously: a call through an interface or a table has no edge in the graph."""
    words = set(project.words_in_tests)
    reached: set[Function] = set()
    while found := [function for function in project.functions if function not in reached and _is_in(function, words)]:
        reached.update(found)
        words.update(*(function.words for function in found))
    return reached


def _is_in(function: Function, words: set[str]) -> bool:
    is_implicit = function.name.startswith("__") or function.name in ("constructor", "initialize", "fmt", "drop")
    return function.name in words or (is_implicit and function.definition.owner in words)


def _caller_count(project: Project, function: Function) -> int:
    return len({site.caller for site in project.calls_of.get(function, ())})


def _is_public(function: Function) -> bool:
    name, header = function.name, function.bare.get(function.definition.line, "")
    if not name:
        return True
    if _PRIVATE_PATH.search(function.path):
        return False
    if function.family == "go":
        return name[0].isupper()
    if function.family in ("rust", "zig"):
        return bool(re.search(r"\bpub\s", header))
    if function.family == "c":
        return bool(function.definition.owner) or "static" not in header
    is_hidden = name.startswith(("_", "#")) and not name.endswith("__")
    return not is_hidden and not _PRIVATE.search(header.partition("(")[0])
