"""What Outrider asks of an ecosystem. Everything has a default, so one states only what it has."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from outrider.base.text import decode
from outrider.ecosystems.hunting import (
    UNORDERABLE,
    Examples,
    Explorer,
    Release,
    Reordering,
    TypeChecker,
    Unsupported,
    Upgrade,
)
from outrider.ecosystems.lock_facts import LockReader
from outrider.ecosystems.lone_calls import words_of_lone_call
from outrider.ecosystems.records import Case, Part, Selection

if TYPE_CHECKING:
    from outrider.ecosystems.practice import Practice
    from outrider.ecosystems.standards import Tool

Read = Callable[[str], str]  # a path's text; "" if there is no such file
GuardedParts = Callable[[str], dict[str, Any]]  # from a file's text, by name

_NONE: Mapping[str, Any] = MappingProxyType({})


def reader_of(folder: Path) -> Read:
    def read(path: str) -> str:
        file = folder / path
        return decode(file.read_bytes()) if file.is_file() else ""

    return read


class Project(NamedTuple):
    """A repository, or one module of it."""

    paths: Collection[str]  # from its folder
    read: Read
    checkout: Path  # the same folder in the user's checkout
    above: tuple[Read, ...] = ()  # for a module, the folders that hold it


class Detected(NamedTuple):
    part: Part
    tools: tuple[str, ...] = ()  # its set-up also serves a configured test command that names one of these
    installs: tuple[str, ...] = ()  # set-up leaves one of these in the project or above it
    is_last_resort: bool = False  # the project has no manifest of this ecosystem
    is_guess: bool = False  # only the names of files point to this test command
    is_tested_from_above: bool = False  # as a member of a workspace is
    needs_own_set_up: bool = False  # its test command does not work on what the user has installed
    otherwise: tuple[Part, ...] = ()  # tried in turn if the tests can't be run that way


class Places(NamedTuple):
    worktree: Path
    checkout: Path  # the user's
    packages: Path  # set-up writes it, and tests read it
    builds: Path  # a build cache that this command may write
    parts: tuple[Part, ...] = ()  # all projects, with the one that this command is for first

    def in_the_worktree(self, listed: str) -> list[Path]:
        """The folders of a variable such as PYTHONPATH, with the worktree's in place of the checkout's."""
        return [self._counterpart(Path(folder)) for folder in listed.split(":") if folder]

    def _counterpart(self, path: Path) -> Path:
        if not path.is_relative_to(self.checkout):
            return path
        counterpart = self.worktree / path.relative_to(self.checkout)
        return counterpart if counterpart.exists() else path


class Site(NamedTuple):
    """A project in a worktree."""

    project: Project
    part: Part
    places: Places

    @property
    def folder(self) -> Path:
        return self.places.worktree / self.part.folder

    @property
    def supplies(self) -> Path:
        """For Outrider's own tools. No test is led there."""
        return self.places.packages / "supplies"


class TestCall(NamedTuple):
    """A test command that is about to be run."""

    command: str
    environment: Mapping[str, str]
    project: Project  # as the worktree has it
    folder: Path  # where it is run
    scratch: Path  # an empty folder that the runner may write to
    junit_file: Path  # whatever is written there is read
    only: Selection  # it has only this ecosystem's test files, from `folder`; they all exist


class Reporting(NamedTuple):
    """The same call, made to report each test."""

    command: str
    variables: Mapping[str, str] = _NONE
    cases: Callable[[list[str]], Iterable[Case]] = lambda printed_lines: ()
    is_partial: bool = False  # it leaves out tests that are not selected


