"""A task's spending on a worker. It is written through to the board, so that no death can make a call free."""

import threading

from outrider.agents.records import AgentError
from outrider.agents.spending import Charge, Spending
from outrider.fleet.board import Board
from outrider.fleet.kits import Kit
from outrider.workbench.running import Halted


class Meter(Spending):
    def __init__(self, board: Board, slot: str, kit: Kit, halt: threading.Event) -> None:
        """What a lost worker spent on this task comes out of the same share."""
        account = kit.account
        earlier = board.patiently(lambda: board.charges(account.fleet, account.member, account.task), halt)
        super().__init__(
            max(kit.share, 1), run=account.fleet, before=sum(charge.input + charge.output for charge in earlier)
        )
        self._board, self._slot, self._account, self._halt = board, slot, account, halt
        self._unsent: dict[str, Charge] = {}
        self.outcomes: set[str] = set()  # of its calls that have ended
        self._sending = threading.Lock()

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
            self._unsent[charge.key] = charge
            self.outcomes |= {charge.outcome} - {"interrupted"}

    def flush(self) -> None:
        """Before a step's result is recorded, so that whoever settles it finds all of its calls."""
        self._board.patiently(self.send)

    def send(self) -> None:
        with self._sending:
            for charge in list(self._unsent.values()):
                self._board.amend(charge)
                with self._lock:
                    if self._unsent[charge.key] is charge:
                        del self._unsent[charge.key]
