"""Keeping one source from crowding out the others."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

from outrider.discover.filters import Drop, keep
from outrider.discover.records import Proposal

_SMALLEST_POOL, _FEWEST_KEPT = 12, 3


def saturated_sources(pool: Sequence[Proposal], fraction: float) -> tuple[str, ...]:
    counts = Counter(each.source for each in pool)
    if len(pool) < _SMALLEST_POOL or len(counts) < 2:
        return ()
    return tuple(sorted(source for source, count in counts.items() if count / len(pool) > fraction))


def thin_out(
    pool: Sequence[Proposal], saturated: Sequence[str], fraction: float, spared: Collection[str], drop: Drop
) -> list[Proposal]:
    """The pool is in rank order. Those whose fingerprints are `spared` stay."""
    most, seen = max(_FEWEST_KEPT, math.floor(round(fraction * len(pool), 9))), Counter[str]()

    def objection(each: Proposal) -> str:
        seen[each.source] += 1
        is_over = each.source in saturated and seen[each.source] > most and each.fingerprint not in spared
        return f"{each.source} has over {fraction:.0%} of the pool, and keeps its best {most}" if is_over else ""

    return keep(pool, objection, drop)
