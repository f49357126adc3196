"""The proof of a defect or a feature: a test that fails without the change, and passes with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from msgspec.structs import replace

from outrider.agents.overrides import quoted
from outrider.base.text import decode, first_bytes, shorten
from outrider.ecosystems.records import Selection, SuiteRun
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.languages import language_of
from outrider.proof import expectations, testcode
from outrider.proof.changed_files import ChangedFile, files_between, with_tests_of
from outrider.proof.choosing import ever_wider, holding
from outrider.proof.failures import has_run
from outrider.proof.gate import Gate, Subject
from outrider.proof.no_worse import Passed
from outrider.proof.protocol import Behaviour, Opening
from outrider.proof.records import Evidence, Progress
from outrider.proof.refusal import NoFailure, Refusal, RefusalOfTheTest, listed
from outrider.workbench.comparing import bare_name, new_tests, newly_failing, written_name
from outrider.workbench.suite import ALL_TESTS

_TESTS_SHOWN, _MOST_FAILURE_BYTES = 10, 12_000
_SYNTAX_WORDS = re.compile(
    r"SyntaxError|IndentationError|TabError|syntax error|[Pp]ars(e|ing) (error|fail)|Transform failed|invalid JS syntax"
    r"|[Uu]nexpected (token|end|closing)|expected .*, found|unclosed delimiter|mismatched closing|missing ','"
)
_FOR_THE_TESTER = """\
- It is then frozen, and must pass once the code is right. Test behaviour, and leave the implementer free to choose how.
- Cover each case that the issue asks for, with more than one input. Code that no test needs will be refused.
- If an old test expects what the issue calls wrong, change that expectation, and give your reason in your answer.
  Remove no test and no assertion.
- If the code already does what the issue asks, change no file and answer "cannot-reproduce".
  Never contrive a failure."""
_FOR_THE_IMPLEMENTER = """\
- Mend the cause, for every input and not just the test's. Code that spells out the test's inputs is refused.
- Outrider undoes each piece of your change in turn, and sends it back if the tests pass without one. So tidy nothing
  on the side. If the issue calls for code that the frozen test does not need, test that in a new file.
