"""Which specialists a caller asks for."""

import re

from msgspec import Struct

from outrider.base.config.settings import MOST_SPECIALISTS, DiscoverSettings, SpecialistsMode
from outrider.base.errors import UsageError
from outrider.base.text import shorten

SLUG = re.compile(r"[a-z0-9][a-z0-9-]{0,47}")
LONGEST_PERSONA = 300

_NEXT_NAME = re.compile(r",(?=\s*(?:[\w-]+\s*:|\w+-[\w-]+\s*(?:,|$)|,|$))")


class Specialist(Struct, frozen=True):
    slug: str
    persona: str = ""
    lens: str = ""
    why: str = ""
    evidence: str = ""


class Lineup(Struct, frozen=True):
    """What is None is left to the config."""

    mode: SpecialistsMode | None = None
    count: int | None = None
    given: tuple[Specialist, ...] = ()

    def mode_under(self, settings: DiscoverSettings) -> SpecialistsMode:
        return self.mode or ("explicit" if self.given else settings.specialists_mode)

    def count_under(self, settings: DiscoverSettings) -> int:
        return settings.num_specialists if self.count is None else self.count

    def check(self) -> None:
        if not 0 <= (self.count or 0) <= MOST_SPECIALISTS or len(self.given) > MOST_SPECIALISTS:
            raise UsageError(f"At most {MOST_SPECIALISTS} specialists can take part: ask for fewer.")
        if self.mode not in (None, "discover", "ask", "explicit", "off"):
            raise UsageError(f"{self.mode!r} is no mode for specialists: choose discover, ask, explicit or off.")
        if self.mode == "explicit" and not self.given:
            raise UsageError("--specialists-mode explicit needs --specialists: name them as slug:persona.")
        if self.given and self.mode in ("discover", "ask"):
            raise UsageError(f"--specialists can't go with --specialists-mode {self.mode}: leave one out.")


def named_in(typed: str) -> tuple[Specialist, ...]:
    """From `slug:persona,slug,…`. A persona may hold commas, unless what follows one looks like a slug."""
    found: dict[str, Specialist] = {}
    for piece in _NEXT_NAME.split(typed):
        names, _, persona = piece.partition(":")
        *bare, last = (part.strip().lower().replace("_", "-") for part in names.split(","))
        for slug, own in (*((name, "") for name in bare), (last, " ".join(persona.split()))):
            if (slug or own) and not SLUG.fullmatch(slug):
                raise UsageError(
                    f"{shorten(slug, 60)!r} is no specialist's slug: use up to 48 letters, digits and dashes."
                )
            if len(own) > LONGEST_PERSONA:
                raise UsageError(
                    f"The persona of {slug} is over the limit of {LONGEST_PERSONA} characters: shorten it."
                )
            found |= {slug: Specialist(slug, own)} if slug else {}
    return tuple(found.values())
