"""The proof of a speed-up: that of a refactor, and a frozen benchmark that gains beyond its noise.

The benchmark is the slowest of the new tests. Outrider times its run from outside, since code can stop a clock.
"""

from functools import partial

from msgspec.structs import replace

from outrider.ecosystems.records import Selection
from outrider.proof.changed_files import files_between
from outrider.proof.changed_functions import Changes, changes_in
from outrider.proof.gate import Gate, Subject
from outrider.proof.kinds.refactor import Refactor
from outrider.proof.passing_tests import only_these
from outrider.proof.protocol import Opening
from outrider.proof.reaching import Reach
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal, RefusalOfTheTest
from outrider.proof.timing import timed
from outrider.proof.trials import Trials
from outrider.workbench.comparing import family
from outrider.workbench.suite import ALL_TESTS

_LEAST_SECONDS, _LEAST_SHARE = 0.02, 0.1  # that must be gained, the latter of the benchmark's own time
_SHARE_OF_ITS_RUN = 0.5  # a shorter benchmark drowns in the start of the runner
_RULE = """\
- The slowest of the new tests is a benchmark. Outrider times it before and after your change, which must gain at least
  a tenth, beyond the noise. Make the code faster for all such inputs, and not for the benchmark's alone."""
_FOR_THE_TESTER = """\
- Write a benchmark: an ordinary test that gives the slow code a large, typical input, checks the result, and takes two
  to three seconds, nearly all in that code. It must not time itself or sleep. Outrider times the slowest new test."""


class Performance(Refactor):
    name = "performance"
    rules = f"{Refactor.rules}\n{_RULE}"

    def check_test(self, gate: Gate, progress: Progress) -> Opening:
        if not gate.bench.objects.changes(progress.base, progress.draft):
            raise Refusal("No benchmark was written.")
        frozen = super().check_test(gate, progress).progress
        cases = gate.runs[-1].after.cases or {}
        if not frozen.guards:
            return Opening(frozen, "The new tests pass. They have no names, so the whole command is the benchmark.")
        slowest = max(frozen.guards, key=lambda test: cases[test].seconds)
        seconds = sum(case.seconds for test, case in cases.items() if family(test) == family(slowest))
        # A runner that gives no times leaves all new tests as the benchmark.
        benchmark = replace(frozen, benchmark=slowest if seconds else "", benchmark_seconds=seconds)
        return Opening(benchmark, f"The new tests pass, and the benchmark is {_name_of(benchmark)}.")

    def show(self, gate: Gate, progress: Progress) -> list[str]:
        shown, after = super().show(gate, progress), self.as_frozen(gate, progress)
        tests = [progress.benchmark] if progress.benchmark else progress.guards
        only = only_these(tests, progress.selection or ALL_TESTS)
        files = files_between(gate.bench.objects, progress.frozen, progress.draft)
        reach, functions = Reach(Trials(gate, after), {file.path: file.new for file in files}), changes_in(files).new
        if functions and len(reach.not_executed(functions, only)) == len(functions):
            raise Refusal(f"The benchmark, {_name_of(progress)}, executes none of the changed functions.")

        def seconds(tree: str) -> float:
            run = gate.suite.run(tree, only)
            if run.fault or any(run.outcome(test) != "passed" for test in tests):
                raise Refusal(f"The benchmark does not pass each time.\n\n{run.fault or run.messages(list(tests))}")
            return run.seconds

        least_gain = max(_LEAST_SECONDS, _LEAST_SHARE * progress.benchmark_seconds)
        timing = timed(partial(seconds, progress.frozen), partial(seconds, after), least_gain)
        measured = f"a run of {_name_of(progress)} took {timing}, with the runner's start."
        is_too_short = progress.benchmark_seconds < _SHARE_OF_ITS_RUN * min(timing.before)
        if timing.is_lost_in_the_noise or (is_too_short and not timing.is_a_gain):
            raise RefusalOfTheTest(
                f"It gains nothing beyond the noise, so let the benchmark do five times the work: {measured}"
            )
        if not timing.is_a_gain:
            raise Refusal(f"It gains nothing beyond the noise: {measured}")
        return [measured, *shown]

    def require_needed(self, changes: Changes, trials: Trials, selections: list[Selection]) -> None:
        """A lone constant, such as the size of a buffer, is needed by the gain."""
        if changes.new or changes.old or len(changes.outside) > 1:
            super().require_needed(changes, trials, selections)

    def for_the_tester(self, subject: Subject) -> str:
        return f"{_FOR_THE_TESTER}\n{super().for_the_tester(subject)}"


def _name_of(progress: Progress) -> str:
    return progress.benchmark or "the new tests"
