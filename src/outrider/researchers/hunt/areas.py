"""Packing leads into areas, each of whole definitions and about as much as one hunter can read closely."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from posixpath import dirname
from textwrap import dedent
from typing import NamedTuple, get_args

from outrider.base.errors import UsageError
from outrider.base.fingerprints import digest
from outrider.discover.filters.since import Change
from outrider.index.disk_files import Files
from outrider.index.locations import Location
from outrider.researchers.hunt.leads.records import Lead, Lens
from outrider.researchers.hunt.memory import Mark, Memory
from outrider.researchers.hunt.records import Quest

_MOST_LINES, _MOST_DEFINITIONS = 500, 30
_FAILED = "failed"  # as a topic
_LENSES: tuple[Lens, ...] = get_args(Lens)


class Area(NamedTuple):
    leads: tuple[Lead, ...]  # the best first
    lens: Lens

    @property
    def title(self) -> str:
        first, more = self.leads[0], len(self.leads) - 1
        return f"{first.path}: {first.name or 'its top level'}" + (f" and {more} more" if more else "")


class Agenda:
    """What is still to be hunted, in order."""

    def __init__(
        self, leads: Sequence[Lead], on_topic: Collection[Lead], files: Files, memory: Memory, quest: Quest
    ) -> None:
        self._memory, self._on_topic, self._topic = memory, on_topic, digest(quest.prompt)
        self._marks = {lead: _mark_of(lead, files) for lead in sorted(leads, key=lambda lead: lead.path)}
        changed = self._changed(files)
        due = [lead for lead in leads if quest.again or not self._times(lead)]

        def place(lead: Lead) -> tuple[int, ...]:
            turns = self._times(lead) + memory.times(self._marks[lead], _FAILED)
            return turns, lead not in on_topic, lead not in changed

        self._due = sorted(due, key=place)
        self.size, self.left = len(leads), len(due)

    def areas(self) -> Iterator[Area]:
        """The best lead that is left, with the best of its file, and then of its folder."""
        by_file, by_folder = defaultdict[str, list[Lead]](list), defaultdict[str, list[Lead]](list)
        for lead in self._due:
            by_file[lead.path].append(lead)
            by_folder[dirname(lead.path)].append(lead)
        taken: set[Lead] = set()
        for first in self._due:
            if first in taken:
                continue
            chosen, room = list[Lead](), _MOST_LINES
            for lead in chain([first], by_file[first.path], by_folder[dirname(first.path)]):
                length = lead.end - lead.start + 1
                if lead not in taken and (lead == first or length <= room) and len(chosen) < _MOST_DEFINITIONS:
                    chosen.append(lead)
                    taken.add(lead)
                    room -= length
            yield Area(tuple(chosen), _LENSES[(_LENSES.index(first.lens) + self._times(first)) % len(_LENSES)])

    def tick_off(self, area: Area, head: str) -> None:
        self._memory.record((self._marks[lead] for lead in area.leads), head)
        self._memory.record((self._marks[lead] for lead in area.leads if lead in self._on_topic), head, self._topic)
        self.left -= len(area.leads)

    def put_last(self, area: Area) -> None:
        """Or one in which every hunter fails would begin each hunt."""
        self._memory.record((self._marks[lead] for lead in area.leads), topic=_FAILED)

    def _times(self, lead: Lead) -> int:
        """What bears on a prompt is hunted anew for it."""
        return self._memory.times(self._marks[lead], self._topic if lead in self._on_topic else "")

    def _changed(self, files: Files) -> set[Lead]:
        """Since it was hunted, or since the last hunt."""
        changed = {lead for lead, mark in self._marks.items() if self._memory.has_changed(mark)}
        if self._memory.last_head:
            with suppress(UsageError):  # git may no longer have that commit
                change = Change(files, self._memory.last_head)
                changed |= {lead for lead in self._marks if change.touches(Location(lead.path, lead.start, lead.end))}
        return changed


def _mark_of(lead: Lead, files: Files) -> Mark:
    """Indentation within it counts, as it may change what it does."""
    text = dedent(
        "\n".join(line.rstrip() for line in files.lines(lead.path)[lead.start - 1 : lead.end] if line.strip())
    )
    return Mark(digest([lead.name, text]), f"{lead.path}::{lead.name}".encode(errors="replace").decode())
