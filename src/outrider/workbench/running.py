"""Running a project's set-up, tests and other checks in a worktree, confined and with a deadline."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from outrider.base import process
from outrider.base.command_lines import words_in
from outrider.base.config.settings import ConfinementSettings, LoopSettings
from outrider.base.confinement import Allowance, Profile, confined
from outrider.base.confinement.commands import named_by
from outrider.base.confinement.installed import installers_settings, settings_in_a_project
from outrider.base.confinement.withheld import likely_withheld
from outrider.base.secrets import masked
from outrider.base.text import decode, well_formed
from outrider.ecosystems.protocol import Places
from outrider.ecosystems.records import Case, SuiteRun
from outrider.workbench.environment import environment_for, offline_variables
from outrider.workbench.lending import lent, untracked_among
from outrider.workbench.reporting import ReportingCommand, plain_output
from outrider.workbench.shell import MOST_OUTPUT, shell_words, without_colour

_OUTPUT_KEPT, _OUTPUT_SEARCHED, _MESSAGE_KEPT = 6000, 100_000, 2400
_NOT_STARTED = (126, 127)


class Halted(Exception):
    """The run was told to stop."""


class Ran(NamedTuple):
    status: int
    output: str  # its end
    fault: str  # why it has no result: it could not start, or was cut short
    withheld: str = ""  # if it failed: what confinement kept from it that is the likely cause


class Machine(NamedTuple):
    """What is the same for all worktrees of a repository."""

    settings: LoopSettings
    checkout: Path  # the user's
    caches: Path  # this repository's alone, since its set-up can write there
    confinement: ConfinementSettings
    is_confined: bool
    should_stop: Callable[[], bool]


class _Rights(NamedTuple):
    installs: bool  # it may write the package caches
    network: bool
    seconds: int


class Runner:
    def __init__(self, machine: Machine, worktree: Path, git_access: Profile) -> None:
        self._machine, self._worktree, self._git_access = machine, worktree, git_access
        self._packages, self._builds = machine.caches / "packages", machine.caches / "builds"
        settings = machine.settings
        self._allowance = Allowance.of("loop", machine.checkout, machine.confinement, settings)
        self._of_a_check = _Rights(installs=False, network=settings.test_network, seconds=settings.test_timeout_sec)

    def set_up(self, command: str, network: bool = True) -> str:
        """Why it failed; "" if it did not.

        Without `network` it can't write the package caches either, from which a later set-up with it runs code.
        """
        if not command:
            return ""
        rights = _Rights(installs=network, network=network, seconds=self._machine.settings.setup_timeout_sec)
        with self._scratch() as scratch:
            environment = self._environment(rights, scratch)
            if not network:
                environment |= offline_variables(self._packages)
            ran, _ = self._run(command, scratch, environment, rights)
        if not ran.status and not ran.fault:
            return ""
        reason = ran.fault or f"ended with status {ran.status}"
        return f"the set-up command, `{command}`, {reason}:\n{ran.output}\n{ran.withheld}".strip()

    def check(self, command: str) -> Ran:
        with self._scratch() as scratch:
            return self._run(command, scratch, self._environment(self._of_a_check, scratch), self._of_a_check)[0]

    def test(self, command: str) -> SuiteRun:
        with self._scratch() as scratch:
            environment = self._environment(self._of_a_check, scratch)
            reporting = ReportingCommand(command, environment, self._worktree, scratch)
            ran, lines = self._run(
                reporting.command, scratch, reporting.environment, self._of_a_check, reporting.collect
            )
            cases = self._by_id(reporting.cases(lines), scratch)
        fault = ran.fault and f"the test command, `{command}`, {ran.fault}:\n{ran.output}\n{ran.withheld}".strip()
        return SuiteRun(ran.status, ran.output, cases or None, fault, withheld=ran.withheld)

    def _run(
        self,
        command: str,
        scratch: Path,
        environment: Mapping[str, str],
        rights: _Rights,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> tuple[Ran, list[str]]:
        environment = {**environment, "TMPDIR": str(scratch / "t")}
        program = process.Program(shell_words(command), self._worktree, environment)
        profile = self._profile(command, rights) if self._machine.is_confined else None
        if profile:
            program = confined(program, profile, scratch, network=rights.network)
        lines: list[str] = []

        def should_stop() -> bool:
            meanwhile()
            return self._machine.should_stop()

        with lent(self._lent_files, self._machine.checkout, self._worktree):
            ended = process.run(
                program,
                lambda line: lines.append(without_colour(decode(line))),
                scratch=scratch,
                deadline=time.monotonic() + rights.seconds,
                most_bytes=MOST_OUTPUT,
                should_stop=should_stop,
            )
        if ended.cut == "stopped":
            raise Halted
        faults = {"deadline": f"had not ended after {rights.seconds} s", "output": "printed too much", "": ""}
        fault = faults[ended.cut]
        if not fault and (ended.status in _NOT_STARTED or ended.errors):
            fault = "could not be started"
        plain = map(plain_output, lines[-2000:])
        # Masked here, before it is cut, and on the machine that knows its own variables.
        printed = masked(self._portable("".join(plain) + ended.errors, scratch))
        withheld = ""
        if ended.status:
            withheld = likely_withheld(printed[-_OUTPUT_SEARCHED:], words_in(command), environment, profile, "loop")
        return Ran(ended.status, printed[-_OUTPUT_KEPT:].strip(), fault, withheld), lines

    def _profile(self, command: str, rights: _Rights) -> Profile:
        checkout = self._machine.checkout
        own = Profile(writable=(self._worktree, self._builds), hidden=(checkout,), mirrors={checkout: self._worktree})
        packages = Profile(writable=(self._packages,)) if rights.installs else Profile(readable=(self._packages,))
        # What set-up names, such as a folder of packages that it links to, the tests need too.
        words = words_in(command) + words_in(self._machine.settings.setup or "")
        named = named_by(words, checkout, relative=False)
        return own + packages + self._git_access + installers_settings(checkout) + named + self._allowance.profile

    @cached_property
    def _lent_files(self) -> list[Path]:
        checkout, allowed = self._machine.checkout, self._allowance.profile
        return untracked_among([*allowed.readable, *allowed.writable, *settings_in_a_project(checkout)], checkout)

    def _environment(self, rights: _Rights, scratch: Path) -> dict[str, str]:
        self._builds.mkdir(parents=True, exist_ok=True)
        caches = self._packages if rights.installs else scratch / "cache"
        builds = self._packages / "builds" if rights.installs else self._builds
        places = Places(self._worktree, self._machine.checkout, self._packages, builds)
        return environment_for(places, caches, self._allowance.variables, rights.network)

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
            if seen[name] > 1:
                name += f" [{seen[name]}]"
            message = masked(self._portable(without_colour(case.message), scratch))
            if len(message) > _MESSAGE_KEPT:
                message = f"{message[: _MESSAGE_KEPT // 2]}\n…\n{message[-_MESSAGE_KEPT // 2 :]}"
            found[name] = Case(name, case.outcome, message)
        return found

    def _portable(self, text: str, scratch: Path) -> str:
        """The same in every worktree."""
        text = text.replace(f"{self._worktree}/", "").replace(str(self._worktree), ".")
        return well_formed(text.replace(str(scratch), "$TMPDIR"))
