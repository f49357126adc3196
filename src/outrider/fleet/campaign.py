"""A fleet's run while it goes on: what the coordinator and all of its visits share."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from outrider.agents.money import Bill
from outrider.agents.spending import Charge, bill_for, book, charges_of
from outrider.base.config.settings import Settings
from outrider.base.progress import Say
from outrider.base.repository import Repository
from outrider.fleet.board import Board, FleetNotice
from outrider.fleet.clones import is_cloned
from outrider.fleet.listing import Source
from outrider.fleet.logins import LoginSender
from outrider.fleet.records import FleetRun, Member
from outrider.fleet.store import FleetStore, clone_folder
from outrider.fleet.worker import process_name
from outrider.loop.costs import cost_of, sum_of
from outrider.loop.database import VERSION
from outrider.loop.notices.notifier import Notifier
from outrider.loop.statuses import Halt, Status
from outrider.loop.stopping import Flags
from outrider.loop.watch import time_cap


class Campaign:
    def __init__(
        self,
        store: FleetStore,
        board: Board,
        sources: Sequence[Source],
        settings: Settings,
        flags: Flags,
        halt: threading.Event,
        say: Say,
        notifier: Notifier,
    ) -> None:
        self.key, self.orders = store.run.key, store.run.orders
        self.store, self.board, self.settings, self.say = store, board, settings, say
        self.notifier = notifier
        self.halt = halt  # ends all tasks at once
        self.slots = 0  # that could take its tasks now
        self.workers: set[str] = set()  # also those that rest
        self.cloning: dict[str, float] = {}  # since when, by member
        self.prefix = f"{self.key}/{VERSION}/"  # of its workflows; another version's are of no use
        self.logins = LoginSender(board, self.key, sources)
        self._sources, self._flags = {source.key: source for source in sources}, flags
        self._began = time.monotonic() - store.run.seconds
        self._off_the_board = Bill()  # spent in this run, though the database has been replaced since
        self._cost_cap: Halt | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def is_stopping(self) -> bool:
        return self.halt.is_set() or bool(self._flags.raised())

    @property
    def allowance_usd(self) -> float | None:
        """For the charges on the board."""
        budget = self.orders.options.budget_usd
        return None if budget is None else budget - self._off_the_board.usd

    def cap(self) -> Halt | None:
        """Why no agent may start in any repository."""
        return self._cost_cap or time_cap(self.seconds, self.orders.options.budget_hours)

    def count_earlier_money(self) -> None:
        if self.orders.options.budget_usd:
            on_the_board = {charge.key for charge in self.board.charges(self.key)}
            self._off_the_board = bill_for(charge for charge in booked(self.store) if charge.key not in on_the_board)

    def count_money(self, is_refused: bool = False) -> None:
        """`is_refused` says that what is left did not pay for a task's prompt."""
        if budget := self.orders.options.budget_usd:
            bill = self._off_the_board + bill_for(self.board.charges(self.key))
            if is_refused or self._cost_cap or bill.usd > budget:
                self._cost_cap = Halt(Status.COST_CAP, bill.against(budget))

    def source_of(self, member: Member) -> Source:
        return self._sources.get(member.key) or Source(member.url, member.name)

    def workflow_of(self, member: Member) -> str:
        """Its present visit's. Those of its tasks begin the same."""
        return f"{self.prefix}{member.key}/{member.visits}"


def book_charges(store: FleetStore, board: Board, key: str, task: str = "") -> int:
    """Copies what a member's tasks, or this one, have spent into its clone's state. Gives their tokens."""
    run, folder = store.run.key, clone_folder(key)
    charges = board.patiently(lambda: board.charges(run, key, task))
    if charges and is_cloned(folder):
        book(clone := Repository(folder, folder), charges)
        cost = cost_of(charges_of(clone, run))
        store.update(key, spent=max(store.members[key].spent, cost.tokens), cost=cost)
    return sum(charge.input + charge.output for charge in charges)


def booked(store: FleetStore) -> Iterator[Charge]:
    """The run's calls, as its clones have them."""
    for key, member in store.members.items():
        if member.spent and is_cloned(folder := clone_folder(key)):
            yield from charges_of(Repository(folder, folder), store.run.key)


def book_stragglers(store: FleetStore, board: Board) -> dict[str, int]:
    """Those of tasks that were never settled. Gives what the board has for each member."""
    run = store.run.key
    totals = board.patiently(lambda: board.totals(run))
    for key, tokens in totals.items():
        if key in store.members and tokens > store.members[key].spent:
            book_charges(store, board, key)
    return totals


def notice_of(run: FleetRun, members: Sequence[Member]) -> FleetNotice:
    options = run.orders.options
    return FleetNotice(
        key=run.key,
        coordinator=process_name(),
        command=run.orders.command,
        prompt=options.prompt,
        status=run.status,
        detail=run.detail,
        started_at=run.started_at,
        seconds=run.seconds,
        tokens=sum(member.spent for member in members),
        budget_tokens=options.budget_tokens,
        budget_hours=options.budget_hours,
        cost=sum_of(member.cost for member in members),
        budget_usd=options.budget_usd,
        repositories=dict(Counter(member.status for member in members if member.place is not None)),
    )
