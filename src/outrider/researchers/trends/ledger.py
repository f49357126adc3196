"""`trends/ledger.jsonl`. Rows are only ever appended, and the last one for a key wins."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from outrider.base.errors import UsageError
from outrider.base.folders import state_folder
from outrider.base.text import decode, shorten


class Trend(Struct, frozen=True, kw_only=True):
    """Fields may be added, with a default; none may go or change its meaning."""

    source: str
    kind: str = ""
    summary: str
    norm_key: str
    evidence_ref: str = ""
    first_seen: str = ""
    recurrence: int = 1
    sanitized_excerpt: str = ""
    ts: str = ""
    seen: tuple[str, ...] = ()  # marks of the items that this row adds to the count


class Trends(NamedTuple):
    latest: dict[str, Trend]  # by key
    seen: set[str]
    problems: list[str]

    def recurring(self, least: int) -> list[Trend]:
        """Highest first."""
        found = (trend for trend in self.latest.values() if trend.recurrence >= least)
        return sorted(found, key=lambda trend: (-trend.recurrence, trend.norm_key))


def trend_ledger() -> Path:
    return state_folder() / "trends" / "ledger.jsonl"


def read_trends() -> Trends:
    """A line that can't be read costs only itself, and stays in the file."""
    path, found = trend_ledger(), Trends({}, set(), [])
    try:
        lines = decode(path.read_bytes()).split("\n") if path.exists() else []
    except OSError as error:
        raise UsageError(f"{path} can't be read ({error.strerror}): check its rights.") from None
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                trend = msgspec.json.decode(line, type=Trend)
                found.latest[trend.norm_key] = trend
                found.seen.update(trend.seen)
        except (msgspec.DecodeError, RecursionError) as error:
            found.problems.append(
                f"{path}, line {number}, is passed over ({shorten(str(error), 80)}): mend or delete it."
            )
    return found


def append(rows: Iterable[Trend]) -> None:
    """The caller holds the folder's lock."""
    if not (data := b"".join(msgspec.json.encode(trend) + b"\n" for trend in rows)):
        return
    with open(os.open(trend_ledger(), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "ab+") as file:
        size = file.seek(0, os.SEEK_END)
        is_torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" * is_torn + data)
