"""A challenger's tests in a draft. The change's author can run them there, but not alter them."""

from collections.abc import Collection

from msgspec.structs import replace

from outrider.base.text import decode
from outrider.proof import testcode
from outrider.proof.changed_files import with_files, with_tests_of
from outrider.proof.records import Progress
from outrider.proof.written_tests import without_tests
from outrider.workbench.comparing import written_name
from outrider.workbench.objects import Objects


def as_written(objects: Objects, progress: Progress) -> Progress:
    """With the challenger's tests as they were, whatever the change's author did to them. It may only add its own."""
    files = {}
    for path, tests in progress.challenge.files.items() if progress.challenge else ():
        code, now = testcode.split(path, _data(objects, progress.draft, path))
        if now.strip() != tests.strip() and not _only_gains_tests(tests, now):
            files[path] = testcode.joined(code, tests)
    return with_draft(objects, progress, with_files(objects, progress.draft, files))


def as_they_stand(objects: Objects, progress: Progress) -> Progress:
    """After Outrider itself has changed those files."""
    if not (challenge := progress.challenge):
        return progress
    files = {path: testcode.split(path, _data(objects, progress.draft, path))[1] for path in challenge.files}
    return replace(progress, challenge=replace(challenge, files=files))


def without_files(objects: Objects, progress: Progress, paths: Collection[str] | None = None) -> Progress:
    """Without the challenger's part in these files, or in any."""
    if not (challenge := progress.challenge):
        return progress
    gone = challenge.files.keys() if paths is None else paths
    tree = with_tests_of(objects, progress.frozen, progress.draft, is_kept=lambda file: file.path not in gone)
    tree = with_files(objects, tree, {path: data for path, data in challenge.earlier.items() if path in gone})
    files = {path: tests for path, tests in challenge.files.items() if path not in gone}
    tests = {test: path for test, path in challenge.tests.items() if path not in gone}
    return with_draft(objects, replace(progress, challenge=replace(challenge, files=files, tests=tests)), tree)


def without(objects: Objects, progress: Progress, tests: Collection[str]) -> Progress:
    """Without these of its tests. A file goes if it has no other, or if they can't be cut out of it."""
    if not (challenge := progress.challenge) or not (tests := [test for test in tests if test in challenge.tests]):
        return progress
    names = set(map(written_name, tests))
    left = {test: path for test, path in challenge.tests.items() if written_name(test) not in names}
    cut = {}
    for path in {challenge.tests[test] for test in tests}:
        own = {written_name(test) for test in tests if challenge.tests[test] == path}
        cut[path] = without_tests(path, _data(objects, progress.draft, path), own) if path in left.values() else None
    tree = with_files(objects, progress.draft, {path: data for path, data in cut.items() if data})
    progress = with_draft(objects, replace(progress, challenge=replace(challenge, tests=left)), tree)
    return without_files(objects, as_they_stand(objects, progress), [path for path, data in cut.items() if not data])


def with_draft(objects: Objects, progress: Progress, tree: str) -> Progress:
    if tree == objects.tree_of(progress.draft):
        return progress
    return replace(progress, draft=objects.commit(tree, [progress.draft], "The challenger's tests\n"))


def _data(objects: Objects, tree: str, path: str) -> bytes:
    return objects.file(tree, path)[1] if path in objects.paths(tree) else b""


def _only_gains_tests(old: bytes, new: bytes) -> bool:
    """A new function with a name that was used before could stand in for the code under test."""
    is_a_prefix = new.strip().startswith(old.strip())
    return is_a_prefix and testcode.only_gains(old, new, lambda name: name not in decode(old))
