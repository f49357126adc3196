"""Running the checks that need no agent, and keeping their faults as findings."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from outrider.base.errors import OutriderError
from outrider.base.fingerprints import digest
from outrider.base.text import shorten
from outrider.discover.ground import Ground
from outrider.discover.inquiry import Skipped
from outrider.discover.records import Proposal, Reproduction, Research
from outrider.researchers.hunt.book import Book
from outrider.researchers.hunt.checks.again import Rerun
from outrider.researchers.hunt.memory import Mark, Memory
from outrider.researchers.hunt.probes import PROBES
from outrider.researchers.hunt.probes.protocol import Fault, Probe
from outrider.researchers.hunt.records import SOURCE, Quest, Unproven
from outrider.researchers.hunt.scope import Scope

_CONFIDENCE, _OUTPUT_KEPT = 0.75, 4000
_NEEDS_NO_SKEPTIC = "Outrider ran its command, and no model had a part in it."


class Prober:
    def __init__(self, ground: Ground, scope: Scope, book: Book, quest: Quest) -> None:
        self._ground, self._scope, self._book, self._quest = ground, scope, book, quest
        self.reports: dict[str, Research] = {}
        self.new: list[Proposal] = []
        self.older_than_the_change: set[tuple[str, ...]] = set()  # by probe and key

    def run_all(self) -> None:
        for probe in PROBES:
            began = time.monotonic()
            try:
                count = self._run(probe)
            except Skipped as reason:
                self.reports[probe.name] = Research("skipped", reason=shorten(str(reason), 500))
            except OutriderError as error:
                self.reports[probe.name] = Research("failed", reason=shorten(str(error), 500))
            else:
                self.reports[probe.name] = Research("ok", count, round(time.monotonic() - began, 2))

    def _run(self, probe: Probe) -> int:
        ground, quest = self._ground, self._quest
        if quest.globs and probe.runs_the_suite:
            raise Skipped("it runs the whole suite, and --path was given")
        if probe.needs_internet and not quest.internet:
            raise Skipped("it installs packages, and the internet is off")
        if time.monotonic() > quest.deadline:
            raise Skipped("the time is spent")
        standing = (finding.proposal for finding in self._book.standing() if finding.is_in_the_files)
        earlier = {proposal.subjects[0]: proposal for proposal in standing if proposal.rule == probe.name}
        # What can be installed changes from day to day.
        today = datetime.now(UTC).date().isoformat() if probe.needs_internet else ""
        tree, memory = ground.bench.objects.tree_of(ground.head), Memory(ground.bench.repository)
        mark = Mark(digest([probe.name, tree, ground.commands, today]), probe.name)
        if quest.again or quest.since is not None or not memory.times(mark):
            faults = list(probe.run(ground))
            self._keep(probe, faults, earlier)
            memory.record([mark])
            return len(faults)
        return len(earlier)

    def _keep(self, probe: Probe, faults: list[Fault], earlier: dict[str, Proposal]) -> None:
        for key in earlier.keys() - {fault.key for fault in faults}:
            self._book.withdraw(earlier[key], self._ground.head)
        for fault in faults:
            proposal = self._proposal(probe, fault)
            if known := earlier.get(fault.key):
                self._book.confirm(replace(known, reproduction=proposal.reproduction))
                continue
            with suppress(Unproven):  # it was dismissed, or its issue was closed
                self._book.put(proposal := self._book.identified(proposal))
                self.new.append(proposal)
        if faults and (change := self._scope.change):
            with suppress(Skipped, OutriderError):
                before = probe.run(self._ground._replace(head=change.commit))
                self.older_than_the_change |= {(probe.name, fault.key) for fault in before}

    def _proposal(self, probe: Probe, fault: Fault) -> Proposal:
        clean, place = self._scope.files.cleaner.text, fault.place
        output = clean(fault.output)[-_OUTPUT_KEPT:]
        return Proposal(
            title=shorten(clean(fault.title), 200),
            evidence=f"{place.path}:{place.start}: {shorten(clean(fault.title), 1000)}",
            estimated_complexity="small",
            confidence=_CONFIDENCE,
            source=SOURCE,
            severity=fault.severity,
            rule=probe.name,
            why=shorten(clean(fault.expected), 1000),
            next_step="Mend the cause, so that the command succeeds.",
            subjects=(fault.key,),
            locations=(place,),
            verdict="survived",
            reason=_NEEDS_NO_SKEPTIC,
            reproduction=Reproduction(command=clean(fault.command), output=output, commit=self._ground.head),
        )


def probe_again(proposal: Proposal, ground: Ground, internet: bool) -> Rerun:
    """The probe makes its commands anew. What is stored is never run, since a clone could have brought it."""
    if not (probe := next((probe for probe in PROBES if probe.name == proposal.rule), None)):
        return Rerun("unknown", f"This Outrider has no check named {proposal.rule}.")
    if probe.needs_internet and not internet:
        return Rerun("unknown", "It installs packages: leave --no-internet out.")
    try:
        fault = next((fault for fault in probe.run(ground) if fault.key in proposal.subjects), None)
    except Skipped as reason:
        return Rerun("unknown", str(reason))
    return Rerun("fails", fault.output) if fault else Rerun("passes", "")
