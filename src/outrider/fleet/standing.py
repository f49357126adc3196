"""What becomes of a member when its visit ends with a halt."""

from typing import Any

from outrider.base.clock import doubled
from outrider.fleet.records import BUSY, UNFIT, UNPREPARED, Member
from outrider.loop.tasks.jobs import OUTAGE, Halt

FAILURES = ("error", "guard", "sandbox_missing", "researchers_failed")

# These are true of a worker, a share, a moment or the whole fleet, and end no repository.
_PASSING = ("operator_stop", "usage_limit", "agents_unavailable", "token_cap", "time_cap", OUTAGE, BUSY)
_LONGEST_REST, _BUSY_REST, _OUTAGE_REST = 60, 5, 300


def ending_in(halt: Halt | None, member: Member, workers: int) -> Halt | None:
    """What one worker could not do may be that worker's fault, so others are heard first."""
    if not halt or halt.status in _PASSING:
        return None
    if halt.status == UNFIT:
        witnesses, tries = 2, 1
    elif halt.status == UNPREPARED:  # if it could be fetched before, its server is likely to come back
        witnesses, tries = 3, 15 if member.is_tried else 4
    else:
        return halt
    is_proven = len(member.bounced_on) >= min(witnesses, workers) and member.bounces >= tries
    return Halt("error", halt.detail) if is_proven else None


def after(halt: Halt, member: Member, now: float) -> dict[str, Any]:
    """The changes to one that goes on."""
    if halt.status == "token_cap":
        return {"status": "starved", "needs": member.needs or 1, "unusable": member.unusable}
    bounced = now + doubled(0.5, member.bounces, _LONGEST_REST)
    rests = {OUTAGE: halt.until or now + _OUTAGE_REST, BUSY: now + _BUSY_REST, UNFIT: bounced, UNPREPARED: bounced}
    if halt.status in rests:
        return {"status": "resting", "detail": halt.detail, "resume_at": rests[halt.status], "is_delayed": True}
    return {}
