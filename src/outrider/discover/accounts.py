"""The funnels of past cycles, as `state.db` keeps them."""

import sqlite3

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.base.clock import timestamp
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.base.text import shorten
from outrider.discover.records import Discovery, Dropped, single_findings

CYCLES_WITH_REASONS = 100  # the latest; a loop drops the same proposals again in every round

# Each stage's counter in a cycle's JSON, and the filters that stand before it.
STAGES = {
    "proposals_total": (),
    "proposals_after_dedup": ("format", "exclude", "since", "researcher-cap", "dedup"),
    "proposals_after_gap_confirm": ("gap-check", "evidence"),
    "proposals_after_constitution": ("saturation", "constitution"),
    "proposals_after_verify": ("style-proof", "verify", "no-verdict", "waiting"),
    "proposals_after_roi": ("roi",),
    "shown": ("judgment", "cap"),
}


class Account(Struct, frozen=True):
    round: int  # as the ledger counts
    at: str
    survivors: dict[str, int]  # by stage
    had_skeptic: bool
    dropped: tuple[Dropped, ...] | None = None  # None once they are no longer kept


def keep_account(repository: Repository, number: int, found: Discovery) -> None:
    shown = len(single_findings(*found.proposals))
    survivors = {stage: getattr(found, stage, shown) for stage in STAGES}
    account = Account(number, timestamp(), survivors, found.verify_mode == "active")
    dropped = [
        replace(drop, title=shorten(drop.title, 300), reason=shorten(drop.reason, 600)) for drop in found.dropped
    ]
    records = (msgspec.json.encode(record).decode() for record in (account, dropped))
    with transaction(repository) as db:
        db.execute("INSERT OR REPLACE INTO funnels VALUES (?, ?, ?)", (number, *records))
        forget_old_reasons(db)


def forget_old_reasons(db: sqlite3.Connection) -> None:
    old = "round <= (SELECT max(round) FROM funnels) - ?"
    db.execute(f"UPDATE funnels SET dropped = NULL WHERE {old} AND dropped IS NOT NULL", (CYCLES_WITH_REASONS,))


def accounts(repository: Repository) -> list[Account]:
    """Oldest first."""
    with reading(repository) as db:
        rows = db.execute("SELECT record, dropped FROM funnels ORDER BY round").fetchall()
    return [
        replace(
            msgspec.json.decode(record, type=Account),
            dropped=dropped and msgspec.json.decode(dropped, type=tuple[Dropped, ...]),
        )
        for record, dropped in rows
    ]
