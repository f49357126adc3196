"""What every tracker does. Issues are read from `state.db`, which owns the local ones and has a copy of others."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from outrider.base.clock import timestamp
from outrider.base.config.settings import TrackerSettings
from outrider.base.errors import OutriderError, UsageError
from outrider.base.repository import Repository
from outrider.base.state import reading
from outrider.tracker.kinds import WorkKind, with_kind
from outrider.tracker.records import (
    LONGEST_ANSWER,
    OPERATOR,
    OUTRIDER,
    Decision,
    Draft,
    Issue,
    Origin,
    Question,
    Setback,
)

_decode = msgspec.json.Decoder(Issue).decode


class Unreachable(OutriderError):
    """The tracker's server did not answer, or asks for a long wait. A write may have been done all the same."""

    until = 0.0  # when it is worth asking again, if the server said


class Tracker(ABC):
    name: str  # each tracker counts its own issues, so all that is stored by number is stored under this too

    def __init__(self, repository: Repository, settings: TrackerSettings, warn: Callable[[str], None]) -> None:
        self.repository, self.settings, self._warn = repository, settings, warn

    @abstractmethod
    def create(self, draft: Draft, key: str | None = None) -> Issue:
        """A `key` that was used before gives that issue again, so a retry makes no twin."""

    @abstractmethod
    def refresh(self, number: int = 0, whole: bool = False) -> None:
        """Takes in what others have done to one issue or to all. With `whole`, no earlier copy is relied on."""

    @abstractmethod
    def _change(self, number: int, changed: Callable[[Issue], Issue]) -> Issue: ...

    def trusts(self, author: str) -> bool:
        """Whether their issues need no approval."""
        named = {name.lower().lstrip("@") for name in self.settings.collaborators}
        return author.lower() in (OUTRIDER, OPERATOR) or author.lower().lstrip("@") in named

    def issues(self) -> list[Issue]:
        """Open and closed, oldest first."""
        with reading(self.repository) as db:
            return self._select(db, "1")

    def issue(self, number: int) -> Issue:
        with reading(self.repository) as db:
            return self._stored(db, number)

    def adopt(self, number: int, labels: tuple[str, ...], origin: Origin) -> Issue:
        return self._change(
            number, lambda old: replace(old, labels=(*dict.fromkeys(old.labels + labels),), origin=origin)
        )

    def edit(self, number: int, title: str | None, body: str | None) -> Issue:
        changes = {name: text for name, text in {"title": title, "body": body}.items() if text is not None}
        return self._change(
            number, lambda old: replace(old, **changes, setback=None if old.state == "open" else old.setback)
        )

    def set_kind(self, number: int, kind: WorkKind) -> Issue:
        return self._change(number, lambda old: replace(old, labels=with_kind(old.labels, kind)))

    def close(self, number: int, reason: str = "", commit: str | None = None, pr: int = 0) -> Issue:
        def closed(old: Issue) -> Issue:
            ending: dict[str, Any] = {"close_reason": reason or old.close_reason, "commit": commit or old.commit}
            ending["pr"] = pr or old.pr
            old = replace(old, setback=None) if commit else old
            return replace(old, state="closed", closed_at=old.closed_at or timestamp(), **ending)

        return self._change(number, closed)

    def reopen(self, number: int) -> Issue:
        return self._change(
            number, lambda old: replace(old, state="open", closed_at=None, close_reason="", commit=None, setback=None)
        )

    def set_back(self, number: int, setback: Setback) -> Issue:
        return self._change(number, lambda old: replace(old, setback=setback))

    def reject(self, number: int, commit: str, subject: str, reason: str) -> Issue:
        decision, setback = Decision(commit, "rejection", subject, reason), Setback("reverted", reason)
        return self._change(number, lambda old: replace(old.with_exchange(None, [decision]), setback=setback))

    def ask(self, number: int, question: Question) -> Issue:
        return self._change(number, lambda old: old.with_exchange(question, ()))

    def answer(self, number: int, text: str) -> Issue:
        if not text.strip():
            raise UsageError(f"The answer is empty: `outrider issues show {number}` shows the question.")
        if len(text) > LONGEST_ANSWER:
            raise UsageError(f"The answer is over the limit of {LONGEST_ANSWER:,} characters: shorten it.")

        def answered(old: Issue) -> Issue:
            if not old.question:
                raise UsageError(f"Issue {number} has no open question: `outrider issues list` shows those that do.")
            if old.state != "open":
                raise UsageError(f"Issue {number} is closed: `outrider issues reopen {number}` opens it again.")
            return old.with_exchange(None, [Decision(old.question.key, "answer", old.question.text, text)])

        return self._change(number, answered)

    def _select(self, db: sqlite3.Connection, condition: str, *values: object) -> list[Issue]:
        query = f"SELECT record FROM issues WHERE tracker = ? AND {condition} ORDER BY number"
        return [_decode(record) for (record,) in db.execute(query, (self.name, *values))]

    def _stored(self, db: sqlite3.Connection, number: int) -> Issue:
        if not (found := self._select(db, "number = ?", number)):
            raise UsageError(f"There is no issue {number}: `outrider issues list --all` shows those that exist.")
        return found[0]

    def _store(self, db: sqlite3.Connection, issue: Issue, key: str | None = None) -> Issue:
        db.execute(
            "INSERT INTO issues VALUES (?, ?, ?, ?) ON CONFLICT (tracker, number) "
            "DO UPDATE SET record = excluded.record, key = coalesce(key, excluded.key)",
            (self.name, issue.number, key, msgspec.json.encode(issue).decode()),
        )
        # Or an edit that was undone would bring an approval back.
        stale = "DELETE FROM reviews WHERE tracker = ? AND issue = ? AND text_hash != ?"
        db.execute(stale, (self.name, issue.number, issue.text_hash))
        return issue
