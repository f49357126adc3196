"""`outrider validate`: every module's own check, in a bounded pool, in the user's checkout."""

import os
import re
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from outrider.base import process
from outrider.base.confinement import without_credentials
from outrider.base.text import decode
from outrider.checks.diagnosis import diagnostics, own_names, status_of
from outrider.checks.records import Checked, Status
from outrider.checks.shell import MOST_OUTPUT, shell_words, without_colour
from outrider.checks.targets import Target

FEWEST_SLOTS = 3
_LINES_KEPT = 5000


def sweep(
    targets: Sequence[Target], jobs: int, timeout: float, budget: float, on_done: Callable[[Checked], None]
) -> list[Checked]:
    """In the order of the targets. `on_done` hears of each as it ends."""
    end, halt = time.monotonic() + budget, threading.Event()

    def check(target: Target) -> Checked:
        began = time.monotonic()
        status, lines = _without_running(target) or _run(target, timeout, end, halt)
        command, seconds = target.module.commands.test or None, round(time.monotonic() - began, 2)
        on_done(row := Checked(command, str(target.folder), seconds, status, lines))
        return row

    with ThreadPoolExecutor(max(FEWEST_SLOTS, jobs)) as pool:
        try:
            return list(pool.map(check, targets))
        finally:
            halt.set()


def _without_running(target: Target) -> tuple[Status, tuple[str, ...]] | None:
    module, setup = target.module, target.module.commands.setup
    if module.left_out:
        return "skipped-repo-class", (module.left_out,)
    if not module.commands.test:
        return "skipped-no-command", ("it has no check command of its own",)
    installed = {"uv": ".venv", "npm": "node_modules", "pnpm": "node_modules", "yarn": "node_modules"}
    if name := installed.get(setup.partition(" ")[0]):
        places = (each / mark for each in (target.folder, *target.folder.parents) for mark in (name, ".pnp.cjs"))
        if not any(map(Path.exists, places)):
            return "dependency-missing", (f"there is no {name}: run `{setup}`",)
    return None


def _run(target: Target, timeout: float, end: float, halt: threading.Event) -> tuple[Status, tuple[str, ...]]:
    if (began := time.monotonic()) >= end or halt.is_set():
        return "timeout", ("it was not started, since the budget was spent",)
    lines: list[str] = []

    def keep(line: bytes) -> None:
        lines.append(without_colour(decode(line[:2000])))
        del lines[_LINES_KEPT : -_LINES_KEPT // 10]

    environment = without_credentials(os.environ, re.compile("")) | {"CI": "true", "NO_COLOR": "1"}
    with tempfile.TemporaryDirectory(prefix="outrider-") as scratch:
        ended = process.run(
            process.Program(shell_words(target.module.commands.test), target.folder, environment),
            keep,
            scratch=Path(scratch),
            deadline=min(began + timeout, end),
            most_bytes=MOST_OUTPUT,
            should_stop=halt.is_set,
        )
    if ended.cut == "output":
        return "fail", ("it printed too much", *diagnostics(lines))
    if ended.cut:
        why = f"it had not ended after {timeout:g} s" if began + timeout <= end else "the budget ran out"
        return "timeout", (why, *diagnostics(lines[-3:]))
    status = status_of(ended.status, lines, own_names(target.folder))
    return status, () if status == "pass" else diagnostics(lines) or (f"it ended with status {ended.status}",)
