"""Starting a run, or going on with one. All that is missing is said before any work is paid for."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from outrider.base.clock import timestamp
from outrider.base.errors import UsageError
from outrider.checks.records import Commands
from outrider.discover.cycle import Cycle
from outrider.discover.order import Order
from outrider.loop import filing
from outrider.loop import sandbox as sandboxes
from outrider.loop.crew import Crew
from outrider.loop.database import require_database
from outrider.loop.means import require_a_writer, require_all, require_identity
from outrider.loop.records import IN_FLEET, PAUSED, Options, Run, Sandbox
from outrider.loop.request import StartRequest
from outrider.loop.running import Loop
from outrider.loop.scripts import require_trusted_scripts
from outrider.loop.site import Site
from outrider.loop.stopping import Flags, alone
from outrider.loop.tasks.trying import require_tests, try_the_tests
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.choice import is_offline


def start(site: Site, options: Options) -> Run:
    with _in_charge(site) as flags:
        return _start(site, options, flags)


def resume(site: Site) -> Run | None:
    """None if the last run has come to its end."""
    with _in_charge(site) as flags:
        if options := StartRequest(site.repository).pending():
            return _start(site, options, flags)
        if not (runs := [run for each in site.sandboxes() for run in site.store.all(Run, each)]):
            raise UsageError("No loop has run here: start one with `outrider loop`.")
        sandbox = site.store.get(Sandbox, max(runs, key=lambda each: each.heartbeat).sandbox)
        if (last := site.store.last(Run, sandbox)) and last.status == IN_FLEET:
            raise UsageError("The last run here is a fleet's: its `outrider fleet loop` command goes on with it.")
        if sandbox.state != "open" or not (run := _unfinished(site, sandbox)):
            return None
        if is_offline(site.settings.tracker, run.options.internet):
            raise UsageError(
                "That run was started with --no-internet, but its tracker is on GitHub: to go on with its work, give "
                f"its `outrider {run.options.command}` command again without that flag."
            )
        if not run.options.internet:
            site.go_offline()
        site.refs.require_writable(f"refs/heads/{sandbox.branch}", sandbox.base)
        _require_the_means(site, run.options)
        return _go_on(site, run, flags)


def _unfinished(site: Site, sandbox: Sandbox) -> Run | None:
    """A later run stands in for an earlier one of its kind, but a `fix` in between does not end a loop."""
    runs = site.store.all(Run, sandbox)
    last_of_its_kind = {(run.options.command, run.issue): run.key for run in runs}.values()
    is_open = ("running", "crashed", *PAUSED)
    return next((run for run in runs[::-1] if run.key in last_of_its_kind and run.status in is_open), None)


@contextmanager
def _in_charge(site: Site) -> Iterator[Flags]:
    flags = Flags(site.repository)
    with alone(site.repository), flags.watching(site.halt, site.say):
        flags.report_old(site.say)
        site.refs.unlock()
        try:
            yield flags
        finally:
            flags.lower()
            StartRequest(site.repository).forget()


def _start(site: Site, options: Options, flags: Flags) -> Run:
    if not options.internet:
        site.go_offline()
    request = StartRequest(site.repository)
    request.keep(options)
    site.tracker.refresh()
    report = filing.report_of(site, options.prompt) if options.command == "fix" else None
    if options.command == "loop":
        order = Order(
            options.prompt, site.checkout, options.sources, options.most, since=options.since, internet=options.internet
        )
        Cycle(order, RESEARCHERS, site.settings)  # a bad order is refused now
    sandbox = _sandbox_for(site, options)
    site.refs.require_writable(f"refs/heads/{sandbox.branch}", sandbox.base)
    require_trusted_scripts(site, sandbox)
    _require_the_means(site, options)
    last = site.store.last(Run, sandbox)
    if (
        last
        and last.status == "running"
        and (last.options.command, last.options.prompt) == (options.command, options.prompt)
    ):
        request.forget()
        return _go_on(site, site.store.update(last, options=options), flags)
    key, commands = uuid.uuid4().hex[:12], sandboxes.commands_of(site, sandbox)
    require_tests(commands)
    issue = filing.file_report(site, report, options.kind) if report else None
    try_the_tests(site, sandbox.head, commands)
    (crew := Crew(site, key, options.budget_tokens)).require_an_answer()
    sandbox = sandboxes.establish(site, sandbox)
    if issue and issue.setback:
        site.tracker.reopen(issue.number)
    for each in site.store.all(Run):
        if each.status == "running":
            site.store.update(each, status="crashed")
    now, number = timestamp(), issue.number if issue else 0
    run = Run(
        key=key, sandbox=sandbox.key, options=options, commands=commands, started_at=now, heartbeat=now, issue=number
    )
    site.store.put(run)
    request.forget()
    site.say(f"Working on {sandbox.branch}, off {sandbox.base}. The tests are `{commands.test}`.")
    if lag := sandboxes.behind(site, sandbox.base, sandbox.head):
        site.say(f"That branch lacks {lag} newer commits of {sandbox.base}; another --sandbox-slug starts from those.")
    return Loop(site, crew, run, flags).run()


def _go_on(site: Site, run: Run, flags: Flags) -> Run:
    sandbox = site.store.update(site.store.get(Sandbox, run.sandbox), used_at=timestamp())
    site.say(f"Going on with the run of {run.started_at[:16].replace('T', ' ')} UTC on {sandbox.branch}.")
    configured = site.settings.loop  # the operator may have mended them meanwhile
    commands = Commands(
        run.commands.setup if configured.setup is None else configured.setup, configured.test or run.commands.test
    )
    crashes = run.crashes + (run.status == "running")
    run = site.store.update(run, status="running", detail="", crashes=crashes, commands=commands)
    site.store.make_last(run)
    return Loop(site, Crew(site, run.key, run.options.budget_tokens), run, flags).run()


def _sandbox_for(site: Site, options: Options) -> Sandbox:
    slug = options.slug
    if options.command == "run":
        sandbox = sandboxes.current(site)
        return replace(sandbox, head=sandboxes.head_of(site, sandbox), used_at=timestamp())
    if options.command == "fix" and not slug:
        slug = sandboxes.slug_for_a_fix(site, options.base)
    return sandboxes.chosen(site, slug or sandboxes.slug_for(options.prompt), options.base, options.internet)


def _require_the_means(site: Site, options: Options) -> None:
    needs = (
        partial(require_a_writer, site.settings, site.checkout, site.say),
        partial(require_identity, site.checkout),
    )
    require_all([*needs, partial(site.confine, options.unconfined), require_database])
