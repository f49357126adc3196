"""`outrider validate`: every module's own check, in a bounded pool, in a confined copy of the user's checkout."""

import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from outrider.base import process
from outrider.base.command_lines import words_in
from outrider.base.confinement import Allowance, Profile, confined, require_confinement
from outrider.base.confinement.commands import named_by
from outrider.base.confinement.installed import installed_for
from outrider.base.confinement.trees import view_of
from outrider.base.confinement.variables import inherited
from outrider.base.confinement.withheld import likely_withheld
from outrider.base.text import decode
from outrider.workbench.shell import MOST_OUTPUT, shell_words, without_colour
from outrider.workbench.validation.diagnosis import diagnostics, own_names, status_of
from outrider.workbench.validation.records import Checked, Status
from outrider.workbench.validation.targets import Target

FEWEST_SLOTS = 3
_LINES_KEPT = 5000


def sweep(
    targets: Sequence[Target],
    jobs: int,
    timeout: float,
    budget: float,
    unconfined: bool,
    on_done: Callable[[Checked], None],
) -> list[Checked]:
    """In the order of the targets. `on_done` hears of each as it ends."""
    for target in targets:
        if not _without_running(target):
            require_confinement(target.settings.confinement, unconfined)
    end, halt = time.monotonic() + budget, threading.Event()

    def check(target: Target) -> Checked:
        began = time.monotonic()
        status, lines = _without_running(target) or _run(target, unconfined, timeout, end, halt)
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
    places = [folder / name for folder in (target.folder, *target.folder.parents) for name in module.installs]
    if places and not any(map(Path.exists, places)):
        return "dependency-missing", (f"there is no {module.installs[0]}: run `{setup}`",)
    return None


def _run(
    target: Target, unconfined: bool, timeout: float, end: float, halt: threading.Event
) -> tuple[Status, tuple[str, ...]]:
    if (began := time.monotonic()) >= end or halt.is_set():
        return "timeout", ("it was not started, since the budget was spent",)
    lines: list[str] = []

    def keep(line: bytes) -> None:
        lines.append(without_colour(decode(line[:2000])))
        del lines[_LINES_KEPT : -_LINES_KEPT // 10]

    command, settings = target.module.commands.test, target.settings
    allowance = Allowance.of("loop", target.root, settings.confinement, settings.loop)
    environment = inherited(allowance.variables, network=settings.loop.test_network or unconfined)
    with tempfile.TemporaryDirectory(prefix="outrider-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        (scratch / "t").mkdir()  # short, as tests put sockets there
        environment |= {"CI": "true", "NO_COLOR": "1", "TMPDIR": str(scratch / "t")}
        program = process.Program(shell_words(command), target.folder, environment)
        profile = None
        if not unconfined:
            program, profile = _in_a_copy(program, target, allowance, scratch)
        deadline = min(began + timeout, end)
        ended = process.run(
            program, keep, scratch=scratch, deadline=deadline, most_bytes=MOST_OUTPUT, should_stop=halt.is_set
        )
        withheld = (
            likely_withheld("\n".join(lines), words_in(command), environment, profile, "loop") if ended.status else ""
        )
    if ended.cut == "output":
        return "fail", ("it printed too much", *diagnostics(lines))
    if ended.cut:
        why = f"it had not ended after {timeout:g} s" if began + timeout <= end else "the budget ran out"
        return "timeout", (why, *diagnostics(lines[-3:]))
    status = status_of(ended.status, lines, own_names(target.folder))
    if status == "pass":
        return status, ()
    said = diagnostics(lines or ended.errors.splitlines()) or (f"it ended with status {ended.status}",)
    return status, (*said, withheld) if withheld else said


def _in_a_copy(
    program: process.Program, target: Target, allowance: Allowance, scratch: Path
) -> tuple[process.Program, Profile]:
    root, loop = target.root, target.settings.loop
    view = view_of(root, scratch / "tree", writable=True)
    is_configured = target.module.commands.test in (loop.test, *target.settings.qa.required)
    named = named_by(words_in(target.module.commands.test), root, relative=is_configured)
    profile = view.profile + installed_for(root) + named + allowance.profile
    caches = {"GOCACHE": str(scratch / "go-build"), "UV_CACHE_DIR": str(scratch / "uv")}
    if "CARGO_TARGET_DIR" in program.environment:
        caches["CARGO_TARGET_DIR"] = str(scratch / "target")
    program = program._replace(
        folder=view.folder / target.folder.relative_to(root), environment={**program.environment, **caches}
    )
    return confined(program, profile, scratch, network=loop.test_network), profile
