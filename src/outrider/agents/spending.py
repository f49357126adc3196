"""Counting tokens against a budget, and recording them."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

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


class Spending:
    """One run's calls, which may be under way at once. A call is recorded as it goes, since Outrider may be killed."""

    def __init__(self, limit: int = 0, repository: Repository | None = None, run: str = "", before: int = 0) -> None:
        """A limit of 0 is none. Without a repository, nothing is recorded. `before` is what the run has spent."""
        self.limit, self._repository, self._run = limit, repository, run
        self._finished = Tokens(before)
        self._calls: dict[str, tuple[str, Task, Tokens]] = {}
        self._lock = threading.RLock()
        self.reserve = 0.0  # the share of the limit that new calls leave for a last step; one call always may start

    @property
    def total(self) -> Tokens:
        with self._lock:
            return sum((tokens for _, _, tokens in self._calls.values()), self._finished)

    @property
    def is_exhausted(self) -> bool:
        return 0 < self.limit < self.total.counted

    def refusal(self) -> AgentError:
        return AgentError("budget", f"{self.total.counted:,} of the budget of {self.limit:,} tokens are spent")

    def begin(self, key: str, agent: str, task: Task) -> None:
        """Sets the prompt's tokens aside, or refuses the call."""
        prompt_tokens = estimate(task.prompt)
        with self._lock:
            if 0 < self.limit < self.total.counted + prompt_tokens:
                raise AgentError("budget", f"{self.refusal()}, and the prompt takes about {prompt_tokens:,}")
            if self.total.counted and 0 < self.limit * (1 - self.reserve) < self.total.counted + prompt_tokens:
                raise AgentError("budget", f"{self.refusal()}, and the rest is kept for the last step")
            self._calls[key] = (agent, task, Tokens(prompt_tokens, estimated=True))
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
            self._finished += self._calls.pop(key)[2]

    def _charge(self, key: str, outcome: str) -> Charge:
        agent, task, tokens = self._calls[key]
        counts = (tokens.input, tokens.cached, tokens.output, tokens.cost_usd, tokens.estimated)
        return Charge(key, self._run, timestamp(), agent, task.role, task.tier, outcome, *counts)

    def admit(self, charge: Charge) -> None:
        """Records a call that is about to start. Where the budget is shared, this may still refuse it."""
        self.keep(charge)

    def keep(self, charge: Charge) -> None:
        if self._repository:
            book(self._repository, [charge])


def book(repository: Repository, charges: Iterable[Charge]) -> None:
    with transaction(repository) as db:
        db.executemany(f"INSERT OR REPLACE INTO spending VALUES ({', '.join('?' * len(Charge._fields))})", charges)


def spent_by(repository: Repository, run: str) -> int:
    """As a budget counts them."""
    with reading(repository) as db:
        return int(db.execute("SELECT total(input + output) FROM spending WHERE run = ?", (run,)).fetchone()[0])


def calls_of(repository: Repository, run: str) -> int:
    with reading(repository) as db:
        return int(db.execute("SELECT count(*) FROM spending WHERE run = ?", (run,)).fetchone()[0])
