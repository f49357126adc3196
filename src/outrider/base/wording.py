"""Counts, series and lengths of time, in English."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def series(items: Iterable[str], most: int = 3) -> str:
    """`a, b and c`, or `a, b, c and 2 more`."""
    distinct = list(dict.fromkeys(items))
    if len(distinct) > most:
        distinct[most:] = [f"{len(distinct) - most} more"]
    return " and ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"
