"""Packages and versions as an issue or a manifest writes them."""

import re
from collections.abc import Collection
from typing import NamedTuple

_WORD = re.compile(r"[<>=~^]=?|@?\w[\w./+-]*\w|\w|#")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)*)(?:\.x|[-.+]?[a-z][\w.+-]*|-\d[\w.+-]*)?")
_PLATFORMS = frozenset({"python", "node", "node-js", "nodejs", "go", "rust", "msrv", "java", "jdk", "ruby", "php"})


class Wanted(NamedTuple):
    version: str
    or_later: bool = False

    def is_met_by(self, version: str) -> bool:
        """2.1 is met by 2.1.4."""
        wanted, given = numbers(self.version), numbers(version)
        padded = (*given, 0, 0, 0)[: len(wanted)]
        return bool(given) and (padded >= wanted if self.or_later else padded == wanted)


def numbers(version: str) -> tuple[int, ...]:
    found = re.match(r"v?(\d+(?:\.\d+)*)", version)
    return tuple(map(int, found[1].split("."))) if found else ()


def lowest_allowed(written: str) -> str:
    """It is "" if the range has no lower end."""
    clauses = re.findall(r"([<>=!~^]*)\s*v?(\d+(?:\.\d+)*)[\w.*+-]*", written)
    return max((version for sign, version in clauses if not sign.startswith(("<", "!"))), key=numbers, default="")


def named_in(text: str, packages: Collection[str]) -> dict[str, list[Wanted]]:
    """The packages that a text names, each with the versions that follow it on its line before any other name."""
    known = {spelling: name for name in packages for spelling in _short_names(name)}
    known |= {_plain(name): name for name in packages}
    found: dict[str, list[Wanted]] = {}
    for line in text.split("\n"):
        words, versions = _WORD.findall(re.sub(r"(?<=\w)@", " = ", line)), list[Wanted]()
        for at, word in enumerate(words):
            before = words[at - 1] if at else ""
            counts_something = word.isdigit() and before.isalpha() and at < len(words) - 1
            if name := known.get(_plain(word)):
                versions = found.setdefault(name, [])
            elif _plain(word) in _PLATFORMS:
                versions = []
            elif _VERSION.fullmatch(word) and before not in ("#", "<", "<=") and not counts_something:
                versions.append(Wanted(word.removeprefix("v"), or_later=before in (">", ">=")))
    return found


def _short_names(name: str) -> list[str]:
    """A Go module is often called by the end of its path."""
    steps = re.sub(r"[/.]v\d+$", "", name).split("/")
    return [_plain("/".join(steps[at:])) for at in range(len(steps))] if "." in steps[0] and steps[1:] else []


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower())
