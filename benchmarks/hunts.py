"""How many known bugs `outrider hunt --path FILE` catches: a reproduction must fail at `commit`, and pass at `fix`.

uv run benchmarks/hunts.py CASES.jsonl --repos DIR --work DIR --rows OUT.jsonl [--only NAME] -- AGENT…

Cases are as for leads.py. AGENT is a `command` agent, in whose words {case} stands for the case's number. To spare
tokens, it is asked only about the areas that hold a function which the fix changed; all other hunters find nothing. Its
prompts are those of a whole hunt, which could only catch more. The work folder keeps one checkout for each source.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from cases import Case, read_cases
from leads import fixed_starts

from outrider.discover.inquiry import Code
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index
from outrider.researchers.hunt.leads.project import Project

FILTER = """#!/bin/sh
prompt=$(cat)
if [ "$OUTRIDER_ROLE" = hunt ] && ! printf '%s\\n' "$prompt" | grep -qxF "$1"; then
    echo '{"findings": []}'
    exit
fi
shift
printf '%s\\n' "$prompt" | exec "$@"
"""


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout


def move_to(checkout: Path, clone: Path, commit: str) -> None:
    git(
        checkout,
        "fetch",
        "-q",
        "--upload-pack=git -c uploadpack.allowAnySHA1InWant=true upload-pack",
        str(clone),
        commit,
    )
    git(checkout, "reset", "-q", "--hard", commit)


def headings(index: Snapshot, case: Case, clone: Path) -> list[str]:
    """As a hunter's prompt has them, of the functions that the fix changed."""
    project = Project(Code(index), [])
    functions = (project.function_at(case["path"], start) for start in fixed_starts(project, case, clone))
    return [f"==> {case['path']} {function.qualified_name}" for function in functions if function]


def tried(case: Case, clone: Path, work: Path, agent: list[str], settings: str) -> dict[str, Any]:
    checkout, home = work / "checkout", work / "home"
    home.mkdir(parents=True, exist_ok=True)
    git(work, "init", "-q", "-b", "main", "checkout")
    shutil.rmtree(checkout / ".outrider", ignore_errors=True)
    move_to(checkout, clone, case["commit"])
    os.environ.update(OUTRIDER_HOME=str(home), OUTRIDER_AGENTS="model")
    wanted = read_index(checkout, lambda index: headings(index, case, clone))
    (script := home / "filter").write_text(FILTER)
    script.chmod(0o755)
    command = json.dumps([str(script), "\n".join(wanted) or "no function", *agent])
    (home / "config.toml").write_text(f"[agents.model]\ncommand = {command}\n{settings}")

    def outrider(*arguments: str) -> Any:
        done = subprocess.run(
            [sys.executable, "-m", "outrider", *arguments, "--json"], cwd=checkout, stdout=subprocess.PIPE
        )
        return json.loads(done.stdout or "{}")

    began = time.monotonic()
    hunted = outrider("hunt", "--path", case["path"], "--jobs", "1")
    seconds = round(time.monotonic() - began)
    kept = outrider("findings", "list", "--all")
    move_to(checkout, clone, case["fix"])
    at_the_fix = [finding for finding in kept if outrider("findings", "run", finding["id"]).get("outcome") == "passes"]
    caught = {finding["title"]: finding["verdict"] for finding in at_the_fix}
    return {"commit": case["commit"], "functions": wanted, "caught": caught, "seconds": seconds, "hunt": hunted}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    for name in ("--repos", "--work", "--rows"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--only", default="", help="the sources or commits that have this in their name")
    parser.add_argument("--settings", default="", help="more lines of the config, from the agent's table on")
    parser.add_argument("agent", nargs="+")
    options = parser.parse_args()

    def clone_of(case: Case) -> Path:
        folder = options.repos.resolve() / case["source"].replace("/", "+")
        return folder / "repo" if (folder / "repo").is_dir() else folder

    cases = [
        pair for pair in enumerate(read_cases(options.cases)) if options.only in pair[1]["source"] + pair[1]["commit"]
    ]
    # The oldest comes first, so that no checkout ever has its case's fix.
    cases.sort(key=lambda pair: int(git(clone_of(pair[1]), "rev-list", "--count", pair[1]["commit"])))
    rows = {row["commit"]: row for row in read_cases(options.rows)} if options.rows.exists() else {}
    for number, case in cases:
        if case["commit"] in rows:  # an earlier run has done it
            continue
        agent = [word.replace("{case}", str(number)) for word in options.agent]
        work = options.work.resolve() / case["source"].replace("/", "+")
        row = tried(case, clone_of(case), work, agent, options.settings)
        rows[case["commit"]] = row
        with options.rows.open("a") as file:
            print(json.dumps(row), file=file)
        print(case["source"], case["commit"][:8], row["caught"], flush=True)
    shown = sum("survived" in row["caught"].values() for row in rows.values())
    print(f"{shown} of {len(rows)} were caught and shown.")


if __name__ == "__main__":
    main()
