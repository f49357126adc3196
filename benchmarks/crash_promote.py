"""Killing `outrider promote` while the base is checked out, and running it again.

Half of the kills come at any time of its run, and half while git writes the checkout. Half of either kind also end all
that it has started, since git would otherwise finish by itself.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from killing import LONGEST_RUN, Killer, has_a_slot, leftovers, processes_left
from night import Night

WAYS = ("fast-forward", "merge", "only")
_USERS_FILES = {"notes.txt": "untracked", "src/draft.txt": "untracked, beside the changes", ".env": "ignored"}
_BULK = 150  # files on the sandbox, without which git would write the checkout in too short a time to hit
_KILLS_A_TIMING, _POLL_SECONDS = 12, 0.001


class Timing(NamedTuple):
    whole: float
    checkout: float  # from just before git starts to write it until just after


def survive(night: Night, killer: Killer, ways: tuple[str, ...] = WAYS) -> Iterator[str]:
    """Spends all the kills on promoting this finished night, each time from the same state. Gives what is wrong."""
    report = night.json("status")
    _furnish(night, report["sandbox"])
    shutil.copytree(night.root, night.folder / "saved", symlinks=True)
    titles = {issue["issue"]: issue["title"] for issue in report["issues"]}
    for number, way in enumerate(ways):
        kills_after = killer.kills_left - killer.kills_left // (len(ways) - number)
        while killer.kills_left > kills_after:
            timing = _Promotion(night, way, titles).timed()  # again and again, as the machine's load changes
            for _ in range(min(_KILLS_A_TIMING, killer.kills_left - kills_after)):
                yield from (
                    f"promote ({way}): {fault}" for fault in _Promotion(night, way, titles).killed(killer, timing)
                )


def _furnish(night: Night, sandbox: str) -> None:
    night.git("switch", "-q", sandbox)
    (night.root / "data").mkdir()
    for n in range(_BULK):
        (night.root / f"data/{n}.txt").write_text(f"{n}\n" * 1000)
    night.git("add", "data")
    night.git("commit", "-qm", "Add the data")
    night.git("switch", "-q", "main")
    night.git("repack", "-adq")  # fewer files to copy
    (night.root / ".git/info").mkdir(exist_ok=True)
    (night.root / ".git/info/exclude").write_text(".env\n")
    for name, text in _USERS_FILES.items():
        (night.root / name).write_text(text)


class _Promotion:
    def __init__(self, night: Night, way: str, titles: dict[int, str]) -> None:
        shutil.rmtree(night.root)
        shutil.copytree(night.folder / "saved", night.root, symlinks=True)
        night.git("update-index", "--refresh")
        if way != "fast-forward":  # to a tree that no gate has seen
            (night.root / "own.txt").write_text(os.urandom(6).hex())
            night.git("add", "own.txt")
            night.git("commit", "-qm", "Move on")
        self._night, self._way, self._titles = night, way, titles
        self._chosen = sorted(titles)[::2] if way == "only" else sorted(titles)
        self._words = ("promote", "--yes", *(("--only", *map(str, self._chosen)) if way == "only" else ()))
        self._old, self._status = night.git("rev-parse", "main"), self._git_status()
        self._copies = night.root / ".outrider-undo"
        self._record = night.root / ".git/outrider-undo/record.json"  # it is there while git writes the checkout

    def timed(self) -> Timing:
        began, process = time.monotonic(), self._night.start(*self._words)
        writing = self._wait_for_the_record(process, exists=True)
        written = self._wait_for_the_record(process, exists=False)
        if process.wait(LONGEST_RUN):
            raise RuntimeError(f"It fails with no kill:\n{self._night.log}")
        return Timing(time.monotonic() - began, written - writing)

    def killed(self, killer: Killer, timing: Timing) -> Iterator[str]:
        night, (is_aimed, with_descendants) = self._night, killer.chance.choices((True, False), k=2)
        began, process = time.time(), night.start(*self._words)
        if is_aimed:
            self._wait_for_the_record(process, exists=True)
            time.sleep(killer.chance.uniform(0, timing.checkout))
        else:
            killer.outlasts(process, timing.whole)
        if not killer.kill(process, with_descendants):
            return
        yield from processes_left(night)
        has_moved, locks = night.git("rev-parse", "main") != self._old, self._locks()
        is_half = self._git_status() != self._status
        killer.count("promote", self._place(has_moved, began))
        killer.tally[f"promote: of its kills, as {self._way}"] += 1
        killer.tally["promote: of its kills, with all its processes"] += with_descendants
        killer.tally["promote: of its kills, leaving a lock of git's"] += bool(locks)
        killer.tally["promote: of its kills, leaving half a checkout"] += is_half
        if (locks or is_half) and not with_descendants:
            yield f"git has not finished: {locks}, {self._git_status()}"
        yield from self._faults(self._chosen if has_moved else [])
        for lock in locks:  # as git and Outrider tell the user to
            lock.unlink()
        # Once the base has the changes, it may say that nothing waits.
        if (status := night.start(*self._words).wait(LONGEST_RUN)) not in ((0, 2) if has_moved else (0,)):
            yield f"run again, it ended with status {status}"
        yield from self._faults(self._chosen)
        yield from [f"the checkout is not clean: {self._git_status()}"] * (self._git_status() != self._status)
        yield from ["its copies are left"] * (self._copies.exists() and not has_moved)
        yield from leftovers(night)

    def _place(self, has_moved: bool, began: float) -> str:
        if self._record.exists():
            return "while git wrote the checkout"
        if has_moved:
            return "after the base had moved"
        if self._copies.exists():
            return "while it copied the files aside"
        return "in its merge and gate" if has_a_slot(self._night, began) else "while it started and checked"

    def _faults(self, expected: list[int]) -> Iterator[str]:
        """The base must have just these issues' changes, each once, on top of what it had."""
        night = self._night
        subjects = night.git("log", "--format=%s", "main").splitlines()
        on_the_base = sorted(issue for issue, title in self._titles.items() for _ in range(subjects.count(title)))
        if on_the_base != expected or night.git("rev-list", self._old.strip(), "--not", "main"):
            yield f"the base has {subjects}"
        report = night.json("status")
        if (promoted := [issue["issue"] for issue in report["issues"] if issue["promoted"]]) != on_the_base:
            yield f"status has {promoted} as promoted, and git {on_the_base}"
        if report["sandbox_state"] != ("promoted" if on_the_base == sorted(self._titles) else "open"):
            yield f"status has the sandbox as {report['sandbox_state']}, and git has {on_the_base} on the base"
        for name, text in _USERS_FILES.items():
            if not (night.root / name).exists() or (night.root / name).read_text() != text:
                yield f"the user's {name} is lost"

    def _wait_for_the_record(self, process: subprocess.Popen[bytes], exists: bool) -> float:
        while self._record.exists() != exists and process.poll() is None:
            time.sleep(_POLL_SECONDS)
        return time.monotonic()

    def _git_status(self) -> str:
        return self._night.git("--no-optional-locks", "status", "--porcelain", "--untracked-files=all")

    def _locks(self) -> list[Path]:
        return [*self._night.root.glob(".git/*.lock"), *self._night.root.glob(".git/refs/heads/*.lock")]
