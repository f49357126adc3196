"""`outrider fleet` and `worker`."""

import os
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outrider.base.errors import OutriderError, UsageError
from outrider.cli.loop_options import (
    base_option,
    budget_options,
    handoff_from,
    handoff_options,
    prompt_from,
    require_one_way,
    rounds_option,
    sandbox_options,
    stop_options,
)
from outrider.cli.noticing import noticed
from outrider.cli.options import json_option, stacked, unconfined_option
from outrider.cli.output import narrate, print_json, print_lines
from outrider.cli.research import research_options
from outrider.cli.signals import halt_on_signals
from outrider.cli.tracking import kind_option
from outrider.discover.order import names_in

if TYPE_CHECKING:
    from outrider.loop.notices.notifier import Notifier

_LOCAL_JOBS = 2

_list_arguments = stacked(
    click.argument("repos_file", type=click.Path(path_type=Path)),
    click.argument("words", nargs=-1, metavar="[PROMPT]"),
)
_fleet_options = stacked(
    click.option(
        "--jobs",
        type=click.IntRange(0, 64),
        metavar="N",
        help=f"Tasks at once on this machine; {_LOCAL_JOBS} with SQLite, and 0 with PostgreSQL.",
    ),
    click.option(
        "--organisation",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="What `outrider repositories` reads; it says which are archived.",
    ),
    research_options,
    budget_options,
    unconfined_option,
    json_option,
)


@click.group()
def fleet() -> None:
    """Work on many repositories, with one budget, on this machine or with workers on others.

    REPOS_FILE has a clone URL or a path on each line. The same command goes on with a run that was stopped or killed.
    """


@fleet.command()
@_list_arguments
@base_option
@click.option("--file", is_flag=True, help="File each finding on the tracker that it is routed to.")
@click.option("--allow-unverified", is_flag=True, help="Let --file take what no skeptic has seen.")
@_fleet_options
def discover(file: bool, allow_unverified: bool, **options: Any) -> None:
    """Find work worth doing in each repository. It runs none of their code."""
    _coordinate({"command": "discover", "file": file, "allow_unverified": allow_unverified}, **options)


@fleet.command()
@_list_arguments
@rounds_option
@sandbox_options
@click.option("--push", is_flag=True, help="Push each sandbox branch to its remote.")
@handoff_options
@kind_option
@_fleet_options
def loop(push: bool, no_initial_handoff: bool, handoff_timeout_sec: float | None, **options: Any) -> None:
    """Run the loop on each repository, a round at a time. Each has its sandbox branch in a clone on this machine."""
    _coordinate({"command": "loop", "push": push}, **handoff_from(no_initial_handoff, handoff_timeout_sec), **options)


@fleet.command()
@json_option
def status(as_json: bool) -> None:
    """Show the workers, the queues and the last run. It changes nothing."""
    from outrider.fleet.status import fleet_status, status_lines

    found = fleet_status()
    print_json(found) if as_json else print_lines(status_lines(found))
    if found.problem:
        raise click.exceptions.Exit(1)


@fleet.command()
@stop_options
@json_option
def stop(graceful: bool, immediate: bool, as_json: bool) -> None:
    """Stop the fleet that this machine coordinates. Its workers stay."""
    from outrider.fleet.store import home
    from outrider.loop.stopping import is_running, raise_flag

    require_one_way(graceful, immediate)
    flag = raise_flag(home(), immediate) if is_running(home()) else None
    if as_json:
        print_json({"stopping": bool(flag), "mode": "immediate" if immediate else "graceful"})
    else:
        when = "now" if immediate else "when the rounds under way are done"
        print_lines([f"The fleet stops {when}." if flag else "No fleet is running on this machine."])


@click.command()
@click.option("--jobs", type=click.IntRange(1, 64), default=1, metavar="N", show_default=True, help="Tasks at once.")
@unconfined_option
def worker(jobs: int, unconfined: bool) -> None:
    """Take a fleet's tasks and run them with this machine's agents, until it is interrupted.

    OUTRIDER_DATABASE_URL names the fleet's PostgreSQL. Without it, it serves the fleets of this machine.
    """
    from outrider.fleet.worker import work

    halt_on_signals(ended := threading.Event(), twice_kills=True)
    work(jobs, unconfined, ended, narrate)


def _coordinate(own: dict[str, Any], no_internet: bool, **options: Any) -> None:
    from outrider.loop.notices.notifier import Notifier

    with noticed(Notifier(f"fleet {own['command']}", None, not no_internet, narrate)) as notifier:
        _run_the_fleet(notifier, own, no_internet=no_internet, **options)


def _run_the_fleet(
    notifier: "Notifier",
    own: dict[str, Any],
    repos_file: Path,
    words: tuple[str, ...],
    jobs: int | None,
    organisation: Path | None,
    research_sources: str,
    no_internet: bool,
    as_json: bool,
    **options: Any,
) -> None:
    from outrider.discover.organisation.records import read_organisation
    from outrider.fleet.listing import read_list

    if [str(repos_file), str(organisation), " ".join(words)].count("-") > 1:
        raise UsageError("Standard input can be read only once: give the rest as files or words.")
    sources, told = read_list(repos_file), read_organisation(organisation).repositories if organisation else ()

    from outrider.fleet.records import Orders
    from outrider.fleet.report import report_json
    from outrider.fleet.starting import coordinate
    from outrider.fleet.summary import summary
    from outrider.loop.database import Database
    from outrider.loop.records import Options

    orders = Orders(
        **own,
        list_file=os.path.realpath(repos_file)
        if repos_file.is_file() and not repos_file.is_relative_to("/dev")
        else "-",
        options=Options(
            prompt=prompt_from(words), sources=names_in(research_sources), internet=not no_internet, **options
        ),
        jobs=jobs if jobs is not None else 0 if Database.configured() else _LOCAL_JOBS,
        organisation=told,
    )
    signals = halt_on_signals(halt := threading.Event(), twice_kills=True)
    with _dying_on_failure(), noticed(notifier):
        found, notice = coordinate(orders, sources, halt, narrate, notifier)
    notifier.end(None if signal.SIGINT in signals else notice)
    print_json(report_json(found)) if as_json else print_lines(summary(found).splitlines())
    if signals:
        raise KeyboardInterrupt
    if found.status == "agents_unavailable":
        raise OutriderError(f"Paused, since {found.detail.rstrip('.')}. Mend that, then run the same command.")
    if all(repository.status == "failed" for repository in found.repositories):
        raise OutriderError("Every repository failed.")


@contextmanager
def _dying_on_failure() -> Iterator[None]:
    """Python would wait for the threads of visits whose tasks no one now runs. A death loses nothing."""
    try:
        yield
    except OutriderError as error:
        narrate(f"outrider: {error}")
        os._exit(error.exit_status)
    except Exception:
        traceback.print_exc()
        os._exit(1)
