"""A run's agents: what they have spent, and which of them are out of reach for now."""

import copy
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from outrider.agents.asking import explained
from outrider.agents.panel import Panel, Question
from outrider.agents.prompts import Prompts
from outrider.agents.provider import Provider
from outrider.agents.records import AgentError
from outrider.agents.roster import Roster
from outrider.agents.saved import SavedAnswers
from outrider.agents.spending import Spending, charges_of
from outrider.agents.workspace import Workspace
from outrider.base.clock import doubled
from outrider.base.errors import UsageError
from outrider.base.progress import Say
from outrider.loop.statuses import Halt, Status
from outrider.workbench.bench import Workbench
from outrider.workbench.running import Halted

LONGEST_GUESS = 1800  # of when a usage limit ends

_LONGEST_WAIT = 8 * 86_400
_PING_SECONDS = 120


class OutOfReach(Exception):
    """No agent can be asked now."""

    def __init__(self, halt: Halt) -> None:
        super().__init__(halt.detail)
        self.halt = halt


class Crew:
    def __init__(
        self,
        bench: Workbench,
        say: Say,
        run: str,
        budget: int,
        budget_usd: float | None = None,
        spending: Spending | None = None,
    ) -> None:
        self._bench, self._say = bench, say
        self.roster = Roster(bench.settings, bench.checkout)
        self.spending = spending or Spending(
            budget, bench.repository, run, charges_of(bench.repository, run), budget_usd
        )
        self.saved = SavedAnswers(bench.repository, run)
        self.prompts = Prompts(bench.repository, bench.settings.explore.fallback_on_error, say)
        self._limited: dict[str, float] = {}  # until when
        self._limits_in_a_row: dict[str, int] = {}
        self._lost: dict[str, str] = {}  # why
        self._account = ""

    def charging(self, account: str) -> "Crew":
        """The same agents and budget, for calls that are made for this piece of work."""
        crew = copy.copy(self)
        crew._account = account
        return crew

    @contextmanager
    def panel(self, root: Path) -> Iterator[Panel]:
        bench, now = self._bench, time.time()
        agents = self.roster.in_use.values()
        ready = [
            provider
            for provider in agents
            if provider.name not in self._lost and self._limited.get(provider.name, 0) <= now
        ]
        with Workspace(bench.settings.confinement, not bench.is_confined, bench.halt.is_set) as workspace:
            panel = Panel(ready, root, workspace, self.spending, self.prompts, self._say, self.saved, self._account)
            try:
                yield panel
            finally:
                self._learn_from(panel)

    def require_an_answer(self, writing: bool = True) -> None:
        """From one agent. One that has reached its usage limit will do, as the loop can wait."""
        able = [provider for provider in self.roster.in_use.values() if "write" in provider.accesses or not writing]
        for agent in able:
            with self.panel(self._bench.checkout) as panel:
                panel.agents = [agent]
                try:
                    panel.instruct(Question("ping", "B", "none", {}, seconds=_PING_SECONDS))
                    self._require_a_cost(agent)
                    return
                except AgentError as error:
                    problem = error
            if self._bench.halt.is_set():
                raise Halted
            if problem.kind in ("usage_limit", "budget"):
                return
            self._lost[agent.name] = str(problem)
        raise UsageError(f"No agent answers ({'; '.join(self._lost.values())}).")

    def halt_after(self, panel: Panel, writing: bool = False) -> Halt | None:
        """Why what was asked of this panel, whose block has ended, must be asked again later."""
        if self._bench.halt.is_set():
            return Halt(Status.OPERATOR_STOP)
        if panel.is_over_budget:
            return self.budget_cap()
        able = [name for name, provider in self.roster.in_use.items() if "write" in provider.accesses or not writing]
        if any(provider.name in able and provider.name not in panel.out for provider in panel.agents):
            return None
        if waits := [(self._limited[name], name) for name in able if name in self._limited and name not in self._lost]:
            return Halt(Status.USAGE_LIMIT, f"the usage limit of {min(waits)[1]}", min(waits)[0])
        return Halt(Status.AGENTS_UNAVAILABLE, "; ".join(self._lost.values()))

    def budget_cap(self) -> Halt:
        status = Status.COST_CAP if self.spending.is_out_of_money else Status.TOKEN_CAP
        return Halt(status, str(self.spending.refusal()))

    def _require_a_cost(self, agent: Provider) -> None:
        """Whether some agents report one depends on their model, which only an answer shows."""
        try:
            self.spending.require_a_cost(agent)
        except AgentError as error:
            self._say(f"{agent.name} is not used: {explained(agent, error)}.")
            raise AgentError(error.kind, f"{agent.name}: {explained(agent, error)}") from None

    def _learn_from(self, panel: Panel) -> None:
        for name in panel.answered:
            self._limits_in_a_row.pop(name, None)
        for name, error in panel.out.items():
            if error.kind == "usage_limit":
                self._limited[name] = self._reset_time(name, error.resets_at)
            else:
                self._lost[name] = str(error)

    def _reset_time(self, name: str, given: str | None) -> float:
        now, count = time.time(), self._limits_in_a_row.get(name, 0)
        self._limits_in_a_row[name] = count + 1
        with suppress(ValueError):  # some give it in words
            if now < (moment := datetime.fromisoformat(given or "").timestamp()) < now + _LONGEST_WAIT:
                return moment
        return now + doubled(self._bench.settings.loop.limit_wait_sec, count, LONGEST_GUESS)
