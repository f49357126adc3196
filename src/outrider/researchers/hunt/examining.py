"""One claim's way from a hunter's answer into the store."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.text import shorten
from outrider.discover.records import SEVERITIES, Proposal
from outrider.index.locations import Location
from outrider.researchers.hunt.areas import Area
from outrider.researchers.hunt.book import Book, same_cause_as
from outrider.researchers.hunt.checks.again import run_again
from outrider.researchers.hunt.checks.mend import mended_with_it
from outrider.researchers.hunt.checks.reproducing import Reproduced, Reproducer
from outrider.researchers.hunt.haul import Catch
from outrider.researchers.hunt.records import SOURCE, Unproven
from outrider.researchers.hunt.skeptic import CONFIDENCE_BY_REACH

_WEIGHT_OF_USE = 0.1  # what it adds to the confidence if all of the project depends on the code


class Examiner(NamedTuple):
    reproducer: Reproducer
    book: Book
    area: Area

    def examine(self, catch: Catch, earlier: Sequence[Proposal]) -> tuple[Proposal, Reproduced]:
        """Gives it as it is stored, without a verdict. `earlier` came in the same answer. Raises Unproven."""
        accused = self.reproducer.accused(catch.claim)
        proposal = self.book.identified(self._proposal(catch, accused))
        self.book.require_new(proposal)  # before any run is paid for
        seen = self.reproducer.reproduce(catch, accused)
        proposal = self.book.identified(self._with_evidence(proposal, seen))
        if twin := self._twin(proposal, seen, earlier):
            raise same_cause_as(twin)
        self.book.add(proposal)
        return proposal, seen

    def _proposal(self, catch: Catch, accused: Location) -> Proposal:
        claim, clean = catch.claim, self.reproducer.files.cleaner.text
        if not (title := shorten(clean(claim.title), 200)):
            raise Unproven("format", "it has no title")
        leads = (lead for lead in self.area.leads if lead.path == claim.path and lead.start <= claim.line <= lead.end)
        use = next((lead.reach for lead in leads), 0)
        return Proposal(
            title=title,
            evidence=f"{claim.path}:{claim.line}: {shorten(clean(claim.actual), 1000) or title}",
            estimated_complexity="small",
            confidence=round(CONFIDENCE_BY_REACH["occasional"] + _WEIGHT_OF_USE * use, 3),
            source=SOURCE,
            severity=next((name for name in SEVERITIES if name == claim.severity), "correctness"),
            why=shorten(clean(claim.expected), 1000),
            next_step=f"Mend the cause in {accused.definition or claim.path}, so that the test passes.",
            locations=(Location(claim.path, claim.line, claim.line),),
            agent=catch.agent,
        )

    def _with_evidence(self, proposal: Proposal, seen: Reproduced) -> Proposal:
        found, clean = seen.reproduction, self.reproducer.files.cleaner.text
        mend = seen.mend.diff if seen.mend and seen.mend.passes and not seen.mend.breaks else ""
        found = replace(found, test=clean(found.test), output=clean(found.output), mend=clean(mend))
        places = proposal.locations
        if (cited := found.expectation) and cited.quote and not cited.commit:
            places += (Location(cited.path, cited.line, cited.line),)
        return replace(proposal, reproduction=found, locations=places)

    def _twin(self, proposal: Proposal, seen: Reproduced, earlier: Sequence[Proposal]) -> Proposal | None:
        """A mend tells by what else it mends. Without one, the same function and quotation make the same cause."""
        place, together = proposal.locations[0], {other.fingerprint for other in earlier}
        peers = [
            other
            for other in self.book.known()
            if other.agent and (other.locations[0].path == place.path or other.fingerprint in together)
        ]
        peers.sort(key=lambda other: other.locations[0].definition != place.definition)
        if seen.mend and seen.mend.passes:
            return next(filter(self._fails_as_it_is, mended_with_it(seen.mend, peers, self.reproducer.suite)), None)
        return next((other for other in peers if _grounds(other) == _grounds(proposal)), None)

    def _fails_as_it_is(self, other: Proposal) -> bool:
        """One that was dismissed or refuted may have been mended since."""
        found, head = other.reproduction, self.reproducer.ground.head
        assert found
        return found.commit == head or run_again(found, self.reproducer.suite, head).outcome == "fails"


def _grounds(proposal: Proposal) -> tuple[object, ...]:
    """A crash may have no quotation, and then its line stands for one."""
    place, cited = proposal.locations[0], proposal.reproduction and proposal.reproduction.expectation
    return place.path, place.definition, (cited.path, cited.line) if cited and cited.quote else place.start
