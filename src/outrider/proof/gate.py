"""What every kind of proof has at hand for one issue: the rules for its diff, and the project's suite."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from outrider.ecosystems.records import Selection, SuiteRun
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile, files_between, too_large, with_tests_of
from outrider.proof.choosing import old_tests_to_run
from outrider.proof.expectations import replaced_tests
from outrider.proof.inspection import Inspector
from outrider.proof.no_worse import Passed, require_no_worse
from outrider.proof.protected import Protection
from outrider.proof.records import Progress
from outrider.proof.refusal import Breach, Breached, Refusal, Unloadable
from outrider.proof.retiring import Retired, written_ids
from outrider.workbench.bench import Workbench
from outrider.workbench.suite import ALL_TESTS, Suite


class Subject(NamedTuple):
    """The issue whose change is to be proved."""

    title: str
    body: str
    kind: str
    repairs: tuple[str, ...] = ()  # the files in which a researcher's rule has found a faulty test


class Gate:
    def __init__(
        self,
        bench: Workbench,
        suite: Suite,
        subject: Subject,
        base: str,
        ask_for_gap_checks: Callable[[Path], tuple[Any, ...]] = lambda root: (),
    ) -> None:
        self.bench, self.suite, self.subject, self.ask_for_gap_checks = bench, suite, subject, ask_for_gap_checks
        self._objects, self.base = bench.objects, base
        self.runs: list[Passed] = []  # all that have judged the change so far

    @cached_property
    def retired(self) -> Retired:
        written = written_ids(self.subject.body)
        return Retired(written, self._old_tests() if written else ())

    @cached_property
    def inspector(self) -> Inspector:
        protection = Protection(self.bench.settings, self.suite.commands)
        return Inspector(protection, self.retired, self._old_tests, self._is_in_the_project)

    def baseline(self) -> SuiteRun:
        return self.suite.baseline(self.base)

    def inspect(self, old: str, new: str, objections: Callable[[ChangedFile], Iterable[str]]) -> list[ChangedFile]:
        """Refuses unless each file keeps the rules for all changes, and these too. An objection of "" is none."""
        if breaches := too_large(self._objects, old, new):
            raise Breached(breaches)
        files = files_between(self._objects, old, new)
        for file in files:
            if reason := next(filter(None, [*self.inspector.objections(file), *objections(file)]), ""):
                breaches.append(Breach(file.path, reason))
        if breaches:
            raise Breached(breaches)
        return files

    def run(
        self,
        tree: str,
        only: Selection,
        proving: Collection[str] | None = None,
        is_put_back: bool = False,
        replaced: Collection[str] = (),
    ) -> Passed:
        """In a tree whose tests are put back as they were, those that are retired or `replaced` may fail."""
        is_excused = {*self.retired.ids, *replaced}.__contains__
        try:
            passed = require_no_worse(self.suite, self.base, tree, is_excused, proving, is_put_back, only, False)
        except Refusal as refusal:
            how = "With the tests as they were before your change: " if is_put_back else ""
            raise type(refusal)(f"{how}{refusal}") from None
        self.runs.append(passed)
        return passed

    def run_the_old_tests(self, progress: Progress, of_new_tests: SuiteRun | None = None) -> list[str]:
        """Those that are near the change, as they were before it. Gives those that are flaky.

        A file with a retired or replaced test stays as it is now if tests have no ids, or its old form can't be loaded.
        """
        base, draft, baseline = self.base, self._objects.tree_of(progress.draft), self.baseline()
        only = old_tests_to_run(self.bench, base, files_between(self._objects, base, draft), baseline, of_new_tests)
        later = files_between(self._objects, progress.frozen, draft)
        if any(file.changes_tests for file in later) and any(file.changes_code for file in later):
            only = ALL_TESTS  # test code that came with the change could be what makes any other test pass

        replaced, names = replaced_tests(progress, baseline), {changed.test for changed in progress.expectations}

        def run(keeps_retired: bool) -> list[str]:
            def is_kept(file: ChangedFile) -> bool:
                has_a_replaced_test = not names.isdisjoint(testcode.names_in(file.old_tests))
                return keeps_retired and (has_a_replaced_test or self.inspector.has_retired_test(file))

            tree = with_tests_of(self._objects, base, draft, is_kept)
            is_left_to_the_gate = tree == draft and only == ALL_TESTS
            if not only or is_left_to_the_gate or tree == self._objects.tree_of(base):
                return []
            return self.run(tree, only, is_put_back=tree != draft, replaced=replaced).flaky

        try:
            return run(keeps_retired=not baseline.cases)
        except Unloadable:
            if not self.retired.ids and not replaced:
                raise
            return run(keeps_retired=True)

    def _old_tests(self) -> Collection[str]:
        return self.baseline().cases or ()

    def _is_in_the_project(self, word: str) -> bool:
        return bool(self._objects.files_with(self.base, [word]))
