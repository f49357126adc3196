"""A repository's domains, and the specialists that are suggested for them."""

from typing import Literal

from msgspec import Struct

from outrider.discover.lineup import Specialist

SPECIALISTS_FILE = "explore-specialists.json"


class Domain(Struct, frozen=True):
    name: str
    score: float = 0
    evidence: tuple[str, ...] = ()  # each is `path:line: term`


class Suggestions(Struct, frozen=True):
    """It is `explore-specialists.json`."""

    domains: tuple[Domain, ...] = ()
    suggested_specialists: tuple[Specialist, ...] = ()
    chosen_by: Literal["agent", "lexicon"] = "agent"
