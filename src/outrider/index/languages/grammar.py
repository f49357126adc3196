"""Runs a language's grammar and query over a source, and sorts the matches by what they stand for."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, get_args

from tree_sitter import Language, Node, Parser, Query, QueryCursor, Range

from outrider.index.facts import Kind
from outrider.index.languages import LANGUAGES

Captures = dict[str, list[Node]]

# The captures that say what a pattern finds. Each pattern has one of them.
KINDS: tuple[Kind, ...] = get_args(Kind)
ROLES = (
    *KINDS,
    *("extension", "scope", "skip", "base", "decorator", "prefix"),
    *("comment", "doc", "docstring", "documented"),
    *("import", "package", "default_export", "call", "not_call", "embedded"),
)
_MAX_EMBEDDING_DEPTH = 4
# Time grows with the square of this or worse. Past it, as in a chain of hundreds of calls, some matches are lost.
_MAX_OPEN_MATCHES = 512


class Pattern(NamedTuple):
    """One pattern of the query, with what it matched."""

    rank: int  # of two patterns that match the same name, the lower wins
    settings: Mapping[str, str | None]
    matches: list[Captures]


class Matches:
    """Everything that the query found in one source."""

    def __init__(self, patterns: dict[str, list[Pattern]]) -> None:
        self._patterns = patterns

    def patterns(self, role: str) -> list[Pattern]:
        return self._patterns.get(role, [])

    def nodes(self, role: str) -> list[Node]:
        return [node for pattern in self.patterns(role) for captures in pattern.matches for node in captures[role]]


class Grammar:
    def __init__(self, language: str) -> None:
        row = LANGUAGES[language]
        module, _, function = row.grammar.partition(".")
        folder = Path(__file__).with_name("queries")
        self._language = Language(getattr(import_module(f"tree_sitter_{module}"), function)())
        patterns = "\n".join((folder / f"{name}.scm").read_text("utf-8") for name in row.queries)
        self._query = Query(self._language, patterns)
        self._settings = [self._query.pattern_settings(index) for index in range(self._query.pattern_count)]
        self._roles: dict[int, str] = {}

    def match(self, source: bytes) -> Matches:
        by_role: dict[str, list[Pattern]] = defaultdict(list)
        pending: list[tuple[Range | None, int]] = [(None, 0)]
        while pending:
            stretch, depth = pending.pop()
            for index, matches in self._match_stretch(source, stretch).items():
                role = self._role(index, matches[0])
                if role != "embedded":
                    by_role[role].append(Pattern(index, self._settings[index], matches))
                elif depth < _MAX_EMBEDDING_DEPTH:
                    pending += [(_embedded_code(captures[role][0], source), depth + 1) for captures in matches]
        return Matches(by_role)

    def _match_stretch(self, source: bytes, stretch: Range | None) -> dict[int, list[Captures]]:
        parser = Parser(self._language, included_ranges=[stretch]) if stretch else Parser(self._language)
        by_pattern = defaultdict(list)
        cursor = QueryCursor(self._query, match_limit=_MAX_OPEN_MATCHES)
        for index, captures in cursor.matches(parser.parse(source).root_node):
            by_pattern[index].append(captures)
        return by_pattern

    def _role(self, index: int, captures: Captures) -> str:
        if index not in self._roles:
            self._roles[index] = next(role for role in ROLES if role in captures)
        return self._roles[index]


@cache
def grammar_for(language: str) -> Grammar:
    return Grammar(language)


def text_of(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")


def _embedded_code(node: Node, source: bytes) -> Range:
    """Braces hold items and are left out. Other brackets stay, so that their content reads as a tuple or an array."""
    start, end = node.byte_range
    if not source.startswith(b"{", start) or end - start < 2:
        return node.range
    row, column = node.start_point
    end_row, end_column = node.end_point
    return Range((row, column + 1), (end_row, max(end_column - 1, 0)), start + 1, end - 1)
