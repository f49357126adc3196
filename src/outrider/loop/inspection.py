"""The rules that a change must keep, checked on its diff before any of it runs."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from outrider.base.text import decode
from outrider.checks.comparing import bare_name
from outrider.index.languages import language_of
from outrider.index.roles import role
from outrider.loop import testcode
from outrider.loop.objects import LINK_MODE, SUBMODULE_MODE, Blob, Changed, Objects
from outrider.loop.protected import Protection
from outrider.loop.retiring import Retired
from outrider.tracker.kinds import WorkKind

MOST_FILES, MOST_BYTES = 500, 20 * 1024 * 1024

_KNOWS_OF_TESTS = re.compile(
    r"PYTEST_(?:CURRENT_TEST|ADDOPTS|VERSION)|\b_pytest\b|[\"']pytest[\"'] *(?:in\b|[)\]])|OUTRIDER_JUNIT"
    r"|JEST_WORKER_ID|env\.VITEST|testing\.Testing\(|Lookup\(\"test\.|cfg!\(test\)|cfg\(not\(test\)\)"
)
_PLUGIN = re.compile(r"\bpytest11\b")
# Beside its source, a project has code of these roles, which such work is about.
_OWN_CODE = {"docs": ("example",), "config": ("config",), "dependency": ("config", "vendored")}
_HOW_TO_FREE = "Only a line `Retires-Test: ID` in the issue frees a test."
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
        return role(self.path) == "test"

    @property
    def changes_tests(self) -> bool:
        return self.is_test or self.old_tests.split() != self.new_tests.split()

    @property
    def changes_code(self) -> bool:
        return not self.is_test and (not self.changes_tests or self.old_code.split() != self.new_code.split())


def files_between(objects: Objects, old: str, new: str) -> list[File]:
    found = []
    for change in objects.changes(old, new):
        before, after = objects.data(change.old), objects.data(change.new)
        found.append(
            File(change, before, after, *testcode.split(change.path, before), *testcode.split(change.path, after))
        )
    return found


def too_large(objects: Objects, old: str, new: str) -> list[Breach]:
    changes = objects.changes(old, new)
    if len(changes) <= MOST_FILES and objects.size(change.new for change in changes if change.new) <= MOST_BYTES:
        return []
    return [
        Breach(change.path, f"the change is over {MOST_FILES} files or {MOST_BYTES >> 20} MB") for change in changes
    ]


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
    def __init__(self, protection: Protection, retired: Retired, old_tests: Callable[[], Collection[str]]) -> None:
        self._protection, self._retired, self._old_tests = protection, retired, old_tests

    def of_tests(self, files: list[File]) -> list[Breach]:
        def objections(file: File) -> Iterator[str]:
            if file.changes_code:
                yield "it is not test code, and only a test may be written now"
            yield self._weakening(file, ())
            yield self._doc_test_change(file)

        return self._breaches(files, objections)

    def of_change(self, files: list[File], proving: Collection[str]) -> list[Breach]:
        """From the frozen tests to the change."""
        frozen = set(map(bare_name, proving))

        def objections(file: File) -> Iterator[str]:
            if file.changes_tests and file.changed.old and (file.is_test or file.old_tests):
                if not self.has_retired_test(file, frozen):
                    yield f"tests and their fixtures are frozen; more tests may go in a new file. {_HOW_TO_FREE}"
                yield self._weakening(file, frozen)
            yield self._doc_test_change(file)

        return self._breaches(files, objections)

    def of_untestable(self, files: list[File], kind: WorkKind, repairs: Collection[str]) -> list[Breach]:
        def objections(file: File) -> Iterator[str]:
            yield _code_change(file, kind)
            if not (kind == "tests" and file.path in repairs):
                yield self._weakening(file, ())
            if kind != "docs":
                yield self._doc_test_change(file)

        return self._breaches(files, objections)

    def has_retired_test(self, file: File, frozen: Collection[str] = ()) -> bool:
        names = testcode.names_in(file.old_tests).difference(frozen)
        return any(self._retired.frees(file.path, name) for name in names)

    def _weakening(self, file: File, frozen: Collection[str]) -> str:
        lost = testcode.lost_assertions(file.old_tests, file.new_tests)
        kept = [name for name in lost if name in frozen or not self._retired.frees(file.path, name)]
        weakened = sorted(name or "the file's top" for name in kept)
        return f"it changes or removes assertions in {', '.join(weakened[:5])}. {_HOW_TO_FREE}" if weakened else ""

    def _doc_test_change(self, file: File) -> str:
        """An example that no runner runs is only a comment."""
        if not (owners := testcode.lost_examples(file.old, file.new)):
            return ""
        module = file.path.rpartition(".")[0].replace("/", ".")
        tests = [test for test in self._old_tests() if test.startswith(f"{module}::") or f"::{file.path} - " in test]
        freed = {re.split(r"\W+", bare_name(test))[-1] for test in tests if test in self._retired.ids}
        if tests and not freed.issuperset(owner or module.rpartition(".")[2] for owner in owners):
            return f"it changes or removes a doc test. {_HOW_TO_FREE}"
        return ""

    def _breaches(self, files: list[File], objections: Callable[[File], Iterator[str]]) -> list[Breach]:
        reasons = ((file.path, next(filter(None, [*self._always(file), *objections(file)]), "")) for file in files)
        return [Breach(path, reason) for path, reason in reasons if reason]

    def _always(self, file: File) -> Iterator[str]:
        yield self._protection.objection(file.path, file.old, file.new)
        if SUBMODULE_MODE in (blob.mode for blob in file.changed[1:] if isinstance(blob, Blob)):
            yield "it is a submodule"
        if file.changed.new and file.changed.new.mode == LINK_MODE:
            target = os.path.normpath(os.path.join(os.path.dirname(file.path), decode(file.new)))
            yield "it is a link that leads out of the repository" * bool(re.match(r"/|\.\.(/|$)|\.git(/|$)", target))
        if _gains(_CONFLICT, file.old, file.new):
            yield "it has conflict markers"
        if role(file.path) == "source" and _gains(_KNOWS_OF_TESTS, file.old_code, file.new_code):
            yield "it makes the code aware of being tested"
        if role(file.path) != "docs" and _gains(_PLUGIN, file.old, file.new):
            yield "it adds a plug-in to the test runner"
        if language_of(file.path) and b"\0" in file.new and b"\0" not in file.old:
            yield "it has a NUL byte, which would hide it from the reviewer"


def _code_change(file: File, kind: WorkKind) -> str:
    purpose, sides = role(file.path), (file.path, file.old_code, file.new_code)
    is_code = purpose == "source" or (language_of(file.path) and purpose not in ("test", *_OWN_CODE.get(kind, ())))
    if not is_code or testcode.has_same_code(*sides):
        return ""
    if kind == "removal" and testcode.only_loses_code(*sides):
        return ""
    return "it changes code, which takes a failing test; only work of the kind `removal` may remove whole lines"


def _gains(pattern: re.Pattern[str], old: bytes, new: bytes) -> bool:
    return len(pattern.findall(decode(new))) > len(pattern.findall(decode(old)))
