"""Kill the loop at random moments, resume it each time, and check each night's outcome.

uv run benchmarks/crashes.py [--kills 200] [--seed 1]
"""

import argparse
import random
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from night import Night

DEFECTS, ROUNDS = 4, 2
LOOP = ("loop", "--max-iterations", str(ROUNDS), "--no-internet")


def processes_left(night: Night) -> list[psutil.Process]:
    """All that it starts inherit its temporary folder, or one inside it."""
    deadline = time.monotonic() + 10
    while True:
        environments = ((each, each.info["environ"] or {}) for each in psutil.process_iter(["environ"]))
        found = [each for each, own in environments if own.get("TMPDIR", "").startswith(str(night.folder))]
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.05)


def survive(night: Night, kills: int, longest: float, chance: random.Random, tally: Counter[str]) -> Iterator[str]:
    """Runs one night to its end, with at most this many kills, and gives what is wrong."""
    night.plant(DEFECTS, DEFECTS // ROUNDS)
    base, words = night.git("rev-parse", "main"), LOOP
    while True:
        process = night.start(*words)
        with suppress(subprocess.TimeoutExpired):
            process.wait(chance.uniform(0, longest) if kills else 600)
        if (status := process.poll()) is not None:
            break
        process.kill()
        process.wait()
        kills, tally["kills"] = kills - 1, tally["kills"] + 1
        yield from (f"left running: {each.cmdline()}" for each in processes_left(night))
        report = night.json("status")
        tally[f"kills in the phase {report['rounds'][-1]['phase'] if report['rounds'] else 'start'}"] += 1
        is_resumed = report["status"] != "not_started" and (report["status"] == "round_cap" or chance.random() < 0.5)
        words = ("resume",) if is_resumed else LOOP
    yield from [f"it ended with status {status}"] * bool(status)
    yield from ["the base moved"] * (night.git("rev-parse", "main") != base)
    yield from faults_of(night, tally)


def faults_of(night: Night, tally: Counter[str]) -> Iterator[str]:
    report, titles = night.json("status"), [f"value_{n} is negative" for n in range(DEFECTS)]
    issues = night.json("issues", "list", "--all")
    commits = night.git("log", "--format=%s", f"main..{report['sandbox']}").splitlines()
    if sorted((each["title"], each["state"]) for each in issues) != [(each, "closed") for each in titles]:
        yield f"its issues are {[(each['title'], each['state']) for each in issues]}"
    if sorted(commits) != [*(f"Add the spec of round {n + 1}" for n in range(ROUNDS)), *titles]:
        yield f"its commits are {commits}"
    marks = {each.name: each.read_text() for each in night.notes.iterdir()}
    files = night.git("ls-tree", "-r", "--name-only", report["sandbox"])
    yield from (f"the work of one call is lost ({what})" for name, what in marks.items() if name not in files)
    yield from (f"a worktree is left: {each}" for each in night.git("worktree", "list").splitlines()[1:])
    yield from (f"a ref is left: {each}" for each in night.git("for-each-ref", "refs/outrider").splitlines())
    yield from (f"left running: {each.cmdline()}" for each in processes_left(night))
    yield from ["it printed a traceback"] * ("Traceback" in night.log)
    night.git("fsck", "--no-dangling")
    tally.update({"nights": 1, "merged": len(commits) - ROUNDS, "agents' edits": len(marks)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--longest", type=float, default=4, help="the most seconds from a start to its kill")
    options = parser.parse_args()
    chance, tally = random.Random(options.seed), Counter[str](faults=0)
    while tally["kills"] < options.kills:
        with tempfile.TemporaryDirectory() as folder:
            night = Night(Path(folder).resolve())
            if faults := list(survive(night, options.kills - tally["kills"], options.longest, chance, tally)):
                print(night.log, *faults, sep="\n", flush=True)
            tally["faults"] += len(faults)
    print(*(f"{count:5} {what}" for what, count in sorted(tally.items())), sep="\n")
    raise SystemExit(bool(tally["faults"]))


if __name__ == "__main__":
    main()
