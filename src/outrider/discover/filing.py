"""From a proposal to an admitted issue."""

import os
import time
from collections.abc import Sequence

from outrider.base.config.settings import Settings
from outrider.base.errors import OutriderError, UsageError
from outrider.base.locks import FolderLock
from outrider.discover.drafting import draft_of
from outrider.discover.filters.dedup import Settled
from outrider.discover.filters.gaps import gap_objection
from outrider.discover.filters.patterns import structural
from outrider.discover.ledger import Ledger
from outrider.discover.memory import dismissals
from outrider.discover.records import Filed, Proposal, single_findings
from outrider.discover.researcher import Catalogue
from outrider.index.disk_files import Files
from outrider.tracker.admission import Admission
from outrider.tracker.base import Tracker
from outrider.tracker.choice import is_offline, require_writable
from outrider.tracker.records import Draft, Issue


def require_tracker(settings: Settings, internet: bool) -> None:
    """Raises UsageError if the tracker is on a server, and the flag or the config keeps Outrider off the internet."""
    require_writable(settings.tracker, internet)
    if is_offline(settings.tracker, settings.discover.internet):
        raise UsageError(
            "Filing needs the tracker on GitHub, and discover.internet = false contacts no forge: "
            'set it to true, or set tracker.kind = "local".'
        )


def settled(tracker: Tracker) -> Settled:
    return Settled(tracker.issues(), Ledger(tracker).refresh(), dismissals(tracker.repository))


def file_all(
    proposals: Sequence[Proposal], tracker: Tracker, catalogue: Catalogue, number: int, began_ns: int
) -> list[Filed]:
    """`number` is the round's. Each proposal is checked once more against the tracker and the files as they are now."""
    files, found = Files(tracker.repository.root), []
    with FolderLock(tracker.repository.own()) as lock:  # two cycles may have found the same
        lock.take(alone=True)
        tracker.refresh()
        known = settled(tracker)
        for proposal in proposals:
            parts = single_findings(proposal)
            objections = [known.objection(part) or _staleness(part, files, began_ns) for part in parts]
            if not (open_ones := [part for part, objection in zip(parts, objections, strict=True) if not objection]):
                found.append(Filed(proposal.fingerprint, proposal.title, None, reason=objections[0]))
                continue
            rest = structural(open_ones, proposal.guard, proposal.why) if any(objections) else proposal
            found.append(_file(rest, proposal.fingerprint, tracker, catalogue, number))
        Ledger(tracker).refresh()
    return found


def _staleness(proposal: Proposal, files: Files, began_ns: int) -> str:
    for path in {location.path for location in proposal.locations}:
        if not files.is_file(path) or began_ns < os.stat(files.root / path).st_ctime_ns <= time.time_ns():
            return f"{path} changed after the scan began"
    return gap_objection(proposal, files).reason


def _file(proposal: Proposal, shown_as: str, tracker: Tracker, catalogue: Catalogue, number: int) -> Filed:
    try:
        draft = draft_of(proposal, number, catalogue)
        issue = filed(tracker, draft, f"round {number} {proposal.fingerprint}", proposal.adopts)
    except OutriderError as error:
        return Filed(shown_as, proposal.title, None, reason=str(error))
    review = Admission(tracker).review(issue.number)
    return Filed(shown_as, issue.title, issue.number, review.outcome, "; ".join(review.reasons))


def filed(tracker: Tracker, draft: Draft, key: str, adopts: int = 0) -> Issue:
    """A failure is tried once more."""

    def attempt() -> Issue:
        if adopts and draft.origin:
            return tracker.adopt(adopts, draft.labels, draft.origin)
        return tracker.create(draft, key)

    try:
        return attempt()
    except OutriderError:
        return attempt()
