"""Where a match is weak: a logistic model of whether a right file is among the first five."""

import numpy as np
from softmax import Array, Row

PENALTY = 0.3
# The line is drawn so that this share of the right first files is doubted. Those that are certain are not counted.
DOUBTED = {"report doubt": 0.04, "question doubt": 0.1, "sentence doubt": 0.1, "meaning doubt": 0.17}


class Doubts:
    def __init__(self, rows: list[Row]) -> None:
        self._names, self._doubted = list(rows[0]["signs"]), DOUBTED[rows[0]["model"]]
        self._values = np.array([[row["signs"][name] for name in self._names] for row in rows])
        self._sources, self._places = (np.array([row[key] for row in rows]) for key in ("source", "place"))
        self._is_absent, self._is_certain = (
            np.array([row[key] for row in rows]) for key in ("is_absent", "is_certain")
        )
        self._is_found = (self._places >= 1) & (self._places <= 5)

    def fit(self) -> dict[str, float]:
        weights = self._fitted(~self._is_certain)
        return {name: round(float(weight), 2) for name, weight in zip(self._names, weights, strict=True)}

    def cross_validate(self) -> dict[str, float]:
        is_weak = np.zeros(len(self._sources), dtype=bool)
        for source in np.unique(self._sources):
            own = self._sources == source
            is_weak[own] = self._values[own] @ self._fitted(~own & ~self._is_certain) < 0
        is_weak &= ~self._is_certain
        return {
            "absent admitted": is_weak[self._is_absent].mean(),
            "right but doubted": is_weak[self._places == 1].mean(),
            "found if strong": self._is_found[~is_weak].mean(),
            "found if weak": self._is_found[is_weak].mean(),
        }

    def _fitted(self, used: Array) -> Array:
        """A near miss says less than a right first file or a feature that is not there."""
        values, wanted, is_first = self._values[used], self._is_found[used], self._places[used] == 1
        importance = np.where(self._is_absent[used] | is_first, 1, np.where(wanted, 0.5, 0.25))
        weights = np.zeros(len(self._names))
        for _ in range(12):
            odds = 1 / (1 + np.exp(-values @ weights))
            curvature = (values.T * importance * odds * (1 - odds)) @ values + PENALTY * np.eye(len(weights))
            weights -= np.linalg.solve(curvature, values.T @ (importance * (odds - wanted)) + PENALTY * weights)
        weights[self._names.index("always")] -= np.quantile(values[is_first] @ weights, self._doubted)
        return weights
