"""A project's commands, and what came of running its tests."""

from typing import Literal

from msgspec import Struct

# broken: a file or package that could not be loaded or built, so that its tests are unknown.
Outcome = Literal["passed", "failed", "skipped", "broken"]


class Commands(Struct, frozen=True):
    """Shell commands, run at the root of a worktree."""

    setup: str = ""
    test: str = ""


class Case(Struct, frozen=True):
    id: str  # PLACE::NAME, or only the place if that is broken
    outcome: Outcome
    message: str = ""


class SuiteRun(Struct, frozen=True):
    status: int
    output: str  # its end
    cases: dict[str, Case] | None = None  # None if the runner gave no report
    fault: str = ""  # why it has no result at all
    touched: tuple[str, ...] = ()  # tracked files that it changed
    withheld: str = ""  # if it failed: what confinement kept from it that is the likely cause

    def having(self, *outcomes: Outcome) -> list[str]:
        return [case.id for case in (self.cases or {}).values() if case.outcome in outcomes]

    def outcome(self, test: str) -> Outcome | None:
        return self.cases[test].outcome if self.cases and test in self.cases else None

    def messages(self, tests: list[str]) -> str:
        """What the runner said of these, or else the end of its output."""
        cases = [self.cases[test] for test in tests[:5] if self.cases and test in self.cases]
        return "\n\n".join(f"{case.id}\n{case.message}" for case in cases if case.message) or self.output
