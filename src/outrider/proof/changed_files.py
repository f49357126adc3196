"""The files of a change, each with its code and its tests apart."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from outrider.base.text import decode
from outrider.ecosystems.files import steers_set_up, without_new_tests
from outrider.index.roles import role
from outrider.proof import testcode
from outrider.proof.refusal import Breach
from outrider.workbench.objects import FILE_MODE, Blob, Changed, Objects

MOST_FILES, MOST_BYTES = 500, 20 * 1024 * 1024


class ChangedFile(NamedTuple):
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
    def loses_test_lines(self) -> bool:
        """Imports aside."""
        lost = set(self.old_tests.splitlines()) - set(self.new_tests.splitlines())
        return any(line.strip() and not testcode.IMPORT.match(decode(line)) for line in lost)

    @property
    def changes_code(self) -> bool:
        return not self.is_test and (not self.changes_tests or self.old_code.split() != self.new_code.split())


def files_between(objects: Objects, old: str, new: str) -> list[ChangedFile]:
    found = []
    for change in objects.changes(old, new):
        before, after = objects.data(change.old), objects.data(change.new)
        sides = _of_a_build_file(change.path, before, after)
        sides = sides or (*testcode.split(change.path, before), *testcode.split(change.path, after))
        found.append(ChangedFile(change, before, after, *sides))
    return found


def _of_a_build_file(path: str, old: bytes, new: bytes) -> tuple[bytes, bytes, bytes, bytes] | None:
    """The lines by which it makes new tests known are test code."""
    if role(path) == "test" or not steers_set_up(path):
        return None
    code = without_new_tests(path, decode(old), text := decode(new))
    return None if code == text else (decode(old).encode(), b"", code.encode(), new)


def too_large(objects: Objects, old: str, new: str) -> list[Breach]:
    changes = objects.changes(old, new)
    if len(changes) <= MOST_FILES and objects.size(change.new for change in changes if change.new) <= MOST_BYTES:
        return []
    return [
        Breach(change.path, f"the change is over {MOST_FILES} files or {MOST_BYTES >> 20} MB") for change in changes
    ]


def with_tests_of(
    objects: Objects, old: str, new: str, is_kept: Callable[[ChangedFile], bool] = lambda file: False
) -> str:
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


def with_code_of(objects: Objects, old: str, new: str) -> str:
    """The tree of `new`, with all but its tests and what set-up reads as it is in `old`."""
    restored: dict[str, Blob | None] = {}
    for file in files_between(objects, old, new):
        if file.changes_code and not steers_set_up(file.path):
            has_tests = file.changed.new and file.new_tests
            shared = objects.store(testcode.joined(file.old_code, file.new_tests)) if has_tests else None
            restored[file.path] = shared or file.changed.old
    return objects.overlay(new, restored)


def with_files(objects: Objects, tree: str, files: Mapping[str, bytes | None]) -> str:
    """Each keeps its mode. None takes a file out."""
    present = objects.paths(tree)

    def stored(path: str, data: bytes) -> Blob:
        return objects.store(data, objects.file(tree, path)[0].mode if path in present else FILE_MODE)

    return objects.overlay(tree, {path: None if data is None else stored(path, data) for path, data in files.items()})
