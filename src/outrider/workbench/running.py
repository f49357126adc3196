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
from outrider.base.cleaning import Cleaner
from outrider.base.command_lines import words_in
from outrider.base.config.settings import LoopSettings
from outrider.base.confinement import Allowance, Profile, confined
from outrider.base.confinement.commands import named_by
from outrider.base.confinement.installed import installers_settings, settings_in_a_project
from outrider.base.confinement.withheld import likely_withheld
from outrider.base.progress import Say
from outrider.base.secrets import masked
from outrider.base.text import decode, printable, shorten, well_formed
from outrider.base.wording import duration
from outrider.ecosystems.protocol import Places, Project
from outrider.ecosystems.records import Case, Commands, Part, Selection, SuiteRun
from outrider.ecosystems.table import ECOSYSTEMS, ecosystem_of
from outrider.workbench.environment import environment_for, offline_variables
from outrider.workbench.lending import lent, untracked_among
from outrider.workbench.reporting import ReportingCommand, plain_output
from outrider.workbench.shell import MOST_OUTPUT, shell_words, without_colour

BUILDS_OF_AGENTS = "builds-of-agents"

_OUTPUT_KEPT, _OUTPUT_SEARCHED, _MESSAGE_KEPT = 6000, 100_000, 2400
_OUTPUT_READ = 5_000_000
_NOT_STARTED = (126, 127)
_FIRST_SIGN_OF_LIFE, _LONGEST_SILENCE = 10, 60  # seconds
_THE_ROOT = Part()


class Halted(Exception):
    """The run was told to stop."""


class Ran(NamedTuple):
    status: int
    output: str  # its end
    fault: str  # why it has no result: it could not start, or was cut short
    withheld: str = ""  # if it failed: what confinement kept from it that is the likely cause

    @property
    def last_words(self) -> str:
        """For a note of one line."""
        lines = [line.strip() for line in self.output.split("\n") if line.strip()]
        said = " ".join([*filter(None, [self.fault and f"it {self.fault}."]), *lines[-3:]])
        return printable(shorten(said, 300)) or f"it ended with status {self.status}."


class Machine(NamedTuple):
    """What is the same for all worktrees of a repository."""

    settings: LoopSettings
    checkout: Path  # the user's
    caches: Path  # this repository's alone, since its set-up can write there
    allowance: Allowance
    included: tuple[Path, ...]  # ignored files of the checkout, of which each command gets copies
    is_confined: bool
    should_stop: Callable[[], bool]
    say: Say


class _Call(NamedTuple):
    command: str
    part: Part  # in whose folder
    seconds: int
    network: bool
    installs: bool = False  # it may write the package caches
    is_an_agents: bool = False
    output_kept: int = _OUTPUT_KEPT
    should_stop: Callable[[], bool] = lambda: False

    @property
    def builds(self) -> str:
        """The name of the build cache that it may write."""
        return BUILDS_OF_AGENTS if self.is_an_agents else "builds"


def borrowed_by(commands: Commands, checkout: Path) -> list[Path]:
    owners = ((part, ecosystem_of(part)) for part in commands.projects if part.is_borrowed)
    return [path for part, ecosystem in owners if ecosystem for path in ecosystem.borrowed(part, checkout)]


def _letting_in(part: Part, command: str) -> list[str]:
    """Only the user's own words may name a path. A detected command has words of the repository's."""
    return [word for word in words_in(command) if not part.ecosystem or set("/~$").isdisjoint(word)]


