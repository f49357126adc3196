"""Dividing files into places, so that every line belongs to one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from outrider.find.flows.listeners import Listener, listeners_in
from outrider.find.flows.records import Place, place_of
from outrider.find.scope import Scope
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS
from outrider.index.graph import Symbol
from outrider.index.roles import role_of
from outrider.index.snapshot import Snapshot
from outrider.index.words import count_terms, terms

MOST_FILES = 200  # that are read in the search for one word
_NO_STEPS = re.compile(r"\.(?:s?css|sass|less|d\.ts|stories\.\w+)$|(?:^|[/_])(?:tests?|e2e|migrations)[/_]")
_LONGEST_LINE = 500  # a longer one is data, and patterns would be slow on it
_MOST_LINES = 2000  # of one place
TEMPLATE = re.compile(
    r"\.(?:(?:go|cs)?html?|jinja|j2|hbs|erb|ejs|twig|razor|heex|jsp|tmpl|tpl|pug|haml|slim|liquid|njk|blade\.php)$"
)
# They overlap, since templates put strings within strings.
_STRINGS = re.compile(r"""(?<![\w)}\]])[fr$@]?(?=(["'`])((?:(?!\1).){2,200})\1)""")
_JOINED = re.compile(r"""["'] *[+.] *[\w$.()\[\]>-]+ *[+.] *["']|(?<=/)(["']) *[+.] *[\w$]""")
_COMMENT_MARKS = ("//", "# ", "* ", "/*", "<!--", "{#", "-- ")


class String(NamedTuple):
    text: str  # where it is joined to a value, that is `{}`
    line: int
    lead: str  # the code before it; for one that opens its line, the line before


class Places:
    def __init__(self, index: Snapshot, scope: Scope) -> None:
        self.index, self._scope = index, scope
        self.listeners: Callable[[str], list[Listener]] = cache(lambda path: listeners_in(index, path))
        self.within: Callable[[str], list[Place]] = cache(self._within)
        self.files_with: Callable[[str], list[str]] = cache(self._files_with)
        self.terms: Callable[[Place], Counter[str]] = cache(self._terms)
        self.strings: Callable[[Place], list[String]] = cache(self._strings)
        self._holders: Callable[[str], list[Place]] = cache(self._find_holders)

    def counts(self, path: str) -> bool:
        """Whether a flow may pass through the file."""
        role = self.index.files[path].role
        is_code = role in ("source", "example") or (role == "data" and bool(TEMPLATE.search(path)))
        return is_code and not _NO_STEPS.search(path) and self._scope.allows(path)

    def is_generated(self, path: str) -> bool:
        """Such code is no end and no guess, but a client or a query in it may be a step."""
        file = self.index.files[path]
        return file.role == "vendored" and role_of(path, file.language) == "source" and self._scope.allows(path)

    def whole(self, path: str) -> Place:
        return Place(path, 1, len(self.index.lines(path)), 1, path.rpartition("/")[2])

    def at(self, path: str, line: int) -> Place:
        holders = self._holders(path)
        return holders[line] if line < len(holders) else holders[0]

    def inner(self, place: Place) -> list[Place]:
        """The places directly within it."""
        found: list[Place] = []
        for other in self.within(place.path)[1:]:
            is_inside = place.start <= other.start and other.end <= place.end and other[1:3] != place[1:3]
            if is_inside and not (found and other.end <= found[-1].end):
                found.append(other)
        return found

    def own_lines(self, place: Place) -> list[int]:
        """Its lines that belong to no place within it."""
        holders = self._holders(place.path)[place.start : place.end + 1]
        lines = self.index.lines(place.path)
        return [
            line
            for line, holder in enumerate(holders, place.start)
            if holder.start <= place.start and place.end <= holder.end and len(lines[line - 1]) <= _LONGEST_LINE
        ][:_MOST_LINES]

    def own_code(self, place: Place) -> Iterator[tuple[int, str]]:
        """Those lines with their text, less the ones that are only a comment."""
        lines = self.index.lines(place.path)
        for line in self.own_lines(place):
            if _is_code(lines[line - 1]):
                yield line, lines[line - 1]

    def matching(self, paths: list[str], pattern: re.Pattern[str]) -> list[Place]:
        """The places in these files that have a line with the pattern."""
        found = (
            self.at(path, line)
            for path in paths
            for line, text in enumerate(self.index.lines(path), 1)
            if _is_code(text) and pattern.search(text)
        )
        return list(dict.fromkeys(found))

    def _strings(self, place: Place) -> list[String]:
        lines, strings = self.index.lines(place.path), []
        for line, text in self.own_code(place):
            joined = _JOINED.sub(lambda joint: "{}" + (joint[1] or ""), text)
            for found in _STRINGS.finditer(joined):
                before = joined[: found.start()]
                strings.append(String(found[2], line, before if before.strip() else lines[line - 2][-_LONGEST_LINE:]))
        return strings

    def _terms(self, place: Place) -> Counter[str]:
        lines = self.index.lines(place.path)
        return count_terms(" ".join(lines[line - 1] for line in self.own_lines(place)).encode(errors="replace"))

    def _files_with(self, text: str) -> list[str]:
        wanted = terms(text)
        paths = [path for path in self.index.text.having("body", wanted) if self.counts(path)] if wanted else []
        return [path for path in paths[:MOST_FILES] if text in self.index.source(path)]

    def _within(self, path: str) -> list[Place]:
        """The whole file first, and outer places before inner ones."""
        definitions = self.index.outline(path).definitions
        functions = {definition.name for definition in definitions if definition.kind in CALLABLE_KINDS}
        found = [
            place_of(Symbol(path, definition))
            for definition in definitions
            if not (definition.kind in VALUE_KINDS and definition.owner)
            and not (definition.start == definition.end and definition.owner in functions)
        ]
        taken = {place.start for place in found if " " in place.name}
        found += [own.place for own in self.listeners(path) if own.has_handler and own.place.start not in taken]
        return [self.whole(path), *sorted(dict.fromkeys(found), key=lambda place: (place.start, -place.end))]

    def _find_holders(self, path: str) -> list[Place]:
        whole, *others = self.within(path)
        holders = [whole] * (whole.end + 1)
        for place in others:
            holders[place.start : place.end + 1] = [place] * len(holders[place.start : place.end + 1])
        return holders


def is_test(place: Place) -> bool:
    """Rust keeps them in the source."""
    marks = place.definition.decorators if place.definition else ()
    return any(re.match(r"#\[(?:cfg\(|\w+::|rs)?test", mark) for mark in marks)


def _is_code(line: str) -> bool:
    return len(line) <= _LONGEST_LINE and not line.lstrip().startswith(_COMMENT_MARKS)
