"""Fit the ranking's weights, and cross-validate them by repository.

uv run benchmarks/fit.py CASES.jsonl… --repos DIR [--signals FILE] [--ablate] [--write]
"""

import argparse
import json
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from cases import Case, check_out, read_cases
from doubts import Doubts
from softmax import NAMED_OUTRIGHT, Model, Row

from outrider.find import doubt
from outrider.find.evidence import Evidence
from outrider.find.file_parts import FileParts
from outrider.find.part_signals import PART_SIGNALS
from outrider.find.query import parse_query
from outrider.find.ranking import WEIGHTS_FILE, model_name, rank, weights_of
from outrider.find.relevance import Relevance
from outrider.find.rewording import read_query
from outrider.find.signals import SIGNALS
from outrider.index.meaning import nearness
from outrider.index.meaning.setup import prepare
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index


def measure(index: Snapshot, case: Case) -> list[Row]:
    query, _ = read_query(index, case["query"])
    plain = Evidence(index, query)
    near = None if plain.mentions.exact else nearness(index, query.prose)
    rows = []
    for evidence in [plain, Evidence(index, query, near=near)] if near else [plain]:
        relevance = Relevance(evidence)
        rows += measure_doubt(evidence, relevance, case)
        paths = list(filter(relevance.counts, evidence.candidates))
        if paths and case["gold"] and case.get("kind") != "literal" and not evidence.mentions.exact:
            scores = {name: SIGNALS[name](evidence) for name in weights_of(model_name(evidence))}
            signals = {name: [round(by_path.get(path, 0), 4) for path in paths] for name, by_path in scores.items()}
            rows.append(case | {"model": model_name(evidence), "paths": paths, "signals": signals})
    if changed := [gold for gold in case["gold"] if gold["lines"] and gold["path"] in index.files]:
        # No question has known lines, so a report's title stands in for one.
        for evidence in (plain, Evidence(index, parse_query(query.title or case["query"]))):
            rows += filter(None, (measure_parts(evidence, case["source"], gold) for gold in changed))
    return rows


def measure_doubt(evidence: Evidence, relevance: Relevance, case: Case) -> list[Row]:
    if not (ranked := rank(evidence, relevance)):
        return []
    model, seen = f"{model_name(evidence)} doubt", doubt.Case(evidence, relevance, ranked)
    gold = {gold["path"] for gold in case["gold"]}
    row = {
        "id": case["id"],
        "source": case["source"],
        "model": model,
        "is_absent": not gold,
        "is_certain": doubt.is_certain(seen),
        "place": next((place for place, file in enumerate(ranked, 1) if file.path in gold), 0),
        "signs": {name: round(doubt.SIGNS[name](seen), 4) for name in weights_of(model)},
    }
    return [row]


def measure_parts(evidence: Evidence, source: str, gold: Case) -> Row | None:
    """A case whose candidates are the parts of one changed file."""
    parts = FileParts(evidence, gold["path"])
    hits = [at for at, part in enumerate(parts.all) if any(part.start <= line <= part.end for line in gold["lines"])]
    if not hits:
        return None
    values = {name: signal(parts) for name, signal in PART_SIGNALS.items()}
    return {
        "source": source,
        "model": "report parts" if evidence.query.is_report else "question parts",
        "gold": [{"path": at, "lines": gold["lines"]} for at in hits],
        "paths": list(range(len(parts.all))),
        "signals": {name: [round(own.get(part, 0), 4) for part in parts.all] for name, own in values.items()},
    }


def with_strays(cases: list[Case]) -> Iterator[Case]:
    """Where a set has no cases of missing features, other repositories' queries stand in for them."""
    chance = random.Random(1)
    for number, case in enumerate(cases):
        yield case
        others = [other for other in cases if other["source"] != case["source"] and " " in other["query"]]
        if "kind" not in case and others and number % 3 == 0:
            yield case | {"query": chance.choice(others)["query"], "gold": []}


def collect(cases: list[Case], clones: Path, scratch: Path) -> list[Row]:
    """Cases that have a `kind` are a newcomer's, and are also measured with vectors."""
    os.environ["OUTRIDER_HOME"] = f"{scratch}/home"
    rows, cases = [], [case for case in cases if case.get("kind") != "trace"]
    for (source, _), same in groupby(cases, lambda case: (case["source"], case["commit"])):
        tree = check_out((own := list(same))[0], clones, scratch)
        if "kind" in own[0]:
            prepare(tree)
        rows += read_index(tree, lambda index, own=own: [row for case in own for row in measure(index, case)])
        print(f"{source}: {len(rows)} rows", file=sys.stderr)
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


def signs_table(weights: dict[str, dict[str, float]]) -> Iterator[str]:
    models = [name for name in weights if name.endswith(" doubt")]
    yield from (f"| Sign | {' | '.join(name.split()[0] for name in models)} |", "|---" * (1 + len(models)) + "|")
    for sign in doubt.SIGNS:
        yield f"| `{sign}` | {' | '.join(str(weights[name].get(sign, '')) for name in models)} |"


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
        cases = [case for path in options.cases for case in with_strays(read_cases(path))]
        with tempfile.TemporaryDirectory() as scratch:
            rows = collect(cases, options.repos, Path(scratch))
        if options.signals:
            options.signals.write_text("".join(json.dumps(row) + "\n" for row in rows))

    fitted = json.loads(WEIGHTS_FILE.read_text())
    for name in sorted({row["model"] for row in rows}):
        own = [row for row in rows if row["model"] == name]
        if name.endswith(" doubt"):
            fitted[name] = Doubts(own).fit()
            print(f"\n{name}, {len(own)} cases; cross-validated: {worded(Doubts(own).cross_validate())}")
            continue
        model = Model(own, [each for each in fitted[name] if is_learnt(each, own) or each in NAMED_OUTRIGHT])
        fitted[name] = model.fit()
        print(f"\n{name}, {len(own)} cases; cross-validated: {worded(model.cross_validate())}")
        if by_language := model.by_language():
            print(f"by language: {worded(by_language)}")
        print("\n".join(ablation(model)) if options.ablate else "")
    if options.ablate:
        print("", *signs_table(fitted), sep="\n")
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
