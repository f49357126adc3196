"""What calls cost in dollars, as a budget counts them."""

from collections.abc import Iterable

from msgspec import Struct

from outrider.agents.provider import Provider
from outrider.agents.records import Tokens
from outrider.base.errors import UsageError
from outrider.base.wording import series

# The usual ratios to the price of input. They serve only to size up a call whose cost is not known.
_CACHED_WEIGHT, _OUTPUT_WEIGHT = 0.1, 5


class Bill(Struct, frozen=True):
    """Some agents give a call's cost only at its end, so one that is under way or was cut off has none."""

    known_usd: float = 0
    known_size: float = 0  # of the calls that have a cost, in weighted tokens
    unknown_size: float = 0
    silent_agents: frozenset[str] = frozenset()  # that have answered, and given no cost

    @classmethod
    def of(cls, tokens: Tokens, answered_by: str = "") -> "Bill":
        size = tokens.input + _CACHED_WEIGHT * tokens.cached + _OUTPUT_WEIGHT * tokens.output
        if tokens.cost_usd is not None:
            return cls(known_usd=tokens.cost_usd, known_size=size)
        return cls(unknown_size=size, silent_agents=frozenset([answered_by] if answered_by else []))

    @property
    def usd(self) -> float:
        """Calls without a cost count at the rate of those with one, so that none is free."""
        rate = self.known_usd / self.known_size if self.known_size else 0
        return self.known_usd + rate * self.unknown_size

    def against(self, budget_usd: float) -> str:
        about = "about " if self.unknown_size else ""
        return f"{about}{dollars(self.usd)} of the budget of {dollars(budget_usd)} is spent"

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(
            self.known_usd + other.known_usd,
            self.known_size + other.known_size,
            self.unknown_size + other.unknown_size,
            self.silent_agents | other.silent_agents,
        )


def dollars(amount: float) -> str:
    """An amount under a cent does not look like nothing."""
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def require_prices(agents: Iterable[Provider]) -> None:
    """For a budget in money, which would not bind an agent whose calls have no cost."""
    if names := [agent.name for agent in agents if not agent.reports_cost and not agent.has_prices]:
        raise UsageError(
            f"--budget-usd can't count {series(names)}, for which no cost is reported",
            remedy=f"set input and output under [agents.{names[0]}.prices], in dollars for a million tokens, or "
            "choose other agents with OUTRIDER_AGENTS",
        )
