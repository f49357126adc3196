"""The task that runs the cycle of `discover` on the sandbox's head."""

from msgspec.structs import replace

from outrider.discover.cycle import Cycle
from outrider.discover.order import Order, names_in
from outrider.discover.wire import discovery_json
from outrider.loop.crew import Crew
from outrider.loop.scripts import with_the_users_scripts
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Halt, Research, Result
from outrider.loop.tasks.validating import failures
from outrider.researchers.table import RESEARCHERS


def research(site: Site, crew: Crew, job: Research) -> Result:
    sources = names_in(",".join(job.sources or site.settings.discover.research_sources))
    checks = (
        failures(site, job)
        if not job.is_survey and (not sources or any(RESEARCHERS.of(name).reads_checks for name in sources))
        else ()
    )
    found = None
    with site.view(job.head) as root, crew.panel(root) as panel:
        order = Order(job.prompt, root, job.sources, job.most, job.internet, job.since, unattended=not job.is_survey)
        order = order._replace(visit=job.visit, reach=job.reach, checks=checks, file=job.will_be_filed)
        cycle = Cycle(order, RESEARCHERS, with_the_users_scripts(site.settings, site.checkout, root))
        if panel.agents or job.is_survey:
            cycle.index()
            found = cycle.run(lambda step: None, panel)
    halt = crew.halt_after(panel) if crew.roster.in_use or not job.is_survey or site.halt.is_set() else None
    # A survey that ran out of tokens still shows what it has.
    if not found or (halt and not (job.is_survey and halt.status == "token_cap")):
        return Result(verdict="halted", halt=halt)
    for warning in found.warnings:
        site.say(warning)
    counters = discovery_json(replace(found, proposals=()), explain=False)
    del counters["proposals"], counters["filed"]
    reasons = "; ".join(
        f"{name}: {report.reason}" for name, report in found.researchers.items() if report.status == "failed"
    )
    halt = Halt("researchers_failed", f"every researcher failed ({reasons})") if found.all_failed and not halt else halt
    return Result(halt=halt, cycle=cycle.round, counters=counters, proposals=found.proposals, undecided=found.undecided)
