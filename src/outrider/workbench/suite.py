"""Running the project's tests on one whole tree after another, in a worktree that no agent has touched.

Set-up has the network only on a tree that holds nothing unreviewed. A changed manifest waits for the reviewer. But
set-up may run any file of the project, so on an agent's other changes it has only the rights of the tests, after it has
run with the network on the base. If that fails, it waits too.
"""

from collections.abc import Callable
from typing import Self

from msgspec.structs import replace

from outrider.base.errors import OutriderError
from outrider.ecosystems.files import steers_set_up
from outrider.ecosystems.records import Commands, SuiteRun
from outrider.workbench.bench import Workbench
from outrider.workbench.worktrees import Worktree


class NoBaseline(OutriderError):
    """The tests can't be run even without the change."""


class Suite:
    def __init__(
        self, bench: Workbench, commands: Commands, name: str, base: str, approve: Callable[[], None] | None = None
    ) -> None:
        """With `approve`, all trees but the base's are unreviewed until that has returned without an error."""
        self.commands = commands
        self._bench, self._name, self._base, self._approve = bench, f"{name}-checks", base, approve
        self._worktree: Worktree | None = None
        self._is_set_up = False
        self._has_run_unreviewed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bench.worktrees.remove(self._bench.worktrees.named(self._name))

    @property
    def worktree(self) -> Worktree:
        self._worktree = self._worktree or self._bench.worktrees.add(self._name, self._base)
        return self._worktree

    def run(self, tree: str) -> SuiteRun:
        """Set-up comes each time, as it may build the code."""
        if fault := self.prepare(tree):
            return SuiteRun(1, "", fault=fault)
        run = self._bench.runner(self.worktree).test(self.commands.test)
        return replace(run, touched=tuple(self.worktree.modified()))

    def baseline(self, commit: str) -> SuiteRun:
        run = self._bench.baselines.of(self._bench.objects.tree_of(commit), self.commands, lambda: self.run(commit))
        if run.fault:
            raise NoBaseline(f"The tests can't be run at {commit[:12]}, since {run.fault}")
        return run

    def prepare(self, tree: str) -> str:
        """Why set-up failed; "" if it did not."""
        setup = self.commands.setup
        if setup and self._approve and (changes := self._bench.objects.changes(self._base, tree)):
            needs_review = any(steers_set_up(change.path) or change.path in setup for change in changes)
            if not needs_review and self._works_offline(tree):
                return ""
            self._approve()
            self._approve = None
        return self._with_network(tree)

    def _works_offline(self, tree: str) -> bool:
        if not self._is_set_up and (fault := self._with_network(self._base)):
            raise NoBaseline(f"The tests can't be run at {self._base[:12]}, since {fault}")
        self._has_run_unreviewed = True
        return not self._bench.runner(self._holding(tree)).set_up(self.commands.setup, network=False)

    def _with_network(self, tree: str) -> str:
        if self._has_run_unreviewed:  # that may have left anything among the installed packages
            self._worktree, self._has_run_unreviewed = None, False
        fault = self._bench.runner(self._holding(tree)).set_up(self.commands.setup)
        self._is_set_up = not fault
        return fault

    def _holding(self, tree: str) -> Worktree:
        if self._worktree:
            self._worktree.switch(tree)
        else:
            self._worktree = self._bench.worktrees.add(self._name, self._base, tree)
        return self._worktree
