"""Running a few tests on variants of a tree on which they pass, to see whether they notice."""

import time
from collections.abc import Mapping
from enum import Enum, auto

from outrider.ecosystems.records import Selection, SuiteRun
from outrider.proof.changed_files import with_files
from outrider.proof.gate import Gate
from outrider.workbench.comparing import newly_failing
from outrider.workbench.suite import ALL_TESTS

Files = Mapping[str, bytes | None]

_LEAST_DEADLINE, _TIMES_THE_USUAL = 15, 4


class Fate(Enum):
    NOTICED = auto()  # a test ran and failed
    UNNOTICED = auto()
    UNFIT = auto()  # it could not be built or loaded, or did not end


class Trials:
    def __init__(self, gate: Gate, tree: str, sound: Selection | None = None) -> None:
        """The tests in `sound` are known to pass by themselves."""
        self._gate, self._suite, self.tree = gate, gate.suite, tree
        self._controls: dict[Selection, SuiteRun] = {}
        self._sound = sound
        self.seconds = 0.0  # spent so far

    def fate(self, files: Files, *selections: Selection | None) -> Fate:
        """Each selection is run only if those before it have noticed nothing."""
        for only in dict.fromkeys(filter(None, selections)):
            run = self.run(files, only)
            if (fate := self.fate_in(run, only)) != Fate.UNNOTICED or not run.is_partial:
                return fate
        return Fate.UNNOTICED

    def fate_in(self, run: SuiteRun, only: Selection) -> Fate:
        if run.fault:
            return Fate.UNFIT
        if not run.status:
            return Fate.UNNOTICED
        # A test may fail just because it is run without the others.
        usual = self._gate.baseline() if only == self._sound else self.control(only)
        if not run.cases:
            is_usual = usual.status and not usual.cases
            return Fate.UNNOTICED if is_usual else Fate.UNFIT if usual.cases else Fate.NOTICED
        outcomes = set(map(run.outcome, newly_failing(usual, run)))
        if only == self._sound and not outcomes and run.having("failed"):  # one that the issue names
            outcomes = set(map(run.outcome, newly_failing(self.control(only), run)))
        return Fate.NOTICED if "failed" in outcomes else Fate.UNFIT if outcomes else Fate.UNNOTICED

    def control(self, only: Selection) -> SuiteRun:
        if only not in self._controls:
            self._controls[only] = self.run({}, only, has_a_deadline=False)
        return self._controls[only]

    def run(self, files: Files, only: Selection, has_a_deadline: bool = True) -> SuiteRun:
        began, variant = time.monotonic(), with_files(self._suite.objects, self.tree, files)
        run = self._suite.run_variant(self.tree, variant, only, self._deadline(only) if has_a_deadline else 0)
        self.seconds += time.monotonic() - began
        return run

    def _deadline(self, only: Selection) -> int:
        seen = [passed.after.seconds for passed in self._gate.runs] + [run.seconds for run in self._controls.values()]
        whole = self._gate.baseline().seconds
        usual = whole if only == ALL_TESTS or not seen else max(*seen, whole / _TIMES_THE_USUAL)
        return _LEAST_DEADLINE + round(_TIMES_THE_USUAL * usual)
