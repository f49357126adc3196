"""Killing a night of two rounds, in which a researcher and a hunter find bugs and some changes share their gate."""

import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import msgspec
from killing import Killer, has_a_slot, leftovers, processes_left
from night import Night

from outrider.loop.records import Run, Work
from outrider.loop.state import ATTEMPTS
from outrider.loop.statuses import WorkState
from outrider.loop.store import TABLES, R

DEFECTS, ROUNDS = 4, 2
TITLES = [*(f"value_{n} is negative" for n in range(DEFECTS)), f"value_{DEFECTS} is zero"]  # the last is the hunter's
LOOP = ("loop", "--max-iterations", str(ROUNDS), "--no-internet")
_FROM_THE_START = 0.15  # of the kills; the time of the others is counted from when it has taken up the run
_PATIENCE = 1.2  # a step that is killed again and again gets this much longer each time


def survive(night: Night, killer: Killer, longest: float) -> Iterator[str]:
    """Runs one night to its end, with up to `longest` seconds of work before each kill, and gives what is wrong."""
    night.plant(DEFECTS, DEFECTS // ROUNDS, hidden=1)
    base, words, stuck, last_progress = night.git("rev-parse", "main"), LOOP, 0, None
    while True:
        runs_before, began, process = _lives(night), time.time(), night.start(*words)
        if killer.chance.random() > _FROM_THE_START:
            while process.poll() is None and _lives(night) == runs_before:
                time.sleep(0.05)
        if not killer.outlasts(process, longest * _PATIENCE**stuck):
            break
        _let_last_attempts_end(night, process)
        if not killer.kill(process):
            break
        yield from processes_left(night)
        report = night.json("status")
        killer.count("loop", _place(night, report, began) if _lives(night) != runs_before else "while it started")
        progress = len(report["rounds"]), [issue["state"] for issue in report["issues"]]
        stuck, last_progress = stuck + 1 if progress == last_progress else 0, progress
        has_begun, has_ended = report["status"] != "not_started", report["status"] == "round_cap"
        words = ("resume",) if has_begun and (has_ended or killer.chance.random() < 0.5) else LOOP
    yield from [f"it ended with status {process.returncode}"] * bool(process.returncode)
    yield from ["the base moved"] * (night.git("rev-parse", "main") != base)
    yield from _faults(night, killer)


def _records(night: Night, kind: type[R]) -> list[R]:
    """`status` takes too long to aim by, and does not say which tasks a dead loop had."""
    try:
        with closing(sqlite3.connect(f"{(night.root / '.outrider/state.db').as_uri()}?mode=ro", uri=True)) as db:
            rows = db.execute(f"SELECT record FROM {TABLES[kind]}").fetchall()
    except sqlite3.OperationalError:  # it is not made yet
        return []
    return [msgspec.json.decode(record, type=kind) for (record,) in rows]


def _lives(night: Night) -> list[int]:
    """It changes when a process takes up the run."""
    return [run.crashes for run in _records(night, Run)]


def _let_last_attempts_end(night: Night, process: subprocess.Popen[bytes]) -> None:
    """A call that is cut off costs an attempt, so an issue is rightly given up if all of its calls are."""
    while process.poll() is None:
        if not any(work.is_open and work.attempts.get(work.state, 0) >= ATTEMPTS for work in _records(night, Work)):
            return
        time.sleep(0.1)


def _place(night: Night, report: dict[str, Any], began: float) -> str:
    phase = report["rounds"][-1]["phase"] if report["rounds"] else "done"
    if phase == "done":
        return "outside a round"
    if not has_a_slot(night, began):
        return f"in {phase}, with no task in a worktree"
    if phase == "research":  # no other researcher needs a slot
        return "in its hunt"
    at_the_gate = sum(work.state == WorkState.MERGE and bool(work.task) for work in _records(night, Work))
    return ("in a test or a change", "in a gate run of one change", "in a shared gate run")[min(at_the_gate, 2)]


def _faults(night: Night, killer: Killer) -> Iterator[str]:
    report = night.json("status")
    issues = sorted((each["title"], each["state"]) for each in night.json("issues", "list", "--all"))
    commits = night.git("log", "--format=%s", f"main..{report['sandbox']}").splitlines()
    if issues != [(title, "closed") for title in TITLES]:
        yield f"its issues are {issues}"
    if sorted(commits) != [*(f"Add the spec of round {n + 1}" for n in range(ROUNDS)), *TITLES]:
        yield f"its commits are {commits}"
    marks = {each.name: each.read_text() for each in night.notes.iterdir()}
    files = night.git("ls-tree", "-r", "--name-only", report["sandbox"])
    yield from (f"the work of one call is lost ({what})" for name, what in marks.items() if name not in files)
    yield from ["the hunter's reproduction was not used"] * (f"test {DEFECTS}" in marks.values())
    yield from leftovers(night)
    killer.tally.update(
        {
            "loop: nights": 1,
            "loop: agents' edits": len(marks),
            "loop: changes merged": len(commits) - ROUNDS,
            "loop: changes merged for a hunter's bug": commits.count(TITLES[-1]),
            "loop: changes merged after a shared gate run": sum(
                bool(issue["proof"] and issue["proof"].get("gated_with")) for issue in report["issues"]
            ),
        }
    )
