"""A task's spending on a worker. It is written through to the board, so that no death can make a call free."""

import threading
from contextlib import suppress

from outrider.agents.provider import Provider
from outrider.agents.records import AgentError, Task
from outrider.agents.spending import Charge, Spending, bill_for
from outrider.fleet.board import Board
from outrider.fleet.kits import Kit
from outrider.workbench.running import Halted


class Meter(Spending):
    def __init__(self, board: Board, slot: str, kit: Kit, halt: threading.Event) -> None:
        """What a lost worker spent on this task comes out of the same share."""
        account = kit.account
        earlier = board.patiently(lambda: board.charges(account.fleet, account.member, account.task), halt)
        super().__init__(max(kit.share, 1), run=account.fleet, earlier=earlier, limit_usd=kit.budget_usd)
        self._board, self._slot, self._account, self._halt = board, slot, account, halt
        self._unsent: dict[str, Charge] = {}
        self._own: dict[str, Charge] = {}
        self.outcomes: set[str] = set()  # of its calls that have ended
        self._sending = threading.Lock()

    def begin(self, key: str, agent: Provider, task: Task) -> None:
        if self.limit_usd is not None:
            with suppress(Halted):  # `admit` meets that too
                self._board.patiently(self._read_the_fleets_bill, self._halt)
        super().begin(key, agent, task)

    def admit(self, charge: Charge) -> None:
        """In an outage, this is where work pauses."""
        try:
            self._board.patiently(self.send, self._halt)
            answer = self._board.patiently(lambda: self._board.admit(self._slot, self._account, charge), self._halt)
        except Halted:
            answer = "halted"
        if answer == "halted":
            self._halt.set()
            raise AgentError("timeout", "the task was stopped")
        if answer == "over_budget":
            raise AgentError("budget", "the fleet's budget is spent")

    def keep(self, charge: Charge) -> None:
        with self._lock:
            self._unsent[charge.key] = self._own[charge.key] = charge
            self.outcomes |= {charge.outcome} - {"interrupted"}

    def flush(self) -> None:
        """Before a step's result is recorded, so that whoever settles it finds all of its calls."""
        self._board.patiently(self.send)

    def beat(self) -> None:
        """So that a call under way also ends when other tasks have spent the money."""
        self.send()
        if self.limit_usd is not None and self._calls:
            self._read_the_fleets_bill()

    def send(self) -> None:
        with self._sending:
            for charge in list(self._unsent.values()):
                self._board.amend(charge)
                with self._lock:
                    if self._unsent[charge.key] is charge:
                        del self._unsent[charge.key]

    def _read_the_fleets_bill(self) -> None:
        """Money has no shares: each task counts what all have spent. Of its own calls, it knows more than the board."""
        charges = {charge.key: charge for charge in self._board.charges(self._account.fleet)}
        with self._lock:
            self._billed = bill_for(charge for key, charge in (charges | self._own).items() if key not in self._calls)
