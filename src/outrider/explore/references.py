"""Recognising `path:line` in prose. A path may hold spaces and brackets, so the files decide where it begins."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_LONGEST_PATH = 400
_LINES = re.compile(r"(?<=\S)(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?")
_REST_OF_SPAN = re.compile(r"(?:(?::|#L)[\d:L–-]+)?`")
_FILE_NAME = re.compile(r"(?:[^/\s]\.[A-Za-z]\w{0,7}|(?<![^/])[A-Z][a-z]+file)$")
_HOST_ENDINGS = (".com", ".org", ".net", ".io", ".dev", ".local", ".internal")
_OPENERS, _CLOSERS, _SEPARATORS = "([{", ")]}", ',;:"`<>|*'


class Reference(NamedTuple):
    span: tuple[int, int]  # in the text
    written: str  # with its lines
    path: str  # as written, or in full if only its end was; "" if that is no file, or several
    first: int
    last: int  # 0 if it has one line


class References:
    def __init__(self, root: Path, known_paths: Collection[str]) -> None:
        self._root, self._known = root, frozenset(known_paths)

    def within(self, text: str) -> Iterator[Reference]:
        """Also those that look like a file's name and are none. `12:30` and `localhost:80` are left out."""
        for lines in _LINES.finditer(text):
            names = spellings(text, lines.start(), self._root)
            name, paths = next(((name, found) for name in names if (found := self._files(name))), (names[-1], []))
            is_address = name.startswith("//") or name.endswith(_HOST_ENDINGS)
            if paths or (_FILE_NAME.search(name) and not is_address):
                start, path = lines.start() - len(name), paths[0] if len(paths) == 1 else ""
                written = text[start : lines.end()]
                yield Reference((start, lines.end()), written, path, int(lines[1]), int(lines[2] or 0))

    def _files(self, name: str) -> list[str]:
        """The file of that path, or else all whose paths end so."""
        if name in self._known or os.path.isfile(self._root / name):
            return [name]
        ending_so = self._by_ending.get(_comparable(name), []) if _FILE_NAME.search(name) else []
        return [path for path in ending_so if _comparable(path) == _comparable(name)] or ending_so

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._known:
            steps = _comparable(path).split("/")
            for at in range(len(steps)):
                found["/".join(steps[at:])].append(path)
        return found


def spellings(text: str, end: int, root: Path) -> list[str]:
    """What the path that ends at `end` may be, the longest first. No part of it that is shorter may stand for it."""
    line = text[text.rfind("\n", 0, end) + 1 : end]
    before = line[-_LONGEST_PATH:].rpartition("`")[2]
    is_whole_span = line.count("`") % 2 and _REST_OF_SPAN.match(text, end) and not _LINES.search(before)
    if is_whole_span:
        return [before.lstrip()]
    shortest = _start_of_last_word(before)
    if before[shortest - 1 : shortest] == " ":
        earlier = _start_of_last_word(before[: shortest - 1])
        if _is_cut_at_a_space(before[earlier : shortest - 1], root):
            shortest = earlier
    starts = (at for at in range(shortest) if not at or _may_precede_a_path(before[at - 1]))
    return [before[at:] for at in (*starts, shortest) if not before[at : at + 1].isspace()]


def _start_of_last_word(text: str) -> int:
    """Brackets that close within it belong to it, as in `(shop)/[id]/page.tsx`."""
    start, depth = len(text), 0
    while start and not _separates(text[start - 1]):
        depth += (text[start - 1] in _CLOSERS) - (text[start - 1] in _OPENERS)
        if depth < 0:
            break
        start -= 1
    return start + text.startswith("'", start)


def _is_cut_at_a_space(word: str, root: Path) -> bool:
    """As `src/plan` is in `src/plan b/notes.txt`: it goes into a folder, and names nothing there."""
    folder, _, name = word.rpartition("/")
    is_plain_name = bool(folder and name) and "." not in name and name[-1].isalnum()
    return is_plain_name and os.path.isdir(root / folder) and not os.path.lexists(root / word)


def _separates(character: str) -> bool:
    is_other_punctuation = not character.isascii() and unicodedata.category(character).startswith("P")
    return character.isspace() or character in _SEPARATORS or is_other_punctuation


def _may_precede_a_path(character: str) -> bool:
    return _separates(character) or character in f"{_OPENERS}'"


def _comparable(path: str) -> str:
    """Reports have single spaces, macOS stores accents apart, and models may write Windows' separators."""
    return unicodedata.normalize("NFC", " ".join(path.split())).replace("\\", "/")
