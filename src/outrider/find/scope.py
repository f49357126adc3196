"""Which files may be listed or followed."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from outrider.base.errors import UsageError
from outrider.base.globs import matcher
from outrider.find.evidence import all_path_terms
from outrider.find.query import Query, topic_terms
from outrider.find.relevance import GENERIC_TERMS
from outrider.index.snapshot import Snapshot
from outrider.index.words import terms

_FILLER = frozenset(
    terms("anything area directory else everything flow folder internals layer package related subsystem")
)
_MOST_CHOICES = 8
_ROLE_TOPICS = {"test": "test", "doc": "docs", "document": "docs", "vendor": "vendored", "exampl": "example"}


class EmptyScope(UsageError):
    def __init__(self, flag: str, globs: Sequence[str]) -> None:
        remedy = "give a path or glob from the repository's root"
        super().__init__(f"{flag} {' '.join(globs)} matches no file", remedy=remedy)


class _Rule(NamedTuple):
    because: str
    paths: set[str]


class Scope:
    def __init__(
        self, index: Snapshot, query: Query, folder: Path, scope: Sequence[str], exclude: Sequence[str]
    ) -> None:
        self._index = index
        self._here = folder.resolve().relative_to(index.root) if folder.resolve().is_relative_to(index.root) else Path()
        self.notes: list[str] = []
        self._exclusions = [_Rule(f"--exclude {glob}", self._matching(glob)) for glob in exclude]
        self._exclusions += [_Rule(f"DO NOT EXPLORE {item}", self._covered(item)) for item in query.exclusions]
        self.notes += [f"{rule.because} matches no file." for rule in self._exclusions if not rule.paths]
        self._confines = []
        if scope:
            if not (paths := set().union(*map(self._matching, scope))):
                raise EmptyScope("--scope", scope)
            self._confines.append(_Rule(f"outside --scope {' '.join(scope)}", paths))
        if query.scope:
            named = ", ".join(query.scope)
            if paths := set().union(*(self._covered(item, widely=True) for item in query.scope)):
                self._confines.append(_Rule(f"outside YOUR ASSIGNED SCOPE {named}", paths))
            else:
                self.notes.append(f"YOUR ASSIGNED SCOPE {named} matches no file, so it was not applied.")

    @cached_property
    def among(self) -> list[str] | None:
        """The paths in scope; None if that is all of them."""
        return list(filter(self.allows, self._index.files)) if self._exclusions or self._confines else None

    def allows(self, path: str) -> bool:
        return not self.why_not(path)

    def why_not(self, path: str) -> str:
        broken = [rule for rule in self._exclusions if path in rule.paths]
        broken += [rule for rule in self._confines if path not in rule.paths]
        return broken[0].because if broken else ""

    def area_of(self, path: str) -> str:
        """The widest folder around an excluded file that holds nothing in scope, or else the file."""
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        return next(
            (folder for folder in folders if not any(kept.startswith(folder) for kept in self.among or ())), path
        )

    def _matching(self, glob: str) -> set[str]:
        """A glob is read from the root, or else from the current folder."""
        glob = glob.removeprefix(f"{self._index.root}/")
        if (choice := re.search(r"\{([^{}]*,[^{}]*)\}", glob)) and glob.count(",") <= _MOST_CHOICES:
            globs = (glob[: choice.start()] + part + glob[choice.end() :] for part in choice[1].split(","))
            return set().union(*map(self._matching, globs))
        for written in (glob, f"{self._here}/{glob}"):
            if paths := set(filter(matcher(written), self._index.files)):
                return paths
        return set()

    def _covered(self, item: str, widely: bool = False) -> set[str]:
        """The files that an item means, be it a path, a glob or a topic. `widely` is for a scope."""
        paths = set().union(*(self._matching(word.strip("`'\"")) for word in item.split() if re.search(r"[/*.]", word)))
        if paths or (" " not in item and re.search(r"[/*]", item)):
            return paths
        wanted = set(topic_terms(item)) - _FILLER
        wanted = wanted - GENERIC_TERMS or wanted
        files = self._index.files
        if len(wanted) == 1 and (role := _ROLE_TOPICS.get(min(wanted))):
            paths = {path for path, file in files.items() if file.role == role}
        kin = [self._paths_with(term) for term in sorted(wanted)]
        paths |= (set.intersection(*kin) or set.union(*kin)) if kin else set()
        if wanted and (widely or not paths):
            paths |= set(self._index.text.having("body" if widely and not paths else "names", wanted))
        return paths

    def _paths_with(self, term: str) -> set[str]:
        """The term, or an abbreviation either way: `auth/` is about authentication."""
        related = {term, *(term[:length] for length in range(4, len(term)))}
        related.update(self._index.text.vocabulary("path", term) if len(term) >= 4 else ())
        found = {path for word in related for path in self._index.text.having("path", [word])}
        return {path for path in found if not related.isdisjoint(all_path_terms(path))}
