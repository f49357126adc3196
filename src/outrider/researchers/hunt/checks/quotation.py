"""Looking up why a behaviour is said to be wrong, in the files as they were before any hunter saw them."""

import re

from msgspec.structs import replace

from outrider.base.text import shorten
from outrider.discover.records import Expectation
from outrider.explore.quotes import WIDEST, Text, identifies, places_of
from outrider.researchers.hunt.records import Unproven
from outrider.workbench.objects import Objects

_NEED_NO_WORDS = ("crash", "property")
_COMMENT_MARK = re.compile(r"(?m)^[ \t]*(?:#+|//[/!]?|/?\*+|>|--)")


def looked_up(expectation: Expectation, objects: Objects, head: str) -> Expectation:
    """With the line at which its quotation really stands."""
    quote, path = expectation.quote.strip(), expectation.path
    if not quote:
        if expectation.kind in _NEED_NO_WORDS:
            return Expectation(expectation.kind)
        raise Unproven("quotation", "it quotes nothing that says what is expected")
    version = _earlier_commit(expectation.commit, objects, head) if expectation.commit else head
    source = objects.read(version, path) if path in objects.paths(version) else ""
    # A sentence that runs over several lines of a comment is quoted without their marks.
    places = places_of(Text.of(source), quote, WIDEST) or places_of(
        Text.of(_COMMENT_MARK.sub("", source)), _COMMENT_MARK.sub("", quote), WIDEST
    )
    if not places:
        raise Unproven(
            "quotation", f"{shorten(quote, 80)!r} is not in {shorten(path, 100) or 'any file that it names'}"
        )
    if not identifies(quote, len(places)):
        raise Unproven("quotation", f"{shorten(quote, 80)!r} is too short to say anything")
    line, _ = min(places, key=lambda place: abs(place[0] - expectation.line))
    return replace(expectation, line=line, quote=shorten(quote, 600), commit="" if version == head else version)


def _earlier_commit(written: str, objects: Objects, head: str) -> str:
    commit = objects.commit_of(written) if re.fullmatch(r"\w[\w./~^-]{0,99}", written) else ""
    if not objects.has(head, commit):
        raise Unproven("quotation", f"{shorten(written, 60)} is no earlier commit")
    return commit
