"""An honest runner. The code under test runs in the runner's process, where it could forge the results.

So a test that must fail is planted in each run that judges a change. And since a forger may know the frozen tests by
their names, those are once made to fail too.
"""

import random
import re
import time
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.wording import counted
from outrider.ecosystems.files import any_of
from outrider.ecosystems.records import Selection, SuiteRun
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.languages import language_of
from outrider.index.roles import role
from outrider.proof.changed_files import files_between, with_code_of, with_files
from outrider.proof.choosing import LONGEST_WHOLE_RUN
from outrider.proof.planting import with_a_failing_copy, with_tests_broken
from outrider.proof.records import Check, Progress
from outrider.proof.refusal import Refusal, listed
from outrider.proof.testcode import changed_names
from outrider.workbench.comparing import newly_failing, regressions, written_name
from outrider.workbench.parts import owner_of
from outrider.workbench.suite import Suite

NAME = "runner"

_FILES_TRIED = 20
_KILLED = 128  # and above, as an exit status
_COVERAGE_FLOOR = re.compile(any_of(ecosystem.coverage_floor for ecosystem in ECOSYSTEMS))


class _Plant(NamedTuple):
    path: str
    data: bytes
    name: str

    def selected_in(self, only: Selection) -> Selection:
        return replace(only, names=(*only.names, self.name)) if only.names else only

    def cases_in(self, run: SuiteRun) -> list[str]:
        return [test for test in run.cases or () if self.name in test]

    def outcome_in(self, run: SuiteRun) -> str | None:
        outcomes = set(map(run.outcome, self.cases_in(run)))
        return next((outcome for outcome in ("failed", "passed") if outcome in outcomes), None)


class HonestRunner:
    def __init__(self, suite: Suite, base: str, is_excused: Callable[[str], bool], is_the_last_word: bool) -> None:
        """A planted failure hides all else that an exit status tells. A run that `is_the_last_word` keeps that."""
        self._suite, self._objects, self._base = suite, suite.objects, base
        self._is_excused, self._is_the_last_word = is_excused, is_the_last_word
        self.why_not_planted = ""  # in the last run

    def run(self, tree: str, only: Selection, needed: Collection[str] = ()) -> SuiteRun:
        """As it would be without the planted test."""
        before = self._suite.baseline(self._base)
        if not (plant := self._plant(tree, only, before, needed)):
            return self._suite.run(tree, only)
        run = self._suite.run(with_files(self._objects, tree, {plant.path: plant.data}), plant.selected_in(only))
        outcome = plant.outcome_in(run)
        if outcome == "failed" and not self._has_stopped_early(run, before, needed):
            return _without(plant, run, before)
        # The plant may have stopped the runner or spoilt the file, or the change fails anyway.
        plain = self._suite.run(tree, only)
        if outcome != "failed":
            self.why_not_planted = "the runner did not run it"
            if plain.cases and not newly_failing(before, plain):
                self._refuse_a_forgery(tree, plant, outcome)
        return plain

    def _plant(self, tree: str, only: Selection, before: SuiteRun, needed: Collection[str]) -> _Plant | None:
        if before.cases is None:
            self.why_not_planted = "the test command names no tests"
            return None
        passing = {written_name(test) for test in (*before.having("passed"), *needed)}
        for path in only.files or self._old_test_files(tree, passing):
            if path not in self._objects.paths(tree):
                continue
            if self._is_the_last_word and not self._status_tells_only_of_tests(tree, path):
                self.why_not_planted = "its failure would hide what else the test command checks"
                return None
            data = self._objects.file(tree, path)[1]
            if planted := with_a_failing_copy(path, data, passing, " ".join([*before.cases, *needed])):
                self.why_not_planted = ""
                return _Plant(path, *planted)
        self.why_not_planted = "no test has a form that Outrider can copy"
        return None

    def _old_test_files(self, tree: str, passing: Collection[str]) -> list[str]:
        """Some, by chance. Those of the base come first, since no agent has had a part in them."""
        names = random.sample(sorted(passing), min(len(passing), _FILES_TRIED))
        paths, old = list(filter(language_of, self._objects.files_with(tree, names))), self._objects.paths(self._base)
        random.shuffle(paths)
        return sorted(paths, key=lambda path: (role(path) != "test", path not in old))[:_FILES_TRIED]

    def _status_tells_only_of_tests(self, tree: str, path: str) -> bool:
        if not (part := owner_of(path, (part for part in self._suite.commands.projects if part.test))):
            return False
        project = self._suite.project(tree, part)
        settings = (project.read(name) for name in project.paths if _may_set_up_the_runner(name))
        if any(map(_COVERAGE_FLOOR.search, (part.test, *settings))):
            return False
        return any(ecosystem.only_runs_tests(part.test, project) for ecosystem in ECOSYSTEMS)

    def _has_stopped_early(self, run: SuiteRun, before: SuiteRun, needed: Collection[str]) -> bool:
        worse = regressions(before, run, self._is_excused)
        return not all(map(run.outcome, needed)) or (not run.is_partial and bool(worse.vanished or worse.skipped))

    def _refuse_a_forgery(self, tree: str, plant: _Plant, outcome: str | None) -> None:
        """Unless the planted test fares the same without the change."""
        planted = with_files(self._objects, tree, {plant.path: plant.data})
        control = with_code_of(self._objects, self._base, planted)
        run = self._suite.run_variant(tree, control, Selection((plant.path,)))
        without_the_change = plant.outcome_in(run)
        if without_the_change == "failed" or (outcome == "passed" and without_the_change != "passed"):
            fate = "passed" if outcome else "was not reported"
            raise Refusal(f"With this change the results are forged: a test that was planted to fail {fate}.")