class Runner:
    def __init__(self, machine: Machine, commands: Commands, worktree: Path, git_access: Profile) -> None:
        self._machine, self._commands, self._worktree, self._git_access = machine, commands, worktree, git_access
        self._packages, self._settings = machine.caches / "packages", machine.settings

    def set_up(self, part: Part, command: str, network: bool = True) -> str:
        """Why it failed; "" if it did not.

        Without `network` it can't write the package caches either, from which a later set-up with it runs code.
        """
        if not command:
            return ""
        call = _Call(command, part, self._settings.setup_timeout_sec, network, installs=network)
        with self._scratch() as scratch:
            environment = self._environment(call, scratch)
            if not network:
                environment |= offline_variables(self._packages)
            ran, _ = self._run(call, command, scratch, environment)
        if not ran.status and not ran.fault:
            return ""
        reason = ran.fault or f"ended with status {ran.status}"
        return f"the set-up command, `{part.from_the_root(command)}`, {reason}:\n{ran.output}\n{ran.withheld}".strip()

    def install(self, command: str, part: Part) -> Ran:
        """With the rights of set-up."""
        return self._plainly(_Call(command, part, self._settings.setup_timeout_sec, network=True, installs=True))

    def check(self, command: str, part: Part = _THE_ROOT) -> Ran:
        return self._plainly(self._of_a_check(command, part))

    def offline(self, command: str, part: Part, seconds: int = 0) -> Ran:
        """As a check, but never with the network, and with enough of its output for a program to read."""
        call = self._of_a_check(command, part)
        return self._plainly(call._replace(network=False, seconds=seconds or call.seconds, output_kept=_OUTPUT_READ))

    def also_writing(self, folder: Path) -> "Runner":
        return Runner(self._machine, self._commands, self._worktree, self._git_access + Profile(writable=(folder,)))

    def also_reading(self, paths: Iterable[Path]) -> "Runner":
        """Programs and folders of the user's, as if a configured command named them."""
        named = named_by(list(map(str, paths)), self._machine.checkout, relative=False)
        return Runner(self._machine, self._commands, self._worktree, self._git_access + named)

    def for_an_agent(self, command: str, should_stop: Callable[[], bool], output_kept: int) -> Ran:
        """As a check, but never with the network, and with a build cache that no check reads."""
        call = self._of_a_check(command, _THE_ROOT)
        own = call._replace(network=False, is_an_agents=True, output_kept=output_kept, should_stop=should_stop)
        return self._plainly(own)

    def wrong_origin(self, part: Part) -> str:
        """How the tests would get the project's code from outside the worktree; "" if they would not."""
        checks = filter(None, (ecosystem.check_of_origin(part, self.places(part)) for ecosystem in ECOSYSTEMS))
        return next((ran.output for check in checks if (ran := self.check(check, part)).status and not ran.fault), "")

    def test(self, part: Part, project: Project, only: Selection) -> SuiteRun:
        call, began = self._of_a_check(part.test, part), time.monotonic()
        with self._scratch() as scratch:
            environment, folder = self._environment(call, scratch), self._worktree / part.folder
            reporting = ReportingCommand(part.test, environment, project, folder, scratch, only)
            ran, lines = self._run(call, reporting.command, scratch, reporting.environment, reporting.collect)
            cases = self._by_id(reporting.cases(lines), part, scratch)
            report = cases if cases or reporting.has_report else None
        said = f"the test command, `{part.from_the_root(part.test)}`, {ran.fault}:\n{ran.output}\n{ran.withheld}"
        fault, seconds = ran.fault and said.strip(), round(time.monotonic() - began, 2)
        # A runner may have been told to go on after a failure, and then ends with 0.
        status = ran.status or int(any(case.outcome in ("failed", "broken") for case in cases.values()))
        return SuiteRun(status, ran.output, report, fault, (), ran.withheld, reporting.is_partial, seconds)

    def places(self, part: Part, builds: str = "builds") -> Places:
        parts = (part, *(other for other in self._commands.projects if other != part))
        return Places(self._worktree, self._machine.checkout, self._packages, self._machine.caches / builds, parts)

    def _of_a_check(self, command: str, part: Part) -> _Call:
        return _Call(command, part, self._settings.test_timeout_sec, self._settings.test_network)

    def _plainly(self, call: _Call) -> Ran:
        with self._scratch() as scratch:
            return self._run(call, call.command, scratch, self._environment(call, scratch))[0]

    def _run(
        self,
        call: _Call,
        command: str,
        scratch: Path,
        environment: Mapping[str, str],
        meanwhile: Callable[[], None] = lambda: None,
    ) -> tuple[Ran, list[str]]:
        environment = {**environment, "TMPDIR": str(scratch / "t")}
        program = process.Program(shell_words(command), self._worktree / call.part.folder, environment)
        profile = self._profile(call) if self._machine.is_confined else None
        if profile:
            program = confined(program, profile, scratch, network=call.network)
        lines: list[str] = []
        began, next_sign = time.monotonic(), float(_FIRST_SIGN_OF_LIFE)

        def should_stop() -> bool:
            nonlocal next_sign
            meanwhile()
            if (seconds := time.monotonic() - began) > next_sign and not call.is_an_agents:
                next_sign += min(next_sign, _LONGEST_SILENCE)
                self._machine.say(self._sign_of_life(call, seconds, lines, scratch))
            return self._machine.should_stop() or call.should_stop()

        with lent(self._linked_files, self._machine.included, self._machine.checkout, self._worktree):
            ended = process.run(
                program,
                lambda line: lines.append(without_colour(decode(line))),
                scratch=scratch,
                deadline=began + call.seconds,
                most_bytes=MOST_OUTPUT,
                should_stop=should_stop,
            )
        if ended.cut == "stopped":
            raise Halted
        faults = {"deadline": f"had not ended after {call.seconds} s", "output": "printed too much", "": ""}
        fault = faults[ended.cut]
        if not fault and (ended.status in _NOT_STARTED or ended.errors):
            fault = "could not be started"
        plain = map(plain_output, lines[-max(2000, call.output_kept // 100) :])
        # Masked here, before it is cut, and on the machine that knows its own variables.
        printed = masked(self._portable("".join(plain) + ended.errors, scratch))
        withheld = ""
        if ended.status:
            withheld = likely_withheld(
                printed[-_OUTPUT_SEARCHED:], words_in(call.command), environment, profile, "loop"
            )
        return Ran(ended.status, printed[-call.output_kept :].strip(), fault, withheld), lines

    def _sign_of_life(self, call: _Call, seconds: float, lines: list[str], scratch: Path) -> str:
        last = next(filter(str.strip, map(plain_output, reversed(lines[-50:]))), "")
        said = printable(shorten(masked(self._portable(last, scratch)), 100))
        return f"`{printable(shorten(masked(call.command), 60))}` has run for {duration(seconds)}. {said}".strip()

    def _profile(self, call: _Call) -> Profile:
        checkout, builds = self._machine.checkout, self._machine.caches / call.builds
        own = Profile(writable=(self._worktree, builds), hidden=(checkout,), mirrors={checkout: self._worktree})
        packages = Profile(writable=(self._packages,)) if call.installs else Profile(readable=(self._packages,))
        # What set-up names, such as a folder of packages that it links to, the tests need too.
        said = [(part, f"{part.setup}\n{part.test}") for part in self._commands.projects]
        said += [] if call.is_an_agents else [(call.part, call.command)]
        words = [word for part, command in said for word in _letting_in(part, command)]
        named = named_by([*words, *map(str, borrowed_by(self._commands, checkout))], checkout, relative=False)
        allowed = self._machine.allowance.profile
        return own + packages + self._git_access + installers_settings(checkout) + named + allowed

    @cached_property
    def _cleaner(self) -> Cleaner:
        """A test's message goes into findings and commits, so it names no home folder."""
        return Cleaner(self._machine.checkout)

    @cached_property
    def _linked_files(self) -> list[Path]:
        checkout, allowed = self._machine.checkout, self._machine.allowance.profile
        return untracked_among([*allowed.readable, *allowed.writable, *settings_in_a_project(checkout)], checkout)

    def _environment(self, call: _Call, scratch: Path) -> dict[str, str]:
        for name in (call.builds, "packages"):
            (self._machine.caches / name).mkdir(parents=True, exist_ok=True)
        caches = self._packages if call.installs else scratch / "cache"
        places = self.places(call.part, "packages/builds" if call.installs else call.builds)
        return environment_for(places, caches, self._machine.allowance.variables, call.network)

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="outrider-", ignore_cleanup_errors=True) as name:
            Path(name, "t").mkdir()  # short, as tests put sockets there
            yield Path(name).resolve()

    def _by_id(self, cases: Iterable[Case], part: Part, scratch: Path) -> dict[str, Case]:
        """Each begins with its project's folder. Tests that share a name are numbered."""
        found, seen = {}, Counter[str]()
        for case in cases:
            name = self._portable(case.id, scratch)
            if not part.is_about(name):
                name = f"{part.folder}/{name}"
            seen[name] += 1
            if seen[name] > 1:
                name += f" [{seen[name]}]"
            message = self._cleaner.text(self._portable(without_colour(case.message), scratch))
            if len(message) > _MESSAGE_KEPT:
                message = f"{message[: _MESSAGE_KEPT // 2]}\n…\n{message[-_MESSAGE_KEPT // 2 :]}"
            found[name] = Case(name, case.outcome, message, case.seconds)
        return found

    def _portable(self, text: str, scratch: Path) -> str:
        """The same in every worktree."""
        text = text.replace(f"{self._worktree}/", "").replace(str(self._worktree), ".")
        return well_formed(text.replace(str(scratch), "$TMPDIR"))
