"""The coordinator's folder, and the last run's records in its `state.db`. Each clone has a `state.db` of its own."""

import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from outrider.base.folders import fleet_folder
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.fleet.records import FleetRun, Harvest, Member

R = TypeVar("R", FleetRun, Member, Harvest)

_KINDS = {FleetRun: "run", Member: "member", Harvest: "harvest"}


def home() -> Repository:
    """It is no checkout, but has a state, a lock and stop flags as one does."""
    return Repository(folder := fleet_folder(), folder)


def clone_folder(key: str) -> Path:
    return home().root / "repositories" / key


def summary_file() -> Path:
    return home().root / "summary.md"


class FleetStore:
    """Only the holder of the home's lock may write, so the run and its members are read once."""

    def __init__(self) -> None:
        self._home, self._lock = home(), threading.Lock()
        self.last_run = next(iter(self._select(FleetRun)), None)
        self.members = {member.key: member for member in self._select(Member)}

    @property
    def run(self) -> FleetRun:
        assert self.last_run
        return self.last_run

    def listed(self) -> list[Member]:
        return sorted(
            (member for member in self.members.values() if member.place is not None),
            key=lambda member: member.place or 0,
        )

    def begin(self, run: FleetRun, members: list[Member]) -> None:
        with transaction(self._home) as db:
            if not self.last_run or self.last_run.key != run.key:
                db.execute("DELETE FROM fleet")
            db.executemany("INSERT OR REPLACE INTO fleet VALUES (?, ?)", [_row(run), *map(_row, members)])
        self.last_run, self.members = run, {member.key: member for member in members}

    def update_run(self, **changes: Any) -> FleetRun:
        with self._lock:
            self.last_run = replace(self.run, **changes)
            self._write([self.run])
            return self.run

    def update(self, key: str, **changes: Any) -> Member:
        self.update_all({key: changes})
        return self.members[key]

    def update_all(self, changes: dict[str, dict[str, Any]]) -> None:
        with self._lock:
            members = [replace(self.members[key], **own) for key, own in changes.items()]
            if members := [member for member in members if member != self.members[member.key]]:
                self._write(members)
                self.members.update({member.key: member for member in members})

    def harvest(self, key: str) -> Harvest:
        return next(iter(self._select(Harvest, key)), Harvest(key=key))

    def harvests(self) -> dict[str, Harvest]:
        return {key: Harvest(key=key) for key in self.members} | {
            harvest.key: harvest for harvest in self._select(Harvest)
        }

    def add_to_harvest(self, key: str, **changes: Any) -> None:
        self._write([replace(self.harvest(key), **changes)])

    def _write(self, records: Iterable[FleetRun | Member | Harvest]) -> None:
        with transaction(self._home) as db:
            db.executemany("INSERT OR REPLACE INTO fleet VALUES (?, ?)", map(_row, records))

    def _select(self, kind: type[R], key: str = "*") -> list[R]:
        with reading(self._home) as db:
            rows = db.execute("SELECT record FROM fleet WHERE key GLOB ?", (f"{_KINDS[kind]} {key}",)).fetchall()
        return [msgspec.json.decode(record, type=kind) for (record,) in rows]


def _row(record: FleetRun | Member | Harvest) -> tuple[str, str]:
    return f"{_KINDS[type(record)]} {record.key}", msgspec.json.encode(record).decode()
