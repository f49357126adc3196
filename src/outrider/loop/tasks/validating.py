"""A round's validation sweep of the sandbox, confined. What fails there is evidence for researchers."""

import time
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from outrider.discover.order import names_in
from outrider.ecosystems.records import Commands, Part
from outrider.ecosystems.table import ecosystem_of
from outrider.loop.tasks.jobs import Research
from outrider.researchers.table import RESEARCHERS
from outrider.workbench.bench import Workbench
from outrider.workbench.suite import NoBaseline, Suite
from outrider.workbench.validation.diagnosis import diagnostics, own_names, status_of
from outrider.workbench.validation.modules import Module, modules_in
from outrider.workbench.validation.records import Checked
from outrider.workbench.validation.sweep import FEWEST_SLOTS

_MOST_MODULES, _MOST_NAMED = 20, 20


class Validator:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._known: dict[tuple[str, Part], Checked] = {}  # by a module's tree

    def checks_for(self, job: Research) -> tuple[Checked, ...]:
        """The root's, which is the gate's own run, and those of the modules that fail."""
        sources = names_in(",".join(job.sources or self._bench.settings.discover.research_sources))
        if job.is_survey or (sources and not any(RESEARCHERS.of(name).reads_checks for name in sources)):
            return ()
        failing = [check for check in self._of_the_modules(job.head) if check.status == "fail"]
        return (*self._of_the_root(job), *failing)

    def _of_the_modules(self, head: str) -> list[Checked]:
        """Each is checked again only when its files have changed."""
        objects, known = self._bench.objects, self._known
        found = modules_in(objects.paths(head), lambda path: objects.read(head, path), self._bench.checkout)
        inner = [module for module in found if module.folder and module.commands.test][:_MOST_MODULES]
        wanted = {(objects.id_of(f"{head}:{module.folder}"), module.commands): module for module in inner}
        with ThreadPoolExecutor(FEWEST_SLOTS) as pool:
            started = {
                key: pool.submit(self._check, head, module, f"validate-{number}")
                for number, (key, module) in enumerate(wanted.items())
                if key not in known
            }
        self._known = {key: started[key].result() if key in started else known[key] for key in wanted}
        return list(self._known.values())

    def _of_the_root(self, job: Research) -> list[Checked]:
        try:
            with Suite(self._bench, job.commands, job.head) as suite:
                run = suite.baseline(job.head)
        except NoBaseline:  # the drain reports that
            return []
        if not run.status:
            return [Checked(job.commands.test, ".", 0, "pass")]
        lines = tuple(run.having("failed")[:_MOST_NAMED]) or diagnostics(run.output.split("\n"))
        return [Checked(job.commands.test, ".", 0, "fail", lines)]

    def _check(self, head: str, module: Module, name: str) -> Checked:
        began, commands = time.monotonic(), replace(module.commands, folder=module.folder)
        with self._bench.worktrees.temporary(name, head) as worktree:
            runner = self._bench.runner(worktree, Commands.of([commands]))
            if commands.is_borrowed and (ecosystem := ecosystem_of(commands)):
                ecosystem.borrow(commands, runner.places(commands))
            if runner.set_up(commands, commands.setup):
                return Checked(commands.test, module.folder, 0, "dependency-missing")
            ran = runner.check(commands.test, commands)
            lines = ran.output.split("\n")
            status = status_of(ran.status, lines, own_names(worktree.folder / module.folder))
        if ran.fault and status != "dependency-missing":
            status = "timeout"
        return Checked(commands.test, module.folder, round(time.monotonic() - began, 2), status, diagnostics(lines))
