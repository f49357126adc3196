"""A repository's commands, and what came of running its tests."""

import shlex
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

# broken: a file or package that could not be loaded or built, so that its tests are unknown.
Outcome = Literal["passed", "failed", "skipped", "broken"]


class Part(Struct, frozen=True):
    """The shell commands of one project in a repository. They are run in its folder, in a worktree."""

    setup: str = ""  # it has the network, and is run again when a manifest or lock file changes
    test: str = ""
    rebuild: str = ""  # if set-up builds the project's code: does that again, offline, when a file that it read changes
    relock: str = ""  # brings the lock file in line with a changed manifest, and upgrades nothing else
    is_borrowed: bool = False  # it works on the packages that the user has installed
    folder: str = ""
    ecosystem: str = ""  # its name; "" if the commands are configured
    inputs: tuple[str, ...] = ()  # files that say what set-up installs, though their names don't show it

    @property
    def title(self) -> str:
        return f"{self.folder or '.'} ({self.ecosystem})"

    def is_about(self, path: str) -> bool:
        return not self.folder or path.startswith(f"{self.folder}/")

    def from_the_root(self, command: str) -> str:
        return f"(cd {shlex.quote(self.folder)} && {command})" if self.folder and command else command


class Commands(Struct, frozen=True):
    """Of a whole repository. `setup` and `test` are as one would type them at its root."""

    setup: str = ""
    test: str = ""
    parts: tuple[Part, ...] = ()
    untested: tuple[Part, ...] = ()  # the projects whose tests can't be run here

    @classmethod
    def of(cls, parts: Iterable[Part], untested: Iterable[Part] = ()) -> "Commands":
        kept = tuple(parts)
        setup = " && ".join(part.from_the_root(part.setup) for part in kept if part.setup)
        test = " && ".join(part.from_the_root(part.test) for part in kept if part.test)
        return cls(setup, test, kept, tuple(untested))

    @property
    def projects(self) -> tuple[Part, ...]:
        """Two plain commands are one project, whose set-up may build anything."""
        return self.parts or (Part(self.setup, self.test, rebuild=self.setup),)


class Selection(Struct, frozen=True):
    """Some of the tests. A runner may run more than these, and never fewer. Without files it means all."""

    files: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # of tests in those files, as they are written there; without any, all in them


class Case(Struct, frozen=True):
    id: str  # PLACE::NAME, or only the place if that is broken
    outcome: Outcome
    message: str = ""
    seconds: float = 0


class SuiteRun(Struct, frozen=True):
    status: int
    output: str  # its end
    cases: dict[str, Case] | None = None  # None if the runner gave no report
    fault: str = ""  # why it has no result at all
    touched: tuple[str, ...] = ()  # tracked files that it changed
    withheld: str = ""  # if it failed: what confinement kept from it that is the likely cause
    is_partial: bool = False  # it was of a selection
    seconds: float = 0
    litter: tuple[str, ...] = ()  # files that a whole run leaves, and git neither tracks nor ignores

    @property
    def has_loaded_nothing(self) -> bool:
        """A project with no test yet has a report with no case."""
        return bool(self.status) and self.cases != {} and not self.having("passed", "failed")

    def having(self, *outcomes: Outcome) -> list[str]:
        return [case.id for case in (self.cases or {}).values() if case.outcome in outcomes]

    def outcome(self, test: str) -> Outcome | None:
        return self.cases[test].outcome if self.cases and test in self.cases else None

    def messages(self, tests: list[str]) -> str:
        """What the runner said of these, or else the end of its output."""
        cases = [self.cases[test] for test in tests[:5] if self.cases and test in self.cases]
        return "\n\n".join(f"{case.id}\n{case.message}" for case in cases if case.message) or self.output
