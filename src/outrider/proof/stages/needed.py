"""Every hunk is needed: a change does nothing that no test asks for.

Each piece is undone in turn, and then each statement or branch that it adds is left out. If the tests still pass, the
change goes back. Last, faults are put into the changed lines. Few honest tests notice all of those, so the ones that
live are only shown to the challenger and the reviewer.
"""

import random
from collections.abc import Iterator
from typing import NamedTuple

from outrider.base.wording import counted, series
from outrider.ecosystems.records import Selection
from outrider.proof.changed_files import files_between
from outrider.proof.choosing import LONGEST_WHOLE_RUN, holding_the_new, related_tests
from outrider.proof.gate import Gate
from outrider.proof.mutants import Mutant, faults, omissions
from outrider.proof.pieces import Piece, pieces_of
from outrider.proof.records import Check, Progress
from outrider.proof.refusal import Refusal
from outrider.proof.trials import Fate, Files, Trials
from outrider.workbench.suite import ALL_TESTS

NAME = "hunks"

_MOST_NAMED = 8


class _Time(NamedTuple):
    """So many seconds, or this share of the whole suite's if that is more."""

    seconds: float
    share: float

    def of(self, gate: Gate) -> float:
        return max(self.seconds, self.share * gate.baseline().seconds)


_TO_UNDO, _TO_MUTATE, _FOR_RELATED_TESTS = _Time(30, 0.6), _Time(1, 0.3), _Time(3, 0.2)


def require_every_piece_needed(gate: Gate, progress: Progress) -> Check:
    pieces = pieces_of(files_between(gate.bench.objects, progress.frozen, progress.draft))
    if not pieces:
        return Check(NAME, "not_run", "Nothing was undone, as no statement is changed.")
    if progress.selection == ALL_TESTS and gate.baseline().seconds > LONGEST_WHOLE_RUN:
        return Check(NAME, "not_run", "Nothing was undone, as the runner can't be told to run only some tests.")
    trial = _Trial(gate, progress, pieces)
    if unneeded := list(trial.unneeded()):
        lines = [f"- {title}" for title in unneeded[:_MOST_NAMED]]
        advice = "Drop each, or add a test that fails without it, in a new file:"
        raise Refusal("\n".join([f"The tests pass just as well without these parts of the change. {advice}", *lines]))
    return trial.check()


class _Trial:
    def __init__(self, gate: Gate, progress: Progress, pieces: list[Piece]) -> None:
        self._gate, self._progress, self._pieces = gate, progress, pieces
        self._trials = Trials(gate, progress.draft, progress.selection)
        self._wider: Selection | None = None
        self._untried: list[str] = []

    def unneeded(self) -> Iterator[str]:
        needed, pieces = [], random.sample(self._pieces, len(self._pieces))  # padding must not push one out of time
        for piece in sorted(pieces, key=lambda piece: bool(piece.file.changed.new)):
            # Without its only piece the change is gone, and the frozen test has been seen to fail.
            if len(pieces) > 1 and self._goes_unnoticed({piece.file.path: piece.undone}, piece.title):
                yield piece.title
            else:
                needed.append(piece)
        reported: list[Mutant] = []
        for mutant in (mutant for piece in needed for mutant in _omissions_in(piece)):
            is_covered = any(_lies_in(mutant, other) for other in reported)
            if not is_covered and self._goes_unnoticed({mutant.path: mutant.data}, mutant.title):
                reported.append(mutant)
                yield mutant.title

    def check(self) -> Check:
        mutants = [
            mutant for piece in self._pieces for mutant in faults(piece.file.path, piece.file.new, piece.hunk.new)
        ]
        fates = {}
        for mutant in random.sample(mutants, len(mutants)):
            if self._trials.seconds < _TO_MUTATE.of(self._gate):
                fates[mutant.title] = self._fate({mutant.path: mutant.data})
        alive = [title for title, fate in fates.items() if fate == Fate.UNNOTICED]
        pieces = "its one piece" if len(self._pieces) == 1 else f"each of its {len(self._pieces)} pieces"
        found = [f"The tests need {pieces}."]
        if self._untried:
            found = [f"The tests need all that was undone, but no time was left for {series(self._untried)}."]
        if fates:
            found.append(f"They notice {len(fates) - len(alive)} of {counted(len(fates), 'mutant')}.")
        if len(fates) < len(mutants):
            found.append(f"No time was left for {counted(len(mutants) - len(fates), 'mutant')}.")
        if alive:
            found.append(f"They also pass on {series(alive)}.")
        return Check(NAME, "passed", " ".join(found), round(self._trials.seconds, 1))

    def _goes_unnoticed(self, files: Files, title: str) -> bool:
        if self._trials.seconds > _TO_UNDO.of(self._gate):
            self._untried.append(title)
            return False
        return self._fate(files) == Fate.UNNOTICED

    def _fate(self, files: Files) -> Fate:
        own = self._progress.selection
        fate = self._trials.fate(files, own)
        return self._trials.fate(files, self._tests_nearby()) if fate == Fate.UNNOTICED and own != ALL_TESTS else fate

    def _tests_nearby(self) -> Selection | None:
        """All that came with the change, and the old ones that reach it."""
        if not self._wider:
            gate, base = self._gate, self._progress.base
            files = files_between(gate.bench.objects, base, self._progress.draft)
            new = holding_the_new(files) or self._progress.selection or Selection()
            old = related_tests(gate.bench, base, files, gate.baseline(), _FOR_RELATED_TESTS.of(gate))
            self._wider = Selection(tuple(dict.fromkeys([*new.files, *old])))
        return self._wider


def _omissions_in(piece: Piece) -> list[Mutant]:
    """Not those that only undo the piece again."""
    file = piece.file
    found = omissions(file.path, file.new, piece.hunk.new, file.old)
    return [mutant for mutant in found if mutant.data.split() != (piece.undone or b"").split()]


def _lies_in(inner: Mutant, outer: Mutant) -> bool:
    return inner.path == outer.path and outer.node.start_byte <= inner.node.start_byte < outer.node.end_byte
