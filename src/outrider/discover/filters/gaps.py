"""Dropping a proposal whose gap check does not hold, or that lacks what its source must give."""

from collections.abc import Collection

from outrider.discover.records import Proposal, single_findings
from outrider.discover.researcher import Catalogue
from outrider.index.disk_files import Files
from outrider.index.gaps import Objection, checked


def gap_objection(proposal: Proposal, files: Files) -> Objection:
    for finding in single_findings(proposal):
        if finding.gap_check is not None:
            objection = checked(finding.gap_check, files)
            if objection.reason:
                return objection
    return Objection()


def omission(proposal: Proposal, catalogue: Catalogue, claiming: Collection[str] | None) -> Objection | None:
    """`claiming`, if the user has set it, names the sources that need a gap check."""
    for finding in single_findings(proposal):
        researcher = catalogue.of(finding.source)
        if researcher.needs_everything and not (finding.evidence.strip() and finding.named_consumer.strip()):
            return Objection(f"{finding.source} must give evidence and name a consumer")
        needs_check = researcher.needs_gap_check if claiming is None else finding.source in claiming
        if finding.gap_check is None and (needs_check or researcher.needs_everything):
            return Objection(f"{finding.source} must give a gap check")
    return None
