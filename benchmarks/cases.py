"""Ranking cases: reading them, checking them out, and scoring an order of files."""

import json
import math
import subprocess
from pathlib import Path
from typing import Any

Case = dict[str, Any]  # id, source (OWNER/NAME), commit, query, and gold: a list of {path, lines}


def read_cases(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]


def check_out(case: Case, clones: Path, trees: Path) -> Path:
    """A work tree at the case's commit. It borrows the clone's objects, and no ref leads to a later commit."""
    name = case["source"].replace("/", "+")
    tree = trees / name
    if not tree.exists():
        clone = clones / name / "repo" if (clones / name / "repo").is_dir() else clones / name
        if not clone.is_dir():
            raise SystemExit(f"Clone {case['source']} to {clone}.")
        objects = _git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        tree.mkdir(parents=True)
        _git(tree, "init", "--quiet")
        (tree / ".git/objects/info/alternates").write_text(objects)
    # A clone that lacks some large files makes git complain, and check out the rest.
    subprocess.run(["git", "checkout", "--quiet", "--force", "--detach", case["commit"]], cwd=tree, capture_output=True)
    if _git(tree, "rev-parse", "HEAD").strip() != case["commit"]:
        raise SystemExit(f"Could not check out {case['commit']} of {case['source']}.")
    return tree


def figures(case: Case, paths: list[str]) -> dict[str, float]:
    """A case with changed lines is an issue, scored by rank; one without is a question, scored by NDCG."""
    top = paths[:10]
    ranks = [top.index(gold["path"]) + 1 if gold["path"] in top else math.inf for gold in case["gold"]]
    if any(gold["lines"] for gold in case["gold"]):
        return {"hit@1": min(ranks) == 1, "all@5": max(ranks) <= 5, "all@10": max(ranks) <= 10}
    if "kind" in case:  # a newcomer's
        return {"hit@1": min(ranks) == 1, "hit@5": min(ranks) <= 5}
    gain = sum(1 / math.log2(1 + rank) for rank in ranks)
    return {"ndcg@10": gain / sum(1 / math.log2(2 + place) for place in range(min(10, len(ranks))))}


def _git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout
