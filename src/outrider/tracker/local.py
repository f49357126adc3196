"""The tracker that needs no server: issues in `state.db`."""

import sqlite3
from collections.abc import Callable

import msgspec
from msgspec.structs import asdict, replace

from outrider.base.clock import timestamp
from outrider.base.config.settings import TrackerSettings
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.tracker.records import Draft, Issue, Origin, Setback

_decode = msgspec.json.Decoder(Issue).decode


class LocalTracker:
    def __init__(self, repository: Repository, settings: TrackerSettings) -> None:
        if settings.kind != "local":
            raise UsageError(f'This version has no {settings.kind} tracker: set tracker.kind to "local".')
        self.repository, self.settings = repository, settings

    def issues(self) -> list[Issue]:
        """Open and closed, oldest first."""
        with reading(self.repository) as db:
            return [_decode(record) for (record,) in db.execute("SELECT record FROM issues ORDER BY number")]

    def issue(self, number: int) -> Issue:
        with reading(self.repository) as db:
            return _stored(db, number)

    def create(self, draft: Draft, key: str | None = None) -> Issue:
        """A `key` that was used before gives that issue again, so a retry makes no twin."""
        draft.check()
        with transaction(self.repository) as db:
            if row := db.execute("SELECT record FROM issues WHERE key = ?", (key,)).fetchone():
                return _decode(row[0])
            (number,) = db.execute("SELECT coalesce(max(number), 0) + 1 FROM issues").fetchone()
            issue = Issue(**asdict(draft), number=number, created_at=timestamp())
            db.execute("INSERT INTO issues VALUES (?, ?, ?)", (number, key, _encoded(issue)))
            return issue

    def adopt(self, number: int, labels: tuple[str, ...], origin: Origin) -> Issue:
        return self._change(
            number, lambda old: replace(old, labels=(*dict.fromkeys(old.labels + labels),), origin=origin)
        )

    def edit(self, number: int, title: str | None, body: str | None) -> Issue:
        changes = {name: text for name, text in {"title": title, "body": body}.items() if text is not None}
        return self._change(
            number, lambda old: replace(old, **changes, setback=None if old.state == "open" else old.setback)
        )

    def close(self, number: int, reason: str = "", commit: str | None = None) -> Issue:
        def closed(old: Issue) -> Issue:
            ending = {"close_reason": reason or old.close_reason, "commit": commit or old.commit}
            old = replace(old, setback=None) if commit else old
            return replace(old, state="closed", closed_at=old.closed_at or timestamp(), **ending)

        return self._change(number, closed)

    def reopen(self, number: int) -> Issue:
        return self._change(
            number, lambda old: replace(old, state="open", closed_at=None, close_reason="", commit=None, setback=None)
        )

    def set_back(self, number: int, setback: Setback) -> Issue:
        return self._change(number, lambda old: replace(old, setback=setback))

    def _change(self, number: int, changed: Callable[[Issue], Issue]) -> Issue:
        with transaction(self.repository) as db:
            new = changed(old := _stored(db, number))
            new.check()
            db.execute("UPDATE issues SET record = ? WHERE number = ?", (_encoded(new), number))
            if new.text_hash != old.text_hash:  # or an edit that was undone would bring an approval back
                db.execute("DELETE FROM reviews WHERE issue = ?", (number,))
            return new


def _stored(db: sqlite3.Connection, number: int) -> Issue:
    row = db.execute("SELECT record FROM issues WHERE number = ?", (number,)).fetchone()
    if not row:
        raise UsageError(f"There is no issue {number}: `outrider issues list --all` shows those that exist.")
    return _decode(row[0])


def _encoded(issue: Issue) -> str:
    return msgspec.json.encode(issue).decode()
