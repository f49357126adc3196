"""The first half of a proof: a test that fails, or a gap check that holds, before the change."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from outrider.base.text import decode
from outrider.checks.comparing import bare_name, newly_failing
from outrider.checks.records import SuiteRun
from outrider.index.disk_files import Files
from outrider.index.gaps import checked
from outrider.index.languages import language_of
from outrider.index.roles import role
from outrider.loop import testcode
from outrider.loop.crew import Crew
from outrider.loop.gate import Refusal, listed
from outrider.loop.inspection import File
from outrider.loop.records import Kind, Progress
from outrider.loop.site import Site
from outrider.loop.tasks.defining import supply_gap_checks
from outrider.loop.tasks.jobs import Attempt, Result

_SYNTAX_WORDS = re.compile(
    r"SyntaxError|IndentationError|TabError|syntax error|[Pp]ars(e|ing) (error|fail)|Transform failed|invalid JS syntax"
    r"|[Uu]nexpected (token|end|closing)|expected .*, found|unclosed delimiter|mismatched closing|missing ','"
)


def proof_at_hand(site: Site, crew: Crew, job: Attempt, progress: Progress, baseline: SuiteRun) -> Result | None:
    """Where no test need be written."""
    if progress.kind == "gap":
        return open_gap(site, crew, job, progress)
    return _named_failures(job.title, progress, baseline)


def _named_failures(title: str, progress: Progress, baseline: SuiteRun) -> Result | None:
    """Only the title counts, since output that is pasted into the body has unrelated failures."""
    named = [test for test in baseline.having("failed") if testcode.is_named(title, bare_name(test))]
    if not named:
        return None
    frozen = replace(progress, frozen=progress.base, draft="", tests=tuple(named), failure=baseline.messages(named))
    return Result(phase="implement", progress=frozen, reason=f"The issue names tests that fail: {listed(named)}.")


def open_gap(site: Site, crew: Crew, job: Attempt, progress: Progress) -> Result | None:
    """None if no gap check can be had."""
    with site.view(progress.base) as root:
        checks = tuple(gap_check for gap_check in progress.gap_checks if not checked(gap_check, Files(root)).reason)
        if progress.gap_checks and not checks:
            return Result(verdict="abandoned", reason="Its gap is closed already.", progress=progress)
        if not checks:
            with crew.panel(root) as panel:
                checks = supply_gap_checks(panel, root, job)
            if halt := not checks and crew.halt_after(panel):
                return Result(verdict="halted", halt=halt, progress=progress)
    opened = replace(progress, kind="gap", frozen=progress.base, draft="", gap_checks=checks, is_unchecked=False)
    return (
        Result(phase="implement", progress=opened, reason="No test can show it; its gap is open.") if checks else None
    )


def still_open(site: Site, commit: str, checks: Sequence[Any]) -> list[Any]:
    """Deleting a file closes a gap that was present in it, but not one that was absent from it."""
    with site.view(commit) as root:
        found = [(check, checked(check, Files(root))) for check in checks]
    return [each for each, why in found if not why.reason or (why.is_malformed and each.get("kind") != "present")]


def failing_tests(kind: Kind, files: list[File], before: SuiteRun, run: SuiteRun) -> tuple[list[str], str]:
    """The tests that fail through these files, and how. They are unknown if they can't be loaded, or have no ids."""
    if run.fault:
        raise Refusal(f"With this test, {run.fault}")
    faulty = [file.path for file in files if _gains_a_syntax_error(file)]
    failing = newly_failing(before, run)
    said = "\n".join([run.output, *(run.cases[each].message for each in failing if run.cases)])
    if faulty and (not run.cases or _SYNTAX_WORDS.search(said)):
        raise Refusal(f"A syntax error in {listed(faulty)} is no failing test.\n\n{run.messages(failing)}")
    if not before.cases and not run.cases:
        if not run.status:
            raise Refusal("The test command passes with this test, so it proves nothing: it must fail on this code.")
        return [], run.output
    broken = [each for each in failing if run.outcome(each) == "broken"]
    if broken or not run.cases:
        if kind == "defect" or not run.status:
            raise Refusal(f"The test must run and fail, but it could not be loaded.\n\n{run.messages(broken)}")
        return [], run.messages(broken)
    if tests := [each for each in failing if before.outcome(each) is None or _is_touched(each, files)]:
        if not (sound := [test for test in tests if not _never_ran(run, test, may_lack_a_name=kind != "defect")]):
            raise Refusal(f"The test must run and fail, but it uses a name that is missing.\n\n{run.messages(tests)}")
        return sound, run.messages(sound)
    new = [test for test in run.having("passed", "skipped") if before.outcome(test) is None]
    seen = f"These pass or are skipped: {listed(new)}." if new else "The test command ran no new test."
    raise Refusal(f"No test fails on the code as it is, so nothing is proved. {seen}")


def _never_ran(run: SuiteRun, test: str, may_lack_a_name: bool) -> bool:
    """By the end of pytest's message, which says where it was raised."""
    message = run.cases[test].message if run.cases else ""
    raised = re.search(r"^(\S+):\d+: (?:Import|ModuleNotFound|Name)Error\Z", message, re.MULTILINE)
    lacks_a_name = bool(raised and role(raised[1]) == "test")
    return bool(re.search(r"^E +fixture '\w+' not found", message, re.M)) or (lacks_a_name and not may_lack_a_name)


def _gains_a_syntax_error(file: File) -> bool:
    return testcode.has_syntax_error(file.path, file.new) and not testcode.has_syntax_error(file.path, file.old)


def _is_touched(test: str, files: list[File]) -> bool:
    """An old test that fails for some other reason may just be flaky. Data may belong to any test."""
    return any(not language_of(file.path) or bare_name(test) in decode(file.new_tests) for file in files)
