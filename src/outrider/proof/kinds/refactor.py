"""The proof of a refactor: tests that pass before and after it execute every function that it changes."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.wording import counted, series
from outrider.ecosystems.records import Selection
from outrider.proof.changed_files import ChangedFile, files_between, with_tests_of
from outrider.proof.choosing import related_tests
from outrider.proof.essence import is_import, is_prose, parsed
from outrider.proof.gate import Gate, Subject
from outrider.proof.kinds.no_failing_test import NoFailingTest, with_its_open_gaps
from outrider.proof.passing_tests import require_assertions, seen_to_pass
from outrider.proof.pieces import Piece, pieces_of
from outrider.proof.protocol import Behaviour, Opening
from outrider.proof.reaching import Function, Reach, functions_at
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal, TestsWanted, listed
from outrider.proof.trials import Fate, Trials
from outrider.workbench.suite import ALL_TESTS

_MOST_FUNCTIONS = 60
_SECONDS_FOR_RELATED, _SHARE_FOR_RELATED = 5, 0.3
_RULES = """\
- The code must do just what it did, for every input. Another agent writes tests to find a difference.
- The tests are frozen, and must execute each function that you change, add or remove.
- Outside functions, change only what the rest of your change needs."""
_FOR_THE_TESTER = """\
- The issue asks for a change that keeps the behaviour. Tests must execute each function that it will alter, and hold
  it to what it does today, also in its edge cases and errors. Write only those that are missing, which may be none.
- They must pass on the code as it is, and are then frozen. Use only names that will stay.
- Leave existing assertions as they are."""


class Changes(NamedTuple):
    old: list[Function]  # that are gone, or have only lost lines
    new: list[Function]
    outside: list[Piece]  # those that change something in no function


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
        only, _, tests = seen_to_pass(gate, progress.draft, files)
        passing = f"The new tests pass on the code as it is: {listed(tests)}" if tests else "The new tests pass."
        return Opening(replace(frozen, guards=tuple(tests), selection=only), passing)

    def objections(self, gate: Gate, file: ChangedFile) -> Iterator[str]:
        return gate.inspector.thawing(file)

    def inspect_change(self, gate: Gate, progress: Progress) -> None:
        super().inspect_change(gate, progress)
        if not any(map(self.changes_code, files_between(gate.bench.objects, progress.frozen, progress.draft))):
            raise Refusal("No code was changed.")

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
            raise TestsWanted(f"No test executes these functions, which the change alters: {series(missed, 12)}.")
        self.require_needed(changes, with_it, selections)
        if not functions:
            return ["it changes no function, and the tests pass before and after it."]
        names = series((function.name or function.title for function in functions), 10)
        return [
            f"tests that pass before and after it execute the {counted(len(functions), 'changed function')}: {names}."
        ]

    def require_needed(self, changes: Changes, trials: Trials, selections: list[Selection]) -> None:
        """No trap shows that a constant is used, but the rest of the change fails without one that it needs."""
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


def changes_in(files: list[ChangedFile]) -> Changes:
    old, new, outside = dict[Function, None](), dict[Function, None](), []
    pieces = pieces_of(files, with_leftovers=True)
    needing_proof = pieces_of(files)
    removed = {line.strip() for piece in pieces for line in piece.removed.splitlines()}
    moved = removed & {line.strip() for piece in pieces for line in piece.added.splitlines()}
    for piece in pieces:
        file, is_outside = piece.file, False
        for found, data, rows in ((old, file.old, piece.hunk.old), (new, file.new, piece.hunk.new)):
            acting = _acting_rows(file.path, data, rows)
            functions, lines = functions_at(file.path, data, acting), data.split(b"\n")
            found |= dict.fromkeys(filter(None, functions.values()))
            is_outside |= any(row not in functions and lines[row].strip() not in moved for row in acting)
        if is_outside and piece in needing_proof:
            outside.append(piece)
    still_there = {(function.path, function.name) for function in new}
    return Changes(
        [function for function in old if (function.path, function.name) not in still_there], list(new), outside
    )


def _acting_rows(path: str, data: bytes, rows: range) -> list[int]:
    """Those with more than comments, imports and brackets."""
    if not (tree := parsed(path, data)):
        return list(rows)
    acting, pending = set[int](), [tree.root]
    while pending:
        if not is_prose(node := pending.pop()) and not is_import(node):
            pending += node.children
            if not node.children and node.type not in "(){}[],;":
                acting.update(range(node.start_point[0], node.end_point[0] + 1))
    return [row for row in rows if row in acting]


def _ever_wider(gate: Gate, progress: Progress, files: list[ChangedFile]) -> list[Selection]:
    seconds = max(_SECONDS_FOR_RELATED, _SHARE_FOR_RELATED * gate.baseline().seconds)
    own = progress.selection.files if progress.selection else ()
    near = Selection(
        tuple(dict.fromkeys([*own, *related_tests(gate.bench, progress.base, files, gate.baseline(), seconds)]))
    )
    return [ALL_TESTS] if progress.selection == ALL_TESTS else list(dict.fromkeys([near, ALL_TESTS]))
