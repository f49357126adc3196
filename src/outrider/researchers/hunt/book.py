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
from outrider.discover.store.anchors import Anchors
from outrider.discover.store.keeper import Keeper
from outrider.discover.store.present import Present
from outrider.discover.store.records import Finding, Kept
from outrider.index.disk_files import Files
from outrider.researchers.hunt.records import SOURCE, Unproven
from outrider.tracker.base import Tracker


class Book:
    def __init__(self, files: Files, tracker: Tracker, excluded: Sequence[str]) -> None:
        self._files, self._tracker, self._excluded = files, tracker, excluded
        self._repository, self._lock = tracker.repository, threading.RLock()

    def findings(self) -> list[Finding]:
        """Those of all hunts, in whatever state, but for those that have passed since."""
        with self._lock:
            found = (present := self._present()).findings()

        def has_passed(kept: Kept) -> bool:
            return kept.withdrawn_at is not None and present.history.is_ancestor(
                kept.withdrawn_at, present.history.head
            )

        return [finding for finding in found if finding.proposal.reproduction and not has_passed(finding.kept)]

    def known(self) -> list[Proposal]:
        """Those that need not be found again."""
        return [found.proposal for found in self.findings() if found.is_in_the_files and found.state != "fixed"]

    def open(self) -> list[Proposal]:
        return [finding.proposal for finding in self.findings() if finding.state == "open"]

    def standing(self) -> list[Finding]:
        """Those that are bugs for as long as they fail: being an issue, or fixed on another branch, ends none."""
        open_issues = {issue.number for issue in self._tracker.issues() if issue.state == "open"}
        return [one for one in self.findings() if one.state in ("open", "stale", "fixed") or one.issue in open_issues]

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
        for known in self.known():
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

    def confirm(self, proposal: Proposal) -> None:
        """It has failed again, and this is where it stands now. Its verdicts and its issue stay."""
        with self._lock:
            anchors = tuple(map(Anchors(self._files).anchor, proposal.locations))
        assert proposal.reproduction
        bare, head = replace(proposal, verdict="unverified", reason=""), proposal.reproduction.commit
        renewal = partial(replace, proposal=bare, anchors=anchors, commit=head)
        table.update(self._repository, {proposal.fingerprint: renewal})

    def withdraw(self, proposal: Proposal, head: str) -> None:
        table.update(self._repository, {proposal.fingerprint: partial(replace, withdrawn_at=head)})

    def _present(self) -> Present:
        return Present(self._files, self._tracker, self._excluded)

    def _keeper(self) -> Keeper:
        return Keeper(self._present(), Catalogue(), constitution="", is_online=False, will_file=False)


def same_cause_as(known: Proposal) -> Unproven:
    return Unproven("known", f"it has the cause of {known.fingerprint[: memory.ID_LENGTH]}")


def _has_the_same_test(one: Proposal, other: Proposal) -> bool:
    first, second = one.reproduction, other.reproduction
    return bool(first and second and first.test and first.test == second.test)