class Ecosystem:
    """Patterns for files are regular expressions for the end of a path, in lower case. With `^`, for all of it."""

    manifests: tuple[str, ...] = ()  # a folder with one of these is a module
    other_marks: tuple[str, ...] = ()  # a folder with one of these may be a project too
    code_files = ""  # its tests are in these
    build_files = ""  # set-up reads or runs them, so a change to one gets the network only after its review
    lock_files: Mapping[str, LockReader] = _NONE
    completed_by_relock = ""  # it may also make or change these, and the tests don't run without that

    # No change may touch these.
    test_configuration = ""
    lint_configuration = ""
    guarded_parts: Mapping[str, GuardedParts] = _NONE  # of files that also hold other things, by lower-case `fnmatch`
    # Nor may it gain text that matches these.
    asks_if_tested = ""
    runner_plug_in = ""
    reads_code = ""  # in a test; it has one group
    set_up_by_tests = ""  # the start of what a test file may assign to outside its functions, though it is imported

    languages: tuple[str, ...] = ()  # as the index calls them
    inline_test = ""  # how a top-level test begins in a file that also has code

    # By language: a statement that fails unless ARMED is 0, and says FIRST and SECOND as one word.
    traps: Mapping[str, str] = _NONE
    # By language: how a test usually fails if the numbers ONE and OTHER differ. CONTEXT is its first parameter.
    failures: Mapping[str, str] = _NONE
    runner_call = ""  # in a command that starts its runner
    coverage_floor = ""  # in a command or a setting by which a run fails though all tests pass
    stand_ins: tuple[str, ...] = ()  # how a test replaces code; the group is the name or the module that it replaces

    # As in .gitignore. Neither is part of a change.
    installed: tuple[str, ...] = ()  # stays in a worktree from one tree to the next
    litter: tuple[str, ...] = ()
    built: tuple[
        str, ...
    ] = ()  # folders beside a manifest that are kept, as their tool sees itself what is out of date

    # Variables, each with the folder of Outrider's that it names.
    caches: Mapping[str, str] = _NONE  # tests get empty ones
    stores: Mapping[str, str] = _NONE  # tests read their packages from these
    withheld_variables = ""  # they would lead to the user's own environment or build

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    def detect(self, project: Project) -> Detected | None:
        return None

    def other_checks(self, project: Project) -> list[Part]:
        """For `validate`, where a module has no tests."""
        return []

    def missing_runner(self, command: str, checkout: Path) -> str:
        """What a set-up command, or a test command with none, needs beside its program, and the user lacks."""
        return ""

    def borrowed(self, part: Part, checkout: Path) -> list[Path]:
        """What a borrowed part uses of the user's: it is readable, and if one of these changes, so may the results."""
        return []

    def copied(self, part: Part, checkout: Path) -> list[Path]:
        """The user's files of which a borrowed part gets copies."""
        return []

    def borrow(self, part: Part, places: Places) -> None:
        """Before set-up: makes what the user has installed serve the worktree. It runs none of the project's code."""

    def check_of_origin(self, part: Part, places: Places) -> str:
        """A command that fails, and says why, if the tests would get the project's code from outside the worktree."""
        return ""

    def without_new_tests(self, path: str, old: str, new: str) -> str:
        """A build file's new text, less the lines by which it only makes new tests known."""
        return new

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        """For set-up and tests."""
        return {}

    def offline_variables(self, packages: Path) -> dict[str, str]:
        """For set-up that has no network, and can only read `packages`."""
        return {}

    def ask_for_report(self, call: TestCall) -> Reporting:
        """It is asked about every command, and leaves alone one that does not run its runner."""
        return Reporting(call.command)

    def only_runs_tests(self, command: str, project: Project) -> bool:
        """Whether this is one call of its runner, with no linter or second runner behind it."""
        return bool(self.runner_call and words_of_lone_call(command) and re.search(self.runner_call, command))

    def as_plain_output(self, line: str) -> str | None:
        """What the runner would have printed in this line's place, had it not been asked for a report."""
        return None

    def is_a_whole_program(self, test: str) -> bool:
        """Whether this id may stand for many tests, so that a new one gets no id of its own."""
        return False

    def never_started(self, failure: str) -> bool:
        """Whether a test with this message failed before its first line."""
        return False

    def file_lacking_a_name(self, failure: str) -> str:
        """If a test with this message failed on a missing name: the file that used the name."""
        return ""

    def standards(self, practice: "Practice") -> Iterable["Tool"]:
        """The linters, formatters and type checkers that the project has configured."""
        return ()

    def explorer(self, site: Site) -> Explorer | None:
        return None

    def type_checker(self, site: Site) -> TypeChecker | None:
        return None

    # Each of these four gives None if the project has nothing of the kind.

    def release(self, site: Site) -> Release | None:
        raise Unsupported("its kind of package is not supported")

    def upgrade(self, site: Site) -> Upgrade | None:
        raise Unsupported("its package manager is not supported")

    def examples(self, site: Site) -> Examples | None:
        raise Unsupported("examples in its language are not supported")

    def reordering(self, site: Site) -> Reordering | None:
        raise Unsupported(UNORDERABLE)

    def file_of_test(self, test: str, project: Project) -> str:
        """For an id from the project's folder; "" if it can't be told."""
        place = test.partition("::")[0].removeprefix("./")
        return place if place in project.paths else ""
