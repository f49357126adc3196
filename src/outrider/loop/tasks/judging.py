"""The gate for one issue's change: its rules, its proof, and the whole suite."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from outrider.base.text import printable
from outrider.checks.records import SuiteRun
from outrider.loop.gate import Lab, Passed, Refusal, Unloadable
from outrider.loop.inspection import Breach, File, Inspector, files_between, too_large, with_tests_of
from outrider.loop.protected import Protection
from outrider.loop.records import Progress
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Attempt
from outrider.loop.tasks.proving import failing_tests, still_open


class Breached(Refusal):
    def __init__(self, breaches: list[Breach]) -> None:
        lines = [f"- {printable(each.path)}: {each.reason}" for each in breaches[:20]]
        super().__init__("\n".join(["These files may not be changed so:", *lines]))
        self.paths = {each.path for each in breaches}


class Proven(NamedTuple):
    passed: Passed
    tests: tuple[str, ...]
    flaky: tuple[str, ...]


class Judge:
    def __init__(self, site: Site, job: Attempt, lab: Lab) -> None:
        self._site, self._objects, self._lab = site, site.objects, lab
        self._inspector = Inspector(Protection(site.settings, job.commands), job.text, self._old_tests)
        self._job = job
        self._base = job.head if job.phase == "merge" else job.progress.base or job.head

    def red(self, progress: Progress) -> tuple[list[str], str]:
        """Refuses unless the frozen commit only adds to the tests, and fails by that."""
        _refuse(too_large(self._objects, progress.base, progress.frozen))
        files = files_between(self._objects, progress.base, progress.frozen)
        _refuse(self._inspector.of_tests(files))
        before = self._lab.baseline(progress.base)
        if not files:  # the issue names tests that fail already
            if not (tests := [each for each in progress.tests if before.outcome(each) == "failed"]):
                raise Refusal("The tests that the issue names do not fail.")
            return tests, before.messages(tests)
        return failing_tests(progress.kind, self._job.text, files, before, self._lab.run(progress.frozen))

    def green(self, progress: Progress, tree: str, thorough: bool = True) -> Proven:
        """`tree` is the draft's, with any ticked box. Unless `thorough`, the same code has passed all this before."""
        self._inspect(progress)
        lab, base, is_named = self._lab, progress.base, self._inspector.names_test
        is_gap = progress.kind == "gap"
        if is_gap and (unflipped := still_open(self._site, progress.draft, progress.gap_checks)):
            raise Refusal(f"The gap is still open, as this check still holds: {unflipped[0]}")
        passed = lab.gate(base, tree, is_named, None if is_gap else progress.tests)
        tests = () if is_gap else progress.tests or self._now_loaded(progress, passed)
        flaky = [*progress.flaky, *passed.flaky]
        if thorough:
            draft = self._objects.tree_of(progress.draft)
            # Test code that came with the change must not be what makes the others pass.
            if not is_gap and (as_frozen := with_tests_of(self._objects, progress.frozen, draft)) != draft:
                flaky += self._as_they_were(base, as_frozen, tests)
            flaky += self._with_the_old_tests(base, draft, is_gap or not passed.after.cases)
        return Proven(passed, tests, tuple(dict.fromkeys(flaky)))

    def _old_tests(self) -> Collection[str]:
        return self._lab.baseline(self._base).cases or ()

    def _with_the_old_tests(self, base: str, draft: str, is_lenient: bool) -> list[str]:
        """After a rename that the issue asks for, a file of tests that it names can't be loaded as it was."""
        names = self._inspector

        def run(is_kept: Callable[[File], bool]) -> list[str]:
            tree = with_tests_of(self._objects, base, draft, is_kept)
            return self._as_they_were(base, tree, None) if tree != draft else []

        try:
            return run(lambda file: is_lenient and names.names_file(file.path))
        except Unloadable:
            return run(lambda file: names.names_a_test_in(file.path, file.old_tests))

    def _inspect(self, progress: Progress) -> None:
        _refuse(too_large(self._objects, progress.frozen, progress.draft))
        files = files_between(self._objects, progress.frozen, progress.draft)
        if progress.kind == "gap":
            _refuse(self._inspector.of_untestable(files, self._job.may_remove))
        else:
            _refuse(self._inspector.of_change(files, progress.tests))
        if not any(each.changes_code or progress.kind == "gap" for each in files):
            raise Refusal("No code was changed.")

    def _as_they_were(self, base: str, tree: str, proving: tuple[str, ...] | None) -> list[str]:
        try:
            return self._lab.gate(base, tree, self._inspector.names_test, proving, may_fail=True).flaky
        except Refusal as refusal:
            raise type(refusal)(f"With the tests as they were before your change: {refusal}") from None

    def _now_loaded(self, progress: Progress, passed: Passed) -> tuple[str, ...]:
        """The tests that could not even be loaded without the change."""
        if not passed.after.cases:
            return ()
        red: SuiteRun = self._lab.run(progress.frozen)
        loaded = [each for each in passed.after.having("passed") if red.outcome(each) in (None, "failed")]
        new = [each for each in loaded if passed.before.outcome(each) is None]
        if not (tests := new or loaded) or passed.after.having("broken") != passed.before.having("broken"):
            raise Refusal(f"The frozen tests do not run.\n\n{passed.after.messages(passed.after.having('broken'))}")
        return tuple(tests)


def _refuse(breaches: list[Breach]) -> None:
    if breaches:
        raise Breached(breaches)
