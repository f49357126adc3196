"""What every kind of proof has at hand for one issue: the rules for its diff, and the project's suite."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from outrider.ecosystems.records import SuiteRun
from outrider.proof.changed_files import ChangedFile, files_between, too_large, with_tests_of
from outrider.proof.inspection import Inspector
from outrider.proof.no_worse import Passed, require_no_worse
from outrider.proof.protected import Protection
from outrider.proof.refusal import Breach, Breached, Refusal, Unloadable
from outrider.proof.retiring import Retired, written_ids
from outrider.workbench.bench import Workbench
from outrider.workbench.suite import Suite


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
        self._objects, self._base = bench.objects, base

    @cached_property
    def retired(self) -> Retired:
        written = written_ids(self.subject.body)
        return Retired(written, self._old_tests() if written else ())

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(Protection(self.bench.settings, self.suite.commands), self.retired, self._old_tests)

    def baseline(self) -> SuiteRun:
        return self.suite.baseline(self._base)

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

    def run_suite(self, tree: str, proving: Collection[str] | None = None) -> Passed:
        return require_no_worse(self.suite, self._base, tree, self.retired.ids.__contains__, proving)

    def run_as_they_were(self, tree: str, proving: Collection[str] | None = None) -> list[str]:
        """For a tree in which tests were put back. Gives those that are flaky."""
        is_retired = self.retired.ids.__contains__
        try:
            return require_no_worse(self.suite, self._base, tree, is_retired, proving, may_fail=True).flaky
        except Refusal as refusal:
            raise type(refusal)(f"With the tests as they were before your change: {refusal}") from None

    def run_the_old_tests(self, draft: str, has_ids: bool) -> list[str]:
        """A file with a retired test stays as it is now if tests have no ids, or if it can't be loaded as it was."""
        draft = self._objects.tree_of(draft)

        def run(keeps_retired: bool) -> list[str]:
            def is_kept(file: ChangedFile) -> bool:
                return keeps_retired and self.inspector.has_retired_test(file)

            tree = with_tests_of(self._objects, self._base, draft, is_kept)
            return [] if tree in (draft, self._objects.tree_of(self._base)) else self.run_as_they_were(tree)

        try:
            return run(keeps_retired=not has_ids)
        except Unloadable:
            return run(keeps_retired=True)

    def _old_tests(self) -> Collection[str]:
        return self.baseline().cases or ()
