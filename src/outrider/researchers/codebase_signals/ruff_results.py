"""Runs ruff with Outrider's own rules, and keeps what the project has not turned off and the syntax tree confirms."""

import re
import subprocess
import tomllib
from collections.abc import Iterator
from importlib import import_module, resources
from typing import NamedTuple

import msgspec
from tree_sitter import Node

from outrider.base.text import decode, shorten
from outrider.base.wording import series
from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal, Severity
from outrider.index.locations import Location
from outrider.index.syntax import quoted, text
from outrider.researchers.codebase_signals.lint_config import LintConfig
from outrider.researchers.codebase_signals.ruff_confirmation import Hit, is_confirmed
from outrider.researchers.codebase_signals.sites import site, still_there
from outrider.researchers.codebase_signals.suppressions import Suppressions
from outrider.researchers.rules import Rule


class _Row(NamedTuple):
    severity: Severity
    pylint_names: str
    title: str
    why: str
    next_step: str


class _Position(msgspec.Struct, frozen=True):
    row: int
    column: int  # in characters, from 1


class _Diagnostic(msgspec.Struct):
    code: str | None
    filename: str
    message: str
    location: _Position
    end_location: _Position


_TABLE = resources.files(__package__).joinpath("ruff_rules.toml").read_text(encoding="utf-8")
ROWS = {code: _Row(*row) for code, row in tomllib.loads(_TABLE).items()}
_RULES = {
    code: Rule(f"ruff-{code}", row.severity, 0.9, "whoever runs this code", row.why, f"Run ruff's {code} in CI.")
    for code, row in ROWS.items()
}
# Tests do odd things on purpose, so only slips count there, and only in the files that a test runner collects.
_IN_TESTS = frozenset({"F821", "F823", "F601", "F602", "F507", "F524"})
_COLLECTED = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$")
_FIXED_ELSEWHERE = frozenset({"F821", "F822", "F823", "F811", "F601", "F602", "B023", "PIE794", "PLW0133", "PLE0237"})
_FILES_AT_ONCE = 500
_SYNTAX_ERROR = "invalid-syntax"


def findings(inquiry: Inquiry) -> list[Proposal]:
    by_version: dict[str, list[str]] = {}
    for version, path in inquiry.reading(_targets):
        by_version.setdefault(version, []).append(path)
    results = [
        result
        for version, paths in by_version.items()
        for start in range(0, len(paths), _FILES_AT_ONCE)
        for result in _run(inquiry, version, paths[start : start + _FILES_AT_ONCE])
    ]
    root = f"{inquiry.root.resolve()}/"
    if unparsed := sorted({result.filename.removeprefix(root) for result in results if result.code == _SYNTAX_ERROR}):
        inquiry.notes.append(f"ruff finds a syntax error in {series(unparsed, 5)}, so its check there is incomplete.")
    return inquiry.reading(lambda code: _proposals(inquiry, code, results)) if results else []


def _targets(code: Code) -> list[tuple[str, str]]:
    config = LintConfig(code)
    tests = filter(_COLLECTED.search, code.paths("test", family="python"))
    paths = [*code.paths("source", "example", "config", family="python"), *tests]
    return [(config.target_version(path), path) for path in paths]


def _run(inquiry: Inquiry, version: str, paths: list[str]) -> list[_Diagnostic]:
    options = f"check --isolated --no-cache --no-fix --exit-zero --output-format=json --target-version={version}"
    # With the `./`, no file's name is taken for an option or for `@arguments`.
    arguments = [*options.split(), f"--select={','.join(ROWS)}", *(f"./{path}" for path in paths)]
    try:
        ruff = import_module("ruff.__main__").find_ruff_bin()
        done = subprocess.run([ruff, *arguments], cwd=inquiry.root, env={}, capture_output=True, input=b"")
        if done.stdout:
            return msgspec.json.decode(done.stdout, type=list[_Diagnostic])
        reason = decode(done.stderr)
    except (OSError, msgspec.DecodeError) as error:
        reason = str(error)
    inquiry.notes.append(f"ruff failed, so {series(paths, 1)} went unchecked: {shorten(reason, 200)}")
    return []


def _proposals(inquiry: Inquiry, code: Code, results: list[_Diagnostic]) -> Iterator[Proposal]:
    config, suppressions, root = LintConfig(code), Suppressions(code), f"{inquiry.root.resolve()}/"
    # Where two rules report one expression, the first speaks for both.
    distinct = {(result.filename, result.location, result.end_location): result for result in reversed(results)}
    for result in reversed(distinct.values()):
        path, rule, start = result.filename.removeprefix(root), result.code or "", result.location.row
        if rule not in ROWS or path not in code.index.files:
            continue
        row, role = ROWS[rule], code.role(path)
        names = frozenset(row.pylint_names.split())
        if (role == "test" and rule not in _IN_TESTS) or config.turns_off(path, rule, names):
            continue
        if role == "example" and rule == "B015":  # a gallery or a notebook shows the value
            continue
        tree = code.tree(path)
        node = _node(code, path, result)
        if not node or suppressions.hide(tree, node, names) or not is_confirmed(rule, Hit(code, tree, node)):
            continue
        if rule == "F821" and config.is_builtin(path, text(node)):
            continue
        subject = node.parent.named_children[0] if rule == "B006" and node.parent else node
        yield _RULES[rule].finding(
            f"{row.title.format(quoted(subject))} in {site(code, path, start)}",
            Location(path, start, min(result.end_location.row, start + 5)),
            f"ruff reports {rule}: {result.message}",
            row.next_step,
            None if rule in _FIXED_ELSEWHERE else still_there(code, path, start),
            [text(node).strip("'\"")] if rule in ("F821", "F822") else [],
        )
    if config.unreadable:
        inquiry.notes.append(f"The linter settings in {series(sorted(config.unreadable))} can't be read.")


def _node(code: Code, path: str, result: _Diagnostic) -> Node | None:
    lines = code.index.lines(path)
    if result.end_location.row > len(lines):
        return None
    start, end = (
        (point.row - 1, len(lines[point.row - 1][: point.column - 1].encode()))
        for point in (result.location, result.end_location)
    )
    return code.tree(path).root.named_descendant_for_point_range(start, end)
