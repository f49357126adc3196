"""The store as a person uses it between cycles: listing findings, looking one up and filing some."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.config import settings_for
from outrider.base.errors import GuardError, UsageError
from outrider.base.repository import Repository
from outrider.discover import filing, memory
from outrider.discover.filters.patterns import structural
from outrider.discover.filters.rank import ranked
from outrider.discover.records import SEVERITIES, Filed, Proposal
from outrider.discover.researcher import Catalogue
from outrider.discover.store import table
from outrider.discover.store.present import Present
from outrider.discover.store.records import Finding
from outrider.discover.tuning import Tuning
from outrider.index.disk_files import Files
from outrider.tracker.choice import tracker_for
from outrider.tracker.obstacles import has_ended


class Named(NamedTuple):
    """What an id stands for: one finding, or the instances of a structural fix."""

    fingerprint: str
    findings: list[Finding]

    @property
    def standing(self) -> list[Finding]:
        """Those that can be filed. A person may overrule the constitution's judgment."""
        return [finding for finding in self.findings if finding.state in ("open", "dropped")]

    @property
    def first(self) -> Finding:
        """The one whose state counts for all: a structural fix stands while any instance does."""
        return (self.standing or self.findings)[0]

    @property
    def proposal(self) -> Proposal:
        """Of a structural fix, the instances that still stand."""
        parts = [finding.proposal for finding in self.standing or self.findings]
        if len(parts) == 1:
            return parts[0]
        cause = self.first.kept.cause
        return structural(parts, cause.guard, cause.why) if cause else structural(parts)


class Shelf:
    def __init__(self, folder: Path, catalogue: Catalogue, warn: Callable[[str], None], internet: bool = True) -> None:
        self._repository = Repository.at(folder)
        self._settings = settings_for(self._repository, warn)
        self._catalogue, self._internet = catalogue, internet
        may_ask = internet and self._settings.discover.internet
        self.tracker = tracker_for(self._repository, self._settings.tracker, warn, internet=may_ask)
        self.files = Files(self._repository.root)

    def findings(self) -> list[Finding]:
        """By whether they are reproduced, then by severity, then by verdict. Issues count as they were last seen."""
        by_fingerprint = {finding.proposal.fingerprint: finding for finding in self._present().findings()}
        proposals = ranked(finding.proposal for finding in by_fingerprint.values())
        proposals.sort(key=lambda proposal: (SEVERITIES.index(proposal.severity), proposal.verdict != "survived"))
        proposals.sort(key=lambda proposal: (not proposal.reproduction, self._catalogue.is_minor(proposal)))
        return [by_fingerprint[proposal.fingerprint] for proposal in proposals]

    def named(self, typed_ids: Sequence[str]) -> list[Named]:
        rows = {kept.proposal.fingerprint: kept for kept in table.load(self._repository)}
        present, found = self._present(), {}
        for typed in typed_ids:
            known = memory.named(self._repository, typed)
            members = [rows[key] for key in known.keys if key in rows]
            if not members:
                raise UsageError(
                    f"{_id(known.fingerprint)} is not kept, since a filter dropped it or an older Outrider found it: "
                    "`outrider findings list --all` shows those that are."
                )
            found[known.fingerprint] = Named(known.fingerprint, [present.finding(kept) for kept in members])
        return list(found.values())

    def file(self, typed_ids: Sequence[str], allow_unverified: bool) -> list[Filed]:
        """If one of them may not be filed, none is. One that is an issue already is given with that issue."""
        filing.require_tracker(self._settings, self._internet)
        self.tracker.refresh()
        began_ns = time.time_ns()
        wanted = self.named(typed_ids)
        for named in wanted:
            _require_fit_to_file(named, allow_unverified)
        new = [named for named in wanted if named.standing]
        filed = {}
        if new:
            number = memory.begin_round(self._repository)
            proposals = [named.proposal for named in new]
            results = filing.file_all(proposals, self.tracker, self._catalogue, number, began_ns)
            filed = {named.fingerprint: result for named, result in zip(new, results, strict=True)}
        return [
            replace(filed.get(named.fingerprint) or self._filed_before(named), fingerprint=named.fingerprint)
            for named in wanted
        ]

    def unfixed_issue(self, typed_id: str) -> int:
        """The one that it was filed as, by what the tracker says now."""
        filing.require_tracker(self._settings, self._internet)
        self.tracker.refresh()
        (named,) = self.named([typed_id])
        if named.first.state != "filed" or not named.first.issue:
            raise GuardError(f"Nothing was changed, since {_id(named.fingerprint)} is {named.first.state}: look again.")
        return named.first.issue

    def _filed_before(self, named: Named) -> Filed:
        finding, reason = named.first, ""
        if finding.issue and finding.state == "filed" and has_ended(self.tracker.issue(finding.issue)):
            reason = f"it has ended with no fix: `outrider issues reopen {finding.issue}` queues it again"
        return Filed(named.fingerprint, named.proposal.title, finding.issue, reason=reason)

    def _present(self) -> Present:
        return Present(self.files, self.tracker, self._settings.discover.exclude)


def _require_fit_to_file(named: Named, allow_unverified: bool) -> None:
    finding, name = named.first, _id(named.fingerprint)
    if finding.issue:
        return
    if not named.standing:
        why = f" ({finding.detail})" if finding.detail else ""
        remedy = f"`outrider dismiss --undo {name}` restores it" if finding.state == "dismissed" else "leave it out"
        raise GuardError(f"Nothing was filed, since {name} is {finding.state}{why}: {remedy}.")
    if named.proposal.verdict == "survived":
        return
    refusal = f"Nothing was filed, since {name} is unverified: run `outrider discover` with an agent"
    if Tuning.from_environment().autonomous:
        raise GuardError(f"{refusal}, as OUTRIDER_AUTONOMOUS lets nothing unverified through.")
    if not allow_unverified:
        raise GuardError(f"{refusal}, or read it and give --allow-unverified.")


def _id(fingerprint: str) -> str:
    return fingerprint[: memory.ID_LENGTH]
