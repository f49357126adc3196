"""HTTP's `Retry-After` header, which holds seconds or a date."""

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime


def retry_delay(header: str, now: datetime | None = None) -> timedelta | None:
    """None if it is empty or can't be read. For a date that has passed, the delay is negative."""
    now = now or datetime.now(UTC)
    try:
        is_seconds = header[:1].isdigit()
        moment = now + timedelta(seconds=float(header)) if is_seconds else parsedate_to_datetime(header)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC) - now
    except (ValueError, OverflowError):
        return None
