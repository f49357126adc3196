"""Time `outrider repositories` on a generated organisation, beside Python reading and writing the same JSON.

uv run benchmarks/organisation.py [--repositories 5000]
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROSE = "It reads orders, and replaces what was moved to storage with a summary. Use the flags instead of a file.\n"


def organisation(size: int) -> dict[str, object]:
    """A fifth are in one long chain of successors, and each has a README of 5 kB and 30 dependencies."""
    chance = random.Random(1)
    repositories = [
        {
            "name": f"acme/tool-{n}",
            "archived": chance.random() < 0.3,
            "pushed_at": f"{chance.randint(2018, 2026)}-03-01T00:00:00Z",
            "readme": f"This project has moved to acme/tool-{n + 5}.\n\n" * (n % 5 == 0) + PROSE * 50,
            "module_paths": ["src", f"example.org/tool-{n}"],
            "packages": [f"package-{chance.randrange(2 * size)}"],
            "dependency_references": [f"acme/tool-{chance.randrange(size)}" for _ in range(30)],
        }
        for n in range(size)
    ]
    findings = [
        {
            "repository": f"acme/tool-{chance.randrange(size)}",
            "fingerprint": f"f{n % 500}",
            "title": "A",
            "evidence": "B",
        }
        for n in range(4 * size)
    ]
    return {"repositories": repositories, "findings": findings}


def seconds(*command: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repositories", type=int, default=5000)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "all.json")).write_text(json.dumps(organisation(parser.parse_args().repositories)))
        runs = [
            (seconds("outrider", "repositories", f"--input={path}"), seconds("json.tool", str(path))) for _ in range(3)
        ]
        own, peer = map(statistics.median, zip(*runs, strict=True))
        print(f"{path.stat().st_size >> 20} MB: {own:.1f} s, {own / peer:.1f} × json.tool's {peer:.1f} s")


if __name__ == "__main__":
    main()
