"""Whether one tree runs a benchmark faster than another, beyond the noise of both."""

from collections.abc import Callable
from statistics import median
from typing import NamedTuple

_FEWEST_PAIRS, _MOST_PAIRS = 5, 11
# Of all pairs of a run before and a run after, so many must show the gain. By chance that is once in 250 at most.
_SHARE_AT_FIRST, _SHARE_AT_LAST = 1.0, 0.9
_HOPELESS, _LIKELY = 0.4, 0.55


class Timing(NamedTuple):
    before: list[float]  # seconds
    after: list[float]
    least_gain: float  # a smaller one does not count

    @property
    def share_that_gains(self) -> float:
        gains = [old - new > self.least_gain for old in self.before for new in self.after]
        return sum(gains) / len(gains)

    @property
    def is_a_gain(self) -> bool:
        return self.share_that_gains >= (_SHARE_AT_LAST if len(self.after) >= _MOST_PAIRS else _SHARE_AT_FIRST)

    @property
    def is_lost_in_the_noise(self) -> bool:
        """There may well be a gain, which a longer benchmark would show."""
        return not self.is_a_gain and len(self.after) >= _MOST_PAIRS and self.share_that_gains >= _LIKELY

    def __str__(self) -> str:
        return f"{_summary(self.before)} before and {_summary(self.after)} after, in {len(self.after)} runs of each"


def timed(before: Callable[[], float], after: Callable[[], float], least_gain: float) -> Timing:
    """They take turns, so that a machine that speeds up or slows down favours neither."""
    timing = Timing([], [], least_gain)
    for count in range(1, _MOST_PAIRS + 1):
        timing.before.append(before())
        timing.after.append(after())
        if count == _FEWEST_PAIRS and (timing.is_a_gain or timing.share_that_gains < _HOPELESS):
            break
    return timing


def _summary(seconds: list[float]) -> str:
    return f"{median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"
