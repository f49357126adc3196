"""The task that runs the cycle of `discover` on the sandbox's head."""

from msgspec.structs import replace

from outrider.base.progress import Say
from outrider.discover.cycle import Cycle
from outrider.discover.ground import Ground
from outrider.discover.order import Order
from outrider.discover.wire import discovery_json
from outrider.loop.crew import Crew
from outrider.loop.scripts import with_the_users_scripts
from outrider.loop.statuses import Halt, Status
from outrider.loop.tasks.jobs import Research, Result
from outrider.researchers.table import RESEARCHERS
from outrider.workbench.bench import Workbench
from outrider.workbench.validation.records import Checked


def research(bench: Workbench, crew: Crew, job: Research, checks: tuple[Checked, ...], say: Say) -> Result:
    """`checks` are those of the project that fail."""
    found = None
    with bench.view(job.head) as root, crew.panel(root) as panel:
        order = Order(job.prompt, root, job.sources, job.most, job.internet, job.since, unattended=not job.is_survey)
        order = order._replace(visit=job.visit, reach=job.reach, checks=checks, file=job.will_be_filed)
        if not job.is_survey:
            order = order._replace(ground=Ground(bench, job.commands, job.head))
        cycle = Cycle(order, RESEARCHERS, with_the_users_scripts(bench.settings, bench.checkout, root))
        if panel.agents or job.is_survey:
            cycle.index()
            found = cycle.run(lambda step: None, panel)
    halt = crew.halt_after(panel) if crew.roster.in_use or not job.is_survey or bench.halt.is_set() else None
    # A survey that ran out of its budget still shows what it has.
    if not found or (halt and not (job.is_survey and halt.status in (Status.TOKEN_CAP, Status.COST_CAP))):
        return Result.halted(halt)
    for warning in found.warnings:
        say(warning)
    counters = discovery_json(replace(found, proposals=()), explain=False)
    del counters["proposals"], counters["filed"]
    reasons = "; ".join(
        f"{name}: {report.reason}" for name, report in found.researchers.items() if report.status == "failed"
    )
    if found.all_failed and not halt:
        halt = Halt(Status.RESEARCHERS_FAILED, f"every researcher failed ({reasons})")
    return Result(halt=halt, cycle=cycle.round, counters=counters, proposals=found.proposals, undecided=found.undecided)
