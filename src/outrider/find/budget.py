"""Trimming a reading list to a number of tokens. Code is given in whole definitions, or left out and named."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from outrider.base.wording import counted, series
from outrider.find.parts import runs
from outrider.find.records import Entry, Excerpt, Range, ReadingList
from outrider.find.render import code_lines, flat_lines, json_object, text_lines

Form = Literal["text", "flat", "json"]
_Section = Literal["files", "steps", "sentences", "exclusions"]

_BYTES_IN_A_TOKEN = 3.5  # code and paths take more tokens than prose
_SHARED: tuple[_Section, ...] = ("steps", "sentences", "files")
_BY_WORTH: tuple[_Section, ...] = ("steps", "files", "exclusions", "sentences")
_SENTENCE_END = re.compile(r"(?<=\.)(?= )|(?<=\S)$", re.MULTILINE)


def tokens_in(lines: Iterable[str]) -> float:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines) / _BYTES_IN_A_TOKEN


def tokens(found: ReadingList, form: Form) -> float:
    if form == "json":
        return len(msgspec.json.encode(json_object(replace(found, query="")))) / _BYTES_IN_A_TOKEN
    return tokens_in(text_lines(found) if form == "text" else flat_lines(found))


def ample_budget(size: float) -> int:
    """A round number to ask for, with room for what differs from one run to the next."""
    return 100 * math.ceil((size + 10) / 100)


def fit(found: ReadingList, budget: int, form: Form) -> ReadingList:
    """The first file's entry always stays, and so do the notes and any doubt."""
    if tokens(found, form) <= budget or not found.files:
        return found
    packing = _Packing(found, budget, form)
    packing.add_first_of(_pieces(found.files[0])[:1])
    # Each section has a share first, so that none crowds out the others.
    for section in _SHARED:
        packing.add(section, budget / len(_SHARED))
    leading = [_pieces(entry) for entry in packing.entries() if entry.priority == found.files[0].priority]
    packing.add_code(pieces[0] for pieces in leading if pieces)
    packing.add_code(piece for pieces in leading for piece in pieces)
    for section in _BY_WORTH:
        packing.add(section, budget)
    packing.add_code(piece for entry in packing.entries() for piece in _pieces(entry))
    return packing.result()


class _Piece(NamedTuple):
    """Code that is given whole or not at all."""

    path: str
    span: Range

    def line_numbers(self) -> range:
        return range(self.span[0], self.span[1] + 1)


class _Kept(NamedTuple):
    """How much of each section, from its start."""

    files: int = 1
    steps: int = 0
    sentences: int = 0
    exclusions: int = 0
    code: frozenset[_Piece] = frozenset()


