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
from outrider.tracker.admission import Admission
from outrider.tracker.base import Tracker
from outrider.tracker.obstacles import has_ended, obstacle_to

_CONTEXT, _MOST_LINES, _MOST_PLACES = 3, 40, 6


def findings(folder: Path, warn: Callable[[str], None]) -> dict[str, Any]:
    """In the order of `findings list --all`, and with its keys."""
    shelf = Shelf(folder, RESEARCHERS, warn, internet=False)
    places = _places_in_the_queue(shelf.tracker)
    found = [
        _finding(own, shelf.files) | {"queue": places.get(own.issue) if own.state == "filed" and own.issue else None}
        for own in shelf.findings()
    ]
    return {"findings": found, "tracker": shelf.tracker.name}


def _places_in_the_queue(tracker: Tracker) -> dict[int, dict[str, str]]:
    """By the issue's number."""
    issues = tracker.issues()
    reviews, places = Admission(tracker).standing(issues), {}
    for issue in issues:
        obstacle = obstacle_to(issue, reviews.get(issue.number))
        state = "ended" if has_ended(issue) else "held" if obstacle else "queued"
        places[issue.number] = {"state": state, "obstacle": obstacle}
    return places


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
