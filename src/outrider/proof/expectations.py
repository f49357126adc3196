"""Old tests that expect what the issue calls wrong. The new test's author may change them, each with a reason."""

import re
from collections.abc import Collection

from outrider.base.text import shorten
from outrider.ecosystems.records import SuiteRun
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile
from outrider.proof.records import Expectation, Progress
from outrider.workbench.comparing import family, written_name

HOW_TO_CHANGE = 'To change an old expectation, give its test and your reason under "expectations" in your answer.'


def with_reasons(progress: Progress, changed: Collection[str]) -> tuple[Expectation, ...]:
    """Those of these tests for which a reason was given. The note serves for a lone test, or one that it names."""
    answer, found = progress.answer, []
    given = {written_name(f"::{old.test}"): old.reason for old in (*progress.expectations, *answer.expectations)}
    for name in sorted(changed):
        is_meant = len(changed) == 1 or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", answer.note)
        if reason := (given.get(name) or (answer.note if is_meant else "")).strip():
            found.append(Expectation(name, shorten(reason, 400)))
    return tuple(found)


def named_by(progress: Progress, baseline: SuiteRun) -> list[str]:
    """The ids of the old tests that their author says it has changed."""
    names = {written_name(f"::{old.test}") for old in (*progress.expectations, *progress.answer.expectations)}
    return [test for test in baseline.cases or () if written_name(test) in names]


def with_other_assertions(files: list[ChangedFile]) -> set[str]:
    """The tests that are still there, in a file that asserts no less than before, and whose assertions differ."""
    return {
        name
        for file in files
        if testcode.count_of_assertions(file.new_tests) >= testcode.count_of_assertions(file.old_tests)
        for name in testcode.lost_assertions(file.old_tests, file.new_tests) & testcode.names_in(file.new_tests)
    }


def now_failing(tests: Collection[str], files: list[ChangedFile], baseline: SuiteRun) -> set[str]:
    """The old tests among these, if lines of test code or data have gone. Else they have only gained a case."""
    if not any(file.loses_test_lines for file in files):
        return set()
    old = set(map(family, baseline.having("passed")))
    return {written_name(test) for test in tests if family(test) in old}


def replaced_tests(progress: Progress, baseline: SuiteRun) -> list[str]:
    """Their old form may fail with the change. A test that only became more lenient is not among them."""
    explained = {changed.test for changed in progress.expectations}
    families = {family(test) for test in progress.proving if written_name(test) in explained}
    return [test for test in baseline.cases or () if family(test) in families]
