"""What becomes of a member when its visit ends with a halt."""

from typing import Any

from outrider.base.clock import doubled
from outrider.fleet.records import Member
from outrider.loop.statuses import Halt, Status

FAILURES = (Status.ERROR, Status.GUARD, Status.SANDBOX_MISSING, Status.RESEARCHERS_FAILED)

# These are true of a worker, a share, a moment or the whole fleet, and end no repository.
_PASSING = (
    Status.OPERATOR_STOP,
    Status.USAGE_LIMIT,
    Status.AGENTS_UNAVAILABLE,
    Status.TOKEN_CAP,
    Status.COST_CAP,
    Status.TIME_CAP,
    Status.TRACKER_OUTAGE,
    Status.BUSY,
)
_LONGEST_REST, _BUSY_REST, _OUTAGE_REST = 60, 5, 300


def ending_in(halt: Halt | None, member: Member, workers: int) -> Halt | None:
    """What one worker could not do may be that worker's fault, so others are heard first."""
    if not halt or halt.status in _PASSING:
        return None
    if halt.status == Status.UNFIT:
        witnesses, tries = 2, 1
    elif halt.status == Status.UNPREPARED:  # if it could be fetched before, its server is likely to come back
        witnesses, tries = 3, 15 if member.is_tried else 4
    else:
        return halt
    is_proven = len(member.bounced_on) >= min(witnesses, workers) and member.bounces >= tries
    return Halt(Status.ERROR, halt.detail) if is_proven else None


def after(halt: Halt, member: Member, now: float) -> dict[str, Any]:
    """The changes to one that goes on."""
    if halt.status == Status.TOKEN_CAP:
        return {"status": Status.STARVED, "needs": member.needs or 1, "unusable": member.unusable}
    bounced = now + doubled(0.5, member.bounces, _LONGEST_REST)
    rests = {
        Status.TRACKER_OUTAGE: halt.until or now + _OUTAGE_REST,
        Status.BUSY: now + _BUSY_REST,
        Status.UNFIT: bounced,
        Status.UNPREPARED: bounced,
    }
    if halt.status in rests:
        return {"status": Status.RESTING, "detail": halt.detail, "resume_at": rests[halt.status], "is_delayed": True}
    return {}
