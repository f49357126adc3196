"""One funnel for many cycles, in which a proposal that was made again and again counts once."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from outrider.discover.accounts import STAGES, Account, Chosen, survivors
from outrider.discover.records import Dropped

Fate = Chosen | Dropped

_FILTERS = [name for filters in STAGES.values() for name in filters]  # in the order in which they are met
# These find no fault with a proposal: it was known already, or its turn did not come.
_NO_JUDGMENT = ("since", "researcher-cap", "dedup", "saturation", "no-verdict", "waiting", "cap")


class Distinct(Struct, frozen=True):
    rounds: list[int]  # the cycles that still name all of their proposals; counts alone can't be told apart
    survivors: dict[str, int]
    chosen: list[tuple[int, Chosen]]  # each with the cycle in which that happened, the latest first
    dropped: list[tuple[int, Dropped]]


def distinct(accounts: Sequence[Account]) -> Distinct:
    """Each has its latest fate. But one that was chosen or refuted stays so when it comes back as a repeat."""
    named = [account for account in accounts if account.chosen is not None]
    fates: dict[object, tuple[int, Fate]] = {}
    for account in named:
        for key, fate in _keyed(account):
            if key not in fates or _supersedes(fate, fates[key][1]):
                fates[key] = account.round, fate
    rows = sorted(fates.values(), key=lambda row: -row[0])
    chosen = [(number, fate) for number, fate in rows if isinstance(fate, Chosen)]
    dropped = [(number, fate) for number, fate in rows if isinstance(fate, Dropped)]
    left = survivors(len(rows), [drop for _, drop in dropped], len(chosen))
    return Distinct([account.round for account in named], left, chosen, dropped)


def _keyed(account: Account) -> Iterator[tuple[object, Fate]]:
    """Twins within one cycle are two proposals, as in that cycle's own funnel. The one that got further is first."""
    seen = Counter[object]()
    fates: list[Fate] = [*(account.chosen or ()), *(account.dropped or ())]
    for fate in sorted(fates, key=_reach, reverse=True):
        name = fate.fingerprint or (fate.source, fate.title)  # an invalid one has no fingerprint
        seen[name] += 1
        yield (name, seen[name]), fate


def _supersedes(later: Fate, earlier: Fate) -> bool:
    is_judgment = isinstance(later, Dropped) and later.filter not in _NO_JUDGMENT
    return is_judgment or _reach(later) >= _reach(earlier)


def _reach(fate: Fate) -> int:
    return len(_FILTERS) if isinstance(fate, Chosen) else _FILTERS.index(fate.filter)
