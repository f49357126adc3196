"""Replay real bug fixes through `outrider fix`: a scripted agent gives the upstream test, and then the upstream fix.

    uv run benchmarks/replay.py CLONE... [--fixes 5]

Of each clone it takes the newest commits that say "fix", change code, only add to tests, and touch nothing but those
and documents. The issue is the commit's message, and the project's commands are the detected ones.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from night import Night

from outrider.index.roles import role
from outrider.proof.testcode import has_same_code
from outrider.workbench.objects import Objects


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], check=True, capture_output=True).stdout


def fixes_of(clone: Path) -> Iterator[tuple[str, list[str]]]:
    log = git(clone, "log", "--no-merges", "--no-renames", "--numstat", "--format=%x00%H %s").decode()
    for header, *lines in (filter(None, each.splitlines()) for each in log.split("\0")[1:]):
        changes = [line.split("\t") for line in lines]
        roles = {role(path) for _, _, path in changes}
        only_adds = all(removed == "0" for _, removed, path in changes if role(path) == "test")
        if re.search(r"(?i)\bfix", header) and only_adds and roles - {"docs"} == {"source", "test"}:
            commit, paths = header.split()[0], [path for _, _, path in changes]
            if any(changes_code(clone, commit, path) for path in paths if role(path) == "source"):
                yield commit, paths


def changes_code(clone: Path, commit: str, path: str) -> bool:
    """More than comments and docstrings."""
    old, new = (Objects(clone / ".git").read(each, path).encode() for each in (f"{commit}^", commit))
    return not has_same_code(path, old, new)


def replay(night: Night, clone: Path, commit: str, paths: list[str]) -> bool:
    git(clone, "clone", "-q", "--shared", "--no-checkout", ".", str(night.root))
    night.git("remote", "remove", "origin")
    night.git("checkout", "-q", "-B", "main", f"{commit}^")
    night.configure("")
    for path in paths:
        (file := night.notes / ("test" if role(path) == "test" else "implement") / path).parent.mkdir(
            parents=True, exist_ok=True
        )
        file.write_bytes(git(clone, "show", f"{commit}:{path}"))
    began, message = time.monotonic(), git(clone, "log", "-1", "--format=%B", commit).decode()
    night.start("fix", "--no-internet", "--", message).wait()
    report = night.json("status")
    print(f"{clone.name} {commit[:10]} {message.splitlines()[0][:70]}")
    if not (proof := next((each["proof"] for each in report["issues"]), None)):
        print(f"    NOT MERGED\n{night.log}", flush=True)
        return False
    is_same = not night.git("diff", commit, report["sandbox"])
    figures = f"{len(proof['tests'])} tests proved it, suite {proof['counts']}, {time.monotonic() - began:.0f} s"
    print(f"    merged, {'the same as' if is_same else 'UNLIKE'} upstream's tree; {figures}", flush=True)
    return is_same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--fixes", type=int, default=5, help="of each clone")
    options, outcomes = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for clone in options.clones:
            for commit, paths in islice(fixes_of(clone.resolve()), options.fixes):
                # One place and one home keep the package caches warm.
                outcomes.append(replay(Night(folder / "night", folder / "home"), clone.resolve(), commit, paths))
                shutil.rmtree(folder / "night")
    print(f"{sum(outcomes)} of {len(outcomes)} merged")
    raise SystemExit(not all(outcomes))


if __name__ == "__main__":
    main()
