"""A reading list while it is being made."""

from functools import cached_property
from typing import cast

from outrider.find.core import Match, Search, facets
from outrider.find.levels import Choice
from outrider.find.records import Level, Step
from outrider.find.request import Request
from outrider.find.rewording import read_query
from outrider.find.scope import Scope
from outrider.find.surroundings import Surroundings
from outrider.index.snapshot import Snapshot

Listed = tuple[Search, Surroundings]


class Listing:
    def __init__(self, index: Snapshot, request: Request) -> None:
        self.index, self.request = index, request
        self.query, self.notes = read_query(index, request.query)
        self.scope = Scope(index, self.query, request.folder, request.scope, request.exclude)
        self.notes += self.scope.notes
        self.choice = Choice(cast(Level, request.level), "as requested") if request.level else self.query.choice
        self.doubt = ""  # why the match is weak, if it is
        self.overview = ""  # in place of the usual one
        self.flow: tuple[Step, ...] = ()

    def search(self) -> Search:
        return Search(self.index, self.query, self.scope.among, depth=max(30, self.request.k))

    @cached_property
    def subjects(self) -> list[Search]:
        """One for each subject that the query joins."""
        return [Search(self.index, facet, self.scope.among, depth=12) for facet in facets(self.query)]

    def grown(self, search: Search, matches: list[Match], demote_callers: bool = False) -> Listed:
        """With what lies around the matches, as far as the level goes."""
        if self.request.flat or not matches:
            return self.in_order(search, matches)
        grown = Surroundings(search, self.scope, matches, self.choice.level)
        grown.grow(demote_callers)
        return search, grown

    def in_order(self, search: Search, matches: list[Match]) -> Listed:
        listed = Surroundings(search, self.scope, matches, self.choice.level)
        listed.list_in_order()
        return search, listed