- Leave all other tests and their fixtures as they are."""


@dataclass(frozen=True)
class FailingTest:
    name: str
    may_lack_a_name: bool = False  # its test may fail on what the change has yet to add
    evidence_kind = "test"
    needs_a_failing_test = True
    behaviour: Behaviour = "changed"

    def begin(self, gate: Gate, progress: Progress) -> Opening:
        """A test that fails already counts if the title names it. The body may hold pasted, unrelated failures."""
        baseline = gate.baseline()
        named = [test for test in baseline.having("failed") if testcode.is_named(gate.subject.title, bare_name(test))]
        if not named:
            return Opening(progress)
        opened = replace(progress, frozen=progress.base, draft="", tests=tuple(named), failure=baseline.messages(named))
        return Opening(opened, f"The issue names tests that fail: {listed(named)}.")

    def check_test(self, gate: Gate, progress: Progress) -> Opening:
        if not gate.bench.objects.changes(progress.base, progress.draft):
            raise Refusal("No test was written. An existing test can be the proof only if the issue's title names it.")
        files = files_between(gate.bench.objects, progress.base, progress.draft)
        rewritten = expectations.with_other_assertions(files)
        frozen = replace(progress, frozen=progress.draft, draft="", tests=(), selection=None)
        claimed = rewritten | set(map(written_name, expectations.named_by(progress, gate.baseline())))
        frozen = self._seen_to_fail(gate, replace(frozen, expectations=expectations.with_reasons(progress, claimed)))
        rewritten |= expectations.now_failing(frozen.tests, files, gate.baseline())
        frozen = replace(frozen, expectations=expectations.with_reasons(frozen, rewritten))
        try:
            frozen = self._seen_to_fail(gate, frozen)
        except Refusal as refusal:
            raise Refusal(f"It failed once, but not a second time. {refusal}") from None
        if not gate.baseline().cases:
            return Opening(frozen, "The test command fails with the test. It does not say whether that has run.")
        if not frozen.tests:
            return Opening(frozen, "The test can't be loaded without the change.")
        return Opening(frozen, f"The test fails, as it should: {listed(frozen.tests)}")

    def inspect_change(self, gate: Gate, progress: Progress) -> None:
        files = _inspect_the_change(gate, progress)
        if not progress.tests and not self.may_lack_a_name:
            _refuse_what_the_test_lacked(files_between(gate.bench.objects, progress.base, progress.frozen), files)

    def check_change(self, gate: Gate, progress: Progress) -> Progress:
        objects = gate.bench.objects
        only = progress.selection or (
            holding(progress.tests, objects, progress.frozen) if progress.tests else ALL_TESTS
        )
        # Test code that came with the change must not be what makes the frozen tests pass.
        as_frozen = with_tests_of(objects, progress.frozen, progress.draft)
        passed = gate.run(as_frozen, only, progress.tests, is_put_back=as_frozen != objects.tree_of(progress.draft))
        loaded = () if progress.tests else _now_loaded(gate, progress, passed, only)
        flaky = [*progress.flaky, *passed.flaky, *_run_the_old_tests(gate, progress, passed.after)]
        return replace(progress, loaded=loaded, flaky=tuple(dict.fromkeys(flaky)))

    def check_opening_again(self, gate: Gate, progress: Progress, has_moved: bool) -> Progress:
        """A test whose defect another change has mended proves nothing."""
        if progress.selection and not has_moved:
            return progress
        try:
            return self._seen_to_fail(gate, progress)
        except Refusal as refusal:
            raise RefusalOfTheTest(f"On the sandbox's head, the test did not fail again. {refusal}") from None

    def for_the_tester(self, subject: Subject) -> str:
        how = (
            "fail on the code as it is, because the feature is missing. A missing name is fine; a syntax error is not."
            if self.may_lack_a_name
            else "load, run and fail on the code as it is, because of this defect. Use only names that exist."
        )
        return f"- Your test must {how}\n{_FOR_THE_TESTER}"

    def for_the_implementer(self, subject: Subject, progress: Progress) -> str:
        return (
            "A test for it has been written, and is frozen. It must pass. Without any change, it fails so:\n"
            f"{quoted(first_bytes(progress.failure, _MOST_FAILURE_BYTES))}\n"
            f"{_FOR_THE_IMPLEMENTER}"
        )

    def for_the_reviewer(self, subject: Subject) -> str:
        return "Its test passes with it."

    def describe(self, evidence: Evidence) -> Iterator[str]:
        before = evidence.before[:12]
        if not evidence.tests:
            yield (
                f"Proof: Outrider saw the test command fail with the new test at {before}, and pass with this change."
            )
            yield "That command names no tests, so it is not known that the new test ran."
            return
        yield f"Proof: Outrider saw these tests fail at {before}, and pass with this change:"
        yield from (f"  {shorten(test, 200)}" for test in evidence.tests[:_TESTS_SHOWN])
        if len(evidence.tests) > _TESTS_SHOWN:
            yield f"  and {len(evidence.tests) - _TESTS_SHOWN} more"

    def _seen_to_fail(self, gate: Gate, progress: Progress) -> Progress:
        """Refuses unless the frozen commit only adds to the tests, and fails by that, as it may have done before."""
        files, before, only = _inspect_the_tests(gate, progress), gate.baseline(), progress.selection
        if files:
            only, run = _first_run_that_tells(gate, progress, files)
            tests, failure = self._failing_through(files, before, run)
        elif tests := [test for test in progress.tests if before.outcome(test) == "failed"]:
            failure = before.messages(tests)
        else:
            raise Refusal("The tests that the issue names do not fail.")
        again = [test for test in tests if test in progress.tests]
        if progress.tests and not again:
            raise Refusal(f"These now pass without the change: {listed(progress.tests)}.")
        return replace(progress, tests=tuple(again or tests), failure=failure, selection=only)

    def _failing_through(self, files: list[ChangedFile], before: SuiteRun, run: SuiteRun) -> tuple[list[str], str]:
        """The tests are unknown if they can't be loaded, or have no ids."""
        if run.fault:
            raise Refusal(f"With this test, {run.fault}")
        failing = newly_failing(before, run)
        _refuse_a_syntax_error(files, run, failing)
        if not before.cases and not run.cases:
            if not run.status:
                raise NoFailure(
                    "The test command passes with this test, so it proves nothing: it must fail on this code."
                )
            return [], run.output
        broken = [test for test in failing if run.outcome(test) == "broken"]
        if broken or not run.cases:
            if not self.may_lack_a_name or not run.status:
                raise Refusal(f"The test must run and fail, but it could not be loaded.\n\n{run.messages(broken)}")
            return [], run.messages(broken)
        tests = [test for test in failing if before.outcome(test) is None or _is_touched(test, files)]
        if not tests:
            new = [test for test in new_tests(before, run) if run.outcome(test) in ("passed", "skipped")]
            seen = f"These pass or are skipped: {listed(new)}." if new else "The test command ran no new test."
            if not new and (broken := run.having("broken")):
                seen += f" These could not be loaded even before: {listed(broken)}."
            kind = NoFailure if any(run.outcome(test) == "passed" for test in new) else Refusal
            raise kind(f"No test fails on the code as it is, so nothing is proved. {seen}")
        if not (sound := [test for test in tests if has_run(run.cases[test].message, self.may_lack_a_name)]):
            raise Refusal(f"The test must run and fail, but it uses a name that is missing.\n\n{run.messages(tests)}")
        return sound, run.messages(sound)


DEFECT = FailingTest("defect")
FEATURE = FailingTest("feature", may_lack_a_name=True)


