"""The states that things can be in. Their values are stored, and printed as JSON."""

from enum import StrEnum, auto

from msgspec import Struct


class Status(StrEnum):
    """What a run, a round or a fleet's repository is doing, or why it ended. Each takes over the status of its halt."""

    NOT_STARTED = auto()
    STARTING = auto()
    RUNNING = auto()
    WAITING = auto()
    CRASHED = auto()
    IN_FLEET = auto()  # only its fleet can go on with it

    ROUND_CAP = auto()
    TIME_CAP = auto()
    TOKEN_CAP = auto()
    COST_CAP = auto()
    MAX_UNREVIEWED = auto()
    DRAINED = auto()
    DRAIN_FAILED = auto()

    OPERATOR_STOP = auto()
    RESEARCHERS_FAILED = auto()
    AGENTS_UNAVAILABLE = auto()
    GUARD = auto()
    SANDBOX_MISSING = auto()
    ERROR = auto()

    # These two are waited out.
    USAGE_LIMIT = auto()
    TRACKER_OUTAGE = auto()

    # Of a round.
    UNFINISHED = auto()
    OK = auto()
    DRY = auto()
    RESEARCH_FAILED = auto()

    # In a fleet.
    WORKING = auto()
    RESTING = auto()
    STARVED = auto()
    DONE = auto()
    FAILED = auto()
    REMOVED = auto()
    DISCARDED = auto()
    UNPREPARED = auto()  # a worker could not get the repository ready
    UNFIT = auto()  # it could not try or survey it
    BUSY = auto()  # its clone is locked


# A run that ended so can be resumed.
PAUSED = (
    Status.OPERATOR_STOP,
    Status.RESEARCHERS_FAILED,
    Status.AGENTS_UNAVAILABLE,
    Status.GUARD,
    Status.SANDBOX_MISSING,
    Status.ERROR,
)


class Halt(Struct, frozen=True):
    """Why work can't go on for now."""

    status: Status
    detail: str = ""
    until: float = 0


class WorkState(StrEnum):
    WAITING = auto()  # no work has begun
    TEST = auto()
    IMPLEMENT = auto()
    MERGE = auto()
    MERGED = auto()
    FAILED = auto()
    ABANDONED = auto()
    REJECTED = auto()
    # These two are read from git, and never stored.
    REVERTED = auto()
    DISCARDED = auto()


class Verdict(StrEnum):
    """Of one task."""

    PASSED = auto()
    REFUSED = auto()  # this and a crash cost an attempt
    CRASHED = auto()
    ABANDONED = auto()
    ASKED = auto()  # the agent has a question for the user, which is the reason
    HALTED = auto()
    FAULT = auto()  # it failed through no one's fault


class SandboxState(StrEnum):
    OPEN = auto()
    PROMOTED = auto()
    DISCARDED = auto()


class RoundPhase(StrEnum):
    RESEARCH = auto()
    SPEC = auto()
    DEFINE = auto()
    DRAIN = auto()
    DONE = auto()
