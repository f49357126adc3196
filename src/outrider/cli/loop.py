"""`outrider loop`, `run`, `fix`, `resume`, `status` and `stop`."""

import os
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.text import printable, shorten, well_formed
from outrider.cli.arguments import text_argument
from outrider.cli.options import HOURS, SECONDS, folder_option, json_option, stacked, unconfined_option
from outrider.cli.output import interruptible, notify, print_json, print_lines
from outrider.cli.research import research_options
from outrider.cli.specialists import confirmed
from outrider.discover.order import Order, names_in, setting

if TYPE_CHECKING:
    from outrider.loop.records import Run
    from outrider.loop.site import Site


_FAILURES = ("researchers_failed", "agents_unavailable", "error")


def _tokens(context: click.Context, parameter: click.Parameter, typed: str) -> int:
    found = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?)([km]?)", re.sub("[_,]", "", typed.strip().lower()))
    if not found or not (count := round(float(found[1]) * {"": 1, "k": 1e3, "m": 1e6}[found[2]])):
        raise click.BadParameter(f"{shorten(typed, 40)!r} is no count of tokens, such as 500000, 500k or 10M.")
    return count


_work_options = stacked(
    click.option(
        "--budget-tokens",
        default="10M",
        callback=_tokens,
        metavar="N",
        show_default=True,
        help="Stop at this many tokens.",
    ),
    click.option(
        "--budget-hours",
        type=HOURS,
        default=24,
        metavar="H",
        show_default=True,
        help="Start no agent after this long.",
    ),
    unconfined_option,
    folder_option,
    json_option,
)
_sandbox_options = stacked(
    click.option(
        "--sandbox-slug", "slug", default="", metavar="S", help="The sandbox; the same slug reuses its branch."
    ),
    click.option("--base", default="", metavar="BRANCH", help="What it starts from; by default the default branch."),
)
_drain_options = stacked(
    click.option(
        "--jobs", type=click.IntRange(1, 64), default=2, metavar="N", show_default=True, help="Issues at once."
    ),
    click.option(
        "--qa-gate", is_flag=True, help="Run the [qa] checks at the end, and withhold the merge if they fail."
    ),
    click.option("--qa-gate-pass-on-partial", "pass_on_partial", is_flag=True, help="Let a PARTIAL verdict pass."),
)
_no_internet = click.option("--no-internet", is_flag=True, help="Do not fetch the base from a remote machine.")


@click.command()
@click.argument("words", nargs=-1, metavar="[PROMPT]")
@click.option("--max-iterations", type=click.IntRange(min=0), metavar="N", help="Stop after this many rounds.")
@_sandbox_options
@_drain_options
@click.option("--no-initial-handoff", is_flag=True, help="Do not turn the prompt itself into issues first.")
@click.option("--handoff-timeout-sec", type=SECONDS, metavar="S", help="For each of its two steps; 900 unless set.")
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
    options |= {"prompt": _text(words), "sources": names_in(research_sources), "internet": not no_internet}
    if once:
        if any(options[name] for name in ("slug", "base", "qa_gate", "pass_on_partial")):
            notify("--once has no sandbox, so the flags for a sandbox and its QA do nothing.")
        _once(Order(**{name: options[name] for name in Order._fields if name in options}, file=True, unattended=True))
        return
    skips = _variable("SKIP_INITIAL_HANDOFF").lower() not in ("", "0", "false", "no", "off")
    try:
        seconds = handoff_timeout_sec or SECONDS(_variable("HANDOFF_TIMEOUT_SEC") or 900)
    except click.BadParameter as error:
        raise UsageError(f"HANDOFF_TIMEOUT_SEC must be a number of seconds: {error.message}") from None
    options["reach"] = confirmed(options["reach"], options["folder"])
    _start(command="loop", handoff=not (no_initial_handoff or skips), handoff_seconds=seconds, **options)


@click.command()
@_drain_options
@_no_internet
@_work_options
def run(no_internet: bool, **options: Any) -> None:
    """Work off the admitted issues on the current sandbox, with no research."""
    _start(command="run", internet=not no_internet, **options)


@click.command()
@click.argument("words", nargs=-1, metavar="REPORT|ISSUE")
@_sandbox_options
@_no_internet
@_work_options
def fix(words: tuple[str, ...], no_internet: bool, **options: Any) -> None:
    """Turn one known bug into one proven commit on a sandbox branch. With -, the report is standard input."""
    _start(command="fix", prompt=_text(words), internet=not no_internet, **options)


