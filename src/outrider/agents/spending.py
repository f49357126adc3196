"""Counting tokens and money against a budget, and recording them."""

import math
import threading
import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

from outrider.agents.money import Bill, dollars
from outrider.agents.provider import Provider
from outrider.agents.records import AgentError, Task, Tokens, estimate
from outrider.base.clock import timestamp
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction


class Charge(NamedTuple):
    """One call, as far as it has come."""

    key: str
    run: str
    at: str
    agent: str
    role: str
    tier: str
    outcome: str
    input: int
    cached: int
    output: int
    cost_usd: float | None
    estimated: bool
    account: str = ""

    @property
    def bill(self) -> Bill:
        tokens = Tokens(self.input, self.cached, self.output, self.cost_usd)
        return Bill.of(tokens, self.agent if self.outcome == "done" else "")


class Spending:
    """One run's calls, which may be under way at once. A call is recorded as it goes, since Outrider may be killed."""

    def __init__(
        self,
        limit: int = 0,
        repository: Repository | None = None,
        run: str = "",
        earlier: Collection[Charge] = (),
        limit_usd: float | None = None,
    ) -> None:
        """A limit of 0 tokens is none. Without a repository, nothing is recorded. `earlier` calls count too."""
        self.limit, self.limit_usd, self._repository, self._run = limit, limit_usd, repository, run
        self._finished = Tokens(sum(charge.input + charge.output for charge in earlier))
        self._billed = bill_for(earlier)  # for all but the calls under way here
        self._could_not_pay = False  # for a prompt
        self._calls: dict[str, tuple[str, Task, Tokens]] = {}
        self._lock = threading.RLock()
        self.reserve = 0.0  # the share of the limit that new calls leave for a last step; one call always may start
        self.deadline = math.inf  # by the monotonic clock; no call starts after it

    @property
    def total(self) -> Tokens:
        with self._lock:
            return sum((tokens for _, _, tokens in self._calls.values()), self._finished)

    @property
    def is_exhausted(self) -> bool:
        """Calls that are under way must end."""
        return 0 < self.limit < self.total.counted or self._is_overdrawn

    @property
    def bill(self) -> Bill:
        with self._lock:
            return sum((Bill.of(tokens) for _, _, tokens in self._calls.values()), self._billed)

    @property
    def money_left(self) -> float | None:
        """At the most, since calls without a cost are left out."""
        return None if self.limit_usd is None else self.limit_usd - self.bill.known_usd

    @property
    def is_out_of_money(self) -> bool:
        return self._could_not_pay or self._is_overdrawn

    @property
    def _is_overdrawn(self) -> bool:
        return self.limit_usd is not None and self.bill.usd > self.limit_usd

    def refusal(self) -> AgentError:
        if self.limit_usd is not None and self.is_out_of_money:
            rest = "" if self._is_overdrawn else ", and the rest does not pay for the next prompt"
            return AgentError("budget", self.bill.against(self.limit_usd) + rest)
        return AgentError("budget", f"{self.total.counted:,} of the budget of {self.limit:,} tokens are spent")

    def require_a_cost(self, agent: Provider) -> None:
        """A budget in money would not bind an agent whose calls have none."""
        reports_it = agent.reports_cost and agent.name not in self._billed.silent_agents
        if self.limit_usd is not None and not agent.has_prices and not reports_it:
            raise AgentError("unpriced", f"it reports no cost to count against the budget of {dollars(self.limit_usd)}")

    def begin(self, key: str, agent: Provider, task: Task) -> None:
        """Sets the prompt's tokens aside, or refuses the call."""
        prompt_tokens = estimate(task.prompt)
        prompt = agent.priced(Tokens(prompt_tokens, estimated=True), task.tier)
        with self._lock:
            self.require_a_cost(agent)
            if time.monotonic() > self.deadline:
                raise AgentError("budget", "the budget of hours is spent")
            if self.limit_usd is not None and (self.bill + Bill.of(prompt)).usd > self.limit_usd:
                self._could_not_pay = True
                raise self.refusal()
            if 0 < self.limit < self.total.counted + prompt_tokens:
                raise AgentError("budget", f"{self.refusal()}, and the prompt takes about {prompt_tokens:,}")
            if self.total.counted and 0 < self.limit * (1 - self.reserve) < self.total.counted + prompt_tokens:
                raise AgentError("budget", f"{self.refusal()}, and the rest is kept for the last step")
            self._calls[key] = (agent.name, task, prompt)
        try:
            self.admit(self._charge(key, "interrupted"))
        except AgentError:
            with self._lock:
                del self._calls[key]
            raise

    def update(self, key: str, tokens: Tokens, outcome: str = "interrupted") -> None:
        with self._lock:
            agent, task, before = self._calls[key]
            self._calls[key] = (agent, task, tokens)
        if tokens != before or outcome != "interrupted":
            self.keep(self._charge(key, outcome))

    def finish(self, key: str, tokens: Tokens, outcome: str) -> None:
        self.update(key, tokens, outcome)
        with self._lock:
            self._billed += self._charge(key, outcome).bill
            self._finished += self._calls.pop(key)[2]
            if outcome == "budget" and self.limit_usd is not None and not self.is_exhausted:
                self._could_not_pay = True  # the agent has stopped itself, by its own count of the money

    def _charge(self, key: str, outcome: str) -> Charge:
        agent, task, tokens = self._calls[key]
        counts = (tokens.input, tokens.cached, tokens.output, tokens.cost_usd, tokens.estimated)
        return Charge(key, self._run, timestamp(), agent, task.role, task.tier, outcome, *counts, task.account)

    def admit(self, charge: Charge) -> None:
        """Records a call that is about to start. Where the budget is shared, this may still refuse it."""
        self.keep(charge)

    def keep(self, charge: Charge) -> None:
        if self._repository:
            book(self._repository, [charge])


def book(repository: Repository, charges: Iterable[Charge]) -> None:
    with transaction(repository) as db:
        db.executemany(f"INSERT OR REPLACE INTO spending VALUES ({', '.join('?' * len(Charge._fields))})", charges)


def charges_of(repository: Repository, run: str) -> list[Charge]:
    with reading(repository) as db:
        return [Charge(*row) for row in db.execute("SELECT * FROM spending WHERE run = ?", (run,))]


def bill_for(charges: Iterable[Charge]) -> Bill:
    return sum((charge.bill for charge in charges), Bill())


def calls_of(repository: Repository, run: str) -> int:
    with reading(repository) as db:
        return int(db.execute("SELECT count(*) FROM spending WHERE run = ?", (run,)).fetchone()[0])