def _first_run_that_tells(gate: Gate, progress: Progress, files: list[ChangedFile]) -> tuple[Selection, SuiteRun]:
    """Of the frozen commit. It is widened while nothing fails, unless all new tests are known to have run."""
    before = gate.baseline()
    wanted = [progress.selection] if progress.selection else []
    if not wanted and before.cases is not None:
        old = expectations.named_by(progress, before)
        wanted = ever_wider(files, holding(old, gate.bench.objects, progress.base).files if old else ())
    for only in wanted or [ALL_TESTS]:
        run = gate.suite.run(progress.frozen, only)
        has_run_all_that_is_new = new_tests(before, run) and not only.names and len(only.files) == len(files)
        if not run.is_partial or newly_failing(before, run) or has_run_all_that_is_new:
            break
    return only if run.is_partial else ALL_TESTS, run


def _inspect_the_tests(gate: Gate, progress: Progress) -> list[ChangedFile]:
    def objections(file: ChangedFile) -> Iterator[str]:
        if file.changes_code:
            yield "it is not test code, and only a test may be written now"
        if weakening := gate.inspector.weakening(file, explained=[old.test for old in progress.expectations]):
            yield f"{weakening} {expectations.HOW_TO_CHANGE}"
        yield gate.inspector.doc_test_change(file)

    return gate.inspect(progress.base, progress.frozen, objections)


def _inspect_the_change(gate: Gate, progress: Progress) -> list[ChangedFile]:
    frozen = set(map(bare_name, progress.tests))
    files = gate.inspect(progress.frozen, progress.draft, lambda file: gate.inspector.thawing(file, frozen))
    if not any(file.changes_code for file in files):
        raise Refusal("No code was changed.")
    return files


def _run_the_old_tests(gate: Gate, progress: Progress, of_new_tests: SuiteRun) -> list[str]:
    try:
        return gate.run_the_old_tests(progress, of_new_tests)
    except Refusal as refusal:
        written = files_between(gate.bench.objects, progress.base, progress.frozen)
        unexplained = expectations.now_failing(progress.proving, written, gate.baseline())
        if not (unexplained := unexplained - {old.test for old in progress.expectations}):
            raise
        changed = f"No reason was given for changing {listed(sorted(unexplained))}. {expectations.HOW_TO_CHANGE}"
        raise RefusalOfTheTest(f"{changed}\n\n{refusal}") from None


def _refuse_what_the_test_lacked(tests: list[ChangedFile], change: list[ChangedFile]) -> None:
    """Where only an exit status is known, a test that uses something new may never have been loaded."""
    words = {word for file in tests for word in re.findall(r"[\w-]+", decode(file.new_tests))}
    words -= {word for file in tests for word in re.findall(r"[\w-]+", decode(file.old_tests))}
    gained = {PurePosixPath(file.path).stem for file in change if not file.changed.old}
    for file in change:
        gained |= testcode.defined_in(file.path, file.new_code) - testcode.defined_in(file.path, file.old_code)
    if lacked := sorted(gained & words):
        raise Refusal(
            f"The test uses {listed(lacked)}, which only this change adds, so it may never have run without it. "
            "A defect's test must fail with the names that exist."
        )


def _now_loaded(gate: Gate, progress: Progress, passed: Passed, only: Selection) -> tuple[str, ...]:
    """The tests that could not even be loaded without the change."""
    before, after = passed.before, passed.after
    if not after.cases:
        return ()
    without_it = gate.suite.run(progress.frozen, only)
    loaded = [test for test in after.having("passed") if without_it.outcome(test) in (None, "failed")]
    if not loaded or any(before.outcome(test) != "broken" for test in after.having("broken")):
        raise Refusal(f"The frozen tests do not run.\n\n{after.messages(after.having('broken'))}")
    return tuple([test for test in loaded if before.outcome(test) is None] or loaded)


def _refuse_a_syntax_error(files: list[ChangedFile], run: SuiteRun, failing: list[str]) -> None:
    faulty = [file.path for file in files if _gains_a_syntax_error(file)]
    said = "\n".join([run.output, *(run.cases[test].message for test in failing if run.cases)])
    if faulty and (not run.cases or _SYNTAX_WORDS.search(said)):
        raise Refusal(f"A syntax error in {listed(faulty)} is no failing test.\n\n{run.messages(failing)}")


def _gains_a_syntax_error(file: ChangedFile) -> bool:
    return testcode.has_syntax_error(file.path, file.new) and not testcode.has_syntax_error(file.path, file.old)


def _is_touched(test: str, files: list[ChangedFile]) -> bool:
    """An old test that fails for some other reason may just be flaky. Data may belong to any test."""
    if any(ecosystem.is_a_whole_program(test) for ecosystem in ECOSYSTEMS):
        return True
    return any(not language_of(file.path) or bare_name(test) in decode(file.new_tests) for file in files)
