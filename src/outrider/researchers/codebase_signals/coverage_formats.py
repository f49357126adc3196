"""Reading Cobertura XML, coverage.py JSON, lcov, Go profiles and Istanbul JSON."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

import msgspec

from outrider.base.text import decode

_GO_BLOCK = re.compile(r"(.+):(\d{1,9})\.\d+,(\d{1,9})\.\d+ (\d+) (\d+)")


class Span(NamedTuple):
    """A statement or a block of them."""

    start: int
    end: int
    was_run: bool


class Measured(NamedTuple):
    names: list[str]  # what the file may be called, the likeliest first
    spans: list[Span]


class _PythonFile(msgspec.Struct):
    executed_lines: list[int]
    missing_lines: list[int]


class _PythonReport(msgspec.Struct):
    files: dict[str, _PythonFile]


class _Point(msgspec.Struct):
    line: int


class _Statement(msgspec.Struct):
    start: _Point


class _IstanbulFile(msgspec.Struct):
    statements: dict[str, _Statement] = msgspec.field(name="statementMap")
    hits: dict[str, int] = msgspec.field(name="s")


def measured(data: bytes) -> list[Measured]:
    """Empty if it is no report in a known format."""
    data = data.lstrip()
    read = _cobertura if data[:1] == b"<" else _json if data[:1] == b"{" else _go if data[:5] == b"mode:" else _lcov
    try:
        return list(read(data))
    except (ValueError, LookupError, RecursionError, ElementTree.ParseError):
        return []


def _line(number: int, was_run: bool) -> Span:
    return Span(number, number, was_run)


def _cobertura(data: bytes) -> Iterator[Measured]:
    root = ElementTree.fromstring(data)
    sources = [(element.text or "").strip() for element in root.iterfind("sources/source")]
    for element in root.iter("class"):
        name = element.attrib["filename"]
        spans = [_line(int(line.attrib["number"]), float(line.attrib["hits"]) > 0) for line in element.iter("line")]
        yield Measured([*(posixpath.join(source, name) for source in sources), name], spans)


def _json(data: bytes) -> Iterator[Measured]:
    if b'"executed_lines"' in data:
        for name, lines in msgspec.json.decode(data, type=_PythonReport).files.items():
            run = [_line(number, True) for number in lines.executed_lines]
            yield Measured([name], run + [_line(number, False) for number in lines.missing_lines])
    else:
        for name, file in msgspec.json.decode(data, type=dict[str, _IstanbulFile]).items():
            yield Measured(
                [name], [_line(statement.start.line, file.hits[key] > 0) for key, statement in file.statements.items()]
            )


def _go(data: bytes) -> Iterator[Measured]:
    files: dict[str, list[Span]] = {}
    for block in filter(None, map(_GO_BLOCK.fullmatch, decode(data).splitlines())):
        if int(block[4]):
            files.setdefault(block[1], []).append(Span(int(block[2]), int(block[3]), int(block[5]) > 0))
    # Any module path may stand before the file's own, as a folder on another machine might.
    return (Measured([f"/{name.lstrip('/')}"], spans) for name, spans in files.items())


def _lcov(data: bytes) -> Iterator[Measured]:
    current = None
    for line in decode(data).splitlines():
        key, _, value = line.strip().partition(":")
        if key == "SF":
            current = Measured([value], [])
        elif key == "DA" and current:
            number, hits = value.split(",")[:2]
            current.spans.append(_line(int(number), float(hits) != 0))
        elif key == "end_of_record" and current:
            yield current
            current = None
