"""The code that a hunt is about, and its leads."""

from collections.abc import Sequence
from pathlib import Path

from outrider.base.errors import UsageError
from outrider.base.globs import matcher
from outrider.base.text import shorten
from outrider.discover.filters.since import Change
from outrider.discover.inquiry import Code
from outrider.discover.records import Proposal
from outrider.find.answer import answer_from
from outrider.find.request import Request
from outrider.index.disk_files import Files
from outrider.index.locations import Location
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index
from outrider.researchers.hunt.leads import leads_in
from outrider.researchers.hunt.leads.records import Complaint, Lead
from outrider.researchers.hunt.records import Quest


class Scope:
    """A glob that matches nothing, or a base that is no commit, is refused when this is made."""

    def __init__(self, root: Path, quest: Quest, excluded: Sequence[str]) -> None:
        self.files, self.excluded, self._prompt = Files(root), excluded, quest.prompt
        self._wanted, self._unwanted = list(map(matcher, quest.globs)), list(map(matcher, excluded))
        for glob, matches in zip(quest.globs, self._wanted, strict=True):
            if not any(map(matches, self.files.paths)):
                raise UsageError(f"--path {shorten(glob, 80)} matches no committed file: give it from the root.")
        self.change = None if quest.since is None else Change(self.files, quest.since)

    def has_file(self, path: str) -> bool:
        is_wanted = not self._wanted or any(matches(path) for matches in self._wanted)
        return is_wanted and not self.excludes(path)

    def excludes(self, path: str) -> bool:
        return any(matches(path) for matches in self._unwanted)

    def is_in_the_change(self, proposal: Proposal) -> bool:
        return not self.change or not self.change.objection(proposal)

    def leads(self, complaints: Sequence[Complaint]) -> tuple[list[Lead], set[Lead]]:
        """The best first, and those that bear on the prompt, which come before all others."""

        def look(index: Snapshot) -> tuple[list[Lead], list[Location]]:
            return leads_in(Code(index), complaints, self.has_file), self._on_topic(index)

        leads, places = read_index(self.files.root, look)
        if change := self.change:
            leads = [lead for lead in leads if change.touches(Location(lead.path, lead.start, lead.end))]
        on_topic = {lead for lead in leads if any(_overlap(lead, place) for place in places)}
        return sorted(leads, key=lambda lead: lead not in on_topic), on_topic

    def _on_topic(self, index: Snapshot) -> list[Location]:
        if not self._prompt:
            return []
        found = answer_from(index, Request(self._prompt, self.files.root, "thorough", research_log=False))
        return [
            Location(entry.path, start, end)
            for entry in found.files
            for start, end in entry.ranges or [(1, len(index.lines(entry.path)))]
        ]


def _overlap(lead: Lead, place: Location) -> bool:
    return lead.path == place.path and lead.start <= place.end and place.start <= lead.end
