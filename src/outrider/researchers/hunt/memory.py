"""What has been hunted, by its content: it stays so when it moves, and is new again when it changes."""

from collections.abc import Iterable
from typing import NamedTuple

from outrider.base.clock import timestamp
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction


class Mark(NamedTuple):
    content: str  # a digest
    place: str  # its path and name


class Memory:
    """As it was when this was made. A topic is a prompt that the code bears on, or ""."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        with reading(repository) as db:
            rows = db.execute("SELECT mark, topic, place, times, head FROM hunted ORDER BY at, rowid").fetchall()
        self._times = {(content, topic): times for content, topic, _, times, _ in rows}
        self._places = {place for _, _, place, _, head in rows if head}
        self.last_head = next((str(head) for *_, head in reversed(rows) if head), "")  # at which a hunter last looked

    def times(self, mark: Mark, topic: str = "") -> int:
        return int(self._times.get((mark.content, topic), 0))

    def has_changed(self, mark: Mark) -> bool:
        return mark.place in self._places and not self.times(mark)

    def record(self, marks: Iterable[Mark], head: str = "", topic: str = "") -> None:
        rows = [(mark.content, topic, mark.place, self.times(mark, topic) + 1, head, timestamp()) for mark in marks]
        with transaction(self._repository) as db:
            db.executemany("INSERT OR REPLACE INTO hunted VALUES (?, ?, ?, ?, ?, ?)", rows)
