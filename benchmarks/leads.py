"""How high `hunt`'s leads put a function that a later commit had to fix, beside churn alone and size alone.

uv run benchmarks/leads.py CASES.jsonl --repos DIR [--rows OUT.jsonl]

A case has `source` (OWNER/NAME), `commit`, which has a bug in `path`, and `fix`, which mends it. DIR holds a clone of
each source, named OWNER+NAME. A case whose fix changed no function that has a lead counts as a miss.
"""

import argparse
import json
import math
import os
import re
import time
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from cases import Case, check_out, read_cases

from outrider.base import git
from outrider.base.text import decode
from outrider.discover.inquiry import Code
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index
from outrider.researchers.hunt.leads import leads_in
from outrider.researchers.hunt.leads.project import Project

ORDERS = ("leads", "churn", "size")


def fixed_starts(project: Project, case: Case, clone: Path) -> set[int]:
    """The first lines of the functions that the fix changed."""
    compared = ("diff-tree", "-U0", case["commit"], case["fix"], "--", f":(literal){case['path']}")
    patch = decode(git.Command(clone, *compared).output())
    found = set()
    for first, count in re.findall(r"(?m)^@@ -(\d+)(?:,(\d+))? ", patch):
        lines = range(int(first), int(first) + (2 if count == "0" else int(count or 1)))
        functions = {project.function_at(case["path"], line) for line in lines}
        # Lines that were only added count if the lines on both sides are in one function.
        if count != "0" or len(functions) == 1:
            found.update(function.start for function in functions if function)
    return found


def measured(index: Snapshot, case: Case) -> dict[str, float]:
    began = time.monotonic()
    leads = leads_in(Code(index), [], lambda path: True)
    row = {"seconds": time.monotonic() - began, "functions": len(leads)}

    project = Project(Code(index), [])
    churn = Counter(function for commit in project.commits for function in commit.functions)
    by_size = sorted(project.functions, key=lambda function: -len(function.bare))
    by_churn = sorted(by_size, key=lambda function: -churn[function])  # size breaks its many ties
    starts = fixed_starts(project, case, index.root)
    for name, order in zip(ORDERS, (leads, by_churn, by_size), strict=True):
        in_file = [piece for piece in order if piece.path == case["path"]]
        best = next((piece for piece in in_file if piece.start in starts), None)
        row[name] = order.index(best) + 1 if best else math.inf
        row[f"{name} in file"] = in_file.index(best) + 1 if best else math.inf
    return row


def report(rows: list[dict[str, float]]) -> None:
    print(
        "| Order | In the first 20 | In the first 100 | Median rank | Median rank in its file | In its file's first 5 |"
    )
    print("|---|---|---|---|---|---|")
    for name in ORDERS:
        ranks, in_file = [row[name] for row in rows], [row[f"{name} in file"] for row in rows]
        first_20, first_100 = (sum(rank <= most for rank in ranks) for most in (20, 100))
        first_5 = sum(rank <= 5 for rank in in_file)
        print(f"| {name} | {first_20} | {first_100} | {median(ranks):g} | {median(in_file):g} | {first_5} |")
    print(
        f"\n{len(rows)} cases, of which {sum(row['leads'] == math.inf for row in rows)} changed no function. "
        f"The median project has {median(row['functions'] for row in rows):g} functions. "
        f"Leads took {median(row['seconds'] for row in rows):.1f} s at the median, "
        f"and {max(row['seconds'] for row in rows):.1f} s at most."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--repos", type=Path, required=True)
    parser.add_argument("--rows", type=Path, help="write each case's ranks here")
    options = parser.parse_args()
    cases, rows = read_cases(options.cases), []
    with TemporaryDirectory() as scratch:
        os.environ["OUTRIDER_HOME"] = f"{scratch}/home"
        for case in cases:
            tree = check_out(case, options.repos, Path(scratch))
            rows.append(read_index(tree, lambda index, case=case: measured(index, case)))
    report(rows)
    if options.rows:
        with options.rows.open("w") as out:
            for case, row in zip(cases, rows, strict=True):
                ranks = {key: None if value == math.inf else value for key, value in row.items()}
                print(json.dumps({"source": case["source"], "fix": case["fix"], **ranks}), file=out)


if __name__ == "__main__":
    main()
