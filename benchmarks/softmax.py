"""A linear ranker: fitting its weights, and scoring it on repositories that it was not fitted on."""

import statistics
from typing import Any

import numpy as np
from cases import figures
from numpy.typing import NDArray

Row = dict[str, Any]  # a case, with its model, candidate paths and each signal's values for them
Array = NDArray[Any]

# What a query names outright counts even in a model whose cases never do so.
NAMED_OUTRIGHT = dict.fromkeys(("path_named", "module_named", "innermost_frame", "has_quoted_text"), 3.0)
NAMED_OUTRIGHT |= {"frame_here": 3.0, "quote_here": 3.0, "line_named": 3.0}
NAMED_OUTRIGHT |= {"gives_the_message": 12.0, "message_here": 12.0}
PRIORS = NAMED_OUTRIGHT | {"is_test": -3, "is_not_code": -3, "is_example_or_vendored": -3, "size": 0}
PRIORS |= {"is_markup": -0.1}  # the cases ask less about screens than people do
PENALTY, LIGHT_PENALTY = 2, 0.3  # on a weight's squared distance from its prior; the lighter for what is named


class Model:
    def __init__(self, rows: list[Row], names: list[str]) -> None:
        self._rows, self._names = rows, names
        self._values = np.concatenate([np.array([row["signals"][name] for name in names]).T for row in rows])
        self._case = np.repeat(np.arange(len(rows)), [len(row["paths"]) for row in rows])
        is_gold = np.concatenate([np.isin(row["paths"], [gold["path"] for gold in row["gold"]]) for row in rows])
        golds = np.bincount(self._case, is_gold)[self._case]
        self._wanted, self._has_gold = is_gold / np.maximum(1, golds), golds > 0
        self._priors = np.array([PRIORS.get(name, -1.5 if name.startswith("is_") else 0.3) for name in names])
        self._penalties = np.array([LIGHT_PENALTY if name in NAMED_OUTRIGHT else PENALTY for name in names])

    def without(self, name: str) -> "Model":
        return Model(self._rows, [each for each in self._names if each != name])

    def fit(self) -> dict[str, float]:
        weights = self._fitted(self._has_gold, np.zeros(len(self._names)), steps=16)
        return {name: round(float(weight), 2) for name, weight in zip(self._names, weights, strict=True)}

    def cross_validate(self) -> dict[str, float]:
        """The loss is the mean negative log of the odds that a right answer gets. It is the steadiest figure."""
        scores = self._held_out_scores()
        loss = -self._wanted @ np.log(_odds(scores, self._case)) / self._wanted.sum()
        results = self._figures(scores)
        names = dict.fromkeys(name for each in results for name in each)
        means = {name: statistics.fmean(each[name] for each in results if name in each) for name in names}
        return {"loss": float(loss)} | means

    def by_language(self) -> dict[str, float]:
        results = zip(self._rows, self._figures(self._held_out_scores()), strict=True)
        results = [(row, each) for row, each in results if "ndcg@10" in each]
        return {
            language: statistics.fmean(each["ndcg@10"] for row, each in results if row["language"] == language)
            for language in sorted({row["language"] for row, each in results})
        }

    def _held_out_scores(self) -> Array:
        sources = np.array([row["source"] for row in self._rows])[self._case]
        scores, start = np.zeros(len(sources)), np.array(list(self.fit().values()))  # the start only saves steps
        for source in np.unique(sources):
            own = sources == source
            scores[own] = self._values[own] @ self._fitted(self._has_gold & ~own, start, steps=7)
        return scores

    def _figures(self, scores: Array) -> list[dict[str, float]]:
        by_case = zip(self._rows, np.split(scores, np.cumsum([len(row["paths"]) for row in self._rows])), strict=False)
        return [figures(row, [row["paths"][at] for at in np.argsort(-own, kind="stable")]) for row, own in by_case]

    def _fitted(self, used: Array, start: Array, steps: int) -> Array:
        """Minimise the softmax loss by Newton's method. No signal may count against its meaning."""
        values, wanted, case = self._values[used], self._wanted[used], self._case[used]
        firsts = np.flatnonzero(np.diff(case, prepend=-1))
        weights, free = start.copy(), np.ones(len(start), dtype=bool)
        for step in range(steps):
            odds = _odds(values @ weights, case)
            weighted = values * odds[:, None]
            means = np.add.reduceat(weighted, firsts)
            gradient = values.T @ (odds - wanted) + self._penalties * (weights - self._priors)
            curvature = weighted.T @ values - means.T @ means + np.diag(self._penalties)
            move = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
            weights[free] -= move / max(1, np.abs(move).max() / 2)
            if step >= steps - 4:
                free &= weights * self._priors >= 0
                weights[~free] = 0
        return weights


def _odds(scores: Array, case: Array) -> Array:
    return np.exp(scores) / np.bincount(case, np.exp(scores))[case]
