"""Finding the one of a group that lacks what most of the others have."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from outrider.researchers.hunt.leads.functions import Function

_LEAST_SHARE = 0.75


class Lapse(NamedTuple):
    function: Function
    habit: str
    keepers: list[Function]  # those that have it
    strength: float


def lapses(habits: Mapping[Function, set[str]], fewest_keepers: int) -> Iterator[Lapse]:
    counts = Counter(habit for own in habits.values() for habit in own)
    for habit, count in sorted(counts.items()):
        if fewest_keepers <= count < len(habits) and (share := count / (len(habits) - 1)) >= _LEAST_SHARE:
            keepers = [function for function, own in habits.items() if habit in own]
            strength = share * count / (count + 1) / (len(habits) - count) ** 0.5
            yield from (
                Lapse(function, habit, keepers, strength) for function in habits if habit not in habits[function]
            )
