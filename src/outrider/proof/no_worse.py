"""Whether the whole suite fares no worse with a change than without it."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from outrider.ecosystems.records import SuiteRun
from outrider.proof.refusal import Refusal, Unloadable, listed
from outrider.workbench.comparing import Regressions, newly_failing, regressions
from outrider.workbench.suite import Suite


class Passed(NamedTuple):
    before: SuiteRun
    after: SuiteRun
    flaky: list[str]


def require_no_worse(
    suite: Suite,
    base: str,
    tree: str,
    is_excused: Callable[[str], bool],
    proving: Collection[str] | None = None,
    may_fail: bool = False,
) -> Passed:
    """The `proving` tests must pass at their first run. Excused tests may vanish, and with `may_fail` also fail."""
    before, after = suite.baseline(base), _sound_run(suite, tree)
    if proving is not None:
        _require_passing(after, proving)
    if touched := sorted(set(after.touched) - set(before.touched)):
        raise Refusal(f"Running the tests changes tracked files: {listed(touched)}.")

    def worse_in(run: SuiteRun) -> Regressions:
        found = regressions(before, run, is_excused)
        return found._replace(failing=[test for test in found.failing if not (may_fail and is_excused(test))])

    worse, flaky = worse_in(after), set[str]()
    only_old_tests_fail = worse.failing and all(before.outcome(test) == "passed" for test in worse.failing)
    if only_old_tests_fail or worse.status:
        first, after = worse, _sound_run(suite, tree)
        worse = worse_in(after)
        steady = [test for test in worse.failing if test in first.failing]
        if steady:
            failing_without_it = newly_failing(before, _sound_run(suite, base))
            steady = [test for test in steady if test not in failing_without_it]
        flaky = {*first.failing, *worse.failing}.difference(steady)
        if first.status and not worse.status:
            flaky.add("the test command")
        worse = worse._replace(failing=steady)
    if any(worse):
        is_unloadable = any(after.outcome(test) == "broken" for test in worse.failing)
        raise (Unloadable if is_unloadable else Refusal)(_explained(worse, after))
    return Passed(before, after, sorted(flaky))


def _sound_run(suite: Suite, tree: str) -> SuiteRun:
    run = suite.run(tree)
    if run.fault:
        raise Refusal(f"With this change, {run.fault}")
    return run


def _require_passing(run: SuiteRun, proving: Collection[str]) -> None:
    if unmet := [test for test in proving if run.outcome(test) != "passed"]:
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
