"""The funnels of past cycles, as `state.db` keeps them."""

import sqlite3
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.base.clock import timestamp
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.base.text import shorten
from outrider.discover.memory import ID_LENGTH
from outrider.discover.records import Discovery, Dropped, Research, Severity, single_findings

CYCLES_WITH_REASONS = 100  # the latest; a loop drops the same proposals again in every round
_MOST_NOTES = 3  # of one researcher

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


class Chosen(Struct, frozen=True):
    id: str  # as `findings list` shows it
    title: str
    source: str
    severity: Severity
    fingerprint: str


class Account(Struct, frozen=True):
    """What is None is no longer kept, or was not kept by the release that ran the cycle."""

    round: int  # as the ledger counts
    at: str
    survivors: dict[str, int]  # by stage; the first has the invalid proposals too
    had_skeptic: bool
    dropped: tuple[Dropped, ...] | None = None
    chosen: tuple[Chosen, ...] | None = None
    researchers: dict[str, Research] | None = None
    unexamined: dict[str, int] = {}


def keep_account(repository: Repository, number: int, found: Discovery) -> None:
    chosen = tuple(
        Chosen(part.fingerprint[:ID_LENGTH], shorten(part.title, 300), part.source, part.severity, part.fingerprint)
        for part in single_findings(*found.proposals)
    )
    researchers = {
        name: replace(report, notes=tuple(shorten(note, 300) for note in report.notes[:_MOST_NOTES]))
        for name, report in found.researchers.items()
    }
    account = Account(
        round=number,
        at=timestamp(),
        survivors=survivors(found.proposals_total + _invalid(found.dropped), found.dropped, len(chosen)),
        had_skeptic=found.verify_mode == "active",
        chosen=chosen,
        researchers=researchers,
        unexamined=found.unexamined,
    )
    dropped = [
        replace(drop, title=shorten(drop.title, 300), reason=shorten(drop.reason, 600)) for drop in found.dropped
    ]
    records = (msgspec.json.encode(record).decode() for record in (account, dropped))
    with transaction(repository) as db:
        db.execute("INSERT OR REPLACE INTO funnels VALUES (?, ?, ?)", (number, *records))
        forget_old_reasons(db)


def survivors(proposed: int, dropped: Sequence[Dropped], chosen: int) -> dict[str, int]:
    """A drop counts at its filter's stage, also that of a revision which was sent through the filters again."""
    left, by_stage = proposed, {}
    for stage, filters in STAGES.items():
        left -= sum(drop.filter in filters for drop in dropped)
        by_stage[stage] = left
    return by_stage | {"shown": chosen}


def forget_old_reasons(db: sqlite3.Connection) -> None:
    only_counts = "dropped = NULL, record = json_remove(record, '$.chosen', '$.researchers')"
    old = "round <= (SELECT max(round) FROM funnels) - ?"
    db.execute(f"UPDATE funnels SET {only_counts} WHERE {old} AND dropped IS NOT NULL", (CYCLES_WITH_REASONS,))


def accounts(repository: Repository) -> list[Account]:
    """Oldest first."""
    with reading(repository) as db:
        rows = db.execute("SELECT record, dropped FROM funnels ORDER BY round").fetchall()
    return [_account(record, dropped) for record, dropped in rows]


def _account(record: str, drops: str | None) -> Account:
    account = msgspec.json.decode(record, type=Account)
    if drops is None:
        return account
    dropped = msgspec.json.decode(drops, type=tuple[Dropped, ...])
    if account.chosen is None:  # the release that stored it listed invalid proposals, but did not count them
        proposed = account.survivors["proposals_total"] + _invalid(dropped)
        account = replace(account, survivors=survivors(proposed, dropped, account.survivors["shown"]))
    return replace(account, dropped=dropped)


def _invalid(dropped: Sequence[Dropped]) -> int:
    return sum(drop.filter == "format" for drop in dropped)
