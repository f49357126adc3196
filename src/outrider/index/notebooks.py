"""A notebook as Python, each piece on the line that holds it in the file, so that ranges open at the right place.

Prose, and cells in other languages, become strings. IPython's own commands become comments.
"""

import re
from collections.abc import Iterator

import msgspec

from outrider.base.patterns import lazy

LINE_BREAK = " ↵ "  # between lines of a cell that stand on one line of the file

_SOURCE_KEY = lazy(rb'(?<!\\)"source"\s*:\s*')
_STRING = lazy(rb'"(?:[^"\\]++|\\.)*+"')
_COMMAND = lazy(r"^(\s*)(?=(?:%%?|!)[A-Za-z./])")
_OTHER_LANGUAGE = lazy(r"\s*%%(?!time|capture|prun|debug)")  # as in `%%bash` or `%%sql`


class _Cell(msgspec.Struct):
    cell_type: str
    source: msgspec.Raw = msgspec.Raw()


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def notebook_text(data: bytes) -> str:
    """Raises msgspec.DecodeError if it is no notebook. `data` is UTF-8."""
    lines: list[list[str]] = [[] for _ in range(data.count(b"\n") + 1)]
    number = position = 0
    for cell, strings in _sources(data):
        pieces = [msgspec.json.decode(string[0], type=str) for string in strings]
        is_python = cell.cell_type == "code" and not _OTHER_LANGUAGE.match("".join(pieces[:1]))
        for piece, string in zip(pieces, strings, strict=True):
            number += data.count(b"\n", position, string.start())
            position = string.start()
            own = re.split(r"\r?\n", piece.rstrip("\r\n"))
            lines[number] += [_COMMAND.sub(r"\1# ", line) if is_python else _as_string(line) for line in own]
    return "\n".join(map(LINE_BREAK.join, lines))


def _sources(data: bytes) -> Iterator[tuple[_Cell, list[re.Match[bytes]]]]:
    """Each cell with the strings of its source. An output may have a key of that name too."""
    position = 0
    for cell in msgspec.json.decode(data, type=_Notebook).cells:
        if source := bytes(cell.source):
            starts = (key.end() for key in _SOURCE_KEY.finditer(data, position))
            if start := next((start for start in starts if data.startswith(source, start)), None):
                position = start + len(source)
                yield cell, list(_STRING.finditer(data, start, position))


def _as_string(line: str) -> str:
    return msgspec.json.encode(line).decode() if line.strip() else ""
