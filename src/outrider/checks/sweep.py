"""`outrider validate`: every module's own check, in a bounded pool, in the user's checkout."""

import os
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from outrider.base import git, process
from outrider.base.config import settings_for
from outrider.base.confinement import without_credentials
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.base.text import decode
from outrider.checks.detect import reader_of
from outrider.checks.diagnosis import diagnostics, status_of
from outrider.checks.modules import Module, modules_in
from outrider.checks.records import Checked, Status
from outrider.checks.shell import MOST_OUTPUT, shell_words, without_colour

FEWEST_SLOTS = 3
_LINES_KEPT = 5000


class Target(NamedTuple):
    folder: Path
    module: Module


def targets_in(folders: Sequence[Path], warn: Callable[[str], None]) -> list[Target]:
    """A folder that only holds repositories stands for them."""
    found: dict[tuple[Path, str], Target] = {}
    for given in (each.resolve() for each in folders):
        clones = [] if git.locate(given).git_folder else sorted(each.parent for each in given.glob("*/.git"))
        for root in clones or [given]:
            for module in _modules(root, warn):
                found.setdefault((root / module.folder, module.commands.test), Target(root / module.folder, module))
    return list(found.values())


def _modules(root: Path, warn: Callable[[str], None]) -> list[Module]:

    configured: Sequence[str] = ()
    if (repository := Repository.at(root)).root == root:
        try:
            settings = settings_for(repository, warn)
            configured = settings.qa.required or list(filter(None, [settings.loop.test]))
        except UsageError as error:  # one repository's slip must not end a sweep of many
            warn(f"{error} Its commands are detected instead.")
    return modules_in(set(_paths(root)), reader_of(root), root, configured)


def _paths(root: Path) -> Iterator[str]:
    if git.locate(root).git_folder:
        yield from map(os.fsdecode, git.Command(root, "ls-files", "-z", "-co", "--exclude-standard").records())
        return
    for folder, inner, names in os.walk(root):
        inner[:] = [each for each in inner if not each.startswith(".") and each != "node_modules"]
        yield from (Path(folder, each).relative_to(root).as_posix() for each in names)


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


def own_names(folder: Path) -> list[str]:
    """Of the Python modules at its top. Those below `src/` count as missing until the project is installed."""
    return [each.stem for each in folder.iterdir()]
