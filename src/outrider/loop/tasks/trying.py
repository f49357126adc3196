"""Trying a project's tests before any work is paid for."""

from outrider.base.errors import UsageError
from outrider.base.progress import Say
from outrider.base.text import shorten
from outrider.discover.research import roster
from outrider.ecosystems.records import Commands
from outrider.loop.tasks.jobs import Result, Trial
from outrider.proof.refusal import listed
from outrider.researchers.table import RESEARCHERS
from outrider.workbench.bench import Workbench
from outrider.workbench.suite import NoBaseline, Suite


def trial(bench: Workbench, job: Trial, say: Say) -> Result:
    roster(job.sources, bench.settings, RESEARCHERS)
    require_tests(job.commands)
    try_the_tests(bench, job.head, job.commands, say)
    return Result()


def require_tests(commands: Commands) -> None:
    if not commands.test:
        raise UsageError(
            "No test command was detected: set `test` under [loop] in .outrider/config.toml, and `outrider trust` it."
        )


def try_the_tests(bench: Workbench, head: str, commands: Commands, say: Say) -> None:
    cure = "correct `setup` or `test` under [loop] in the config"
    if bench.objects.read(head, ".gitmodules").strip():
        say("Submodules are empty in the loop's worktrees, so tests that need them guard nothing.")
    say(f"Trying `{commands.test}`.")
    try:
        with Suite(bench, commands, "start", head) as suite:
            baseline = suite.baseline(head)
    except NoBaseline as error:
        raise UsageError(f"{_abridged(str(error))} Mend that, or {cure}.") from None
    if baseline.status and not baseline.having("passed", "failed"):
        problem = f"`{commands.test}` ends with status {baseline.status} and names no test that ran"
        if not bench.settings.loop.test:
            raise UsageError(f"{problem} ({_abridged(baseline.output)}): {cure}. {baseline.withheld}".strip())
        say(f"{problem}, so only a change that makes it pass can merge.")
    elif not baseline.cases:
        say(f"`{commands.test}` gives no report of its tests, so only its exit status is compared.")
    elif red := baseline.having("failed", "broken"):
        say(f"These fail already, which blocks nothing: {listed(red)}.")
    if baseline.withheld:
        say(baseline.withheld)


def _abridged(text: str) -> str:
    first, *rest = text.strip().split("\n")
    return " ".join(shorten(line, 300) for line in (first, *rest[-5:]))
