"""What this machine's last fleet found and shipped in one repository. The page only reads it, and gives commands."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from outrider.base.errors import OutriderError, UsageError
from outrider.base.repository import Repository
from outrider.fleet.status import fleet_status, last_run, member_status
from outrider.fleet.store import FleetStore
from outrider.loop.assembly import Parts
from outrider.loop.statuses import Status
from outrider.serve.dashboard.findings import findings
from outrider.serve.dashboard.tonight import nights, tonight
from outrider.tracker.questions import answering


def fleet_part(key: str, warn: Callable[[str], None]) -> dict[str, Any]:
    """`key` is a repository's, or another machine's fleet's. It is only looked up, and never becomes a path."""
    run, members = last_run()
    member = next((member for member in members if member.key == key), None)
    if not run or not member:
        return {"elsewhere": _elsewhere(key, run.key if run else "")}
    status, harvest = member_status(member), FleetStore().harvest(member.key)
    found: dict[str, Any] = {
        "repository": status,
        "fleet": {"command": run.orders.command, "status": run.status, "detail": run.detail},
        **{name: getattr(harvest, name) for name in ("researchers", "unexamined", "undecided", "faults")},
    }
    try:
        found |= _in_clone(Path(status.clone), run.key, warn) if status.clone else {}
    except OutriderError as error:  # why the fleet failed there must still be shown
        found["problem"] = str(error)
    if found.get("night") and run.status != Status.RUNNING:
        _end_with_the_fleet(found["night"], run.status)
    return found


def _end_with_the_fleet(night: dict[str, Any], status: Status) -> None:
    """A clone knows only that it is in a fleet, and not that the fleet was stopped or killed."""
    if night["status"] == Status.IN_FLEET:
        for going_on in (night, *(past for past in night["rounds"] if past["status"] == Status.UNFINISHED)):
            going_on["status"] = status


def _elsewhere(key: str, own_key: str) -> object:
    if fleet := next((fleet for fleet in fleet_status().fleets if fleet.key == key != own_key), None):
        return fleet
    raise UsageError("The last fleet on this machine has no such repository.")


def _in_clone(clone: Path, run: str, warn: Callable[[str], None]) -> dict[str, Any]:
    # Through a link, or from a damaged clone, git would find its way into some other repository.
    if Repository.at(clone).root.resolve() != clone.parent.resolve() / clone.name:
        raise UsageError(f"{clone} is no longer the fleet's clone: remove it, and the next fleet clones it again.")
    parts = Parts(clone, warn, internet=False)
    has_night = any(night["id"] == run for night in nights(parts))  # any other is an earlier fleet's
    return {
        "night": _with_commands_for(clone, tonight(parts, run)) if has_night else None,
        "findings": findings(clone, warn),
        "commands": [
            (_on(clone, "outrider dashboard"), "Decide on a page of its own"),
            (_on(clone, "outrider findings file ID"), "Queue a finding"),
            (_on(clone, "outrider dismiss ID"), "Hide one for good"),
        ],
    }


def _with_commands_for(clone: Path, night: dict[str, Any]) -> dict[str, Any]:
    for issue in (*night["issues"], *night["from_other_nights"]):
        if issue["question"]:
            issue["answer_with"] = answering(issue["issue"], str(clone))
    return night | {"next": [(_on(clone, command), purpose) for command, purpose in night["next"]]}


def _on(clone: Path, command: str) -> str:
    return f"{command} -C {shlex.quote(str(clone))}"
