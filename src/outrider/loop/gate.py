"""Running the project's tests on whole trees, in a worktree that no agent has touched, and judging the results."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from outrider.checks.comparing import Regressions, newly_failing, regressions
from outrider.checks.records import Commands, SuiteRun
from outrider.loop.preparing import Bench
from outrider.loop.preparing import NoBaseline as NoBaseline
from outrider.loop.site import Site
from outrider.loop.worktrees import Worktree

_RUNS_KEPT = 4
_NAMES_SHOWN = 8


class Refusal(Exception):
    """A change did not pass. The message is for its author."""


class Unloadable(Refusal):
    """Some tests could not even be loaded or built."""


class Passed(NamedTuple):
    before: SuiteRun
    after: SuiteRun
    flaky: list[str]


class Lab:
    def __init__(self, site: Site, commands: Commands, bench: Bench) -> None:
        self._site, self._commands, self._bench = site, commands, bench

    @property
    def worktree(self) -> Worktree:
        return self._bench.worktree

    def run(self, tree: str) -> SuiteRun:
        """Set-up comes each time, as it may build the code."""
        if fault := self._bench.prepare(tree):
            return SuiteRun(1, "", fault=fault)
        run = self._site.runner(self.worktree).test(self._commands.test)
        return replace(run, touched=tuple(self.worktree.modified()))

    def baseline(self, commit: str) -> SuiteRun:
        with self._site.baseline_lock:
            run = self._site.known_runs.get((self._site.objects.tree_of(commit), self._commands)) or self.run(commit)
            if run.fault:
                raise NoBaseline(f"The tests can't be run at {commit[:12]}, since {run.fault}")
            self.remember(commit, run)
        return run

    def remember(self, tree: str, run: SuiteRun) -> None:
        known = self._site.known_runs
        known[self._site.objects.tree_of(tree), self._commands] = run
        for key in list(known)[:-_RUNS_KEPT]:
            known.pop(key, None)

    def gate(
        self,
        base: str,
        tree: str,
        is_excused: Callable[[str], bool],
        proving: Collection[str] | None = None,
        may_fail: bool = False,
    ) -> Passed:
        """Refuses unless `tree` is no worse than `base`, and the `proving` tests pass at their first run.

        With `may_fail`, the excused tests may also fail.
        """
        before, after = self.baseline(base), self._sound(tree)
        if proving is not None:
            _require_passing(after, proving)
        if touched := sorted(set(after.touched) - set(before.touched)):
            raise Refusal(f"Running the tests changes tracked files: {listed(touched)}.")

        def worse(run: SuiteRun) -> Regressions:
            found = regressions(before, run, is_excused)
            return found._replace(failing=[each for each in found.failing if not (may_fail and is_excused(each))])

        found, flaky = worse(after), list[str]()
        is_old = all(before.outcome(each) == "passed" for each in found.failing)
        if (found.failing and is_old) or found.status:
            first, after = found, self._sound(tree)
            found = worse(after)
            found = found._replace(failing=[each for each in found.failing if each in first.failing])
            flaky = [each for each in {*first.failing, *worse(after).failing} if each not in found.failing]
            flaky += ["the test command"] * (first.status and not found.status)
            if found.failing and (unsteady := set(newly_failing(before, self._sound(base))) & set(found.failing)):
                flaky += unsteady
                found = found._replace(failing=[each for each in found.failing if each not in unsteady])
        if any(found):
            is_unloadable = any(after.outcome(each) == "broken" for each in found.failing)
            raise (Unloadable if is_unloadable else Refusal)(_explained(found, after))
        return Passed(before, after, sorted(flaky))

    def _sound(self, tree: str) -> SuiteRun:
        if (run := self.run(tree)).fault:
            raise Refusal(f"With this change, {run.fault}")
        return run


@contextmanager
def lab_for(
    site: Site, commands: Commands, name: str, commit: str, approve: Callable[[], None] | None = None
) -> Iterator[Lab]:
    """A lab for changes that no reviewer has seen needs `approve`, which it calls before they get the network."""
    try:
        yield Lab(site, commands, Bench(site, commands.setup, f"{name}-checks", commit, approve))
    finally:
        site.worktrees.remove(site.worktrees.named(f"{name}-checks"))


def _require_passing(run: SuiteRun, proving: Collection[str]) -> None:
    if unmet := [each for each in proving if run.outcome(each) != "passed"]:
        raise Refusal(f"The frozen tests do not pass: {listed(unmet)}.\n\n{run.messages(unmet + run.having('broken'))}")
    if not proving and run.status and not run.cases:
        raise Refusal(f"The test command still fails, with status {run.status}.\n\n{run.output}")


def _explained(found: Regressions, run: SuiteRun) -> str:
    kinds = {"newly fail": found.failing, "no longer run": found.vanished, "are newly skipped": found.skipped}
    said = [f"These tests {what}: {listed(tests)}." for what, tests in kinds.items() if tests]
    said += [f"The test command now fails, with status {run.status}."] * found.status
    return " ".join(said) + f"\n\n{run.messages(found.failing)}" * bool(found.failing or run.status)


def listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {more} more" * (more > 0)
