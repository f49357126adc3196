"""What travels with a task to a worker that has nothing, and what comes back beside its result."""

import sqlite3
from typing import Any, NamedTuple

from msgspec import Struct

from outrider.base import grants
from outrider.base.config.settings import Settings
from outrider.base.config.trust import give_trust, trusted_prompts
from outrider.base.files import replace_file
from outrider.base.grants import Grants
from outrider.base.named_files import write_named
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.base.text import decode
from outrider.discover.accounts import forget_old_reasons
from outrider.fleet.board import Account
from outrider.fleet.listing import Source
from outrider.loop.tasks.jobs import AnyJob, Define, Research
from outrider.researchers.specialists.records import SPECIALISTS_FILE
from outrider.tracker.base import Tracker

Rows = dict[str, list[tuple[str | int | float | None, ...]]]  # by table


class State(Struct, frozen=True):
    rows: Rows = {}
    specialists: str = ""  # the text of their file
    trusted_prompts: tuple[str, ...] = ()  # the marks of those that the coordinator's operator has trusted


class Kit(Struct, frozen=True, kw_only=True):
    account: Account
    source: Source
    tip: str  # of the base, which the remote has
    objects: bytes  # a pack with what the remote lacks of the job's commits
    commands_at: str  # the commit whose files say how to test
    committer: tuple[str, str] | None
    settings: Settings
    state: State
    share: int  # of tokens
    not_meant_for: tuple[str, ...]  # workers that have given this repository back, while others have yet to try
    budget_usd: float | None = None  # for all of the fleet's charges on the board


class Receipt(Struct, frozen=True):
    said: tuple[str, ...] = ()
    added: State = State()
    objects: bytes = b""  # a pack with the commits that the result names
    bounced_by: str = ""  # the worker, if it gives the task back
    cleared: tuple[str, ...] = ()  # keys of the ledger's refutations that no longer hold


class _Table(NamedTuple):
    sent: str  # a worker sees every tracker as a local one
    returned: str = ""  # the rows that a worker may add or change
    on_conflict: str = ""


_ANSWERS = {"answers": _Table("SELECT * FROM answers WHERE run = :run", "1")}
_OF_RESEARCH = _ANSWERS | {
    "issues": _Table("SELECT 'local', number, key, record FROM issues WHERE tracker = :tracker"),
    "reviews": _Table(
        "SELECT 'local', issue, text_hash, outcome, reasons, approved, at FROM reviews WHERE tracker = :tracker"
    ),
    "ledger": _Table(
        "SELECT replace(key, :tracker || ' issue ', 'local issue '), round, source, title, norm_title, complexity, "
        "confidence, issue, pr, outcome, reason, ts, fingerprint FROM ledger "
        "ORDER BY instr(key, :tracker || ' issue ')",
        "outcome = 'refuted'",
    ),
    "rounds": _Table("SELECT * FROM rounds ORDER BY round DESC LIMIT 1", "1"),
    "verdicts": _Table("SELECT * FROM verdicts", "1"),
    "findings": _Table(
        "SELECT * FROM findings WHERE dismissed_at IS NOT NULL",
        "dismissed_at IS NULL",
        "ON CONFLICT (fingerprint) DO UPDATE SET title = excluded.title, keys = excluded.keys",
    ),
    "kept_findings": _Table("SELECT * FROM kept_findings", "1"),
    "visits": _Table("SELECT * FROM visits", "1"),
    "hunted": _Table("SELECT * FROM hunted", "1"),
    "funnels": _Table("SELECT * FROM funnels WHERE 0", "1"),
    "loop_runs": _Table("SELECT * FROM loop_runs ORDER BY rowid"),
    "loop_work": _Table("SELECT * FROM loop_work"),
}


def state_for(job: AnyJob, tracker: Tracker, run: str, origin: Repository | None = None) -> State:
    """`origin` is the checkout that lends the clone its trust."""
    prompts = tuple(sorted(trusted_prompts(tracker.repository, origin)))
    if not (tables := _tables(job)):
        return State(trusted_prompts=prompts)
    with reading(tracker.repository) as db:
        names = {"run": run, "tracker": tracker.name}
        rows = {name: db.execute(table.sent, names).fetchall() for name, table in tables.items()}
    if rows.get("reviews"):
        given = Grants(tracker.repository)
        rows["reviews"] = [row for row in rows["reviews"] if grants.admission((tracker.name, *row[1:])) in given]
    return State(rows, _specialists(tracker.repository), prompts)


def unpack(job: AnyJob, state: State, repository: Repository) -> None:
    """On a worker, whose `state.db` is new."""
    give_trust(repository, {}, state.trusted_prompts)
    for review in state.rows.get("reviews", ()):
        Grants(repository).give(grants.admission(review))
    if tables := _tables(job):
        with transaction(repository) as db:
            for name in tables:
                _insert(db, name, state.rows.get(name, []))
    if state.specialists:
        replace_file(repository.named(SPECIALISTS_FILE), state.specialists)


def receipt_for(job: AnyJob, sent: State, repository: Repository, said: list[str]) -> Receipt:
    if not (tables := {name: table for name, table in _tables(job).items() if table.returned}):
        return Receipt(tuple(said))
    with reading(repository) as db:
        now = {name: set(db.execute(f"SELECT * FROM {name} WHERE {table.returned}")) for name, table in tables.items()}
    added = {name: list(rows.difference(sent.rows.get(name, []))) for name, rows in now.items()}
    cleared = {row[0] for row in sent.rows.get("ledger", ())} - {row[0] for row in now.get("ledger", ())}
    specialists = text if (text := _specialists(repository)) != sent.specialists else ""
    return Receipt(tuple(said), State(added, specialists), cleared=tuple(sorted(map(str, cleared))))


def take_in(job: AnyJob, receipt: Receipt, repository: Repository, is_whole: bool) -> None:
    """Files that a halted cycle read do not count as visited, so that the next reads them again."""
    if not receipt.added.rows:
        return
    with transaction(repository) as db:
        for name, table in _tables(job).items():
            if table.returned and (is_whole or name != "visits"):
                _insert(db, name, receipt.added.rows.get(name, []), table.on_conflict)
        db.executemany("DELETE FROM ledger WHERE key = ? AND outcome = 'refuted'", [(key,) for key in receipt.cleared])
        forget_old_reasons(db)
    if receipt.added.specialists:
        write_named(repository, SPECIALISTS_FILE, receipt.added.specialists)


def _tables(job: AnyJob) -> dict[str, _Table]:
    return _OF_RESEARCH if isinstance(job, Research) else _ANSWERS if isinstance(job, Define) else {}


def _insert(db: sqlite3.Connection, table: str, rows: list[tuple[Any, ...]], on_conflict: str = "") -> None:
    if rows:
        db.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))}) {on_conflict}", rows)


def _specialists(repository: Repository) -> str:
    return decode(path.read_bytes()) if (path := repository.named(SPECIALISTS_FILE)).is_file() else ""