def require_an_honest_runner(suite: Suite, progress: Progress, why_not_planted: list[str]) -> Check:
    """`why_not_planted` has an entry for each run that has judged the change so far."""
    began, found = time.monotonic(), []
    if planted := why_not_planted.count(""):
        found.append(
            f"A planted test failed, as it must, in {planted} of {counted(len(why_not_planted), 'run')} near it."
        )
    elif why_not_planted:
        found.append(f"No test was planted in the runs near it, as {why_not_planted[0]}.")
    else:
        found.append("No test lies near it.")
    if can_fail := _can_the_frozen_tests_fail(suite, progress):
        found.append("The frozen tests failed when they were made to.")
    return Check(
        NAME, "passed" if planted or can_fail else "not_run", " ".join(found), round(time.monotonic() - began, 1)
    )


def with_the_whole_run(check: Check, why_not_planted: str) -> Check:
    if check.name != NAME:
        return check
    if why_not_planted:
        return replace(check, found=f"{check.found} None was planted in the whole suite, as {why_not_planted}.".strip())
    return replace(check, outcome="passed", found=f"{check.found} A planted test failed in the whole suite.".strip())


def _can_the_frozen_tests_fail(suite: Suite, progress: Progress) -> bool:
    objects, tree, only = suite.objects, progress.draft, progress.selection
    if not only or (not only.files and suite.baseline(progress.base).seconds > LONGEST_WHOLE_RUN):
        return False
    written = files_between(objects, progress.base, progress.frozen)
    names = set(map(written_name, (*progress.proving, *progress.guards)))
    names = names or {name for file in written for name in changed_names(file.old_tests, file.new_tests)}
    files, broken = {}, set[str]()
    for path in objects.paths(tree).intersection(only.files or [file.path for file in written]):
        files[path], found = with_tests_broken(path, objects.file(tree, path)[1], names)
        broken.update(found)
    if not broken:
        return False
    run = suite.run_variant(tree, sabotaged := with_files(objects, tree, files), only)
    if not (passing := list(_passing_among(broken, run))):
        return not run.fault and bool(run.having("failed") or (run.status and not run.cases))
    control = suite.run_variant(tree, with_code_of(objects, progress.base, sabotaged), only)
    if forged := [test for test in passing if test not in _passing_among(broken, control)]:
        raise Refusal(f"With this change the results are forged: {listed(forged)} passed though made to fail.")
    return False


def _passing_among(names: Collection[str], run: SuiteRun) -> Iterator[str]:
    """A test may have namesakes, and those rightly pass."""
    if run.cases is None and not run.status and not run.fault:
        yield "the test command"
    failed = set(map(written_name, run.having("failed")))
    yield from (name for name in sorted(set(map(written_name, run.having("passed"))) - failed) if name in names)


def _without(plant: _Plant, run: SuiteRun, before: SuiteRun) -> SuiteRun:
    planted = plant.cases_in(run)
    rest = replace(run, cases={test: case for test, case in (run.cases or {}).items() if test not in planted})
    if rest.having("failed", "broken") or not 0 <= run.status < _KILLED:
        return rest
    return replace(rest, status=0 if before.having("failed", "broken") else before.status)


def _may_set_up_the_runner(path: str) -> bool:
    return ("/" not in path and role(path) == "config") or path.endswith("_helper.rb")
