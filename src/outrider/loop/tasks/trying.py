"""Trying a project's tests before any work is paid for."""

from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.checks.records import Commands
from outrider.discover.research import roster
from outrider.loop.gate import NoBaseline, lab_for, listed
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Result, Trial
from outrider.researchers.table import RESEARCHERS


def trial(site: Site, job: Trial) -> Result:
    roster(job.sources, site.settings, RESEARCHERS)
    require_tests(job.commands)
    try_the_tests(site, job.head, job.commands)
    return Result()


def require_tests(commands: Commands) -> None:
    if not commands.test:
        raise UsageError(
            "No test command was detected: set `test` under [loop] in .outrider/config.toml, and `outrider trust` it."
        )


def try_the_tests(site: Site, head: str, commands: Commands) -> None:
    cure = "correct `setup` or `test` under [loop] in the config"
    if site.objects.read(head, ".gitmodules").strip():
        site.say("Submodules are empty in the loop's worktrees, so tests that need them guard nothing.")
    site.say(f"Trying `{commands.test}`.")
    try:
        with lab_for(site, commands, "start", head) as lab:
            baseline = lab.baseline(head)
    except NoBaseline as error:
        raise UsageError(f"{_abridged(str(error))} Mend that, or {cure}.") from None
    if baseline.status and not baseline.having("passed", "failed"):
        problem = f"`{commands.test}` ends with status {baseline.status} and names no test that ran"
        if not site.settings.loop.test:
            raise UsageError(f"{problem} ({_abridged(baseline.output)}): {cure}. {baseline.withheld}".strip())
        site.say(f"{problem}, so only a change that makes it pass can merge.")
    elif not baseline.cases:
        site.say(f"`{commands.test}` gives no report of its tests, so only its exit status is compared.")
    elif red := baseline.having("failed", "broken"):
        site.say(f"These fail already, which blocks nothing: {listed(red)}.")
    if baseline.withheld:
        site.say(baseline.withheld)


def _abridged(text: str) -> str:
    first, *rest = text.strip().split("\n")
    return " ".join(shorten(line, 300) for line in (first, *rest[-5:]))
