"""What a fleet's processes tell each other beside the queues: who is alive, what has been spent, and sealed logins.

It lies in DBOS's database. Like the checkpoints there, it is not needed once a run has ended.
"""

import threading
import time
from collections.abc import Callable, Collection
from typing import Any, Literal, TypeVar

import msgspec
import sqlalchemy as sa
from msgspec import Struct
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.schema import CreateSchema

from outrider.agents.spending import Charge
from outrider.base.folders import queue_folder
from outrider.base.progress import Say
from outrider.loop.costs import Cost
from outrider.loop.database import Database
from outrider.workbench.running import Halted

T = TypeVar("T")

TASKS = "fleet-tasks"  # the queue that all workers take from

_SCHEMA, _RETRY_SECONDS = "outrider", 0.5
_TABLES = sa.MetaData()
_SLOTS = sa.Table(
    "outrider_slots",
    _TABLES,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("beat", sa.Double, nullable=False),
    sa.Column("record", sa.Text, nullable=False),
)
_FLEETS = sa.Table(
    "outrider_fleets",
    _TABLES,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("beat", sa.Double, nullable=False),
    sa.Column("record", sa.Text, nullable=False),
    sa.Column("allowance", sa.BigInteger, nullable=False),  # for the sum of its charges
    sa.Column("is_halted", sa.Boolean, nullable=False),
)
_CHARGES = sa.Table(
    "outrider_charges",
    _TABLES,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("fleet", sa.Text, nullable=False),
    sa.Column("member", sa.Text, nullable=False),
    sa.Column("task", sa.Text, nullable=False),
    sa.Column("tokens", sa.BigInteger, nullable=False),
    sa.Column("record", sa.Text, nullable=False),
    sa.Index("outrider_charges_by_member", "fleet", "member", "tokens"),
)
_ENVELOPES = sa.Table(
    "outrider_envelopes",
    _TABLES,
    sa.Column("fleet", sa.Text, primary_key=True),
    sa.Column("public_key", sa.Text, primary_key=True),  # of the slot that can open it
    sa.Column("sealed", sa.LargeBinary, nullable=False),
)


class SlotNotice(Struct, frozen=True, kw_only=True):
    """One of a worker's processes, which has one task at a time."""

    key: str  # its executor, to DBOS
    worker: str
    version: str
    agents: tuple[str, ...] = ()
    confined: bool = True
    task: str = ""
    repository: str = ""
    resting_for: str = ""  # why it takes no task for now
    public_key: str = ""  # to which logins are sealed


class FleetNotice(Struct, frozen=True, kw_only=True):
    key: str
    coordinator: str
    command: str
    prompt: str
    status: str
    detail: str
    started_at: str
    seconds: float
    tokens: int
    budget_tokens: int
    budget_hours: float
    cost: Cost = Cost()
    budget_usd: float | None = None
    repositories: dict[str, int]  # by status


class Account(Struct, frozen=True):
    """Whom a call is charged to."""

    fleet: str
    member: str
    task: str


def fleet_database() -> Database:
    return Database.configured() or Database.at(queue_folder() / "queue.db")


