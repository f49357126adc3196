"""Times as they are stored and shown, and waits."""

from datetime import UTC, datetime


def timestamp(moment: datetime | None = None) -> str:
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def doubled(first: float, times: int, most: float) -> float:
    """A wait that has grown so often."""
    return min(first * 2.0 ** min(times, 30), max(first, most))
