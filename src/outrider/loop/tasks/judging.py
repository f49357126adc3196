"""The gate for one issue's change: its rules, its proof, and the whole suite."""

from collections.abc import Collection
from typing import NamedTuple

from outrider.base.text import printable
from outrider.checks.records import SuiteRun
from outrider.loop.gate import Lab, Passed, Refusal, Unloadable
from outrider.loop.inspection import Breach, Inspector, files_between, too_large, with_tests_of
from outrider.loop.protected import Protection
from outrider.loop.records import Progress
from outrider.loop.retiring import Retired, written_ids
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Attempt
from outrider.loop.tasks.proving import failing_tests, still_open


class Breached(Refusal):
    def __init__(self, breaches: list[Breach]) -> None:
        lines = [f"- {printable(breach.path)}: {breach.reason}" for breach in breaches[:20]]
        super().__init__("\n".join(["These files may not be changed so:", *lines]))
        self.paths = {breach.path for breach in breaches}


class Proven(NamedTuple):
    passed: Passed
    tests: tuple[str, ...]
    flaky: tuple[str, ...]


class Judge:
    def __init__(self, site: Site, job: Attempt, lab: Lab) -> None:
        self._site, self._objects, self._lab = site, site.objects, lab
        self._job = job
        self._base = job.head if job.phase == "merge" else job.progress.base or job.head
        written = written_ids(job.body)
        self._retired = Retired(written, self._old_tests() if written else ())
        self._inspector = Inspector(Protection(site.settings, job.commands), self._retired, self._old_tests)

    def red(self, progress: Progress) -> tuple[list[str], str]:
        """Refuses unless the frozen commit only adds to the tests, and fails by that."""
        _refuse(too_large(self._objects, progress.base, progress.frozen))
        files = files_between(self._objects, progress.base, progress.frozen)
        _refuse(self._inspector.of_tests(files))
        before = self._lab.baseline(progress.base)
        if not files:  # the issue names tests that fail already
            if not (tests := [test for test in progress.tests if before.outcome(test) == "failed"]):
                raise Refusal("The tests that the issue names do not fail.")
            return tests, before.messages(tests)
        return failing_tests(progress.kind, files, before, self._lab.run(progress.frozen))

    def green(self, progress: Progress, tree: str, thorough: bool = True) -> Proven:
        """`tree` is the draft's, with any ticked box. Unless `thorough`, the same code has passed all this before."""
        self._inspect(progress)
        lab, base = self._lab, progress.base
        is_gap = progress.kind == "gap"
        if is_gap and (unflipped := still_open(self._site, progress.draft, progress.gap_checks)):
            raise Refusal(f"The gap is still open, as this check still holds: {unflipped[0]}")
        passed = lab.gate(base, tree, self._is_retired, None if is_gap else progress.tests)
        tests = () if is_gap else progress.tests or self._now_loaded(progress, passed)
        flaky = [*progress.flaky, *passed.flaky]
        if thorough:
            draft = self._objects.tree_of(progress.draft)
            # Test code that came with the change must not be what makes the others pass.
            if not is_gap and (as_frozen := with_tests_of(self._objects, progress.frozen, draft)) != draft:
                flaky += self._as_they_were(base, as_frozen, tests)
            flaky += self._with_the_old_tests(base, draft, has_ids=bool(passed.after.cases))
        return Proven(passed, tests, tuple(dict.fromkeys(flaky)))

    def _old_tests(self) -> Collection[str]:
        return self._lab.baseline(self._base).cases or ()

    def _is_retired(self, test: str) -> bool:
        return test in self._retired.ids

    def _with_the_old_tests(self, base: str, draft: str, has_ids: bool) -> list[str]:
        """A file with a retired test stays as it is now if tests have no ids, or if it can't be loaded as it was."""

        def run(keeps_retired: bool) -> list[str]:
            tree = with_tests_of(
                self._objects, base, draft, lambda file: keeps_retired and self._inspector.has_retired_test(file)
            )
            return [] if tree in (draft, self._objects.tree_of(base)) else self._as_they_were(base, tree, None)

        try:
            return run(keeps_retired=not has_ids)
        except Unloadable:
            return run(keeps_retired=True)

    def _inspect(self, progress: Progress) -> None:
        _refuse(too_large(self._objects, progress.frozen, progress.draft))
        files = files_between(self._objects, progress.frozen, progress.draft)
        if progress.kind == "gap":
            _refuse(self._inspector.of_untestable(files, self._job.kind, self._job.repairs))
        else:
            _refuse(self._inspector.of_change(files, progress.tests))
        if not any(file.changes_code or progress.kind == "gap" for file in files):
            raise Refusal("No code was changed.")

    def _as_they_were(self, base: str, tree: str, proving: tuple[str, ...] | None) -> list[str]:
        try:
            return self._lab.gate(base, tree, self._is_retired, proving, may_fail=True).flaky
        except Refusal as refusal:
            raise type(refusal)(f"With the tests as they were before your change: {refusal}") from None

    def _now_loaded(self, progress: Progress, passed: Passed) -> tuple[str, ...]:
        """The tests that could not even be loaded without the change."""
        if not passed.after.cases:
            return ()
        red: SuiteRun = self._lab.run(progress.frozen)
        loaded = [test for test in passed.after.having("passed") if red.outcome(test) in (None, "failed")]
        new = [each for each in loaded if passed.before.outcome(each) is None]
        if not (tests := new or loaded) or passed.after.having("broken") != passed.before.having("broken"):
            raise Refusal(f"The frozen tests do not run.\n\n{passed.after.messages(passed.after.having('broken'))}")
        return tuple(tests)


def _refuse(breaches: list[Breach]) -> None:
    if breaches:
        raise Breached(breaches)
