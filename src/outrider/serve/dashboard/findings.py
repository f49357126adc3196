"""The kept findings, each with its code as it is now."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from outrider.discover.render import why_it_matters
from outrider.discover.store.records import Finding
from outrider.discover.store.shelf import Named, Shelf
from outrider.discover.store.views import finding_json
from outrider.index.disk_files import Files
from outrider.index.locations import Location
from outrider.researchers.table import RESEARCHERS

_CONTEXT, _MOST_LINES, _MOST_PLACES = 3, 40, 6


def findings(folder: Path, warn: Callable[[str], None]) -> dict[str, Any]:
    """In the order of `findings list --all`, and with its keys."""
    shelf = Shelf(folder, RESEARCHERS, warn, internet=False)
    queued = {issue.number for issue in shelf.tracker.issues() if issue.state == "open" and not issue.setback}
    found = [_finding(own, shelf.files) | {"is_queued": own.issue in queued} for own in shelf.findings()]
    return {"findings": found, "tracker": shelf.tracker.name}


def _finding(finding: Finding, files: Files) -> dict[str, Any]:
    proposal = finding.proposal
    places = proposal.locations[:_MOST_PLACES]
    return finding_json(Named(proposal.fingerprint, [finding])) | {
        "matters": why_it_matters(proposal),
        "excerpts": [_excerpt(place, files if finding.is_in_the_files else None) for place in places],
        "is_in_the_files": finding.is_in_the_files,
    }


def _excerpt(place: Location, files: Files | None) -> dict[str, Any]:
    """With no `files`, the code is as it was cited."""
    end = place.end or place.start
    first, lines = place.start, place.code.split("\n")[:_MOST_LINES] if place.code else []
    if files:
        first = max(1, place.start - _CONTEXT)
        lines = files.excerpt(place.path, first, min(end + _CONTEXT, first + _MOST_LINES - 1))
    return {"path": place.path, "start": place.start, "end": end, "first": first, "code": "\n".join(lines)}
