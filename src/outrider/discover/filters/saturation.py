"""Keeping one source from crowding out the others."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

from outrider.discover.filters import Drop, keep
from outrider.discover.records import Proposal

_SMALLEST_POOL, _FEWEST_KEPT = 12, 3


def saturated_sources(pool: Sequence[Proposal], fraction: float) -> tuple[str, ...]:
    counts = Counter(proposal.source for proposal in pool)
    if len(pool) < _SMALLEST_POOL or len(counts) < 2:
        return ()
    return tuple(sorted(source for source, count in counts.items() if count / len(pool) > fraction))


def thin_out(
    pool: Sequence[Proposal], saturated: Sequence[str], fraction: float, spared: Collection[str], drop: Drop
) -> list[Proposal]:
    """The pool is in rank order. Those whose fingerprints are `spared` stay."""
    most, seen = max(_FEWEST_KEPT, math.floor(round(fraction * len(pool), 9))), Counter[str]()

    def objection(proposal: Proposal) -> str:
        seen[proposal.source] += 1
        is_over = proposal.source in saturated and seen[proposal.source] > most and proposal.fingerprint not in spared
        return f"{proposal.source} has over {fraction:.0%} of the pool, and keeps its best {most}" if is_over else ""

    return keep(pool, objection, drop)
