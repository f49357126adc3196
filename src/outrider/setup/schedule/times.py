"""A time of day and days of the week, as people type them."""

import re
from typing import NamedTuple

from outrider.base.errors import UsageError
from outrider.base.text import shorten

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_GROUPS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}


class Times(NamedTuple):
    hour: int
    minute: int
    days: tuple[int, ...]  # Monday is 0

    @property
    def is_daily(self) -> bool:
        return len(self.days) == len(DAYS)


def times_from(at: str, days: str) -> Times:
    return Times(*_time_of_day(at), _days(days))


def _time_of_day(typed: str) -> tuple[int, int]:
    """An hour alone is refused, since a 10 in the evening would start in the morning."""
    found = re.fullmatch(r"([0-9]{1,2})(?:[:.]([0-5][0-9]))?\s*(am|pm)?", typed.strip().lower())
    if found:
        hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
        if half and 1 <= hour <= 12:
            return hour % 12 + (12 if half == "pm" else 0), minute
        if not half and found[2] and hour < 24:
            return hour, minute
    raise UsageError(f"{shorten(typed, 40)!r} is no time of day: give --at one such as 22:30 or 10:30pm.")


def _days(typed: str) -> tuple[int, ...]:
    days: set[int] = set()
    for part in re.sub(r" ?(?:-|\.\.) ?", "-", " ".join(typed.lower().replace(",", " ").split())).split(" "):
        first, dash, last = _GROUPS.get(part, part).partition("-")
        start, end = _day(first), _day(last if dash else first)
        days |= {(start + step) % 7 for step in range((end - start) % 7 + 1)}  # fri-mon goes over the weekend
    return tuple(sorted(days))


def _day(word: str) -> int:
    if found := [number for number, name in enumerate(DAYS) if len(word) >= 2 and name.startswith(word)]:
        return found[0]
    raise UsageError(f"{shorten(word, 40)!r} is no day of the week: give --days such as mon-fri, sat,sun or daily.")
