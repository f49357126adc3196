"""Trying a project's tests before any work is paid for, and finding the commands with which they run."""

import re
from collections.abc import Callable
from contextlib import suppress

from outrider.base.config.included import INCLUDE_FILE
from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.base.wording import series
from outrider.discover.research import roster
from outrider.ecosystems.detecting import Ways, likeliest
from outrider.ecosystems.records import Commands, Part, SuiteRun
from outrider.loop.tasks.jobs import Result, Trial
from outrider.proof.refusal import listed
from outrider.researchers.table import RESEARCHERS
from outrider.workbench.bench import Workbench
from outrider.workbench.lending import ignored_files_named_in
from outrider.workbench.setting_up import Failure
from outrider.workbench.suite import NoBaseline, Suite

Propose = Callable[[str], Commands | None]  # given why the detected ones fail, if there are any

_NOT_DETECTED = (
    "No test command was detected: set `test` under [loop] in .outrider/config.toml, and `outrider trust` it."
)
_SAYS_NOTHING = re.compile(r"[\W_]*|\s+at .*")  # a rule, a bracket or a frame of a stack
_MEND_IT = "Mend that, or correct `setup` or `test` under [loop] in the config."


def trial(bench: Workbench, job: Trial) -> Result:
    roster(job.sources, bench.settings, RESEARCHERS)
    try_the_tests(bench, job.head, job.commands_at or job.head)
    return Result()


def try_the_tests(bench: Workbench, head: str, commands_at: str, propose: Propose = lambda why: None) -> Commands:
    """Gives the commands that work, and says what they can't show."""
    try:
        commands = working_commands(bench, head, commands_at)
    except NoBaseline as error:
        lacking = _likely_lacking(bench, error.failure)
        if (
            lacking
            or bench.settings.loop.test
            or not (proposed := propose(f"Set-up: {error.failure.part.setup}\n{error}"))
        ):
            cure = lacking or error.failure.withheld or _MEND_IT
            raise UsageError(
                f"The tests can't be run at {head[:12]}, since {_abridged(error.failure.why)} {cure}"
            ) from None
        bench.detector.learn(commands_at, commands := proposed)
    if not commands.test:
        if not (proposed := propose("")):
            raise UsageError(_NOT_DETECTED)
        bench.detector.learn(commands_at, commands := proposed)
    with Suite(bench, commands, head) as suite:
        baseline = suite.baseline(head)
    if baseline.cases is None:
        bench.say(f"`{commands.test}` gives no report of its tests, so only its exit status is compared.")
    elif red := baseline.having("failed", "broken"):
        bench.say(f"These fail already, which blocks nothing: {listed(red)}.")
    if baseline.withheld:
        bench.say(baseline.withheld)
    return commands


def working_commands(bench: Workbench, head: str, commands_at: str) -> Commands:
    """Each project's ways are tried in turn. One that has none that works is left out, if there is another."""
    if learned := bench.detector.learned_for(commands_at):
        with suppress(NoBaseline):
            # A way that lacks something may have been chosen for a passing reason, such as no network.
            lacks_something = _tried(bench, head, learned).having("broken") or learned.untested
            if not lacks_something or not any(part.ecosystem for part in learned.parts):
                return learned
    left, untested = list(bench.detector.ways_at(commands_at)), list[Part]()
    errors: dict[str, NoBaseline] = {}  # the first of each project
    while left:
        try:
            _tried(bench, head, commands := likeliest(left, untested))
        except NoBaseline as error:
            part = error.failure.part
            first_error, place = errors.setdefault(part.title, error), _place_of(part, left)
            if others := left[place][1:]:
                bench.say_once(f"That does not work, since {_abridged(error.failure.why, lines=3)}")
                left[place] = others
                continue
            untested.append(left.pop(place)[0])
            if not (part.ecosystem and part.test and any(ways[0].test for ways in left)):
                raise (next(iter(errors.values())) if part.test else first_error) from None
            continue
        for part in untested:
            why = _abridged(errors[part.title].failure.why)
            bench.say_once(f"No change to the code of {part.title} can merge, as its tests can't be run: {why}")
        bench.detector.learn(commands_at, commands)
        return commands
    return Commands()


def _tried(bench: Workbench, head: str, commands: Commands) -> SuiteRun:
    bench.say_once(f"Trying `{commands.test}`.")
    with Suite(bench, commands, head) as suite:
        return suite.baseline(head)


def _place_of(part: Part, projects: list[Ways]) -> int:
    return [ways[0].title for ways in projects].index(part.title)


def _likely_lacking(bench: Workbench, failure: Failure) -> str:
    """The ignored files of the checkout that the error names, and how to bring them in."""
    if not (names := ignored_files_named_in(failure.why, bench.checkout, bench.machine.included)[:5]):
        return ""
    return (
        f"A worktree lacks {series(names)}, which git ignores: if the tests need that, name it in {INCLUDE_FILE}, "
        "and run `outrider trust`."
    )


def _abridged(text: str, lines: int = 6) -> str:
    first, *rest = (line for line in text.split("\n") if not _SAYS_NOTHING.fullmatch(line))
    return " ".join(shorten(line, 300) for line in (first, *rest[-lines:]))
