"""The challenge: another agent writes tests that try to break the change, and Outrider runs them before and after."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from outrider.base.wording import counted
from outrider.ecosystems.files import steers_set_up
from outrider.ecosystems.records import Outcome, Selection, SuiteRun
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.proof import challenge_tests, testcode
from outrider.proof.changed_files import ChangedFile, files_between, too_large, with_code_of, with_files, with_tests_of
from outrider.proof.choosing import holding_the_new
from outrider.proof.essence import parsed
from outrider.proof.failures import has_run
from outrider.proof.gate import Gate
from outrider.proof.records import Challenge, Check, Progress
from outrider.proof.refusal import Refusal, listed
from outrider.proof.written_tests import tests_in
from outrider.workbench.comparing import lies_in, written_name
from outrider.workbench.objects import FILE_MODE, Objects

NAME = "challenge"

_THE_COMMAND = "the test command"  # stands for the tests of a runner that names none
_MOST_BYTES = 200_000  # that a challenger adds to one file

NO_TEST_LEFT = Check(NAME, "not_run", "The challenger left no test that could be run.")


class Broken(Refusal):
    """By tests of the challenge in its `progress`."""

    def __init__(self, progress: Progress, failing: list[str], run: SuiteRun) -> None:
        assert progress.challenge
        self.progress, self.failing, self.said = progress, failing, run.messages(failing) or run.fault
        regressions = [test for test in failing if test not in progress.challenge.failing_before]
        super().__init__(
            f"A challenger's tests break the change: {listed(failing)}."
            + (f" Without the change, these pass: {listed(regressions)}." if regressions else "")
            + "\n\nThey are now in your folder, and frozen. Mend the code. If they ask for what the issue does not, "
            + f'answer "disputed", and say why in your note.\n\n{self.said}'
        )


def not_challenged(why: str) -> Check:
    return Check(NAME, "not_run", f"It was not challenged, as {why}.")


def with_the_dispute(check: Check, disputed: list[str]) -> Check:
    if not disputed:
        return check
    overruled = f"It fails {listed(disputed)}, which its author disputed, and the reviewer set aside."
    return replace(
        check, outcome="passed", found=f"{check.found} {overruled}" if check.outcome == "passed" else overruled
    )


def with_failing(progress: Progress, tests: list[str]) -> Progress:
    failing = tuple(dict.fromkeys(tests))
    return replace(progress, challenge=progress.challenge and replace(progress.challenge, failing=failing))


def is_due(objects: Objects, progress: Progress) -> bool:
    """What merges has been challenged in its last form."""
    return not progress.challenge or progress.challenge.code != _code_of(objects, progress)


def require_to_hold(gate: Gate, progress: Progress) -> None:
    """Against the tests of an earlier challenge."""
    if progress.challenge and (tests := progress.challenge.tests):
        original = challenge_tests.without_files(gate.bench.objects, progress).draft
        run = gate.suite.run_variant(original, progress.draft, Selection(tuple(sorted(set(tests.values())))))
        if failing := [test for test in tests if _outcome(run, test) != "passed"]:
            raise Broken(progress, failing, run)


def taken(gate: Gate, progress: Progress, written: str, agent: str, keeps_behaviour: bool) -> Progress:
    """With the sound tests that the tree `written` adds. Raises Broken if one of them fails.

    If the change `keeps_behaviour`, a test that fails without it too says nothing about it.
    """
    objects, original = gate.bench.objects, progress.draft
    earlier = progress.challenge or Challenge(agent=agent, code="")
    progress = replace(progress, challenge=replace(earlier, agent=agent, code=_code_of(objects, progress)))
    files = _test_files(gate, original, written)
    if not (only := holding_the_new(files)):
        return progress
    tree = with_files(objects, original, {file.path: _with_its_tests(file) for file in files})
    after = gate.suite.run_variant(original, tree, only)
    if not (tests := dict(_own_tests(after, files))):
        return progress
    before = gate.suite.run_variant(original, with_code_of(objects, progress.base, tree), only)
    failing = [test for test in tests if _outcome(after, test) == "failed"]
    again = gate.suite.run_variant(original, tree, only) if failing else after

    def is_sound(test: str) -> bool:
        is_due_to_the_change = not keeps_behaviour or _outcome(before, test) == "passed"
        return is_due_to_the_change and _outcome(again, test) == "failed" and has_run(after.messages([test]))

    progress = challenge_tests.with_draft(objects, _with_more(objects, progress, files, tests, before, after), tree)
    not_run = [file.path for file in files if file.path not in tests.values() and not _is_a_helper(file)]
    progress = challenge_tests.without_files(objects, progress, not_run)
    sound = list(filter(is_sound, failing))
    progress = _without_the_faulty(objects, progress, [test for test in failing if test not in sound], sound)
    if progress.challenge and (breaking := [test for test in sound if test in progress.challenge.tests]):
        raise Broken(progress, breaking, after)
    return progress


def _is_a_helper(file: ChangedFile) -> bool:
    tree = parsed(file.path, file.new)
    return not (tree and tests_in(tree)) and not testcode.has_syntax_error(file.path, file.new)


def _without_the_faulty(objects: Objects, progress: Progress, faulty: list[str], sound: list[str]) -> Progress:
    """A wrong case beside a sound one can't be cut out of their test. It counts no more, and its file is not kept."""
    beside = [test for test in faulty if written_name(test) in map(written_name, sound)]
    progress = challenge_tests.without(objects, progress, [test for test in faulty if test not in beside])
    if not (challenge := progress.challenge):
        return progress
    unfit = (*challenge.unfit, *(path for test, path in challenge.tests.items() if test in beside))
    tests = {test: path for test, path in challenge.tests.items() if test not in beside}
    return replace(progress, challenge=replace(challenge, tests=tests, unfit=unfit))


