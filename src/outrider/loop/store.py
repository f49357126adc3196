"""The loop's records in `state.db`."""

from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from outrider.base import grants
from outrider.base.grants import Grants
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.loop.records import Options, Round, Run, Sandbox, Work

R = TypeVar("R", Sandbox, Run, Round, Work)

TABLES = {Sandbox: "sandboxes", Run: "loop_runs", Round: "loop_rounds", Work: "loop_work"}


class Store:
    def __init__(self, repository: Repository, tracker: str = "local") -> None:
        self._repository, self._tracker = repository, tracker

    def sandboxes(self) -> list[Sandbox]:
        """Those made with another tracker have other issues under the same numbers, and wait for it."""
        return [sandbox for sandbox in self.all(Sandbox) if sandbox.tracker == self._tracker]

    def all(self, kind: type[R], sandbox: Sandbox | None = None) -> list[R]:
        """Oldest first."""
        return self._select(kind, "sandbox = ?" if sandbox else "1", *([sandbox.key] if sandbox else []))

    def last(self, kind: type[R], sandbox: Sandbox) -> R | None:
        newest = f"rowid = (SELECT max(rowid) FROM {TABLES[kind]} WHERE sandbox = ?)"
        return next(iter(self._select(kind, newest, sandbox.key)), None)

    def ran_unconfined(self, sandbox: Sandbox) -> bool:
        """Code that the operator let run so may do so again."""
        run = self.last(Run, sandbox)
        return bool(run and run.options.unconfined)

    def taken(self) -> set[str]:
        """The commits of the changes that the user has taken in a review, for the next promotion."""
        with reading(self._repository) as db:
            return {commit for (commit,) in db.execute("SELECT commit_id FROM taken")}

    def set_taken(self, commits: Iterable[str], is_taken: bool) -> None:
        statement = "INSERT OR IGNORE INTO taken VALUES (?)" if is_taken else "DELETE FROM taken WHERE commit_id = ?"
        with transaction(self._repository) as db:
            db.executemany(statement, [(commit,) for commit in commits])

    def count(self, kind: type[R]) -> int:
        with reading(self._repository) as db:
            return int(db.execute(f"SELECT count(*) FROM {TABLES[kind]}").fetchone()[0])

    def fresh(self, record: R) -> R:
        return self.get(type(record), record.key)

    def get(self, kind: type[R], key: str) -> R:
        return self._select(kind, "key = ?", key)[0]

    def put(self, record: R) -> R:
        with transaction(self._repository) as db:
            db.execute(
                f"INSERT INTO {TABLES[type(record)]} VALUES (?, ?, ?) "
                "ON CONFLICT (key) DO UPDATE SET record = excluded.record",
                (record.key, record.sandbox, msgspec.json.encode(record).decode()),
            )
            if isinstance(record, Run):
                self._grant(record.key, record.options)
        return record

    def move(self, work: Work, sandbox: Sandbox) -> None:
        moved = replace(work, key=f"{sandbox.key} {work.issue}", sandbox=sandbox.key)
        with transaction(self._repository) as db:
            row = (moved.key, moved.sandbox, msgspec.json.encode(moved).decode(), work.key)
            db.execute(f"UPDATE {TABLES[Work]} SET key = ?, sandbox = ?, record = ? WHERE key = ?", row)

    def make_last(self, record: R) -> None:
        table = TABLES[type(record)]
        with transaction(self._repository) as db:
            db.execute(f"UPDATE {table} SET rowid = (SELECT max(rowid) + 1 FROM {table}) WHERE key = ?", (record.key,))

    def update(self, record: R, **changes: Any) -> R:
        """Only these fields, since another thread may have changed others."""
        table = TABLES[type(record)]
        with transaction(self._repository) as db:
            (stored,) = db.execute(f"SELECT record FROM {table} WHERE key = ?", (record.key,)).fetchone()
            new = replace(msgspec.json.decode(stored, type=type(record)), **changes)
            db.execute(f"UPDATE {table} SET record = ? WHERE key = ?", (msgspec.json.encode(new).decode(), new.key))
            if "options" in changes:
                self._grant(new.key, changes["options"])
        return self._as_granted(new)

    def _select(self, kind: type[R], condition: str, *values: str) -> list[R]:
        with reading(self._repository) as db:
            rows = db.execute(f"SELECT record FROM {TABLES[kind]} WHERE {condition} ORDER BY rowid", values).fetchall()
        return [self._as_granted(msgspec.json.decode(record, type=kind)) for (record,) in rows]

    def _grant(self, run_key: str, options: Options) -> None:
        given = Grants(self._repository)
        if options.unconfined:
            given.give(grants.unconfined(run_key))
        else:
            given.withdraw(grants.unconfined(run_key))

    def _as_granted(self, record: R) -> R:
        """A run is unconfined only if this user has said so, whatever the database says."""
        if not isinstance(record, Run) or not record.options.unconfined:
            return record
        if grants.unconfined(record.key) in Grants(self._repository):
            return record
        return replace(record, options=replace(record.options, unconfined=False))