class _Packing:
    """Starts from the least that is ever given, and takes on what still fits.

    Measuring renders the answer, so it is done a few times for each step, and never for each piece.
    """

    def __init__(self, found: ReadingList, budget: int, form: Form) -> None:
        self._found, self._budget, self._form = found, budget, form
        self._ample = ample_budget(tokens(found, form))
        self._sentence_ends = [0, *(end.start() for end in _SENTENCE_END.finditer(found.overview))]
        self._all = _Kept(len(found.files), len(found.flow), len(self._sentence_ends) - 1, len(found.out_of_scope))
        self._lines = {entry.path: _numbered_lines(entry) for entry in found.files}
        self._kept = _Kept()

    def entries(self) -> tuple[Entry, ...]:
        return self._found.files[: self._kept.files]

    def add(self, section: _Section, share: float) -> None:
        limit = min(self._budget, self._size(self._kept) + share)
        kept, start = self._kept, getattr(self._kept, section)

        def with_more(count: int) -> _Kept:
            return kept._replace(**{section: start + count})

        self._keep_most(with_more, getattr(self._all, section) - start, limit)

    def add_code(self, pieces: Iterable[_Piece]) -> None:
        """One that is too long is passed over. Each is priced alone, by the lines that it adds."""
        room = self._budget - self._size(self._kept)
        given = {(piece.path, at) for piece in self._kept.code for at in piece.line_numbers()}
        chosen = []
        for piece in pieces:
            added = [at for at in piece.line_numbers() if (piece.path, at) not in given]
            if (price := self._price(piece.path, added)) <= room:
                room -= price
                given.update((piece.path, at) for at in added)
                chosen.append(piece)
        self.add_first_of(chosen)

    def add_first_of(self, pieces: list[_Piece]) -> None:
        """As many as fit, measured with the note and all else that they change."""
        kept = self._kept
        self._keep_most(lambda count: kept._replace(code=kept.code.union(pieces[:count])), len(pieces), self._budget)

    def result(self) -> ReadingList:
        return self._trimmed(self._kept)

    def _keep_most(self, with_more: Callable[[int], _Kept], most: int, limit: float) -> None:
        def is_over(count: int) -> bool:
            return self._size(with_more(count)) > limit

        # All is tried first: it often fits, and its note is the shortest.
        self._kept = with_more(bisect_left(range(1, most), True, key=is_over) if is_over(most) else most)

    def _price(self, path: str, line_numbers: list[int]) -> float:
        code = _excerpts(self._lines[path], line_numbers)
        if self._form == "json":
            return sum(len(msgspec.json.encode(excerpt)) + 1 for excerpt in code) / _BYTES_IN_A_TOKEN
        return tokens_in(code_lines(replace(self._found.files[0], code=code)))  # any entry prints them alike

    def _with_code(self, entry: Entry, kept: frozenset[_Piece]) -> Entry:
        pieces = _pieces(entry)
        if kept.issuperset(pieces):
            return entry
        wanted = {at for piece in kept.intersection(pieces) for at in piece.line_numbers()}
        return replace(entry, code=_excerpts(self._lines[entry.path], sorted(wanted)))

    def _size(self, kept: _Kept) -> float:
        return tokens(self._trimmed(kept), self._form)

    def _trimmed(self, kept: _Kept) -> ReadingList:
        found = self._found
        lost = series(self._losses(kept), 5) or "nothing"
        note = f"Left out to fit the budget of {self._budget} tokens: {lost}. A budget of {self._ample} holds all."
        return replace(
            found,
            overview=found.overview[: self._sentence_ends[kept.sentences]],
            flow=found.flow[: kept.steps],
            files=tuple(self._with_code(entry, kept.code) for entry in found.files[: kept.files]),
            out_of_scope=found.out_of_scope[: kept.exclusions],
            additional_files=found.additional_files + len(found.files) - kept.files,
            notes=(*found.notes, note),
        )

    def _losses(self, kept: _Kept) -> Iterator[str]:
        listed, gone = self._found.files[: kept.files], self._found.files[kept.files :]
        if gone:
            yield f"{counted(len(gone), 'file')} ({series((entry.path for entry in gone), 2)})"
        if code := [piece for entry in listed for piece in _pieces(entry) if piece not in kept.code]:
            path, (start, end) = code[0]
            yield f"the code of {counted(len(code), 'range')} ({path}:{start}-{end}{' first' if code[1:] else ''})"
        if kept.steps < self._all.steps:
            yield f"the flow from step {kept.steps + 1} on"
        if kept.sentences < self._all.sentences:
            yield "the overview's end" if kept.sentences else "the overview"
        if kept.exclusions < self._all.exclusions:
            yield f"{counted(self._all.exclusions - kept.exclusions, 'path')} out of scope"


def _pieces(entry: Entry) -> list[_Piece]:
    """First the one that the file is listed for, wherever in the file it stands."""
    distinct = dict.fromkeys(entry.parts or entry.ranges)  # a diff names a definition once for each changed line
    spans = sorted(distinct, key=lambda span: not span[0] <= entry.line <= span[1])
    return [_Piece(entry.path, span) for span in spans] if entry.code else []


def _numbered_lines(entry: Entry) -> dict[int, str]:
    return {at: line for excerpt in entry.code for at, line in enumerate(excerpt.text.split("\n"), excerpt.start)}


def _excerpts(lines: dict[int, str], wanted: list[int]) -> tuple[Excerpt, ...]:
    """One for each run of consecutive numbers."""
    stretches = runs(filter(lines.__contains__, wanted))
    return tuple(
        Excerpt(first, last, "\n".join(lines[at] for at in range(first, last + 1))) for first, last in stretches
    )
