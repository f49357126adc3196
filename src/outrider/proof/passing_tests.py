"""New tests that must pass on the code as it is."""

from collections.abc import Collection

from outrider.ecosystems.records import Selection
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile
from outrider.proof.choosing import holding_the_new
from outrider.proof.gate import Gate
from outrider.proof.refusal import Refusal
from outrider.workbench.comparing import written_name
from outrider.workbench.suite import ALL_TESTS


def seen_to_pass(gate: Gate, tree: str, files: list[ChangedFile]) -> tuple[Selection, list[str]]:
    """The selection that holds the new and changed tests in these files, and their ids."""
    names = [name for file in files for name in testcode.changed_names(file.old_tests, file.new_tests)]
    only = holding_the_new(files) or ALL_TESTS
    run = gate.run(tree, only, proving=()).after
    tests = [test for test in run.having("passed") if written_name(test) in names or not gate.baseline().outcome(test)]
    if run.cases is not None and not tests:
        raise Refusal("The test command ran no new test.")
    return only if run.is_partial else ALL_TESTS, tests


def only_these(tests: Collection[str], only: Selection) -> Selection:
    return Selection(only.files, tuple(sorted(set(map(written_name, tests))))) if only.files else only


def require_assertions(files: list[ChangedFile]) -> None:
    """A test that only calls the code executes it, and holds it to nothing."""
    if all(
        testcode.count_of_assertions(file.new_tests) <= testcode.count_of_assertions(file.old_tests) for file in files
    ):
        raise Refusal("The new tests assert nothing.")
