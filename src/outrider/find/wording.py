"""Small pieces of English that reasons and overviews share."""

import re

from outrider.base.text import shorten
from outrider.index.facts import CALLABLE_KINDS, Definition

LONGEST_REASON = 79
MOST_WORDS = 400  # of an overview


def label(definition: Definition, qualified: bool = True) -> str:
    if " " in definition.name:  # a test's title, or a route
        return f'"{definition.name}"'
    name = definition.qualified_name if qualified and " " not in definition.owner else definition.name
    is_property = any(mark.endswith("property") for mark in definition.decorators)
    return f"{name}()" if definition.kind in CALLABLE_KINDS and not is_property else name


def described(definition: Definition, name: str) -> str:
    """The name with its documentation's first sentence, which in Go begins with that name."""
    sentence = definition.doc.rstrip(".")
    rest = sentence.removeprefix(f"{definition.name} ")
    return f"{name}, which {rest}" if rest != sentence and re.match(r"[a-z]+s |will ", rest) else f"{name}: {rest}"


def fitting(*reasons: str) -> str:
    """The first wording that is short enough for a reason, or else the last one cut."""
    return next((reason for reason in reasons if len(reason) <= LONGEST_REASON), None) or shorten(
        reasons[-1], LONGEST_REASON
    )
