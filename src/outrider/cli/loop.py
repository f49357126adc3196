"""`outrider loop`, `run`, `fix`, `resume` and `stop`."""

import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.text import shorten
from outrider.cli.loop_options import (
    budget_options,
    handoff_from,
    handoff_options,
    no_fetch_option,
    prompt_from,
    require_one_way,
    rounds_option,
    sandbox_options,
    slug_option,
    stop_options,
)
from outrider.cli.noticing import noticed_run
from outrider.cli.options import folder_option, json_option, stacked, unconfined_option
from outrider.cli.output import narrate, notify, print_json, print_lines
from outrider.cli.research import research_options
from outrider.cli.signals import halt_on_signals, interruptible
from outrider.cli.specialists import confirmed
from outrider.cli.tracking import kind_option
from outrider.discover.order import Order, names_in
from outrider.loop.statuses import Status, WorkState

if TYPE_CHECKING:
    from outrider.loop.assembly import Parts
    from outrider.loop.notices.notifier import Notifier
    from outrider.loop.records import Run
    from outrider.tracker.records import Issue


_FAILURES = (Status.RESEARCHERS_FAILED, Status.AGENTS_UNAVAILABLE, Status.ERROR)


_work_options = stacked(budget_options, unconfined_option, folder_option, json_option)
_drain_options = stacked(
    click.option(
        "--jobs", type=click.IntRange(1, 64), default=2, metavar="N", show_default=True, help="Issues at once."
    ),
    click.option(
        "--qa-gate", is_flag=True, help="Run the [qa] checks at the end, and withhold the merge if they fail."
    ),
    click.option("--qa-gate-pass-on-partial", "pass_on_partial", is_flag=True, help="Let a PARTIAL verdict pass."),
)


@click.command()
@click.argument("words", nargs=-1, metavar="[PROMPT]")
@rounds_option
@sandbox_options
@_drain_options
@handoff_options
@kind_option
@click.option("--once", is_flag=True, help="Only research and file, once, and print JSON for a scheduler.")
@research_options
@_work_options
def loop(
    words: tuple[str, ...],
    once: bool,
    no_initial_handoff: bool,
    handoff_timeout_sec: float | None,
    research_sources: str,
    no_internet: bool,
    **options: Any,
) -> None:
    """Find work, prove each fix with a test, and merge it into a sandbox branch, round after round.

    It never writes the base branch or your files. PROMPT says what to work toward.
    """
    options |= {"sources": names_in(research_sources), "internet": not no_internet}
    with noticed_run("loop", options["folder"], not no_internet) as notifier:
        options["prompt"] = prompt_from(words)
        if once:
            _once(notifier, options)
            return
        options |= handoff_from(no_initial_handoff, handoff_timeout_sec)
        options["reach"] = confirmed(options["reach"], options["folder"])
        _start(notifier, command="loop", **options)


@click.command()
@_drain_options
@no_fetch_option
@_work_options
def run(no_internet: bool, **options: Any) -> None:
    """Work off the admitted issues on the current sandbox or a new one, with no research."""
    with noticed_run("run", options["folder"], not no_internet) as notifier:
        _start(notifier, command="run", internet=not no_internet, **options)


@click.command()
@click.argument("words", nargs=-1, metavar="REPORT|ISSUE|ID")
@kind_option
@slug_option
@click.option("--base", default="", metavar="BRANCH", help="What it starts from; by default what is checked out.")
@no_fetch_option
@_work_options
def fix(words: tuple[str, ...], no_internet: bool, **options: Any) -> None:
    """Turn one known bug into one proven commit on a sandbox branch.

    With -, the report is standard input. With the ID of a finding of `hunt`, its test is the proof.
    """
    with noticed_run("fix", options["folder"], not no_internet) as notifier:
        _start(notifier, command="fix", prompt=prompt_from(words), internet=not no_internet, **options)


@click.command()
@folder_option
@json_option
def resume(folder: Path, as_json: bool) -> None:
    """Go on with a run that was stopped, paused or killed."""
    from outrider.loop import starting

    with noticed_run("resume", folder, starting.was_online(folder)) as notifier:
        _drive(folder, as_json, notifier, lambda parts: starting.resume(parts, notifier))


