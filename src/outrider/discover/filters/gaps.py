"""Dropping a proposal whose gap check does not hold, or that lacks one where its source must give it."""

from collections.abc import Collection

from outrider.discover.records import Proposal
from outrider.discover.specialists.records import SOURCE_PREFIX
from outrider.index.disk_files import Files
from outrider.index.gaps import Objection, checked


def gap_objection(proposal: Proposal, files: Files, claiming: Collection[str]) -> Objection:
    """Sources in `claiming` must have a check."""
    if proposal.instances:
        return next(
            (found for instance in proposal.instances if (found := gap_objection(instance, files, claiming)).reason),
            Objection(),
        )
    is_specialist = proposal.source.startswith(SOURCE_PREFIX)
    if is_specialist and not (proposal.evidence.strip() and proposal.named_consumer.strip()):
        return Objection("a specialist must give evidence and name a consumer")
    if proposal.gap_check is not None:
        return checked(proposal.gap_check, files)
    return Objection(f"{proposal.source} must give a gap check" if is_specialist or proposal.source in claiming else "")
