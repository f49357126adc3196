"""The last few runs of the tests on trees that changes are compared with."""

import threading
from collections.abc import Callable

from outrider.ecosystems.records import Commands, SuiteRun

_RUNS_KEPT = 4


class Baselines:
    def __init__(self) -> None:
        self._runs: dict[tuple[str, Commands], SuiteRun] = {}
        self._lock = threading.Lock()

    def of(self, tree: str, commands: Commands, run_the_tests: Callable[[], SuiteRun]) -> SuiteRun:
        """Tasks that need the same one wait for a single run."""
        with self._lock:
            run = self._runs.get((tree, commands)) or run_the_tests()
            if not run.fault:
                self.remember(tree, commands, run)
        return run

    def remember(self, tree: str, commands: Commands, run: SuiteRun) -> None:
        self._runs[tree, commands] = run
        for key in list(self._runs)[:-_RUNS_KEPT]:
            self._runs.pop(key, None)
