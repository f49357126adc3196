"""Every hunk is needed: a change does nothing that no test asks for.

Each piece is undone in turn, and then each statement or branch that it adds is left out. If the tests still pass, the
change goes back, unless that part is plainly more of the same fix. Last, faults are put into the changed lines. Few
honest tests notice all of those, so the ones that live are only shown to the challenger and the reviewer.
"""

import random
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from outrider.base.text import decode
from outrider.base.wording import counted, series
from outrider.ecosystems.records import Selection
from outrider.index.roles import role
from outrider.index.syntax import text
from outrider.proof.belonging import Fix
from outrider.proof.changed_files import files_between
from outrider.proof.choosing import LONGEST_WHOLE_RUN, holding_the_new, related_tests
from outrider.proof.essence import has_same_code
from outrider.proof.gate import Gate
from outrider.proof.mutants import Mutant, faults, omissions
from outrider.proof.pieces import Piece, pieces_of
from outrider.proof.records import Check, Progress
from outrider.proof.refusal import Refusal
from outrider.proof.trials import Fate, Files, Trials
from outrider.workbench.suite import ALL_TESTS

NAME = "hunks"

_MOST_NAMED = 8
_LONGEST_LAST_WORD = 60  # seconds: a suite this short is run whole before a part is called unneeded


class _Time(NamedTuple):
    """So many seconds, or this share of the whole suite's if that is more."""

    seconds: float
    share: float

    def of(self, gate: Gate) -> float:
        return max(self.seconds, self.share * gate.baseline().seconds)


class _Part(NamedTuple):
    title: str
    without: Files


_TO_UNDO, _TO_MUTATE, _FOR_RELATED_TESTS = _Time(30, 0.6), _Time(2, 0.4), _Time(3, 0.2)


def require_every_piece_needed(gate: Gate, progress: Progress) -> Check:
    pieces = pieces_of(files_between(gate.bench.objects, progress.frozen, progress.draft))
    if not pieces:
        return Check(NAME, "not_run", "Nothing was undone, as no statement is changed.")
    if progress.selection == ALL_TESTS and gate.baseline().seconds > LONGEST_WHOLE_RUN:
        return Check(NAME, "not_run", "Nothing was undone, as the runner can't be told to run only some tests.")
    trial = _Trial(gate, progress, pieces)
    tests, unneeded = "The nearby tests", list(trial.unneeded())
    if unneeded and gate.baseline().seconds <= _LONGEST_LAST_WORD:
        tests, unneeded = "The tests", list(islice(filter(trial.all_tests_pass_without, unneeded), _MOST_NAMED))
    if unneeded:
        lines = [f"- {part.title}" for part in unneeded[:_MOST_NAMED]]
        advice = "Drop each, or add a test that fails without it, in a new file:"
        raise Refusal("\n".join([f"{tests} pass just as well without these parts of the change. {advice}", *lines]))
    return trial.check()


class _Trial:
    def __init__(self, gate: Gate, progress: Progress, pieces: list[Piece]) -> None:
        self._gate, self._progress, self._pieces = gate, progress, pieces
        self._trials = Trials(gate, progress.draft, progress.selection)
        self._wider: Selection | None = None
        self._untried: list[str] = []
        self._untested: list[str] = []  # pieces that belong to the fix
        self._mutants = [
            mutant for piece in pieces for mutant in faults(piece.file.path, piece.file.new, piece.hunk.new)
        ]

    def unneeded(self) -> Iterator[_Part]:
        """By the tests nearby."""
        idle = self._pieces_that_no_test_needs()
        needed = [piece for piece in self._pieces if piece not in idle]
        fix = Fix(needed, [piece.file for piece in self._pieces])
        self._untested = [piece.title for piece in idle if fix.includes_piece(piece)]
        yield from (
            _Part(piece.title, {piece.file.path: piece.undone}) for piece in idle if piece.title not in self._untested
        )
        reported: list[Mutant] = []
        parts = [(piece, mutant) for piece in needed for mutant in _omissions_in(piece)]
        for piece, mutant in parts:
            if fix.includes_part(mutant, piece):
                self._mutants.append(mutant)
            elif not any(_lies_in(mutant, other) for other in reported):
                reported += [mutant] if self._goes_unnoticed({mutant.path: mutant.data}, mutant.title) else []
        yield from (_Part(mutant.title, {mutant.path: mutant.data}) for mutant in reported)

    def all_tests_pass_without(self, part: _Part) -> bool:
        return self._progress.selection == ALL_TESTS or self._trials.fate(part.without, ALL_TESTS) == Fate.UNNOTICED

    def check(self) -> Check:
        fates, one_run = {}, min((passed.after.seconds for passed in self._gate.runs), default=0)
        until = max(self._trials.seconds + _TO_MUTATE.seconds, _TO_MUTATE.of(self._gate))
        for mutant in random.sample(self._mutants, len(self._mutants)):
            if self._trials.seconds + one_run < until:
                fates[mutant.title] = self._fate({mutant.path: mutant.data})
        alive = [title for title, fate in fates.items() if fate == Fate.UNNOTICED]
        pieces = "its one piece" if len(self._pieces) == 1 else f"each of its {len(self._pieces)} pieces"
        found = [
            not self._untested and not self._untried and f"The tests need {pieces}.",
            self._untested
            and f"No test needs {series(self._untested, _MOST_NAMED)}, which looks like more of the same fix.",
            self._untried and f"No time was left to undo {series(self._untried)}.",
            self._mutants and f"There was time for {len(fates)} of {counted(len(self._mutants), 'mutant')}.",
            alive and f"The tests also pass on {series(alive)}.",
            fates and not alive and "None of those lives.",
        ]
        sentences, unnoticed = " ".join(map(str, filter(None, found))), len(alive) + len(self._untested)
        return Check(NAME, "passed", sentences, round(self._trials.seconds, 1), unnoticed)

    def _pieces_that_no_test_needs(self) -> list[Piece]:
        if self._is_all_in(self._pieces[0]):  # the frozen test has been seen to fail without that
            return []
        # Deleted files come first. The rest is shuffled, so that padding can't push a given piece out of the time.
        in_turn = sorted(random.sample(self._pieces, len(self._pieces)), key=lambda piece: bool(piece.file.changed.new))
        idle = [piece for piece in in_turn if self._goes_unnoticed({piece.file.path: piece.undone}, piece.title)]
        return sorted(idle, key=self._pieces.index)

    def _is_all_in(self, piece: Piece) -> bool:
        files = files_between(self._gate.bench.objects, self._progress.frozen, self._progress.draft)
        acting = [file.path for file in files if file.changes_code and role(file.path) != "docs"]
        return acting == [piece.file.path] and has_same_code(piece.file.path, piece.undone or b"", piece.file.old)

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
    whole = decode(piece.added).strip()
    return [
        mutant
        for mutant in found
        if text(mutant.node) != whole and mutant.data.split() != (piece.undone or b"").split()
    ]


def _lies_in(inner: Mutant, outer: Mutant) -> bool:
    return inner.path == outer.path and outer.node.start_byte <= inner.node.start_byte < outer.node.end_byte
