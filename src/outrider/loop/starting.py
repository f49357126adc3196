"""Starting a run, or going on with one. All that is missing is said before any work is paid for."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from outrider.agents.money import require_prices
from outrider.agents.roster import Roster
from outrider.base.clock import timestamp
from outrider.base.errors import OutriderError, UsageError
from outrider.base.repository import Repository
from outrider.base.wording import counted
from outrider.discover.cycle import Cycle
from outrider.discover.order import Order
from outrider.loop import filing
from outrider.loop.assembly import Parts
from outrider.loop.awake import kept_awake
from outrider.loop.catching_up import catch_up
from outrider.loop.checked_out import warn_of_edits
from outrider.loop.crew import Crew
from outrider.loop.database import require_database
from outrider.loop.notices.notifier import Notifier
from outrider.loop.preflight import require_a_writer, require_all, require_identity
from outrider.loop.records import Options, Run, Sandbox
from outrider.loop.request import StartRequest
from outrider.loop.running import Loop
from outrider.loop.sandbox import slug_for
from outrider.loop.scripts import require_trusted_scripts
from outrider.loop.statuses import PAUSED, SandboxState, Status
from outrider.loop.stopping import Flags, alone
from outrider.loop.store import Store
from outrider.loop.tasks.proposing import proposed_commands
from outrider.loop.tasks.trying import try_the_tests
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.choice import is_offline
from outrider.tracker.records import Draft, Issue


class Unanswered(OutriderError):
    """The issue to fix still waits for an answer, so no run begins."""

    def __init__(self, issue: Issue) -> None:
        super().__init__(f"Issue {issue.number} waits for your answer, so nothing was started.")
        self.issue = issue


def start(parts: Parts, options: Options, notifier: Notifier) -> Run:
    with _in_charge(parts) as flags:
        return _start(parts, options, flags, notifier)


def resume(parts: Parts, notifier: Notifier) -> Run | None:
    """None if the last run has come to its end."""
    with _in_charge(parts) as flags:
        if options := StartRequest(parts.bench.repository).pending():
            return _start(parts, options, flags, notifier)
        if not (runs := [run for known in parts.store.sandboxes() for run in parts.store.all(Run, known)]):
            raise UsageError("No loop has run here: start one with `outrider loop`.")
        sandbox = parts.store.get(Sandbox, max(runs, key=lambda run: run.heartbeat).sandbox)
        if (last := parts.store.last(Run, sandbox)) and last.status == Status.IN_FLEET:
            raise UsageError("The last run here is a fleet's: its `outrider fleet loop` command goes on with it.")
        if sandbox.state != SandboxState.OPEN or not (run := _unfinished(parts, sandbox)):
            return None
        notifier.begin(run.options.internet)
        if is_offline(parts.bench.settings.tracker, run.options.internet):
            raise UsageError(
                "That run was started with --no-internet, but its tracker is on GitHub: to go on with its work, give "
                f"its `outrider {run.options.command}` command again without that flag."
            )
        if not run.options.internet:
            parts.go_offline()
        parts.bench.may_fetch_tools = run.options.internet
        parts.refs.require_writable(f"refs/heads/{sandbox.branch}", sandbox.base)
        _preflight(parts, run.options)
        return _go_on(parts, run, flags, notifier)


def was_online(folder: Path) -> bool:
    """Whether the last run here could use the internet, for a `resume` that fails before it has found its run."""
    with suppress(OutriderError):
        repository = Repository.at(folder)
        runs = sorted(Store(repository).all(Run), key=lambda run: run.heartbeat)
        options = StartRequest(repository).pending() or (runs[-1].options if runs else Options())
        return options.internet
    return False


def _unfinished(parts: Parts, sandbox: Sandbox) -> Run | None:
    """A later run stands in for an earlier one of its kind, but a `fix` in between does not end a loop."""
    runs = parts.store.all(Run, sandbox)
    last_of_its_kind = {(run.options.command, run.issue): run.key for run in runs}.values()
    is_open = (Status.RUNNING, Status.CRASHED, *PAUSED)
    return next((run for run in runs[::-1] if run.key in last_of_its_kind and run.status in is_open), None)


@contextmanager
def _in_charge(parts: Parts) -> Iterator[Flags]:
    flags = Flags(parts.bench.repository)
    with alone(parts.bench.repository), flags.watching(parts.bench.halt, parts.say):
        flags.report_old(parts.say)
        parts.refs.unlock()
        try:
            with kept_awake(parts.bench.settings.loop.keep_awake, parts.say):
                yield flags
        finally:
            flags.lower()
            StartRequest(parts.bench.repository).forget()


def _start(parts: Parts, options: Options, flags: Flags, notifier: Notifier) -> Run:
    notifier.begin(options.internet)
    if not options.internet:
        parts.go_offline()
    parts.bench.may_fetch_tools = options.internet
    request = StartRequest(parts.bench.repository)
    request.keep(options)
    parts.tracker.refresh()
    catch_up(parts)
    report = _report(parts, options) if options.command == "fix" else None
    if isinstance(report, Issue) and report.open_question:
        raise Unanswered(report)
    if options.command == "loop":
        order = Order(
            options.prompt,
            parts.bench.checkout,
            options.sources,
            options.most,
            since=options.since,
            internet=options.internet,
        )
        Cycle(order, RESEARCHERS, parts.bench.settings)  # a bad order is refused now
    sandbox = _sandbox_for(parts, options)
    parts.refs.require_writable(f"refs/heads/{sandbox.branch}", sandbox.base)
    require_trusted_scripts(parts.bench.repository, parts.bench.objects, sandbox)
    _preflight(parts, options)
    last = parts.store.last(Run, sandbox)
    if (
        last
        and last.status == Status.RUNNING
        and (last.options.command, last.options.prompt) == (options.command, options.prompt)
    ):
        request.forget()
        return _go_on(parts, parts.store.update(last, options=options), flags, notifier)
    key = uuid.uuid4().hex[:12]
    issue = filing.file_report(parts.tracker, report, options.kind) if report else None
    if issue and issue.open_question:  # the same report again
        raise Unanswered(issue)
    (crew := Crew(parts.bench, parts.say, key, options.budget_tokens, options.budget_usd)).require_an_answer()
    propose = partial(proposed_commands, parts.bench, crew, sandbox.head)
    try:
        commands = try_the_tests(parts.bench, sandbox.head, parts.branches.fork_of(sandbox), propose)
    finally:
        parts.bench.close_view()
    sandbox = parts.sandboxes.establish(sandbox)
    if issue and issue.setback:
        parts.tracker.reopen(issue.number)
    for earlier in parts.store.all(Run):
        if earlier.status == Status.RUNNING:
            parts.store.update(earlier, status=Status.CRASHED)
    now, number = timestamp(), issue.number if issue else 0
    run = Run(
        key=key, sandbox=sandbox.key, options=options, commands=commands, started_at=now, heartbeat=now, issue=number
    )
    parts.store.put(run)
    request.forget()
    parts.say(f"Working on {sandbox.branch}, off {sandbox.base}. The tests are `{commands.test}`.")
    if lag := parts.refs.behind(sandbox.base, sandbox.head):
        newer = counted(lag, "newer commit")
        parts.say(f"That branch lacks {newer} of {sandbox.base}. `loop` or `fix` with a new --sandbox-slug has all.")
    return Loop(parts, crew, run, flags, notifier).run()


def _report(parts: Parts, options: Options) -> Issue | Draft:
    if filing.names_a_finding(parts.bench.repository, options.prompt):
        return filing.file_finding(parts.tracker, parts.say, options.prompt, options.internet)
    return filing.report_of(parts.tracker, options.prompt)


def _go_on(parts: Parts, run: Run, flags: Flags, notifier: Notifier) -> Run:
    sandbox = parts.store.update(parts.store.get(Sandbox, run.sandbox), used_at=timestamp())
    parts.say(f"Going on with the run of {run.started_at[:16].replace('T', ' ')} UTC on {sandbox.branch}.")
    present = parts.branches.commands_of(sandbox)  # the operator may have mended them meanwhile
    commands = present if present.test else run.commands
    crashes = run.crashes + (run.status == Status.RUNNING)
    run = parts.store.update(run, status=Status.RUNNING, detail="", crashes=crashes, commands=commands)
    parts.store.make_last(run)
    crew = Crew(parts.bench, parts.say, run.key, run.options.budget_tokens, run.options.budget_usd)
    return Loop(parts, crew, run, flags, notifier).run()


def _sandbox_for(parts: Parts, options: Options) -> Sandbox:
    if options.command == "loop":
        return parts.sandboxes.chosen(options.slug or slug_for(options.prompt), options.base, options.internet)
    warn_of_edits(parts.bench.repository.root, parts.say)
    if options.command == "run":
        return parts.sandboxes.for_a_run(options.internet)
    return parts.sandboxes.for_a_fix(options.slug, options.base, options.internet)


def _preflight(parts: Parts, options: Options) -> None:
    needs = [
        partial(require_a_writer, parts.bench.settings, parts.bench.checkout, parts.say),
        partial(require_identity, parts.bench.checkout),
    ]
    if options.budget_usd:
        needs.append(partial(require_prices, Roster(parts.bench.settings, parts.bench.checkout).in_use.values()))
    require_all([*needs, partial(parts.bench.confine, options.unconfined), require_database])
