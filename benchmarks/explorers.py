"""Time six explorers that each take five seconds, beside six such programs started bare.

uv run benchmarks/explorers.py CHECKOUT [--goal TEXT]

It leaves its explorations in the checkout's `.outrider/`.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

EXPLORERS = 6
AGENT = """
import os, sys, time
sys.stdin.read()
time.sleep(0 if os.environ.get("OUTRIDER_ROLE") == "synthesize" else 5)
print('{"findings": []}')
"""
COMMAND = [sys.executable, "-ISc", AGENT]


def bare() -> float:
    started = time.time()
    for each in [
        subprocess.Popen(COMMAND, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) for _ in range(EXPLORERS)
    ]:
        each.wait()
    return time.time() - started


def until_synthesis(checkout: Path, goal: str, home: Path, is_confined: bool) -> float:
    """From the start of the process, so with the reading list, the planning and the citation checks."""
    config = f"[agents.slow]\ncommand = {json.dumps(COMMAND)}\n[confinement]\nenabled = {json.dumps(is_confined)}\n"
    (home / "config.toml").write_text(config)
    command = [
        sys.executable,
        "-m",
        "outrider",
        "explore",
        goal,
        "--level=medium",
        f"--agents=slow:{EXPLORERS}",
        "--json",
    ]
    environment = os.environ | {"OUTRIDER_HOME": str(home), "OUTRIDER_AGENTS": "slow"}
    started = time.time()
    done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, check=True)
    return datetime.fromisoformat(json.loads(done.stdout)["merge_completed_at"]).timestamp() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--goal", default="session cookie expiry")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        until_synthesis(options.checkout, options.goal, Path(home), True)  # builds the index
        peer = bare()
        print(f"bare: {peer:.2f} s")
        for name, is_confined in {"confined, if bubblewrap works": True, "on throw-away copies": False}.items():
            runs = [
                until_synthesis(options.checkout, options.goal, Path(home), is_confined) for _ in range(options.rounds)
            ]
            print(f"{name}: {statistics.median(runs):.2f} s, {statistics.median(runs) / peer:.2f} of bare")


if __name__ == "__main__":
    main()