def with_no_test_kept(objects: Objects, progress: Progress) -> Progress:
    """At the merge gate, where they don't get along with other tests."""
    remark = "In the end none was kept, as they did not fit in with the other tests."
    checks = (
        replace(check, found=f"{check.found} {remark}") if check.name == NAME else check for check in progress.checks
    )
    return replace(challenge_tests.without_files(objects, progress), checks=tuple(checks))


def with_the_good_tests(gate: Gate, progress: Progress, is_tidy: Callable[[Progress], bool]) -> tuple[Progress, Check]:
    """A file is kept if it leaves the tests that were there as they were, and meets the project's standards."""
    objects, challenge = gate.bench.objects, progress.challenge
    assert challenge
    without_them = challenge_tests.without_files(objects, progress)
    files = files_between(objects, without_them.draft, progress.draft)
    altering = [file.path for file in files if file.old_tests and not _only_gains(file)]
    kept = challenge_tests.without_files(objects, progress, [*altering, *challenge.unfit])
    if not (kept.challenge and kept.challenge.tests and is_tidy(kept)):
        kept = without_them
    count, failed = len(challenge.tests), len(challenge.tests.keys() & challenge.failing_before)
    number_kept = len(kept.challenge.tests) if kept.challenge else 0
    found = f"It passes {counted(count, 'test')} that the agent {challenge.agent} wrote to break it"
    found += f" (failing without it: {failed}; kept: {number_kept})."
    return kept, Check(NAME, "passed", found, round(challenge.seconds, 1))


def _with_more(
    objects: Objects,
    progress: Progress,
    files: list[ChangedFile],
    tests: dict[str, str],
    before: SuiteRun,
    after: SuiteRun,
) -> Progress:
    old = progress.challenge
    assert old
    of_the_author = {change.path for change in objects.changes(progress.frozen, progress.draft)} - old.files.keys()
    rewritten = {file.path for file in files}
    still_there = {test: path for test, path in old.tests.items() if path not in rewritten or _outcome(after, test)}
    challenge = replace(
        old,
        files=old.files | {file.path: file.new_tests for file in files},
        earlier=old.earlier | {file.path: file.old for file in files if file.is_test and file.path in of_the_author},
        tests=still_there | tests,
        failing_before=(*old.failing_before, *(test for test in tests if _outcome(before, test) != "passed")),
        seconds=old.seconds + before.seconds + after.seconds,
    )
    return replace(progress, challenge=challenge)


def _test_files(gate: Gate, draft: str, written: str) -> list[ChangedFile]:
    """All else that the challenger did is ignored."""
    objects = gate.bench.objects
    files = [] if too_large(objects, draft, written) else files_between(objects, draft, written)
    return [
        file
        for file in files
        if file.changes_tests and file.changed.new and not steers_set_up(file.path)
        if file.changed.new.mode == (file.changed.old.mode if file.changed.old else FILE_MODE)
        if len(file.new) - len(file.old) <= _MOST_BYTES and not any(gate.inspector.objections(file))
        if testcode.names_in(file.new_tests) or not file.changed.old  # old data and helpers stay as they are
    ]


def _with_its_tests(file: ChangedFile) -> bytes:
    return testcode.joined(file.old_code, file.new_tests) if file.changes_code else file.new


def _own_tests(run: SuiteRun, files: list[ChangedFile]) -> Iterator[tuple[str, str]]:
    """Those that have run, each with its file."""
    for file in files:
        names = testcode.changed_names(file.old_tests, file.new_tests)
        if run.cases is None and not run.fault and names and not testcode.has_syntax_error(file.path, file.new):
            yield _THE_COMMAND, file.path
        named = [test for test in run.having("passed", "failed") if written_name(test) in names]
        # Of namesakes, that in this file, if the runner says where they are.
        yield from ((test, file.path) for test in [test for test in named if lies_in(test, file.path)] or named)
        if names and file.changed.old:
            yield from ((test, file.path) for test in run.having("failed") if _is_a_whole_program(test))


def _is_a_whole_program(test: str) -> bool:
    return any(ecosystem.is_a_whole_program(test) for ecosystem in ECOSYSTEMS)


def _outcome(run: SuiteRun, test: str) -> Outcome | None:
    if test == _THE_COMMAND:
        return "failed" if run.status else "passed"
    return run.outcome(test)


def _only_gains(file: ChangedFile) -> bool:
    return testcode.only_gains(file.old_tests, file.new_tests, lambda name: True)


def _code_of(objects: Objects, progress: Progress) -> str:
    return with_tests_of(objects, progress.base, progress.draft)
