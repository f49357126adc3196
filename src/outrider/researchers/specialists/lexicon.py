"""The lexicon of domains, and finding its terms in text."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from outrider.discover.lineup import Specialist


class _Entry(Struct, frozen=True):
    slug: str
    persona: str
    lens: str
    alias: str = ""


class _Domain(Struct, frozen=True):
    sure: tuple[str, ...]
    likely: tuple[str, ...]
    specialists: tuple[_Entry, ...]
    exact: tuple[str, ...] = ()
    ambiguous: tuple[str, ...] = ()


class Term(NamedTuple):
    domain: str
    text: str
    is_sure: bool
    is_exact: bool
    is_ambiguous: bool


@cache
def _domains() -> dict[str, _Domain]:
    return msgspec.convert(tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")), dict[str, _Domain])


def _key(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.lower())


@cache
def _terms() -> tuple[dict[str, Term], re.Pattern[str]]:
    terms = [
        Term(name, text, is_sure, is_exact, text in domain.ambiguous)
        for name, domain in _domains().items()
        for texts, is_sure, is_exact in (
            (domain.sure, True, False),
            (domain.likely, False, False),
            (domain.exact, True, True),
        )
        for text in texts
    ]
    longest_first = sorted((term.text.lower() for term in terms), key=len, reverse=True)
    spellings = "|".join("[ _-]?".join(map(re.escape, re.split("[ -]", spelling))) for spelling in longest_first)
    return {_key(term.text): term for term in terms}, re.compile(rf"(?<![a-z0-9])({spellings})s?(?![a-z0-9])")


def terms_in(text: str) -> Iterator[tuple[Term, int]]:
    """Each with its offset. Only whole words match."""
    by_key, pattern = _terms()
    for found in pattern.finditer(text.encode("ascii", "replace").decode().lower()):
        term = by_key[_key(found[1])]
        if not term.is_exact or text.startswith(term.text, found.start()):
            yield term, found.start()


def roster_of(domain: str) -> list[Specialist]:
    return [Specialist(entry.slug, entry.persona, entry.lens) for entry in _domains()[domain].specialists]


def known_as(slug: str) -> Specialist | None:
    entries = (entry for domain in _domains().values() for entry in domain.specialists)
    return next(
        (Specialist(entry.slug, entry.persona, entry.lens) for entry in entries if slug in (entry.slug, entry.alias)),
        None,
    )
