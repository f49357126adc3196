"""The code that a hunt is about, and its leads."""

from collections.abc import Sequence
from pathlib import Path

from outrider.base.errors import UsageError
from outrider.base.globs import matcher
from outrider.base.text import shorten
from outrider.discover.filters.since import Change
from outrider.discover.inquiry import Code
from outrider.discover.records import Proposal
from outrider.discover.unexamined import unexamined, unexamined_notice
from outrider.find.answer import answer_from
from outrider.find.request import Request
from outrider.index.disk_files import Files
from outrider.index.languages import LANGUAGES
from outrider.index.locations import Location
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_own_index
from outrider.researchers.hunt.leads import leads_in
from outrider.researchers.hunt.leads.functions import inline_tests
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

    def notes(self) -> list[str]:
        """Of the source in scope that can have no lead."""
        changed = {place.path for place in self.change.places()} if self.change else set(self.files.paths)
        counts = unexamined(self.files, (), LANGUAGES, lambda path: path in changed and self.has_file(path))
        return [unexamined_notice(counts, "the index does not parse them")] if counts else []

    def is_in_the_change(self, proposal: Proposal) -> bool:
        return not self.change or not self.change.objection(proposal)

    def leads(self, complaints: Sequence[Complaint]) -> tuple[list[Lead], set[Lead]]:
        """The best first, and those that bear on the prompt, which come before all others."""

        def look(index: Snapshot) -> tuple[list[Lead], list[Location]]:
            leads = leads_in(code := Code(index), complaints, self.has_file)
            return self._in_the_change(leads, code, self.change) if self.change else leads, self._on_topic(index)

        leads, places = read_own_index(self.files.root, look)
        on_topic = {lead for lead in leads if any(_overlap(lead, place) for place in places)}
        return sorted(leads, key=lambda lead: lead not in on_topic), on_topic

    def _in_the_change(self, leads: list[Lead], code: Code, change: Change) -> list[Lead]:
        """With one more for each changed stretch of source that is in no function, such as a constant."""
        changed = [lead for lead in leads if change.touches(Location(lead.path, lead.start, lead.end))]
        for place in change.places():
            file = code.index.files.get(place.path)
            if (
                not file
                or file.language not in LANGUAGES
                or code.role(file.path) != "source"
                or not self.has_file(file.path)
            ):
                continue
            is_covered = any(_overlap(lead, place) for lead in changed) or place.start in inline_tests(code, file.path)
            if not is_covered and "".join(self.files.lines(file.path)[place.start - 1 : place.end]).strip():
                changed.append(_lead_for_a_change(place))
        return changed

    def _on_topic(self, index: Snapshot) -> list[Location]:
        if not self._prompt:
            return []
        found = answer_from(index, Request(self._prompt, self.files.root, "thorough", research_log=False))
        return [
            Location(entry.path, start, end)
            for entry in found.files
            for start, end in entry.ranges or [(1, len(index.lines(entry.path)))]
        ]


def _lead_for_a_change(place: Location) -> Lead:
    reason = "It has changed, and is in no function: try the code that uses it."
    return Lead(
        path=place.path,
        start=place.start,
        end=place.end,
        name="",
        score=0,
        signals=("changed",),
        reason=reason,
        lens="docs",
    )


def _overlap(lead: Lead, place: Location) -> bool:
    return lead.path == place.path and lead.start <= place.end and place.start <= lead.end
