"""Fit the ranking's weights, and cross-validate them by repository.

uv run benchmarks/fit.py CASES.jsonl… --repos DIR [--signals FILE] [--ablate] [--write]
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case, check_out, figures, read_cases
from numpy.typing import NDArray

from outrider.find.evidence import Evidence
from outrider.find.part_signals import PART_SIGNALS, PartSignals
from outrider.find.query import parse_query
from outrider.find.ranking import WEIGHTS_FILE, model_name
from outrider.find.relevance import Relevance
from outrider.find.signals import SIGNALS
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index

Row = dict[str, Any]  # a case, with its model, candidate paths and each signal's values for them
Array = NDArray[np.float64]

PENALTY = 0.3  # on a weight's squared distance from its prior, which is 0 for most
# What a query names outright counts even in a model whose cases never do so.
PRIORS = dict.fromkeys(("path_named", "module_named", "innermost_frame", "has_quoted_text", "line_named"), 3.0)
PRIORS["gives_the_message"] = 12.0
STEPS = 30


def measure(index: Snapshot, case: Case) -> list[Row]:
    evidence = Evidence(index, parse_query(case["query"]))
    paths = list(filter(Relevance(evidence).counts, evidence.candidates))
    scores = {name: signal(evidence) for name, signal in SIGNALS.items()}
    signals = {name: [round(by_path.get(path, 0), 4) for path in paths] for name, by_path in scores.items()}
    rows = [case | {"model": model_name(evidence), "paths": paths, "signals": signals}]
    if changed := [gold for gold in case["gold"] if gold["lines"] and gold["path"] in index.files]:
        # No question has known lines, so a report's title stands in for one.
        for each in (evidence, Evidence(index, parse_query(evidence.query.title or case["query"]))):
            rows += filter(None, (measure_parts(each, case["source"], gold) for gold in changed))
    return rows


def measure_parts(evidence: Evidence, source: str, gold: Case) -> Row | None:
    """A case whose candidates are the parts of one changed file."""
    values = PartSignals(evidence, gold["path"]).values
    hits = [at for at, part in enumerate(values) if any(part.start <= line <= part.end for line in gold["lines"])]
    if not hits:
        return None
    return {
        "source": source,
        "model": f"{model_name(evidence)} parts",
        "gold": [{"path": at, "lines": gold["lines"]} for at in hits],
        "paths": list(range(len(values))),
        "signals": {name: [round(own[name], 4) for own in values.values()] for name in PART_SIGNALS},
    }


def collect(cases: list[Case], clones: Path) -> list[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["OUTRIDER_HOME"] = f"{scratch}/home"
        for done, case in enumerate(cases, 1):
            tree = check_out(case, clones, Path(scratch))
            rows += read_index(tree, partial(measure, case=case))
            print(f"\r{done}/{len(cases)}", end="", file=sys.stderr)
    print(file=sys.stderr)
    return rows


def matrix(row: Row, names: list[str]) -> Array:
    return np.array([row["signals"][name] for name in names], dtype=float).T


def fit(rows: list[Row], names: list[str]) -> Array:
    """Minimise the softmax loss over each case's candidates, by Newton's method. No signal may count the wrong way."""
    cases = []
    for row in rows:
        wanted = np.isin(row["paths"], [gold["path"] for gold in row["gold"]])
        if wanted.any():
            cases.append((matrix(row, names), wanted / wanted.sum()))
    direction = np.array([-1 if name.startswith("is_") else 0 if name == "size" else 1 for name in names])
    priors = np.array([PRIORS.get(name, 0) for name in names])
    weights, free = np.zeros(len(names)), np.ones(len(names), dtype=bool)
    for step in range(STEPS):
        gradient, curvature = PENALTY * (weights - priors), PENALTY * np.eye(len(names))
        for values, wanted in cases:
            scores = values @ weights
            chances = np.exp(scores - scores.max())
            chances /= chances.sum()
            mean = chances @ values
            gradient += mean - wanted @ values
            curvature += (values.T * chances) @ values - np.outer(mean, mean)
        move = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        weights[free] -= move / max(1, np.abs(move).max())
        if step >= STEPS // 3:
            free &= weights * direction >= 0
            weights[~free] = 0
    return weights


def score(rows: list[Row], names: list[str], weights: Array) -> list[dict[str, float]]:
    orders = (np.argsort(-(matrix(row, names) @ weights), kind="stable") for row in rows)
    return [figures(row, [row["paths"][at] for at in order]) for row, order in zip(rows, orders, strict=True)]


def cross_validate(rows: list[Row], names: list[str]) -> list[dict[str, float]]:
    """Each repository is scored with weights fitted on the others."""
    results = []
    for source in sorted({row["source"] for row in rows}):
        weights = fit([row for row in rows if row["source"] != source], names)
        results += score([row for row in rows if row["source"] == source], names, weights)
    return results


def means(results: list[dict[str, float]]) -> str:
    by_name = defaultdict(list)
    for result in results:
        for name, value in result.items():
            by_name[name].append(value)
    return "  ".join(f"{name} {statistics.fmean(values):.3f}" for name, values in by_name.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--repos", type=Path, required=True, help="a folder of clones named OWNER+NAME")
    parser.add_argument("--signals", type=Path, help="keep the measured signals here, and reuse them if it exists")
    parser.add_argument("--ablate", action="store_true", help="also cross-validate without each signal")
    parser.add_argument("--write", action="store_true", help="store the weights in the package")
    options = parser.parse_args()

    if options.signals and options.signals.exists():
        rows = read_cases(options.signals)
    else:
        rows = collect([case for path in options.cases for case in read_cases(path)], options.repos)
        if options.signals:
            options.signals.write_text("".join(json.dumps(row) + "\n" for row in rows))

    fitted = json.loads(WEIGHTS_FILE.read_text())
    for model in sorted({row["model"] for row in rows}):
        own = [row for row in rows if row["model"] == model]
        names = list(own[0]["signals"])
        weights = fit(own, names)
        fitted[model] = {
            name: round(weight, 2) for name, weight in zip(names, weights, strict=True) if abs(weight) > 0.05
        }
        print(f"{model}, {len(own)} cases\n  fitted on all:    {means(score(own, names, weights))}")
        print(f"  cross-validated:  {means(cross_validate(own, names))}")
        for name in fitted[model] if options.ablate else ():
            print(f"  without {name}: {means(cross_validate(own, [each for each in names if each != name]))}")
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
