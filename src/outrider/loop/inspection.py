"""The rules that a change must keep, checked on its diff before any of it runs."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from outrider.base.text import decode
from outrider.checks.comparing import bare_name
from outrider.index.languages import language_of
from outrider.loop import testcode
from outrider.loop.objects import LINK_MODE, SUBMODULE_MODE, Blob, Changed, Objects
from outrider.loop.protected import Protection

MOST_FILES, MOST_BYTES = 500, 20 * 1024 * 1024

_KNOWS_OF_TESTS = re.compile(
    r"PYTEST_(?:CURRENT_TEST|ADDOPTS|VERSION)|\b_pytest\b|[\"']pytest[\"'] *(?:in\b|[)\]])|OUTRIDER_JUNIT"
    r"|JEST_WORKER_ID|env\.VITEST|testing\.Testing\(|Lookup\(\"test\.|cfg!\(test\)|cfg\(not\(test\)\)"
)
_PLUGIN = re.compile(r"\bpytest11\b")
_ABOUT_EXAMPLES = re.compile(r"\b(?:doc[ -]?tests?|docstrings?|examples? in|dead|unused)\b", re.IGNORECASE)
_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)


class Breach(NamedTuple):
    path: str
    reason: str


class File(NamedTuple):
    """One changed file, with its code and its tests apart."""

    changed: Changed
    old: bytes
    new: bytes
    old_code: bytes
    old_tests: bytes
    new_code: bytes
    new_tests: bytes

    @property
    def path(self) -> str:
        return self.changed.path

    @property
    def is_test(self) -> bool:
        return testcode.role(self.path) == "test"

    @property
    def changes_tests(self) -> bool:
        return self.is_test or self.old_tests.split() != self.new_tests.split()

    @property
    def changes_code(self) -> bool:
        return not self.is_test and (not self.changes_tests or self.old_code.split() != self.new_code.split())


def files_between(objects: Objects, old: str, new: str) -> list[File]:
    found = []
    for each in objects.changes(old, new):
        before, after = objects.data(each.old), objects.data(each.new)
        found.append(File(each, before, after, *testcode.split(each.path, before), *testcode.split(each.path, after)))
    return found


def too_large(objects: Objects, old: str, new: str) -> list[Breach]:
    changes = objects.changes(old, new)
    if len(changes) <= MOST_FILES and objects.size(each.new for each in changes if each.new) <= MOST_BYTES:
        return []
    return [Breach(each.path, f"the change is over {MOST_FILES} files or {MOST_BYTES >> 20} MB") for each in changes]


def with_tests_of(objects: Objects, old: str, new: str, is_kept: Callable[[File], bool] = lambda file: False) -> str:
    """The tree of `new`, with all test code as it is in `old`."""
    restored: dict[str, Blob | None] = {}
    for file in files_between(objects, old, new):
        if file.changes_tests and not is_kept(file):
            if file.is_test:
                restored[file.path] = file.changed.old
            elif file.changed.new:
                restored[file.path] = objects.store(
                    testcode.joined(file.new_code, file.old_tests), file.changed.new.mode
                )
    return objects.overlay(new, restored)


class Inspector:
    def __init__(self, protection: Protection, issue: str, old_tests: Callable[[], Collection[str]]) -> None:
        self._protection, self._issue, self._old_tests = protection, issue, old_tests

    def of_tests(self, files: list[File]) -> list[Breach]:
        def objections(file: File) -> Iterator[str]:
            if file.changes_code:
                yield "it is not test code, and only a test may be written now"
            yield self._weakening(file, ())

        return self._breaches(files, objections)

    def of_change(self, files: list[File], proving: Collection[str]) -> list[Breach]:
        """From the frozen tests to the change."""
        frozen = set(map(bare_name, proving))

        def objections(file: File) -> Iterator[str]:
            if file.changes_tests and file.changed.old and (file.is_test or file.old_tests):
                if not any(self.names(each) for each in testcode.names_in(file.old_tests) - frozen):
                    yield "tests and their fixtures are frozen; more tests may go in a new file"
                yield self._weakening(file, frozen)

        return self._breaches(files, objections)

    def of_untestable(self, files: list[File], may_remove: bool) -> list[Breach]:
        def objections(file: File) -> Iterator[str]:
            yield self._code_change(file, may_remove)
            if not self.names_file(file.path):
                yield self._weakening(file, ())

        return self._breaches(files, objections)

    def names(self, name: str) -> bool:
        return testcode.is_named(self._issue, name)

    def names_test(self, test: str) -> bool:
        return self.names(bare_name(test))

    def names_file(self, path: str) -> bool:
        return bool(re.search(rf"(?<![\w/.-]){re.escape(path)}(?![\w/])", self._issue))

    def names_a_test_in(self, path: str, tests: bytes) -> bool:
        return self.names_file(path) or any(map(self.names, testcode.names_in(tests)))

    def _code_change(self, file: File, may_remove: bool) -> str:
        """Examples and build scripts are code too, unless the issue is about them."""
        role, sides = testcode.role(file.path), (file.path, file.old_code, file.new_code)
        is_code = role == "source" or (language_of(file.path) and role != "test" and not self.names_file(file.path))
        if not is_code or testcode.has_same_code(*sides):
            return ""
        if not may_remove or not testcode.only_loses_code(*sides):
            return "it changes code, which takes a failing test; only an issue about dead code may remove whole lines"
        return ""

    def _has_doc_tests(self, path: str) -> bool:
        module = path.rpartition(".")[0].replace("/", ".")
        return any(each.startswith(f"{module}::") or f"::{path} - " in each for each in self._old_tests())

    def _weakening(self, file: File, frozen: Collection[str]) -> str:
        lost = testcode.lost_assertions(file.old_tests, file.new_tests)
        weakened = sorted(name or "the file's top" for name in lost if name in frozen or not self.names(name))
        return f"it changes or removes assertions in {', '.join(weakened[:5])}" if weakened else ""

    def _breaches(self, files: list[File], objections: Callable[[File], Iterator[str]]) -> list[Breach]:
        reasons = ((file.path, next(filter(None, [*self._always(file), *objections(file)]), "")) for file in files)
        return [Breach(path, reason) for path, reason in reasons if reason]

    def _always(self, file: File) -> Iterator[str]:
        yield self._protection.objection(file.path, file.old, file.new)
        if SUBMODULE_MODE in (each.mode for each in file.changed[1:] if isinstance(each, Blob)):
            yield "it is a submodule"
        if file.changed.new and file.changed.new.mode == LINK_MODE:
            target = os.path.normpath(os.path.join(os.path.dirname(file.path), decode(file.new)))
            yield "it is a link that leads out of the repository" * bool(re.match(r"/|\.\.(/|$)|\.git(/|$)", target))
        if _gains(_CONFLICT, file.old, file.new):
            yield "it has conflict markers"
        if testcode.role(file.path) == "source" and _gains(_KNOWS_OF_TESTS, file.old_code, file.new_code):
            yield "it makes the code aware of being tested"
        if testcode.role(file.path) != "docs" and _gains(_PLUGIN, file.old, file.new):
            yield "it adds a plug-in to the test runner"
        if language_of(file.path) and b"\0" in file.new and b"\0" not in file.old:
            yield "it has a NUL byte, which would hide it from the reviewer"
        if testcode.lost_examples(file.old, file.new) and not _ABOUT_EXAMPLES.search(self._issue):
            yield "it changes or removes a doc test" * self._has_doc_tests(file.path)


def _gains(pattern: re.Pattern[str], old: bytes, new: bytes) -> bool:
    return len(pattern.findall(decode(new))) > len(pattern.findall(decode(old)))
