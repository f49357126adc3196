"""URLs as code writes them, and how well one that is requested fits one that is served."""

import re

from outrider.index.words import terms

ANY = "*"  # a segment that is filled in at run time
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")

_PLACEHOLDER = re.compile(
    r"\{\{.*?\}\}|\{%.*?%\}|<[%?].*?[%?]>|[$#]?\{[^{}]*\}|\(\?P?<[^)]*\)|\\?\([^)]*\)|<[^<>]*>|\[+[^\]]*\]+"
    r"|(?<![^/]):\w+(?:\?(?=/|$))?|%[sdv]|\$\w+|\*\w*"
)
_HOST = re.compile(r"(?:https?|wss?)://(?:localhost|127\.0\.0\.1|\*)[^/]*")
_BASE = re.compile(r"api|rest|v\d+")  # what a client's base address holds
_SEGMENT = re.compile(r"[\w.~@-]+")

Segments = tuple[str, ...]


def segments(address: str) -> Segments | None:
    """`/users/${id}/edit?tab=1` gives users, ANY and edit. None for text that is no address on this server."""
    text = address.strip().removeprefix("^").removesuffix("$")
    if text.startswith("@{") and text.endswith("}"):  # Thymeleaf
        text = text[2:-1]
    text = _HOST.sub("", _PLACEHOLDER.sub(ANY, text))
    found = []
    for piece in re.split(r"[?#]", text)[0].split("/"):
        fixed = piece.replace(ANY, "").strip(".~")
        if fixed and not _SEGMENT.fullmatch(fixed):
            return None
        if fixed or ANY in piece:
            found.append(fixed.lower() or ANY)
    if text.startswith(ANY) and found[:1] == [ANY]:  # the server's own address
        del found[0]
    return tuple(found)


def agreement(requested: Segments, served: Segments) -> float:
    """How many fixed segments they share, less what only a placeholder or a prefix explains; 0 if they differ.

    They are compared from the end, since routers are mounted under prefixes and clients have a base address.
    """
    shared = loose = 0
    for one, other in zip(reversed(requested), reversed(served), strict=False):
        if ANY in (one, other):
            loose += (one != other) + (one == ANY != other)
        elif one == other:
            shared += 1
        else:
            return 0.0
    unexplained = abs(len(requested) - len(served))
    return max(0.1, shared - 0.3 * loose - 0.1 * unexplained) if shared else 0.0


def is_certain(requested: Segments, served: Segments, context: set[str]) -> bool:
    """Whether they agree with nothing left to chance. A prefix must be a usual one, or in the route's `context`."""
    left_out = served[: max(0, len(served) - len(requested))]
    prefix = requested[: max(0, len(requested) - len(served))]
    pairs = zip(reversed(requested), reversed(served), strict=False)
    return (
        agreement(requested, served) > 0
        and not any(one == ANY != other for one, other in pairs)
        and all(map(_BASE.fullmatch, left_out))
        and all(_BASE.fullmatch(segment) or context.issuperset(terms(segment)) for segment in prefix)
    )


def methods_in(code: str) -> frozenset[str]:
    """The HTTP methods that a piece of code names: `post(`, `@PostMapping`, `method: "POST"`."""
    words = re.findall(r"\b[A-Z]{3,6}\b|(?:(?<=Method)|(?<=Http))[A-Z][a-z]+|[A-Z][a-z]+(?=Mapping|Async)", code)
    words += re.findall(r"(?<![a-zA-Z/])(?:Map)?([A-Za-z]{3,6})(?:<[^()]*>)?(?:\(| ?=? ?[\"'])", code)
    words += re.findall(r"(?i)(?:method|type)\W{1,5}(\w+)", code)
    return frozenset(word.upper() for word in words).intersection(METHODS)
