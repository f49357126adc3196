"""A hunt's dealings with the store of findings. Each is written at once, so an interruption loses none."""

import threading
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from outrider.discover import filing, memory
from outrider.discover.filters.rank import Scoring
from outrider.discover.funnel import Funnel
from outrider.discover.intake import Intake
from outrider.discover.records import Proposal
from outrider.discover.researcher import Catalogue
from outrider.discover.store import table
from outrider.discover.store.keeper import Keeper
from outrider.discover.store.present import Present
from outrider.discover.store.records import Finding
from outrider.index.disk_files import Files
from outrider.researchers.hunt.records import SOURCE, Unproven
from outrider.tracker.base import Tracker

_NO_LONGER_THERE = ("stale", "fixed")


class Book:
    def __init__(self, files: Files, tracker: Tracker, excluded: Sequence[str]) -> None:
        self._files, self._tracker, self._excluded = files, tracker, excluded
        self._repository, self._lock = tracker.repository, threading.RLock()

    def findings(self) -> list[Finding]:
        """Those of all hunts, in whatever state, as long as their code is there."""
        with self._lock:
            found = Present(self._files, self._tracker, self._excluded).findings()
        return [finding for finding in found if finding.proposal.reproduction and finding.state not in _NO_LONGER_THERE]

    def open(self) -> list[Proposal]:
        return [finding.proposal for finding in self.findings() if finding.state == "open"]

    def identified(self, proposal: Proposal) -> Proposal:
        """With its fingerprint. Raises Unproven if it is excluded, or an issue or a dismissal has settled it."""
        catalogue = Catalogue()
        with self._lock:
            intake = Intake(self._files, catalogue, self._excluded, None, Funnel())
            intake.former_fingerprints = self._keeper().former_fingerprints()
            taken = intake.take([proposal], (), Scoring({}, catalogue))
        if not taken:
            raise Unproven("exclude", "it is in discover.exclude")
        if unfounded := intake.unfounded.get(taken[0].fingerprint):
            raise Unproven("place", unfounded)
        if objection := filing.settled(self._tracker).objection(taken[0]):
            raise Unproven("known", objection)
        return taken[0]

    def require_new(self, proposal: Proposal) -> None:
        """Raises Unproven if a kept finding accuses the same line, or has the same test."""
        for known in (finding.proposal for finding in self.findings()):
            if known.fingerprint == proposal.fingerprint or _has_the_same_test(known, proposal):
                raise same_cause_as(known)

    def add(self, proposal: Proposal) -> None:
        """Raises Unproven if another hunter was quicker."""
        with self._lock:
            self.require_new(proposal)
            self.put(proposal)

    def put(self, proposal: Proposal) -> None:
        with self._lock:
            keeper = self._keeper()
            keeper.keep(keeper.recognised(SOURCE, [proposal]))
            keeper.record_verdicts([proposal])
            memory.remember(self._repository, [proposal])

    def withdraw(self, proposal: Proposal, head: str) -> None:
        table.update(self._repository, {proposal.fingerprint: partial(replace, withdrawn_at=head)})

    def _keeper(self) -> Keeper:
        return Keeper(Present(self._files, self._tracker, self._excluded), Catalogue(), "", False, False)


def same_cause_as(known: Proposal) -> Unproven:
    return Unproven("known", f"it has the cause of {known.fingerprint[: memory.ID_LENGTH]}")


def _has_the_same_test(one: Proposal, other: Proposal) -> bool:
    first, second = one.reproduction, other.reproduction
    return bool(first and second and first.test and first.test == second.test)
