"""Running a project's set-up, tests and other checks in a worktree, confined and with a deadline."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from outrider.base import process
from outrider.base.config.settings import LoopSettings
from outrider.base.confinement import Profile, confined
from outrider.base.text import decode, well_formed
from outrider.checks.detect import reader_of
from outrider.checks.environment import OFFLINE, environment_for
from outrider.checks.records import Case, SuiteRun
from outrider.checks.reports import go_event
from outrider.checks.runners import ask_for_reports
from outrider.checks.shell import MOST_OUTPUT, shell_words, without_colour

_OUTPUT_KEPT, _MESSAGE_KEPT = 6000, 2400
_NOT_STARTED = (126, 127)


class Halted(Exception):
    """The run was told to stop."""


class Ran(NamedTuple):
    status: int
    output: str  # its end
    fault: str  # why it has no result: it could not start, or was cut short


class Machine(NamedTuple):
    """What is the same for all worktrees of a repository."""

    settings: LoopSettings
    checkout: Path  # the user's
    git_folder: Path
    caches: Path  # this repository's alone, since its set-up can write there
    hidden: Sequence[Path]
    is_confined: bool
    should_stop: Callable[[], bool]


class Runner:
    def __init__(self, machine: Machine, worktree: Path) -> None:
        self._machine, self._worktree = machine, worktree
        self._packages, self._builds = machine.caches / "packages", machine.caches / "go-build"

    def set_up(self, command: str, network: bool = True) -> str:
        """Why it failed; "" if it did not. Without `network`, installers are told to make do with their caches."""
        if not command:
            return ""
        with self._scratch() as scratch:
            environment = self._environment(self._packages) | ({} if network else OFFLINE)
            ran, _ = self._run(command, scratch, environment, is_set_up=True, network=network)
        reason = ran.fault or f"ended with status {ran.status}"
        return f"the set-up command, `{command}`, {reason}:\n{ran.output}" if ran.status or ran.fault else ""

    def check(self, command: str) -> Ran:
        with self._scratch() as scratch:
            return self._run(command, scratch, self._environment(scratch / "cache"))[0]

    def test(self, command: str) -> SuiteRun:
        with self._scratch() as scratch:
            environment = self._environment(scratch / "cache")
            asked = ask_for_reports(command, reader_of(self._worktree), scratch, environment)
            ran, lines = self._run(asked.command, scratch, {**environment, **asked.variables}, asked.collect)
            cases = self._by_id(asked.read(lines), scratch)
        fault = ran.fault and f"the test command, `{command}`, {ran.fault}:\n{ran.output}"
        return SuiteRun(ran.status, ran.output, cases or None, fault)

    def _run(
        self,
        command: str,
        scratch: Path,
        environment: Mapping[str, str],
        meanwhile: Callable[[], None] = lambda: None,
        is_set_up: bool = False,
        network: bool = False,
    ) -> tuple[Ran, list[str]]:
        machine, worktree, settings = self._machine, self._worktree, self._machine.settings
        words = shell_words(command)
        if machine.is_confined:
            writable = [scratch, worktree, self._builds, *[self._packages] * is_set_up]
            has_network = network or settings.test_network
            profile = Profile(writable, [worktree / ".git", machine.git_folder], machine.hidden, network=has_network)
            words = confined(words, worktree, profile)
        seconds = settings.setup_timeout_sec if is_set_up else settings.test_timeout_sec
        lines: list[str] = []

        def should_stop() -> bool:
            meanwhile()
            return machine.should_stop()

        ended = process.run(
            process.Program(words, worktree, {**environment, "TMPDIR": str(scratch / "t")}),
            lambda line: lines.append(without_colour(decode(line))),
            scratch=scratch,
            deadline=time.monotonic() + seconds,
            most_bytes=MOST_OUTPUT,
            should_stop=should_stop,
        )
        if ended.cut == "stopped":
            raise Halted
        faults = {"deadline": f"had not ended after {seconds} s", "output": "printed too much", "": ""}
        fault = faults[ended.cut] or "could not be started" * (ended.status in _NOT_STARTED or bool(ended.errors))
        plain = (str(event.get("Output", "")) if (event := go_event(each)) else f"{each}\n" for each in lines[-2000:])
        output = self._portable("".join(plain) + ended.errors, scratch)[-_OUTPUT_KEPT:].strip()
        return Ran(ended.status, output, fault), lines

    def _environment(self, caches: Path) -> dict[str, str]:
        machine = self._machine
        self._builds.mkdir(parents=True, exist_ok=True)
        found = environment_for(self._worktree, machine.checkout, self._packages, caches, machine.settings.pass_env)
        return found | {"GOCACHE": str(self._builds)}

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="outrider-", ignore_cleanup_errors=True) as name:
            Path(name, "t").mkdir()  # short, as tests put sockets there
            yield Path(name).resolve()

    def _by_id(self, cases: Iterable[Case], scratch: Path) -> dict[str, Case]:
        """Tests that share a name are numbered."""
        found, seen = {}, Counter[str]()
        for case in cases:
            name = self._portable(case.id, scratch)
            seen[name] += 1
            name += f" [{seen[name]}]" * (seen[name] > 1)
            message = self._portable(without_colour(case.message), scratch)
            if len(message) > _MESSAGE_KEPT:
                message = f"{message[: _MESSAGE_KEPT // 2]}\n…\n{message[-_MESSAGE_KEPT // 2 :]}"
            found[name] = Case(name, case.outcome, message)
        return found

    def _portable(self, text: str, scratch: Path) -> str:
        """The same in every worktree."""
        text = text.replace(f"{self._worktree}/", "").replace(str(self._worktree), ".")
        return well_formed(text.replace(str(scratch), "$TMPDIR"))
