"""Kill `loop`, `hunt` and `promote` at random moments, go on each time, and check what comes of it.

uv run benchmarks/crashes.py [--kills 200] [--jobs 2] [--seed 1] [--only promote]
"""

import argparse
import os
import random
import shutil
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import crash_hunt
import crash_loop
import crash_promote
from killing import Killer
from night import Night

SHARES = {"loop": 8, "hunt": 4, "promote": 8}  # of the kills
_PART_OF_A_NIGHT, _PART_OF_A_HUNT = 1 / 16, 1 / 2  # the most work between two kills

Scene = Callable[[Night, Killer, float], Iterator[str]]


def checked(night: Night, faults: Iterator[str], killer: Killer) -> bool:
    """Prints each fault as it comes, after the end of the log. A night that has one is kept."""
    before = killer.tally["faults"]

    def note(fault: str) -> None:
        killer.tally["faults"] += 1
        print(*night.log.splitlines()[-15:], f"FAULT in {night.folder}: {fault}\n", sep="\n", flush=True)

    try:
        for fault in faults:
            note(fault)
    except Exception:  # as when `status` prints no JSON
        note(traceback.format_exc())
    return killer.tally["faults"] == before


def new_night() -> Night:
    return Night(Path(tempfile.mkdtemp(prefix="crashes-")).resolve())


def rehearse(scene: Scene) -> tuple[Night, float]:
    """With no kill, to see how long it takes."""
    night, idle, began = new_night(), Killer(random.Random()), time.monotonic()
    if not checked(night, scene(night, idle, 0), idle):
        raise SystemExit("It fails with no kill.")
    return night, time.monotonic() - began


def spend(killer: Killer, kills: int, scene: Scene, longest: float) -> None:
    killer.kills_left = kills
    while killer.kills_left:
        night = new_night()
        if checked(night, scene(night, killer, longest), killer):
            shutil.rmtree(night.folder)


def job(kills: Counter[str], seed: str) -> Counter[str]:
    killer = Killer(random.Random(seed))
    if kills["loop"] or kills["promote"]:
        night, seconds = rehearse(crash_loop.survive)
        killer.kills_left = kills["promote"]
        if checked(night, crash_promote.survive(night, killer), killer):
            shutil.rmtree(night.folder)
        spend(killer, kills["loop"], crash_loop.survive, seconds * _PART_OF_A_NIGHT)
    if kills["hunt"]:
        night, seconds = rehearse(crash_hunt.survive)
        shutil.rmtree(night.folder)
        spend(killer, kills["hunt"], crash_hunt.survive, seconds * _PART_OF_A_HUNT)
    return killer.tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2, help="how many run side by side")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=SHARES, help="the command that gets all the kills")
    options = parser.parse_args()
    turns = [options.only] if options.only else [command for command, share in SHARES.items() for _ in range(share)]
    targets = sorted(turns[n % len(turns)] for n in range(options.kills))
    kills = [Counter(targets[n :: options.jobs]) for n in range(options.jobs)]
    began, tally = time.monotonic(), Counter[str](faults=0)
    with ProcessPoolExecutor(options.jobs) as pool:
        for own in pool.map(job, kills, (f"{options.seed} {n}" for n in range(options.jobs))):
            tally.update(own)
    print(*(f"{count:5} {what}" for what, count in sorted(tally.items())), sep="\n")
    used = os.times()
    print(
        f"In {time.monotonic() - began:.0f} s, and at least {used.children_user + used.children_system:.0f} s of CPU."
    )
    raise SystemExit(bool(tally["faults"]))


if __name__ == "__main__":
    main()
