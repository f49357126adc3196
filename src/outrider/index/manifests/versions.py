"""Ordering versions, and the upper end of a range, in all four ecosystems."""

import re

from packaging.version import InvalidVersion, Version

from outrider.index.manifests.records import Ecosystem

_LONGEST = 200
_SEMVER = re.compile(r"v?([0-9]+(?:\.[0-9]+){0,2})(?:-([\w.-]+))?(?:\+[\w.-]+)?")
_CLAUSE = re.compile(r"(\^|~[=>]?|[<>!]=?|={1,3}|)\s*v?([0-9]+(?:\.[0-9]+)*)[\w.*+!-]*")


def parse(ecosystem: Ecosystem, text: str) -> Version | None:
    """Pre-releases of one semantic version are ordered by their longest number, which in Go is the commit's time."""
    if len(text) > _LONGEST:
        return None
    if ecosystem != "PyPI":
        if not (found := _SEMVER.fullmatch(text)):
            return None
        text = found[1] + (f".dev{max(re.findall('[0-9]+', found[2]), key=len, default=0)}" if found[2] else "")
    try:
        return Version(text)
    except InvalidVersion:
        return None


def ceiling(ecosystem: Ecosystem, wanted: str) -> Version | None:
    """The lowest version that is too new for the range; None if it has no upper end."""
    if len(wanted) > _LONGEST:
        return None
    tops = []
    for alternative in wanted.split("||"):
        clauses = _CLAUSE.findall(re.sub(r"\S+ - ", "<=", alternative))
        bare = "^" if ecosystem == "crates.io" and "*" not in alternative else "="
        limits = [top for sign, numbers in clauses if (top := _limit(sign or bare, [*map(int, numbers.split("."))]))]
        if not limits:
            return None
        tops.append(min(limits))
    return max(tops)


def _limit(sign: str, numbers: list[int]) -> Version | None:
    if sign[0] in ">!":
        return None
    if sign != "<":
        first_nonzero = next((at for at, part in enumerate(numbers) if part), len(numbers))
        fixed = {"^": first_nonzero + 1, "~": 2, "~>": 2, "~=": max(1, len(numbers) - 1)}.get(sign)
        numbers = numbers[:fixed]
        numbers[-1] += 1
    return Version(".".join(map(str, numbers)))
