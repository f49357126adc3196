"""The proof of a defect or a feature: a test that fails without the change, and passes with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from outrider.agents.overrides import quoted
from outrider.base.text import decode, first_bytes, shorten
from outrider.ecosystems.records import SuiteRun
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.languages import language_of
from outrider.index.roles import role
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile, with_tests_of
from outrider.proof.gate import Gate, Subject
from outrider.proof.inspection import HOW_TO_FREE
from outrider.proof.no_worse import Passed
from outrider.proof.protocol import Opening, Proven
from outrider.proof.records import Evidence, Progress
from outrider.proof.refusal import Refusal, RefusalOfTheTest, listed
from outrider.workbench.comparing import bare_name, newly_failing

_TESTS_SHOWN, _MOST_FAILURE_BYTES = 10, 12_000
_SYNTAX_WORDS = re.compile(
    r"SyntaxError|IndentationError|TabError|syntax error|[Pp]ars(e|ing) (error|fail)|Transform failed|invalid JS syntax"
    r"|[Uu]nexpected (token|end|closing)|expected .*, found|unclosed delimiter|mismatched closing|missing ','"
)


@dataclass(frozen=True)
class FailingTest:
    name: str
    may_lack_a_name: bool = False  # its test may fail on what the change has yet to add
    evidence_kind = "test"
    needs_a_test = True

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
            raise Refusal("No test was written. One that fails already counts only if the issue's title names it.")
        frozen = replace(progress, frozen=progress.draft, draft="")
        tests, failure = self._see_it_fail(gate, frozen)
        reason = f"The test fails, as it should: {listed(tests)}" if tests else "The tests fail, as they should."
        return Opening(replace(frozen, tests=tuple(tests), failure=failure), reason)

    def check_change(self, gate: Gate, progress: Progress, tree: str, thorough: bool) -> Proven:
        _inspect_the_change(gate, progress)
        passed = gate.run_suite(tree, proving=progress.tests)
        tests = progress.tests or _now_loaded(gate, progress, passed)
        flaky = [*progress.flaky, *passed.flaky]
        if thorough:
            objects = gate.bench.objects
            # Test code that came with the change must not be what makes the others pass.
            as_frozen = with_tests_of(objects, progress.frozen, progress.draft)
            if as_frozen != objects.tree_of(progress.draft):
                flaky += gate.run_as_they_were(as_frozen, proving=tests)
            flaky += gate.run_the_old_tests(progress.draft, has_ids=bool(passed.after.cases))
        return Proven(passed, tuple(dict.fromkeys(flaky)), tests=tests)

    def check_opening_again(self, gate: Gate, progress: Progress) -> Progress:
        """A test that fails only now and then, or whose defect another change has mended, proves nothing."""
        try:
            tests, failure = self._see_it_fail(gate, progress)
            again = [test for test in tests if test in progress.tests]
            if progress.tests and not again:
                raise Refusal(f"These now pass without the change: {listed(progress.tests)}.")
        except Refusal as refusal:
            raise RefusalOfTheTest(f"On the sandbox's head, the test did not fail again. {refusal}") from None
        return replace(progress, tests=tuple(again or tests), failure=failure)

    def for_the_tester(self) -> str:
        if self.may_lack_a_name:
            return (
                "- Your test must fail on the code as it is, because the feature is missing. "
                "A missing name is fine; a syntax error is not."
            )
        return (
            "- Your test must load, run and fail on the code as it is, because of this defect. "
            "Use only names that exist."
        )

    def for_the_implementer(self, subject: Subject, progress: Progress) -> str:
        return (
            "A test for it has been written, and is frozen. It must pass. Now it fails so:\n"
            f"{quoted(first_bytes(progress.failure, _MOST_FAILURE_BYTES))}\n"
            "Mend the cause, for every input and not just the test's. Leave all tests and fixtures as they are."
        )

    def for_the_reviewer(self, subject: Subject) -> str:
        return "Its test passes with it, as does all that passed before."

    def describe(self, evidence: Evidence) -> Iterator[str]:
        before = evidence.before[:12]
        if not evidence.tests:
            yield (
                f"Proof: Outrider saw the test command fail with the new test at {before}, and pass with this change."
            )
            return
        yield f"Proof: Outrider saw these tests fail at {before}, and pass with this change:"
        yield from (f"  {shorten(test, 200)}" for test in evidence.tests[:_TESTS_SHOWN])
        if len(evidence.tests) > _TESTS_SHOWN:
            yield f"  and {len(evidence.tests) - _TESTS_SHOWN} more"

    def _see_it_fail(self, gate: Gate, progress: Progress) -> tuple[list[str], str]:
        """Refuses unless the frozen commit only adds to the tests, and fails by that. Gives the tests, and how."""
        files = _inspect_the_tests(gate, progress)
        before = gate.baseline()
        if files:
            return self._failing_through(files, before, gate.suite.run(progress.frozen))
        if not (tests := [test for test in progress.tests if before.outcome(test) == "failed"]):
            raise Refusal("The tests that the issue names do not fail.")
        return tests, before.messages(tests)

    def _failing_through(self, files: list[ChangedFile], before: SuiteRun, run: SuiteRun) -> tuple[list[str], str]:
        """The tests are unknown if they can't be loaded, or have no ids."""
        if run.fault:
            raise Refusal(f"With this test, {run.fault}")
        failing = newly_failing(before, run)
        _refuse_a_syntax_error(files, run, failing)
        if not before.cases and not run.cases:
            if not run.status:
                raise Refusal(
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
            new = [test for test in run.having("passed", "skipped") if before.outcome(test) is None]
            seen = f"These pass or are skipped: {listed(new)}." if new else "The test command ran no new test."
            raise Refusal(f"No test fails on the code as it is, so nothing is proved. {seen}")
        if not (sound := [test for test in tests if self._has_run(run.cases[test].message)]):
            raise Refusal(f"The test must run and fail, but it uses a name that is missing.\n\n{run.messages(tests)}")
        return sound, run.messages(sound)

    def _has_run(self, failure: str) -> bool:
        if any(ecosystem.never_started(failure) for ecosystem in ECOSYSTEMS):
            return False
        lacking = filter(None, (ecosystem.file_lacking_a_name(failure) for ecosystem in ECOSYSTEMS))
        return self.may_lack_a_name or not any(role(path) == "test" for path in lacking)


DEFECT = FailingTest("defect")
FEATURE = FailingTest("feature", may_lack_a_name=True)


def _inspect_the_tests(gate: Gate, progress: Progress) -> list[ChangedFile]:
    def objections(file: ChangedFile) -> Iterator[str]:
        if file.changes_code:
            yield "it is not test code, and only a test may be written now"
        yield gate.inspector.weakening(file)
        yield gate.inspector.doc_test_change(file)

    return gate.inspect(progress.base, progress.frozen, objections)


def _inspect_the_change(gate: Gate, progress: Progress) -> None:
    frozen = set(map(bare_name, progress.tests))

    def objections(file: ChangedFile) -> Iterator[str]:
        if file.changes_tests and file.changed.old and (file.is_test or file.old_tests):
            if not gate.inspector.has_retired_test(file, frozen):
                yield f"tests and their fixtures are frozen; more tests may go in a new file. {HOW_TO_FREE}"
            yield gate.inspector.weakening(file, frozen)
        yield gate.inspector.doc_test_change(file)

    if not any(file.changes_code for file in gate.inspect(progress.frozen, progress.draft, objections)):
        raise Refusal("No code was changed.")


def _now_loaded(gate: Gate, progress: Progress, passed: Passed) -> tuple[str, ...]:
    """The tests that could not even be loaded without the change."""
    before, after = passed.before, passed.after
    if not after.cases:
        return ()
    without_it = gate.suite.run(progress.frozen)
    loaded = [test for test in after.having("passed") if without_it.outcome(test) in (None, "failed")]
    if not loaded or after.having("broken") != before.having("broken"):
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
    return any(not language_of(file.path) or bare_name(test) in decode(file.new_tests) for file in files)
