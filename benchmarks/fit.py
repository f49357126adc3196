"""Fit the ranking's weights, and cross-validate them by repository.

uv run benchmarks/fit.py CASES.jsonl… --repos DIR [--signals FILE] [--ablate] [--write]
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cases import Case, check_out, read_cases
from softmax import NAMED_OUTRIGHT, Model, Row

from outrider.find.evidence import Evidence
from outrider.find.file_parts import FileParts
from outrider.find.part_signals import PART_SIGNALS
from outrider.find.query import parse_query
from outrider.find.ranking import WEIGHTS_FILE, model_name
from outrider.find.relevance import Relevance
from outrider.find.signals import SIGNALS
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index


def measure(index: Snapshot, case: Case) -> list[Row]:
    evidence = Evidence(index, parse_query(case["query"]))
    paths = list(filter(Relevance(evidence).counts, evidence.candidates))
    scores = {name: signal(evidence) for name, signal in SIGNALS[model_name(evidence)].items()}
    signals = {name: [round(by_path.get(path, 0), 4) for path in paths] for name, by_path in scores.items()}
    rows = [case | {"model": model_name(evidence), "paths": paths, "signals": signals}]
    if changed := [gold for gold in case["gold"] if gold["lines"] and gold["path"] in index.files]:
        # No question has known lines, so a report's title stands in for one.
        for each in (evidence, Evidence(index, parse_query(evidence.query.title or case["query"]))):
            rows += filter(None, (measure_parts(each, case["source"], gold) for gold in changed))
    return rows


def measure_parts(evidence: Evidence, source: str, gold: Case) -> Row | None:
    """A case whose candidates are the parts of one changed file."""
    parts = FileParts(evidence, gold["path"])
    hits = [at for at, part in enumerate(parts.all) if any(part.start <= line <= part.end for line in gold["lines"])]
    if not hits:
        return None
    values = {name: signal(parts) for name, signal in PART_SIGNALS.items()}
    return {
        "source": source,
        "model": f"{model_name(evidence)} parts",
        "gold": [{"path": at, "lines": gold["lines"]} for at in hits],
        "paths": list(range(len(parts.all))),
        "signals": {name: [round(own.get(part, 0), 4) for part in parts.all] for name, own in values.items()},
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


def is_learnt(signal: str, rows: list[Row]) -> bool:
    return any(any(row["signals"][signal]) for row in rows)


def worded(figures: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:.3f}" for name, value in figures.items())


def ablation(model: Model) -> Iterator[str]:
    """A table of what is lost without each signal."""
    weights, whole = model.fit(), model.cross_validate()
    yield from (f"| Signal | Weight | {' | '.join(whole)} |", "|---" * (2 + len(whole)) + "|")
    yield f"| all | | {' | '.join(f'{value:.3f}' for value in whole.values())} |"
    for name in sorted(weights, key=lambda name: -abs(weights[name])):
        changes = (f"{value - whole[figure]:+.3f}" for figure, value in model.without(name).cross_validate().items())
        yield f"| `{name}` | {weights[name]} | {' | '.join(changes)} |".replace("-0.000", "0").replace("+0.000", "0")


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
    for name in sorted({row["model"] for row in rows}):
        own = [row for row in rows if row["model"] == name]
        model = Model(own, [each for each in own[0]["signals"] if is_learnt(each, own) or each in NAMED_OUTRIGHT])
        fitted[name] = model.fit()
        print(f"\n{name}, {len(own)} cases; cross-validated: {worded(model.cross_validate())}")
        if by_language := model.by_language():
            print(f"by language: {worded(by_language)}")
        print("\n".join(ablation(model)) if options.ablate else "")
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