class Board:
    def __init__(self, database: Database, say: Say = lambda _: None) -> None:
        self.database, self._say = database, say
        self._engine = database.engine.execution_options(
            schema_translate_map={None: None if database.file else _SCHEMA}
        )
        self.is_cut_off = False

    def create(self) -> None:
        with self._engine.begin() as db:
            if not self.database.file:
                db.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(_SLOTS.name))))
                db.execute(CreateSchema(_SCHEMA, if_not_exists=True))
            _TABLES.create_all(db)

    def exists(self) -> bool:
        if self.database.file:
            return self.database.file.exists() and sa.inspect(self._engine).has_table(_CHARGES.name)
        return sa.inspect(self._engine).has_table(_CHARGES.name, _SCHEMA)

    def attempt(self, work: Callable[[], object]) -> bool:
        """False in an outage, whose beginning and end are said once."""
        try:
            work()
            if self.is_cut_off:  # that may have had nothing to ask
                self._read(sa.select(1))
        except SQLAlchemyError as error:
            if not self.is_cut_off:
                self.is_cut_off = True
                self._say(f"{self.database.trouble(error)}, so work pauses until it can.")
            return False
        if self.is_cut_off:
            self.is_cut_off = False
            self._say("The database is back.")
        return True

    def patiently(self, work: Callable[[], T], halt: threading.Event | None = None) -> T:
        found: list[T] = []
        while not self.attempt(lambda: found.append(work())):
            if (halt or threading.Event()).wait(_RETRY_SECONDS):
                raise Halted
        return found[-1]

    def enlist(self, slot: SlotNotice) -> None:
        with self._engine.begin() as db:
            db.execute(_SLOTS.delete().where(_SLOTS.c.key == slot.key))
            db.execute(_SLOTS.insert().values(key=slot.key, beat=self._now(), record=_text(slot)))

    def beat(self, slot: SlotNotice, is_heard: bool) -> bool:
        """False if it was struck off, which is for good. Unless `is_heard`, that is only looked up."""
        beat = self._now() if is_heard else _SLOTS.c.beat
        return bool(self._write(_SLOTS.update().where(_SLOTS.c.key == slot.key).values(beat=beat, record=_text(slot))))

    def strike_off(self, keys: Collection[str]) -> None:
        self._write(_SLOTS.delete().where(_SLOTS.c.key.in_(keys)))

    def slots(self) -> list[tuple[SlotNotice, float, float]]:
        """Each with its last beat, and that beat's age."""
        rows = self._read(sa.select(_SLOTS.c.record, _SLOTS.c.beat, self._now() - _SLOTS.c.beat).order_by(_SLOTS.c.key))
        return [(msgspec.json.decode(record, type=SlotNotice), beat, float(age)) for record, beat, age in rows]

    def open(self, fleet: FleetNotice, allowance: int) -> None:
        facts = {"key": fleet.key, "beat": self._now(), "record": _text(fleet), "allowance": allowance}
        with self._engine.begin() as db:
            db.execute(_FLEETS.delete().where(_FLEETS.c.key == fleet.key))
            db.execute(_FLEETS.insert().values(**facts, is_halted=False))

    def post(self, fleet: FleetNotice, is_halted: bool) -> None:
        facts = {"beat": self._now(), "record": _text(fleet), "is_halted": is_halted}
        self._write(_FLEETS.update().where(_FLEETS.c.key == fleet.key).values(facts))

    def fleets(self) -> list[tuple[FleetNotice, float]]:
        rows = self._read(sa.select(_FLEETS.c.record, self._now() - _FLEETS.c.beat).order_by(_FLEETS.c.key))
        return [(msgspec.json.decode(record, type=FleetNotice), float(age)) for record, age in rows]

    def is_halted(self, fleet: str) -> bool:
        return not self._read(sa.select(_FLEETS.c.key).where(_FLEETS.c.key == fleet, ~_FLEETS.c.is_halted))

    def forget(self, fleet: str) -> None:
        self._write(_FLEETS.delete().where(_FLEETS.c.key == fleet))
        self._write(_CHARGES.delete().where(_CHARGES.c.fleet == fleet))
        self._write(_ENVELOPES.delete().where(_ENVELOPES.c.fleet == fleet))

    def post_envelopes(self, fleet: str, envelopes: dict[str, bytes], keep: Collection[str]) -> None:
        """By public key. They replace all of the fleet's but those to `keep`."""
        with self._engine.begin() as db:
            db.execute(_ENVELOPES.delete().where(_ENVELOPES.c.fleet == fleet, _ENVELOPES.c.public_key.not_in(keep)))
            for public_key, sealed in envelopes.items():
                db.execute(_ENVELOPES.insert().values(fleet=fleet, public_key=public_key, sealed=sealed))

    def envelope(self, fleet: str, public_key: str) -> bytes | None:
        wanted = (_ENVELOPES.c.fleet == fleet, _ENVELOPES.c.public_key == public_key)
        rows = self._read(sa.select(_ENVELOPES.c.sealed).where(*wanted))
        return bytes(rows[0].sealed) if rows else None

    def admit(self, slot: str, account: Account, charge: Charge) -> Literal["admitted", "halted", "over_budget"]:
        """A call is entered before it starts. The fleet's row is locked, so two can't both take its last tokens."""
        own, fleet = _CHARGES.c.key == charge.key, _FLEETS.c.key == account.fleet
        with self._engine.begin() as db:
            is_on = db.execute(_FLEETS.update().where(fleet, ~_FLEETS.c.is_halted).values(is_halted=False)).rowcount
            db.execute(_CHARGES.delete().where(own))  # of a try whose answer an outage took
            if not is_on or not db.scalar(sa.select(_SLOTS.c.key).where(_SLOTS.c.key == slot)):
                return "halted"
            spent = db.scalar(sa.select(sa.func.sum(_CHARGES.c.tokens)).where(_CHARGES.c.fleet == account.fleet)) or 0
            if spent + _tokens(charge) > db.execute(sa.select(_FLEETS.c.allowance).where(fleet)).scalar_one():
                return "over_budget"
            facts = {"key": charge.key, "tokens": _tokens(charge), "record": _text(charge)}
            db.execute(_CHARGES.insert().values(facts | msgspec.structs.asdict(account)))
        return "admitted"

    def amend(self, charge: Charge) -> None:
        self._write(
            _CHARGES.update().where(_CHARGES.c.key == charge.key).values(tokens=_tokens(charge), record=_text(charge))
        )

    def charges(self, fleet: str, member: str = "", task: str = "") -> list[Charge]:
        wanted = [_CHARGES.c.fleet == fleet]
        if member:
            wanted.append(_CHARGES.c.member == member)
        if task:
            wanted.append(_CHARGES.c.task == task)
        rows = self._read(sa.select(_CHARGES.c.record).where(*wanted))
        return [msgspec.json.decode(record, type=Charge) for (record,) in rows]

    def totals(self, fleet: str) -> dict[str, int]:
        """By member."""
        query = sa.select(_CHARGES.c.member, sa.func.sum(_CHARGES.c.tokens)).where(_CHARGES.c.fleet == fleet)
        return {member: int(tokens) for member, tokens in self._read(query.group_by(_CHARGES.c.member))}

    def _now(self) -> Any:
        """By the database's clock, since those of two machines may differ."""
        if self.database.file:
            return sa.literal(time.time())
        return sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)

    def _read(self, query: sa.Executable) -> list[Any]:
        with self._engine.connect() as db:
            return list(db.execute(query))

    def _write(self, statement: sa.Executable) -> int:
        with self._engine.begin() as db:
            return db.execute(statement).rowcount


def _tokens(charge: Charge) -> int:
    return charge.input + charge.output


def _text(record: object) -> str:
    return msgspec.json.encode(record).decode()
