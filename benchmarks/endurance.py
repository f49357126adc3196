"""Run many rounds, each with one proven fix, and compare the last ten with the ten after the first.

uv run benchmarks/endurance.py [--rounds 100]
"""

import argparse
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from night import Night


def sample(night: Night, process: psutil.Process) -> dict[str, float]:
    refs = [*night.root.glob(".git/refs/heads/**/*"), *night.root.glob(".git/refs/outrider/**/*")]
    return {
        "memory, MB": process.memory_info().rss / 1e6,
        "threads": process.num_threads(),
        "open files": process.num_fds(),
        "worktrees": len(list(night.root.glob(".git/worktrees/*"))),
        "refs": sum(each.is_file() for each in refs),
        "checkpoints, kB": sum(each.stat().st_size for each in night.home.glob("state/loops/*/workflows-*.db")) / 1e3,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds
    peaks: defaultdict[str, dict[int, float]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as folder:
        (night := Night(Path(folder).resolve())).plant(rounds, 1)
        process = night.start("loop", "--max-iterations", str(rounds), "--no-internet")
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                number = night.log.count("\nRound ")
                for name, value in sample(night, psutil.Process(process.pid)).items():
                    peaks[name][number] = max(value, peaks[name].get(number, 0))
            time.sleep(0.1)
        report = night.json("status")
        peaks["seconds"] = {each["round"]: each["seconds"] for each in report["rounds"]}
        print(f"{report['status']}: {sum(each['prs_merged'] for each in report['rounds'])} merged in {rounds} rounds")
    for name, values in peaks.items():
        early, late = (median(values[n] for n in range(first, first + 10)) for first in (2, rounds - 9))
        print(f"{name:16} {early:8.1f} -> {late:8.1f}   {late / early:.2f} x")


if __name__ == "__main__":
    main()
