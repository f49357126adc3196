"""A change in its smallest pieces, each of which can be undone by itself. Only those that may act are given."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import NamedTuple

from outrider.base.text import decode, printable
from outrider.ecosystems.files import steers_set_up
from outrider.index.languages import language_of
from outrider.index.roles import role
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile
from outrider.proof.essence import acts_the_same

_ALIKE = 0.75  # two lines, of which one is the other's new form
_MOST_ALIGNED = 40  # lines of one hunk
_NAME = re.compile(r"[\w$]+")


class Hunk(NamedTuple):
    old: range  # of lines, from 0
    new: range


class Piece(NamedTuple):
    file: ChangedFile
    hunk: Hunk
    undone: bytes | None  # the new file without it; None if there is then no such file

    @property
    def removed(self) -> bytes:
        return b"".join(_lines(self.file.old)[self.hunk.old.start : self.hunk.old.stop])

    @property
    def added(self) -> bytes:
        return b"".join(_lines(self.file.new)[self.hunk.new.start : self.hunk.new.stop])

    @property
    def title(self) -> str:
        path, changed, lines = printable(self.file.path), self.file.changed, self.hunk.new
        if not changed.new:
            return f"the deletion of {path}"
        if not lines:
            return f"the deletion at {path}:{lines.start + 1}"
        return f"{path}:{lines.start + 1}" + (f"-{lines.stop}" if len(lines) > 1 else "")


def pieces_of(files: list[ChangedFile], with_leftovers: bool = False) -> list[Piece]:
    pieces = [piece for file in files if _may_act(file, files) for piece in _pieces_in(file)]
    return [piece for piece in pieces if with_leftovers or not _is_left_over(piece, pieces, files)]


def _may_act(file: ChangedFile, files: list[ChangedFile]) -> bool:
    """A manifest is left to the reviewer, and a document may move. New data acts only through code that reads it."""
    purpose, is_hidden = role(file.path), PurePosixPath(file.path).name.startswith(".")
    if not file.changes_code or not file.changed.new:
        return file.changes_code and not (purpose == "docs" and any(other.new == file.old for other in files))
    if purpose in ("config", "data"):
        return bool(file.changed.old) and not is_hidden and not steers_set_up(file.path)
    return purpose in ("source", "vendored") and not steers_set_up(file.path)


def _pieces_in(file: ChangedFile) -> Iterator[Piece]:
    old, new = _lines(file.old), _lines(file.new)
    if not file.changed.old or not file.changed.new or not language_of(file.path, file.new[:200]):
        if not file.changed.new or not acts_the_same(file.path, file.old_code, file.new_code):
            yield Piece(file, Hunk(range(len(old)), range(len(new))), file.old if file.changed.old else None)
        return

    def undone(hunk: Hunk) -> bytes:
        return b"".join([*new[: hunk.new.start], *old[hunk.old.start : hunk.old.stop], *new[hunk.new.stop :]])

    hunks, can_be_parsed = list(_hunks(old, new)), not testcode.has_syntax_error(file.path, file.new)
    while hunks:
        hunk = hunks.pop(0)
        # One hunk may open what a later one closes.
        while hunks and can_be_parsed and testcode.has_syntax_error(file.path, undone(hunk)):
            following = hunks.pop(0)
            hunk = Hunk(range(hunk.old.start, following.old.stop), range(hunk.new.start, following.new.stop))
        if not acts_the_same(file.path, testcode.split(file.path, undone(hunk))[0], file.new_code):
            yield Piece(file, hunk, undone(hunk))


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[Hunk]:
    before, after = ([line.rstrip() for line in lines] for lines in (old, new))
    for kind, *ends in SequenceMatcher(None, before, after, autojunk=len(new) > 5000).get_opcodes():
        if kind != "equal":
            yield from _with_deletions_apart(Hunk(range(*ends[:2]), range(*ends[2:])), old, new)


def _with_deletions_apart(hunk: Hunk, old: list[bytes], new: list[bytes]) -> list[Hunk]:
    """Lines that vanish right beside lines that are only edited are a piece of their own."""
    extra = len(hunk.old) - len(hunk.new)
    if not hunk.new or extra <= 0 or len(hunk.old) > _MOST_ALIGNED:
        return [hunk]

    def are_edited(lines: range) -> bool:
        pairs = zip(lines, hunk.new, strict=True)
        return all(
            SequenceMatcher(None, old[one].strip(), new[other].strip()).ratio() >= _ALIKE for one, other in pairs
        )

    if are_edited(hunk.old[extra:]):
        return [Hunk(hunk.old[:extra], hunk.new[:0]), Hunk(hunk.old[extra:], hunk.new)]
    if are_edited(hunk.old[:-extra]):
        return [Hunk(hunk.old[:-extra], hunk.new), Hunk(hunk.old[-extra:], range(hunk.new.stop, hunk.new.stop))]
    return [hunk]


def _is_left_over(piece: Piece, pieces: list[Piece], files: list[ChangedFile]) -> bool:
    """Whether it only removes what the rest of the change has moved, or has stopped using."""
    if piece.added.strip() or not piece.removed.strip():
        return False
    file, others = piece.file, [other for other in pieces if other is not piece]
    if any(
        b"".join(piece.removed.split()) in b"".join(other.added.split()) for other in others if other.file is not file
    ):
        return True
    gone = testcode.defined_in(file.path, file.old) - testcode.defined_in(file.path, file.new)
    gone &= _names(piece.removed)
    gone = gone or _assigned_in(piece.removed)
    once_used = set[str]().union(*(_names(other.removed) for other in others))
    still_used = set[str]().union(
        *(_names(other.new_code) for other in files if other.changed.new and language_of(other.path))
    )
    return bool(gone) and gone <= once_used and (not file.changed.new or gone.isdisjoint(still_used))


def _assigned_in(code: bytes) -> set[str]:
    """If it is one assignment, the variable."""
    found = re.fullmatch(r"\s*(?:[\w<>\[\]]+ +)*([\w$]+) *:?= .*\s*", decode(code))
    return {found[1]} if found else set()


def _names(code: bytes) -> set[str]:
    return set(_NAME.findall(decode(code)))


def _lines(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", data)
