"""The agents for work that has a budget of its own."""

import math
from collections.abc import Callable

from outrider.agents.money import require_prices
from outrider.agents.panel import Panel
from outrider.agents.prompts import Prompts
from outrider.agents.roster import Roster
from outrider.agents.spending import Spending
from outrider.agents.workspace import Workspace
from outrider.base.config.settings import Settings
from outrider.base.repository import Repository


def convene(
    repository: Repository,
    settings: Settings,
    workspace: Workspace,
    run: str,
    warn: Callable[[str], None],
    budget_tokens: int | None = None,
    budget_usd: float | None = None,
    deadline: float = math.inf,
) -> Panel:
    roster = Roster(settings, repository.root)
    for notice in roster.notices():
        warn(notice)
    if budget_usd:
        require_prices(roster.in_use.values())
    spending = Spending(budget_tokens or settings.discover.budget_tokens, repository, run, limit_usd=budget_usd)
    spending.deadline = deadline
    prompts = Prompts(repository, settings.explore.fallback_on_error, warn)
    return Panel(roster.in_use.values(), repository.root, workspace, spending, prompts, warn)
