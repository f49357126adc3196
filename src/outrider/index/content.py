"""Everything that the index derives from one file's content."""

import hashlib
from collections import defaultdict
from functools import lru_cache
from itertools import groupby, repeat
from typing import NamedTuple

import msgspec
from msgspec import Struct

from outrider.base.patterns import lazy
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition, Parsed
from outrider.index.files import has_generated_header
from outrider.index.languages import COMPONENTS, is_notebook
from outrider.index.roles import role_of
from outrider.index.text import file_fields
from outrider.index.words import count_terms, name_terms

WINDOW = 60  # the most lines in a chunk
NO_DEFINITION = -1

_LONG_LINE = 1000
_ENCODED_DATA = lazy(rb"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200,}")


class Chunk(Struct, frozen=True, array_like=True, gc=False):
    """A run of lines within one definition, or between definitions. A file's chunks don't overlap."""

    start: int
    end: int
    definition: int  # its place in the outline, or NO_DEFINITION
    length: int  # in terms


class Posting(Struct, frozen=True, array_like=True, gc=False):
    """How often a term occurs in one file."""

    count: int
    in_code: int
    in_documentation: int
    by_chunk: dict[int, int]


class Terms(Struct, frozen=True, array_like=True, gc=False):
    length: int
    chunks: tuple[Chunk, ...]
    postings: dict[str, msgspec.Raw]  # a query decodes only its own terms
    names: dict[str, list[int]]  # the definitions whose name has this term
    name_lengths: list[int]  # for each definition, the parts in its name

    def posting(self, term: str) -> Posting:
        return _decode_posting(self.postings[term])


_decode_posting = msgspec.msgpack.Decoder(Posting).decode


class Content(NamedTuple):
    """A row of the store that a repository's work trees share. All bytes but the key are MessagePack.

    The last three are empty if the file was only skimmed.
    """

    key: bytes
    is_generated: bool
    package: str
    imports: bytes
    fields: bytes
    outline: bytes = b""
    calls: bytes = b""
    terms: bytes = b""


def content_key(path: str, source: bytes, language: str) -> bytes:
    """A component's or a notebook's facts depend on its path too. A skimmed file's can't stand for another's."""
    reading = path if language in COMPONENTS or is_notebook(path) else f"{language} {_is_skimmed(path, language)}"
    return hashlib.sha1(reading.encode() + b"\0" + source, usedforsecurity=False).digest()


def _is_skimmed(path: str, language: str) -> bool:
    """Python tests, and data such as translations: they are much of a repository, and few queries need more of them."""
    if language not in ("python", "") or is_notebook(path):
        return False
    return role_of(path, language) == ("test" if language else "data")


def first_look(path: str, source: bytes, language: str) -> Content:
    """As `analyse`, but of a file that is skimmed only what a search of all files needs."""
    if not _is_skimmed(path, language):
        return analyse(path, source, language)
    from outrider.index.languages.skim import Skimmed, skim_python

    if not (skimmed := skim_python(source) if language else Skimmed([], set(), ())):
        return analyse(path, source, language)
    names, _ = _name_terms(skimmed.defined)
    fields = file_fields(count_terms(_without_encoded_data(source)), names, *skimmed)
    encoded = map(msgspec.msgpack.encode, (skimmed.imports, fields))
    return Content(content_key(path, source, language), has_generated_header(source), "", *encoded)


def analyse(path: str, source: bytes, language: str, parse_it: bool = True) -> Content:
    parsed = Parsed()
    if language and parse_it:
        from outrider.index.languages.parse import parse_file

        parsed = parse_file(path, source, language)
    outline = parsed.outline
    lines = _without_encoded_data(source).split(b"\n")
    chunks: list[Chunk] = []
    by_term: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for start, end, definition in _partition(source.count(b"\n", 0, -1) + bool(source), outline.definitions):
        if counts := count_terms(b" ".join(lines[start - 1 : end])):
            number = len(chunks)
            chunks.append(Chunk(start, end, definition, counts.total()))
            for term, count in counts.items():
                by_term[term][number] = count

    totals = dict(zip(by_term, map(sum, map(dict.values, by_term.values())), strict=True))
    # Most terms stand in no comment, and zip builds their postings without a step of Python for each.
    in_code_alone = zip(totals.values(), totals.values(), repeat(0), by_term.values())
    postings = dict(zip(by_term, in_code_alone, strict=True))
    documented, remarked = (count_terms(b" ".join(texts)) for texts in (parsed.documentation, parsed.remarks))
    for term in (documented.keys() | remarked.keys()) & totals.keys():
        total, in_documentation = totals[term], documented.get(term, 0)
        postings[term] = (total, total - in_documentation - remarked.get(term, 0), in_documentation, by_term[term])
    defined = [definition.name for definition in outline.definitions]
    names, name_lengths = _name_terms(defined)
    fields = file_fields(totals, names, defined, {call.name for call in parsed.calls}, outline.imports)
    terms = (sum(totals.values()), chunks, postings, names, name_lengths)
    encoded = map(msgspec.msgpack.encode, (outline.imports, fields, outline, parsed.calls, terms))
    return Content(content_key(path, source, language), has_generated_header(source), outline.package, *encoded)


def _without_encoded_data(source: bytes) -> bytes:
    """An image in Base64 would give thousands of words that mean nothing."""
    return _ENCODED_DATA.sub(b"", source) if max(map(len, source.split(b"\n"))) > _LONG_LINE else source


def _partition(line_count: int, definitions: tuple[Definition, ...]) -> list[tuple[int, int, int]]:
    holders = [NO_DEFINITION] * (line_count + 1)
    for number, definition in enumerate(definitions):
        start, end = definition.start, min(definition.end, line_count)
        if start > end:
            continue
        if holders[start] != NO_DEFINITION:
            # A short function is read with its inner functions, and a type with its short attributes.
            outer = definitions[holders[start]]
            if outer.kind in CALLABLE_KINDS and outer.end - outer.start < WINDOW and end <= outer.end:
                continue
            if definition.kind in VALUE_KINDS and end - start < 5:
                continue
        holders[start : end + 1] = [number] * (end + 1 - start)

    runs = []
    start = 1
    for holder, run in groupby(holders[1:]):
        size = len(list(run))
        windows = -(-size // WINDOW)
        runs += [(start + size * n // windows, start + size * (n + 1) // windows - 1, holder) for n in range(windows)]
        start += size
    return runs


_known_name_terms = lru_cache(1 << 14)(name_terms)


def _name_terms(defined: list[str]) -> tuple[dict[str, list[int]], list[int]]:
    names = defaultdict(list)
    lengths = []
    for number, name in enumerate(defined):
        own, length = _known_name_terms(name)
        lengths.append(length)
        for term in own:
            names[term].append(number)
    return names, lengths
