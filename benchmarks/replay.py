"""Replay real bug fixes through `outrider fix`: a scripted agent gives the upstream test, and then the upstream fix.

    uv run benchmarks/replay.py CLONE... [--fixes 5] [--rewriting]

Of each clone it takes the newest commits that say "fix", change code, only add to tests, and touch nothing but those
and documents; with --rewriting, those that also change old tests. The agent has one attempt at each step, and its
challenger writes nothing. The issue is the commit's message, and the project's commands are the detected ones.

A run with no issue comes first, which sets the project up and caches its baseline. Then the project's test command is
timed by itself, in the worktree that is already set up and built. The whole `fix` command is compared with that.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from night import Night

from outrider.index.roles import role
from outrider.loop.assembly import Parts
from outrider.proof.changed_files import files_between
from outrider.proof.essence import has_same_code
from outrider.proof.testcode import changed_names
from outrider.workbench.objects import Objects
from outrider.workbench.suite import Suite

HELD_FOR_APPROVAL = 3  # as an exit status


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], check=True, capture_output=True).stdout


def fixes_of(clone: Path, rewriting: bool) -> Iterator[tuple[str, list[str]]]:
    log = git(clone, "log", "--no-merges", "--no-renames", "--name-status", "--format=%x00%H %s").decode(
        errors="replace"
    )
    for header, *lines in (filter(None, entry.splitlines()) for entry in log.split("\0")[1:]):
        commit, paths = header.split()[0], [line[2:] for line in lines]
        is_a_fix = re.search(r"(?i)\bfix", header) and {role(path) for path in paths} - {"docs"} == {"source", "test"}
        if is_a_fix and all(line[0] in "AM" for line in lines) and only_adds_to_tests(clone, commit) != rewriting:
            sources = [path for path in paths if role(path) == "source"]
            if any(changes_code(clone, commit, path) for path in sources):
                yield commit, paths


def only_adds_to_tests(clone: Path, commit: str) -> bool:
    lines = git(clone, "show", "--no-renames", "--numstat", "--format=", commit).decode().splitlines()
    return all(removed == "0" for _, removed, path in (line.split("\t") for line in lines) if role(path) == "test")


def changes_code(clone: Path, commit: str, path: str) -> bool:
    """More than comments and docstrings."""
    old, new = (Objects(clone / ".git").read(each, path).encode() for each in (f"{commit}^", commit))
    return not has_same_code(path, old, new)


class Outcome(NamedTuple):
    project: str
    has_started: bool  # with no config
    is_merged: bool = False
    suite_seconds: float = 0
    fix_seconds: float = 0
    stage_seconds: float = 0

    @property
    def is_in_time(self) -> bool:
        return self.is_merged and self.fix_seconds <= 1.5 * self.suite_seconds + 10

    @property
    def is_untaxed(self) -> bool:
        return self.is_merged and self.stage_seconds <= self.suite_seconds


def prepare(night: Night, clone: Path, commit: str, paths: list[str]) -> None:
    git(clone, "clone", "-q", "--shared", "--no-checkout", ".", str(night.root))
    night.git("remote", "remove", "origin")
    night.git("checkout", "-q", "-B", "main", f"{commit}^")
    night.configure("")
    for path in paths:
        file = night.notes / ("test" if role(path) == "test" else "implement") / path
        file.parent.mkdir(parents=True, exist_ok=True)
        mode, content = git(clone, "ls-tree", commit, "--", path)[:6], git(clone, "show", f"{commit}:{path}")
        if mode == b"120000":
            file.symlink_to(os.fsdecode(content))
        else:
            file.write_bytes(content)
            file.chmod(int(mode, 8) & 0o777)
    objects = Objects(clone / ".git")
    files = files_between(objects, objects.commit_of(f"{commit}^"), commit)
    names = {name for file in files for name in changed_names(file.old_tests, file.new_tests)}
    reasons = [{"test": name, "reason": "Upstream changed it."} for name in sorted(names)]
    (night.notes / "test.json").write_text(json.dumps({"status": "done", "expectations": reasons}))


def seconds_of_the_suite(night: Night) -> float:
    with mock.patch.dict(os.environ, night.environment):
        bench = Parts(night.root, lambda message: None).bench
        bench.confine(unconfined=False)
        commands = bench.detector.commands_at(head := bench.objects.commit_of("main"))
        with closing(bench), Suite(bench, commands, head) as suite:
            suite.prepare(head)
            began = time.monotonic()
            for part in commands.projects:
                suite.runner.check(part.test, part)
            return time.monotonic() - began


def replay(night: Night, clone: Path, commit: str, paths: list[str]) -> Outcome:
    prepare(night, clone, commit, paths)
    message = git(clone, "log", "-1", "--format=%B", commit).decode()
    print(f"{clone.name} {commit[:10]} {message.splitlines()[0][:70]}", flush=True)
    night.start("sandbox", "--slug", "warm").wait()
    if night.start("run", "--no-internet").wait():
        print(f"    NOT STARTED\n{night.log}", flush=True)
        return Outcome(clone.name, has_started=False)
    (night.folder / "log").write_text("")
    suite_seconds, began = seconds_of_the_suite(night), time.monotonic()
    if night.start("fix", "--no-internet", "--", message).wait() == HELD_FOR_APPROVAL:
        print("    its words needed `issues approve`")
        night.start("issues", "approve", "1").wait()
        began = time.monotonic()
        night.start("fix", "--no-internet", "1").wait()
    fix_seconds, report = time.monotonic() - began, night.json("status")
    if not (proof := next((issue["proof"] for issue in report["issues"]), None)):
        print(f"    NOT MERGED\n{night.log}", flush=True)
        return Outcome(clone.name, has_started=True)
    is_same = not night.git("diff", commit, report["sandbox"])
    stage_seconds = sum(check["seconds"] for check in proof["checks"])
    print(
        f"    merged, {'the same as' if is_same else 'UNLIKE'} upstream's tree; {len(proof['tests'])} tests proved it; "
        f"`{proof['command']}` {proof['counts']}; suite {suite_seconds:.1f} s, fix {fix_seconds:.1f} s, "
        f"stages {stage_seconds:.1f} s",
        *(f"      {check['name']} ({check['seconds']} s): {check['found']}" for check in proof["checks"]),
        sep="\n",
        flush=True,
    )
    return Outcome(clone.name, True, is_same, suite_seconds, fix_seconds, stage_seconds)


def summary(outcomes: list[Outcome]) -> str:
    projects = {outcome.project for outcome in outcomes}
    failed = {outcome.project for outcome in outcomes if not outcome.has_started}
    return (
        f"{len(projects - failed)} of {len(projects)} projects needed no config; "
        f"{sum(outcome.is_merged for outcome in outcomes)} of {len(outcomes)} fixes merged, "
        f"{sum(outcome.is_in_time for outcome in outcomes)} of them within 1.5 runs of the suite and 10 s; "
        f"for {sum(outcome.is_untaxed for outcome in outcomes)} the stages took at most one run"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--fixes", type=int, default=5, help="of each clone")
    parser.add_argument("--rewriting", action="store_true", help="take fixes that change old tests")
    options, outcomes = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for clone in options.clones:
            for commit, paths in islice(fixes_of(clone.resolve(), options.rewriting), options.fixes):
                # One place and one home keep the package caches warm.
                outcomes.append(replay(Night(folder / "night", folder / "home"), clone.resolve(), commit, paths))
                shutil.rmtree(folder / "night")
    print(summary(outcomes))
    raise SystemExit(not all(outcome.is_merged for outcome in outcomes))


if __name__ == "__main__":
    main()
