"""What each run and each piece of work has cost."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from outrider.agents.money import dollars
from outrider.agents.spending import Charge
from outrider.base.repository import Repository
from outrider.base.state import reading
from outrider.loop.records import Work

# A call that spent nothing, such as one without a login, says nothing of what is known.
_BY_RUN_AND_ACCOUNT = """
    SELECT run, account, sum(input + output), sum(cost_usd), max(cost_usd IS NULL), max(estimated)
    FROM spending WHERE input + cached + output > 0 GROUP BY run, account
"""


class Cost(Struct, frozen=True):
    tokens: int = 0  # as a budget counts them
    cost_usd: float | None = None  # None if no call's cost is known
    partial: bool = False  # some calls' cost is known and others' is not, so `cost_usd` is too low
    estimated: bool = False  # some tokens were counted by their bytes, and any price was applied to those

    @property
    def in_dollars(self) -> str:
        """Such as "$1.20" or "at least $1.20"; "" if it is unknown."""
        if self.cost_usd is None:
            return ""
        return ("at least " if self.partial else "about " if self.estimated else "") + dollars(self.cost_usd)


class _Calls(NamedTuple):
    tokens: int
    cost_usd: float | None
    lack_a_cost: bool
    are_estimated: bool


class Costs:
    """All of a repository's, from one query."""

    def __init__(self, repository: Repository) -> None:
        self._by_run: dict[str, list[_Calls]] = defaultdict(list)
        self._by_account: dict[str, list[_Calls]] = defaultdict(list)
        with reading(repository) as db:
            for run, account, *sums in db.execute(_BY_RUN_AND_ACCOUNT):
                self._by_run[run].append(calls := _Calls(*sums))
                self._by_account[account].append(calls)

    def of_run(self, key: str) -> Cost:
        """With its research, and the work that did not ship."""
        return _total(self._by_run[key])

    def of_work(self, work: Work) -> Cost | None:
        """Its tests, changes and reviews, in whichever runs. None if it began before Outrider kept those apart."""
        return _total(self._by_account[work.account]) if work.account else None


def cost_of(charges: Iterable[Charge]) -> Cost:
    return _total(
        [
            _Calls(charge.input + charge.output, charge.cost_usd, charge.cost_usd is None, charge.estimated)
            for charge in charges
            if charge.input + charge.cached + charge.output
        ]
    )


def sum_of(costs: Iterable[Cost]) -> Cost:
    spent = [cost for cost in costs if cost.tokens]
    return _total(
        [_Calls(own.tokens, own.cost_usd, own.partial or own.cost_usd is None, own.estimated) for own in spent]
    )


def _total(groups: list[_Calls]) -> Cost:
    known = [calls.cost_usd for calls in groups if calls.cost_usd is not None]
    return Cost(
        tokens=sum(calls.tokens for calls in groups),
        cost_usd=round(sum(known), 6) if known else None,
        partial=bool(known) and any(calls.lack_a_cost for calls in groups),
        estimated=any(calls.are_estimated for calls in groups),
    )
