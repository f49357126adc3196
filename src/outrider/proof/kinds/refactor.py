"""The proof of a refactor: tests that pass before and after it execute every function that it changes."""

from collections.abc import Iterator

from msgspec.structs import replace

from outrider.base.wording import counted, series
from outrider.ecosystems.records import Selection
from outrider.proof.changed_files import ChangedFile, files_between, with_tests_of
from outrider.proof.changed_functions import Changes, changes_in
from outrider.proof.choosing import related_tests
from outrider.proof.gate import Gate, Subject
from outrider.proof.kinds.no_failing_test import NoFailingTest, with_its_open_gaps
from outrider.proof.passing_tests import only_these, require_assertions, seen_to_pass
from outrider.proof.protocol import Behaviour, Opening
from outrider.proof.reaching import Reach
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal, RefusalOfTheTest, listed
from outrider.proof.trials import Fate, Trials
from outrider.workbench.suite import ALL_TESTS

_MOST_FUNCTIONS = 60
_SECONDS_FOR_RELATED, _SHARE_FOR_RELATED = 5, 0.3
_RULES = """\
- The code must do just what it did, for every input. Another agent writes tests to find a difference.
- The tests are frozen, and must execute each function that you change, add or remove.
- Outside functions, change only what the rest of your change needs, and no value."""
_FOR_THE_TESTER = """\
- The issue asks for a change that keeps the behaviour. Tests must execute each function that it will alter, and hold
  it to what it does today, also in its edge cases and errors. Write only those that are missing, which may be none.
- They must pass on the code as it is, and are then frozen. Use only names that will stay.
- Leave existing assertions as they are."""


class Refactor(NoFailingTest):
    name = "refactor"
    behaviour: Behaviour = "kept"
    rules = _RULES

    def begin(self, gate: Gate, progress: Progress) -> Opening:
        return Opening(with_its_open_gaps(gate, progress))

    def check_test(self, gate: Gate, progress: Progress) -> Opening:
        def objections(file: ChangedFile) -> Iterator[str]:
            if file.changes_code:
                yield "it is not test code, and only a test may be written now"
            yield gate.inspector.weakening(file)
            yield gate.inspector.doc_test_change(file)

        frozen = replace(progress, frozen=progress.draft, draft="", guards=(), selection=None)
        if not (files := gate.inspect(progress.base, progress.draft, objections)):
            return Opening(frozen, "No test was added, so the old ones must execute all that changes.")
        require_assertions(files)
        only, tests = seen_to_pass(gate, progress.draft, files)
        passing = f"The new tests pass on the code as it is: {listed(tests)}" if tests else "The new tests pass."
        return Opening(replace(frozen, guards=tuple(tests), selection=only), passing)

    def objections(self, gate: Gate, file: ChangedFile) -> Iterator[str]:
        return gate.inspector.thawing(file)

    def inspect_change(self, gate: Gate, progress: Progress) -> None:
        super().inspect_change(gate, progress)
        if not any(map(self.changes_code, files_between(gate.bench.objects, progress.frozen, progress.draft))):
            raise Refusal("No code was changed.")

    def check_opening_again(self, gate: Gate, progress: Progress, has_moved: bool) -> Progress:
        """Another change may have mended what the frozen tests hold on to."""
        if has_moved and progress.guards and progress.selection:
            try:
                gate.run(progress.frozen, only_these(progress.guards, progress.selection), progress.guards)
            except Refusal as refusal:
                raise RefusalOfTheTest(f"On the sandbox's head, the new tests no longer pass. {refusal}") from None
        return super().check_opening_again(gate, progress, has_moved)

    def show(self, gate: Gate, progress: Progress) -> list[str]:
        objects = gate.bench.objects
        files, after = files_between(objects, progress.frozen, progress.draft), self.as_frozen(gate, progress)
        changes = changes_in(files)
        if len(functions := [*changes.new, *changes.old]) > _MOST_FUNCTIONS:
            raise Refusal(
                f"It changes {len(functions)} functions. Keep that below {_MOST_FUNCTIONS}, or split the issue."
            )
        selections = _ever_wider(gate, progress, files)
        gate.run(after, selections[0], progress.guards or None, is_put_back=after != objects.tree_of(progress.draft))
        with_it, without_it = Trials(gate, after), Trials(gate, progress.frozen)
        new, old = changes.new, changes.old
        for only in selections:
            new = Reach(with_it, {file.path: file.new for file in files}).not_executed(new, only)
            old = Reach(without_it, {file.path: file.old for file in files}).not_executed(old, only)
        if missed := [*(function.title for function in new), *(f"{function.title} as it was" for function in old)]:
            raise RefusalOfTheTest(f"No test executes these functions, which the change alters: {series(missed, 12)}.")
        self.require_needed(changes, with_it, selections)
        if not functions:
            return ["it changes no function, and the tests pass before and after it."]
        names = series((function.title for function in functions), 8)
        return [
            f"tests that pass before and after it execute the {counted(len(functions), 'changed function')}: {names}."
        ]

    def require_needed(self, changes: Changes, trials: Trials, selections: list[Selection]) -> None:
        """No trap shows that a constant is used, but the rest of the change fails without one that it needs."""
        if changes.lost_values:
            lost = listed(changes.lost_values)
            raise Refusal(f"Outside its functions the code loses these values, so it may act otherwise: {lost}.")
        fates = ((piece, trials.fate({piece.file.path: piece.undone}, *selections)) for piece in changes.outside)
        if unproved := [piece.title for piece, fate in fates if fate == Fate.UNNOTICED]:
            raise Refusal(
                f"These lie in no function, and the rest of the change does not need them: {series(unproved, 8)}. "
                "No test can show that they keep the behaviour, so leave them as they were."
            )

    def as_frozen(self, gate: Gate, progress: Progress) -> str:
        """The changed code with the frozen tests alone, since others may not pass without the change."""
        return with_tests_of(gate.bench.objects, progress.frozen, progress.draft)

    def for_the_tester(self, subject: Subject) -> str:
        return _FOR_THE_TESTER


def _ever_wider(gate: Gate, progress: Progress, files: list[ChangedFile]) -> list[Selection]:
    """The new tests, those near the change, and all."""
    if (own := progress.selection) == ALL_TESTS:
        return [ALL_TESTS]
    seconds = max(_SECONDS_FOR_RELATED, _SHARE_FOR_RELATED * gate.baseline().seconds)
    near = related_tests(gate.bench, progress.base, files, gate.baseline(), seconds)
    wider = [Selection(tuple(dict.fromkeys([*(own.files if own else ()), *near]))), ALL_TESTS]
    return list(dict.fromkeys([only_these(progress.guards, own), *wider] if own else wider))