@click.command()
@folder_option
@json_option
def resume(folder: Path, as_json: bool) -> None:
    """Go on with a run that was stopped, paused or killed."""
    from outrider.loop import starting

    _drive(folder, as_json, starting.resume)


@click.command()
@folder_option
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show the loop, its sandbox and its issues. It changes nothing."""
    from outrider.loop.report import report
    from outrider.loop.sandbox import latest
    from outrider.loop.site import Site
    from outrider.loop.summary import status_lines

    site = Site(folder, notify)
    found = report(site, latest(site))
    print_json(found) if as_json else print_lines(status_lines(found))


@click.command()
@click.option("--graceful", is_flag=True, help="Let the round finish. This is the default.")
@click.option("--immediate", is_flag=True, help="End the agents at once, and keep their work.")
@click.option("--all", "every_loop", is_flag=True, help="Stop every loop of yours on this machine.")
@folder_option
@json_option
def stop(graceful: bool, immediate: bool, every_loop: bool, folder: Path, as_json: bool) -> None:
    """Stop this repository's loop. `outrider resume` goes on from there."""
    from outrider.base.repository import Repository
    from outrider.loop.stopping import is_running, raise_flag

    if graceful and immediate:
        raise UsageError("--graceful can't go with --immediate: choose one.")
    repository = None if every_loop else Repository.at(folder)
    flag = raise_flag(repository, immediate) if not repository or is_running(repository) else None
    if as_json:
        print_json(
            {"stopping": bool(flag), "mode": "immediate" if immediate else "graceful", "flag": flag and str(flag)}
        )
    else:
        who, when = "Every loop" if every_loop else "The loop", "now" if immediate else "when its round is done"
        print_lines([f"{who} stops {when}." if flag else "No loop is running on this repository."])


def _text(words: tuple[str, ...]) -> str:
    return well_formed(text_argument(words)).replace("\r\n", "\n").lstrip("\ufeff").strip()


def _variable(name: str) -> str:
    return setting(name) or os.environ.get(name, "").strip()


def _once(order: Order) -> None:
    from outrider.loop.once import once

    interruptible()
    found, is_outage = once(order, notify)
    print_json(found)
    if is_outage:
        raise click.exceptions.Exit(1)


def _start(folder: Path, as_json: bool, **options: Any) -> None:
    from outrider.loop import starting
    from outrider.loop.records import Options

    options["qa_gate"] = options.get("qa_gate") or options.get("pass_on_partial", False)
    _drive(folder, as_json, lambda site: starting.start(site, Options(**options)))


def _drive(folder: Path, as_json: bool, work: "Callable[[Site], Run | None]") -> None:
    from outrider.checks.running import Halted
    from outrider.loop.site import Site

    site, signals = Site(folder, _say), []

    def on_signal(number: int, _: object) -> None:
        signals.append(number)
        site.halt.set()

    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(each) != signal.SIG_IGN:  # as under nohup
            signal.signal(each, on_signal)
    try:
        ended = work(site)
    except (Halted, OutriderError) as error:
        if signals:
            raise KeyboardInterrupt from None
        if isinstance(error, Halted):
            raise OutriderError("It was stopped before it began: run the same command to start again.") from None
        raise
    if not ended:
        notify("There is nothing to resume: the last run came to its end.")
    is_done = _present(site, ended, as_json)
    if signals:
        raise KeyboardInterrupt
    if ended and ended.status in ("guard", "sandbox_missing"):
        raise GuardError(ended.detail)
    if ended and ended.status in _FAILURES:
        raise OutriderError(f"Paused, since {ended.detail.rstrip('.')}. Mend that, then `outrider resume`.")
    if not is_done:
        raise click.exceptions.Exit(1)


def _say(message: str) -> None:
    """A night's work must not end with the terminal or pipe that was watching it."""
    with suppress(OSError):
        sys.stderr.write(f"{printable(message)}\n")


def _present(site: "Site", ended: "Run | None", as_json: bool) -> bool:
    """False if a `fix` or a `run` has failed."""
    from outrider.loop.records import Sandbox
    from outrider.loop.report import report
    from outrider.loop.sandbox import latest
    from outrider.loop.summary import fix_lines, summary

    found = report(site, site.store.get(Sandbox, ended.sandbox) if ended else latest(site))
    issue = next((each for each in found.issues[::-1] if ended and each.issue == ended.issue), None)
    if as_json:
        print_json(found)
    elif ended:
        print_lines(fix_lines(found, issue) if issue else summary(found).splitlines())
    return issue.state == "merged" if issue else not ended or ended.status != "drain_failed"