@click.command()
@stop_options
@click.option("--all", "every_loop", is_flag=True, help="Stop every loop of yours on this machine.")
@folder_option
@json_option
def stop(graceful: bool, immediate: bool, every_loop: bool, folder: Path, as_json: bool) -> None:
    """Stop this repository's loop. `outrider resume` goes on from there."""
    from outrider.base.folders import fleet_folder
    from outrider.base.repository import Repository
    from outrider.loop.stopping import is_running, raise_flag

    require_one_way(graceful, immediate)
    repository = None if every_loop else Repository.at(folder)
    if immediate and repository and repository.primary.is_relative_to(fleet_folder().resolve()):
        raise UsageError("This is a fleet's clone: leave --immediate out, or `outrider fleet stop --immediate`.")
    flag = raise_flag(repository, immediate) if not repository or is_running(repository) else None
    if as_json:
        print_json(
            {"stopping": bool(flag), "mode": "immediate" if immediate else "graceful", "flag": flag and str(flag)}
        )
    else:
        who, when = "Every loop" if every_loop else "The loop", "now" if immediate else "when its round is done"
        print_lines([f"{who} stops {when}." if flag else "No loop is running on this repository."])


def _once(notifier: "Notifier", options: dict[str, Any]) -> None:
    from outrider.loop.notices.wording import cycle_ending
    from outrider.loop.once import once

    if options["kind"]:
        notify("--once does not turn the prompt into issues, so --kind does nothing.")
    if any(options[name] for name in ("slug", "base", "qa_gate", "pass_on_partial")):
        notify("--once has no sandbox, so the flags for a sandbox and its QA do nothing.")
    given = {name: options[name] for name in Order._fields if name in options}
    order = Order(**given, file=True, unattended=True, deadline=time.monotonic() + options["budget_hours"] * 3600)
    interruptible()
    notifier.begin(order.internet)
    found, is_outage = once(order, notify)
    notifier.end(cycle_ending(order.folder, found, is_outage))
    print_json(found)
    if is_outage:
        raise click.exceptions.Exit(1)


def _start(notifier: "Notifier", folder: Path, as_json: bool, **options: Any) -> None:
    from outrider.loop import starting
    from outrider.loop.records import Options

    options["qa_gate"] = options.get("qa_gate") or options.get("pass_on_partial", False)
    _drive(folder, as_json, notifier, lambda parts: starting.start(parts, Options(**options), notifier))


def _drive(folder: Path, as_json: bool, notifier: "Notifier", work: "Callable[[Parts], Run | None]") -> None:
    from outrider.loop.assembly import Parts
    from outrider.loop.notices.wording import ending
    from outrider.loop.starting import Unanswered
    from outrider.workbench.running import Halted

    parts = Parts(folder, narrate)
    signals = halt_on_signals(parts.bench.halt)
    try:
        ended = work(parts)
    except Unanswered as waiting:
        notifier.fail(waiting)
        _present_the_question(parts, waiting.issue, as_json)
        raise click.exceptions.Exit(1) from None
    except (Halted, OutriderError) as error:
        stopped = OutriderError("It was stopped before it began: run the same command to start again.")
        if signals:
            if signal.SIGINT not in signals:
                notifier.fail(stopped)
            raise KeyboardInterrupt from None
        if isinstance(error, Halted):
            raise stopped from None
        raise
    notifier.end(ending(notifier.command, parts, ended) if ended and signal.SIGINT not in signals else None)
    if not ended:
        notify("There is nothing to resume: the last run came to its end.")
    is_done = _present(parts, ended, as_json)
    if signals:
        raise KeyboardInterrupt
    if ended and ended.status in (Status.GUARD, Status.SANDBOX_MISSING):
        raise GuardError(ended.detail)
    if ended and ended.status in _FAILURES:
        raise OutriderError(f"Paused, since {ended.detail.rstrip('.')}. Mend that, then `outrider resume`.")
    if not is_done:
        raise click.exceptions.Exit(1)


def _present_the_question(parts: "Parts", issue: "Issue", as_json: bool) -> None:
    from outrider.tracker.questions import question_lines

    heading = f"Issue {issue.number} still needs your answer: {shorten(issue.title, 120)}"
    lines = [heading, *question_lines(issue.number, issue.open_question)]
    if as_json:
        for line in lines:
            notify(line)
        print_json(parts.reporter.report(parts.sandboxes.latest()))
    else:
        print_lines(lines)


def _present(parts: "Parts", ended: "Run | None", as_json: bool) -> bool:
    """False if a `fix` or a `run` has failed."""
    from outrider.loop.records import Sandbox
    from outrider.loop.summary import fix_lines, summary

    found = parts.reporter.report(parts.store.get(Sandbox, ended.sandbox) if ended else parts.sandboxes.latest())
    issue = next((issue for issue in found.issues[::-1] if ended and issue.issue == ended.issue), None)
    if as_json:
        print_json(found)
    elif ended:
        print_lines(fix_lines(found, issue) if issue else summary(found).splitlines())
    if issue:
        return issue.state == WorkState.MERGED
    return not ended or ended.status != Status.DRAIN_FAILED
