"""`outrider explore`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from outrider.cli.arguments import text_argument
from outrider.cli.options import folder_option, json_option
from outrider.cli.output import notify, print_json, print_lines, progress_bar
from outrider.cli.signals import interruptible
from outrider.find.request import LEVELS

if TYPE_CHECKING:
    from outrider.explore.records import Outcome
    from outrider.explore.run import Order


@click.command()
@click.argument("words", nargs=-1, metavar="GOAL")
@click.option("--focus", metavar="GLOB|VIEWPOINT", help="Keep to these paths, or look from this viewpoint.")
@click.option("--from", "from_id", metavar="EXP-NNN", help="Start from that exploration's summary.")
@click.option("--level", type=click.Choice(LEVELS, case_sensitive=False), help="As in find; by default the goal tells.")
@click.option("--agents", default="", metavar="NAME[:COUNT],…", help="Who explores, as in codex:2,gemini.")
@click.option("--budget-tokens", type=click.IntRange(min=1), metavar="N", help="Stop at this many tokens.")
@folder_option
@json_option
def explore(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Send several agents through the code, and check what they cite.

    A GOAL of - is read from standard input. With no agent installed, the index explores alone.
    """
    from outrider.explore.run import Order

    interruptible()
    order: Order | None = Order(text_argument(words), **options)
    while order:
        found = _explore(order, as_json)
        is_at_terminal = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
        order = _offer(order, found) if is_at_terminal and not as_json else None


def _explore(order: "Order", as_json: bool) -> "Outcome":
    from outrider.base.repository import Repository
    from outrider.cli.explore_progress import watching
    from outrider.explore import report, run

    with progress_bar() as progress:
        prepared = run.prepare(order, progress)
    with watching(() if as_json else [report.NO_MODEL]) as watch:
        found = prepared.finish(watch)
    lines = list(report.summary_lines(found, Repository.at(order.folder).own("explore", found.id)))
    if as_json:
        print_json(found)
    else:
        print_lines(lines)
    if found.status == "failed":
        if as_json:
            for line in lines:
                notify(line)
        elif not sys.stdout.isatty():
            notify(f"outrider: {found.error}")
        raise click.exceptions.Exit(1)
    return found


def _offer(order: "Order", found: "Outcome") -> "Order | None":
    """Asks what to do next. Gives an order if that is to explore further."""
    from outrider.base.config import load_config
    from outrider.base.repository import Repository
    from outrider.cli.issues import make_request
    from outrider.explore.audience import audience, is_newcomer
    from outrider.explore.spec import write_spec

    repository = Repository.at(order.folder)
    question = "\nNext: [e]xplore further, make a [r]equest or a [p]lan, or [s]top?"
    if is_newcomer(audience(load_config(repository).settings.profile)):
        question = (
            "\nWhat would you like to do next?\n  e  ask another question, which starts from what was just found\n"
            "  r  file the report as an issue, to be worked on\n"
            "  p  turn the report into a plan with a checklist\n  s  stop here; the report stays\nYour choice"
        )
    try:
        choice = click.prompt(question, "s", type=click.Choice(["e", "r", "p", "s"], False), show_choices=False)
        if choice == "e":
            return order._replace(goal=click.prompt("Goal"), from_id=found.id)
    except click.Abort:
        return None
    if choice == "r":
        make_request(found.id, "", order.folder, as_json=False)
    if choice == "p":
        print_lines([write_spec(repository, found.id, None).path])
    return None
