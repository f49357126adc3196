"""The validation sweep on the sandbox's head, confined. What fails there is evidence for `dogfooding`."""

import shlex
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from outrider.checks.diagnosis import diagnostics, own_names, status_of
from outrider.checks.modules import Module, modules_in
from outrider.checks.records import Checked, Commands
from outrider.checks.sweep import FEWEST_SLOTS
from outrider.loop.gate import NoBaseline, lab_for
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Research

_MOST_MODULES, _MOST_NAMED = 20, 20


def failures(site: Site, job: Research) -> tuple[Checked, ...]:
    """The root's come from the gate's own run, and a module is checked again only when its files have changed."""
    objects, known = site.objects, site.known_checks
    found = modules_in(objects.paths(job.head), lambda path: objects.read(job.head, path), site.checkout)
    inner = [module for module in found if module.folder and module.commands.test][:_MOST_MODULES]
    wanted = {(objects.word("rev-parse", f"{job.head}:{module.folder}"), module.commands): module for module in inner}
    with ThreadPoolExecutor(FEWEST_SLOTS) as pool:
        started = {
            key: pool.submit(_check, site, job.head, module, f"validate-{at}")
            for at, (key, module) in enumerate(wanted.items())
            if key not in known
        }
    site.known_checks = {key: started[key].result() if key in started else known[key] for key in wanted}
    return (*_of_the_root(site, job), *(check for check in site.known_checks.values() if check.status == "fail"))


def _of_the_root(site: Site, job: Research) -> Iterator[Checked]:
    try:
        with lab_for(site, job.commands, "validate", job.head) as lab:
            run = lab.baseline(job.head)
    except NoBaseline:  # the drain reports that
        return
    lines = tuple(run.having("failed")[:_MOST_NAMED]) or diagnostics(run.output.split("\n"))
    yield Checked(job.commands.test, ".", 0, "fail" if run.status else "pass", lines * bool(run.status))


def _check(site: Site, head: str, module: Module, name: str) -> Checked:
    began, (setup, test) = time.monotonic(), _within(module)
    with site.worktrees.temporary(name, head) as worktree:
        runner = site.runner(worktree)
        if runner.set_up(setup):
            return Checked(module.commands.test, module.folder, 0, "dependency-missing")
        ran = runner.check(test)
        lines = ran.output.split("\n")
        status = status_of(ran.status, lines, own_names(worktree.folder / module.folder))
    status = "timeout" if ran.fault and status != "dependency-missing" else status
    return Checked(module.commands.test, module.folder, round(time.monotonic() - began, 2), status, diagnostics(lines))


def _within(module: Module) -> tuple[str, str]:
    commands: Commands = module.commands
    enter = f"cd ./{shlex.quote(module.folder)} && "
    return commands.setup and enter + commands.setup, enter + commands.test
