"""Counting tokens against a budget, and recording them."""

import threading

from outrider.agents.records import AgentError, Task, Tokens
from outrider.base.clock import timestamp
from outrider.base.repository import Repository
from outrider.base.state import transaction


class Spending:
    """One run's calls, which may be under way at once. Each has a key, so that counting it again changes nothing."""

    def __init__(self, limit: int = 0, repository: Repository | None = None, run: str = "") -> None:
        """A limit of 0 is none. Without a repository, nothing is recorded."""
        self.limit, self._repository, self._run = limit, repository, run
        self._calls: dict[str, Tokens] = {}
        self._lock = threading.RLock()
        self.reserve = 0.0  # the share of the limit that new calls leave for a last step; one call always may start

    @property
    def total(self) -> Tokens:
        with self._lock:
            return sum(self._calls.values(), Tokens())

    @property
    def is_exhausted(self) -> bool:
        return 0 < self.limit < self.total.counted

    def refusal(self) -> AgentError:
        return AgentError("budget", f"{self.total.counted:,} of the budget of {self.limit:,} tokens are spent")

    def begin(self, key: str, prompt_tokens: int) -> None:
        """Sets the prompt's tokens aside, or refuses the call."""
        with self._lock:
            if 0 < self.limit < self.total.counted + prompt_tokens:
                raise AgentError("budget", f"{self.refusal()}, and the prompt takes about {prompt_tokens:,}")
            if self.total.counted and 0 < self.limit * (1 - self.reserve) < self.total.counted + prompt_tokens:
                raise AgentError("budget", f"{self.refusal()}, and the rest is kept for the last step")
            self._calls[key] = Tokens(prompt_tokens, estimated=True)

    def update(self, key: str, tokens: Tokens) -> None:
        with self._lock:
            self._calls[key] = tokens

    def finish(self, key: str, agent: str, task: Task, tokens: Tokens, outcome: str) -> None:
        self.update(key, tokens)
        if self._repository:
            counts = (tokens.input, tokens.cached, tokens.output, tokens.cost_usd, tokens.estimated)
            row = (key, self._run, timestamp(), agent, task.role, task.tier, outcome, *counts)
            with transaction(self._repository) as db:
                db.execute("INSERT OR REPLACE INTO spending VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
