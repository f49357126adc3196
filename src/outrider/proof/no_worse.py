"""Whether the tests fare no worse with a change than without it."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from outrider.ecosystems.records import Selection, SuiteRun
from outrider.proof.choosing import holding
from outrider.proof.refusal import Refusal, RefusalOfTheTest, Unloadable, listed
from outrider.proof.stages.honest_runner import HonestRunner
from outrider.workbench.comparing import Regressions, newly_failing, regressions
from outrider.workbench.suite import ALL_TESTS, Suite


class Passed(NamedTuple):
    before: SuiteRun
    after: SuiteRun
    flaky: list[str]
    why_not_planted: str  # "" if a planted test has failed in it, as it must


def require_no_worse(
    suite: Suite,
    base: str,
    tree: str,
    is_excused: Callable[[str], bool],
    proving: Collection[str] | None = None,
    may_fail: bool = False,
    only: Selection = ALL_TESTS,
    is_the_last_word: bool = True,
) -> Passed:
    """The `proving` tests must pass at their first run. Excused tests may vanish, and with `may_fail` also fail."""
    runner = HonestRunner(suite, base, is_excused, is_the_last_word)
    before, after = suite.baseline(base), _sound(runner.run(tree, only, proving or ()))
    if proving is not None:
        _require_passing(after, proving)
    if touched := sorted(set(after.touched) - set(before.touched)):
        raise Refusal(f"Running the tests changes tracked files: {listed(touched)}.")

    def worse_in(run: SuiteRun) -> Regressions:
        found = regressions(before, run, is_excused)
        failing = [test for test in found.failing if not (may_fail and is_excused(test))]
        return Regressions(failing, [], [], False) if run.is_partial else found._replace(failing=failing)

    worse, flaky = worse_in(after), set[str]()
    if worse.vanished or worse.skipped:  # the machine may have changed since an earlier run's baseline
        before = suite.baseline(base, anew=True)
        worse = worse_in(after)
    only_old_tests_fail = worse.failing and all(before.outcome(test) == "passed" for test in worse.failing)
    if worse.status or (only_old_tests_fail and not _fail_by_themselves(suite, base, tree, after, worse.failing)):
        first, after = worse, _sound(runner.run(tree, only, proving or ()))
        worse = worse_in(after)
        steady = [test for test in worse.failing if test in first.failing]
        if steady:
            failing_without_it = newly_failing(before, _sound(suite.run(base, only)))
            steady = [test for test in steady if test not in failing_without_it]
        flaky = {*first.failing, *worse.failing}.difference(steady)
        if first.status and not worse.status:
            flaky.add("the test command")
        worse = worse._replace(failing=steady)
    if not any(worse) and not after.is_partial:
        worse = worse._replace(failing=_hidden_by_an_old_failure(suite, base, tree, before, after))
    if any(worse):
        is_unloadable = any(after.outcome(test) == "broken" for test in worse.failing)
        raise (Unloadable if is_unloadable else Refusal)(_explained(worse, after))
    return Passed(before, after, sorted(flaky), runner.why_not_planted)


def _fail_by_themselves(suite: Suite, base: str, tree: str, first: SuiteRun, tests: list[str]) -> bool:
    """Whether one fails again and passes without the change, in runs of their own files. That spares two whole ones."""
    if first.is_partial or not (only := holding(tests, suite.objects, base)).files:
        return False
    again = _sound(suite.run(tree, only))
    if not (failing := [test for test in tests if again.outcome(test) == "failed"]):
        return False
    return "passed" in map(_sound(suite.run(base, only)).outcome, failing)


def _hidden_by_an_old_failure(suite: Suite, base: str, tree: str, before: SuiteRun, after: SuiteRun) -> list[str]:
    """A test may have failed in the baseline for a reason that has passed, and now fail through the change."""
    failing = [test for test in after.having("failed") if before.outcome(test) == "failed"]
    if not (otherwise := [test for test in failing if _wording(before, test) != _wording(after, test)]):
        return []
    only = holding(otherwise, suite.objects, base)
    without_it = _sound(suite.run(base, only))
    if not (sound := [test for test in otherwise if without_it.outcome(test) == "passed"]):
        return []
    again = _sound(suite.run(tree, only))
    return [test for test in sound if again.outcome(test) == "failed"]


def _wording(run: SuiteRun, test: str) -> str:
    """Of its failure, less numbers, addresses and JavaScript's frames."""
    return re.sub(r"(?m)\n\s+at .*|[0-9a-f]*[0-9][0-9a-f]*", "", (run.cases or {})[test].message)


def _sound(run: SuiteRun) -> SuiteRun:
    if run.fault:
        raise Refusal(f"With this change, {run.fault}")
    return run


def _require_passing(run: SuiteRun, proving: Collection[str]) -> None:
    if unmet := [test for test in proving if run.outcome(test) != "passed"]:
        if run.cases and not run.is_partial and not run.status and not any(map(run.outcome, unmet)):
            raise RefusalOfTheTest(f"The project's test command does not run these tests: {listed(unmet)}.")
        raise Refusal(f"The frozen tests do not pass: {listed(unmet)}.\n\n{run.messages(unmet + run.having('broken'))}")
    if not proving and run.status and not run.cases:
        raise Refusal(f"The test command still fails, with status {run.status}.\n\n{run.output}")


def _explained(worse: Regressions, run: SuiteRun) -> str:
    fates = {"newly fail": worse.failing, "no longer run": worse.vanished, "are newly skipped": worse.skipped}
    sentences = [f"These tests {fate}: {listed(tests)}." for fate, tests in fates.items() if tests]
    if worse.status:
        sentences.append(f"The test command now fails, with status {run.status}.")
    if worse.failing or worse.status:
        return f"{' '.join(sentences)}\n\n{run.messages(worse.failing)}"
    return " ".join(sentences)
