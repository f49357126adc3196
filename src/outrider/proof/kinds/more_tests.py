"""The proof of new tests: they pass, and kill a mutant of the code that the old ones let live.

The repair of an old test is proved by its gap check, if it has one.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from outrider.agents.overrides import quoted
from outrider.base.wording import counted
from outrider.ecosystems.records import Selection
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile, files_between
from outrider.proof.choosing import related_tests
from outrider.proof.gate import Gate, Subject
from outrider.proof.kinds.no_failing_test import NoFailingTest, about_gap_checks, with_a_gap_check, with_its_open_gaps
from outrider.proof.mutants import Mutant
from outrider.proof.passing_tests import only_these, seen_to_pass
from outrider.proof.protocol import Opening
from outrider.proof.reaching import Reach
from outrider.proof.records import DONE, Progress
from outrider.proof.refusal import Refusal, listed
from outrider.proof.targets import functions_behind, mutants_in
from outrider.proof.trials import Fate, Trials
from outrider.workbench.comparing import written_name
from outrider.workbench.suite import ALL_TESTS

_SECONDS, _TIMES_THE_SUITE = 180, 5  # for the search, whichever is more
_SECONDS_FOR_RELATED = 5
_RULES = """\
- Change only tests and their fixtures, and leave existing assertions as they are. The new tests must pass.
- Outrider then puts small faults into the functions that they call, and they must notice one that no old test notices.
  So test branches and boundaries that nothing tests yet, and assert exact results."""


class MoreTests(NoFailingTest):
    name = "tests"
    rules = _RULES

    def begin(self, gate: Gate, progress: Progress) -> Opening:
        """The tests are the change, so their author makes the first attempt at it."""
        if gate.subject.repairs:
            progress = with_a_gap_check(gate, progress)
        return super().begin(gate, progress) if progress.gap_checks else Opening(progress)

    def check_test(self, gate: Gate, progress: Progress) -> Opening:
        progress = replace(with_its_open_gaps(gate, progress), answer=DONE)  # its note is taken already
        return Opening(replace(progress, frozen=progress.base, is_unchecked=True), "The tests are written.")

    def objections(self, gate: Gate, file: ChangedFile) -> Iterator[str]:
        if self.changes_code(file):
            yield "it changes code, which work of the kind `tests` may not"
        if file.path not in gate.subject.repairs:
            yield gate.inspector.weakening(file)
        yield gate.inspector.doc_test_change(file)

    def show(self, gate: Gate, progress: Progress) -> list[str]:
        files = files_between(gate.bench.objects, progress.base, progress.draft)
        has_new_tests = any(testcode.names_in(file.new_tests) - testcode.names_in(file.old_tests) for file in files)
        if progress.gap_checks and (gate.subject.repairs or not has_new_tests):
            return []
        only, tests = seen_to_pass(gate, progress.draft, files)
        search = _Search(gate, progress, files, only_these(tests, only))
        mutant = search.killed_only_by_the_new()
        new = f"the new tests ({listed(list(dict.fromkeys(map(written_name, tests))))})" if tests else "the new tests"
        return [f"{new} pass, and at least one fails on {mutant.title}. All old tests pass on that."]

    def for_the_implementer(self, subject: Subject, progress: Progress) -> str:
        if not subject.repairs:
            return super().for_the_implementer(subject, progress)
        rule = "Keep every test, and leave the source code as it is. You may rewrite assertions only in these files:"
        return "\n".join([rule, quoted("\n".join(subject.repairs)), about_gap_checks(progress)]).strip()


class _Search:
    def __init__(self, gate: Gate, progress: Progress, files: list[ChangedFile], new_tests: Selection) -> None:
        self._gate, self._progress, self._files, self._new_tests = gate, progress, files, new_tests
        self._new, self._old = Trials(gate, progress.draft), Trials(gate, progress.base)
        self._seconds = max(_SECONDS, _TIMES_THE_SUITE * gate.baseline().seconds)

    def killed_only_by_the_new(self) -> Mutant:
        gate, base = self._gate, self._progress.base
        functions = functions_behind(gate, base, self._files)
        drafted = {
            function.path: gate.bench.objects.file(self._progress.draft, function.path)[1] for function in functions
        }
        # In a file that has gained tests above a function, that has moved, and is taken to be executed.
        unmoved = [
            function
            for function, data in functions.items()
            if drafted[function.path].startswith(data[: function.start + 1])
        ]
        missed = Reach(self._new, drafted).not_executed(unmoved, self._new_tests)
        if not (executed := {function: data for function, data in functions.items() if function not in missed}):
            raise Refusal(
                "The new tests were not seen to execute any function of the project that they or the issue name."
            )
        mutants, tried, killed = mutants_in(executed, self._files), 0, 0
        for mutant in mutants:
            if self._new.seconds + self._old.seconds > self._seconds:
                break
            tried += 1
            if self._fate_with_the_new(mutant.path, mutant.data) != Fate.NOTICED:
                continue
            killed += 1
            if self._is_let_live_by_the_old(mutant):
                if self._fate_with_the_new(mutant.path, mutant.only_spaced_out) == Fate.NOTICED:
                    raise Refusal(
                        "The new tests fail where the code only has more spaces, so they read it and don't run it."
                    )
                return mutant
        raise Refusal(
            f"The new tests kill no mutant that the old ones let live. Of {counted(tried, 'mutant')} of "
            f"{listed([function.title for function in executed])}, they kill {killed}, as the old tests do too."
        )

    def _is_let_live_by_the_old(self, mutant: Mutant) -> bool:
        return self._old.fate({mutant.path: mutant.data}, self._tests_near(mutant), ALL_TESTS) == Fate.UNNOTICED

    def _fate_with_the_new(self, path: str, data: bytes) -> Fate:
        """The file may hold them too."""
        tests = testcode.split(path, self._gate.bench.objects.file(self._progress.draft, path)[1])[1]
        return self._new.fate({path: testcode.joined(testcode.split(path, data)[0], tests)}, self._new_tests)

    def _tests_near(self, mutant: Mutant) -> Selection | None:
        gate, base = self._gate, self._progress.base
        old = tuple(file.path for file in self._files if file.changed.old and testcode.names_in(file.old_tests))
        mutated = gate.bench.objects.overlay(base, {mutant.path: gate.bench.objects.store(mutant.data)})
        changed = files_between(gate.bench.objects, base, mutated)
        near = related_tests(gate.bench, base, changed, gate.baseline(), _SECONDS_FOR_RELATED)
        return Selection(files) if (files := tuple(dict.fromkeys([*old, *near]))) else None
