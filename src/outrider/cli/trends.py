"""`outrider trends`."""

from pathlib import Path

import click

from outrider.base.text import shorten
from outrider.cli.options import folder_option, json_option
from outrider.cli.output import notify, print_json, print_lines


@click.group()
def trends() -> None:
    """What keeps coming up in your feeds, usage, tools and notes, whatever the repository."""


@trends.command()
@click.option("--no-userspace", is_flag=True, help="Read only the feeds.")
@click.option("--no-internet", is_flag=True, help="Fetch no feed.")
@folder_option
@json_option
def harvest(no_userspace: bool, no_internet: bool, folder: Path, as_json: bool) -> None:
    """Read the sources that your own config names, and add what is new to the ledger of trends."""
    from outrider.base.config import settings_for
    from outrider.base.repository import Repository
    from outrider.researchers.internet.comparing import INSTRUCTING
    from outrider.researchers.trends.harvest import harvest as gather

    settings = settings_for(Repository.at(folder), notify)
    found = gather(settings, not no_internet, not no_userspace)
    dropped = [f"{INSTRUCTING} {kind.replace(' ', '_')} {count}" for kind, count in found.dropped.items()]
    for notice in (*found.problems, *dropped):
        notify(notice)
    if as_json:
        print_json(found)
    else:
        print_lines(f"{source}: {count} seen" for source, count in found.seen.items())
        print_lines([f"{found.new} new, {found.trends} topics in all. `outrider trends show --min 2` has what recurs."])
        if not settings.discovery.feeds:
            print_lines(["No feed is listed: `feeds` under [discovery] in your config names them."])
    if found.problems and not found.seen:
        raise click.exceptions.Exit(1)


@trends.command()
@click.option(
    "--min", "least", type=click.IntRange(min=1), default=1, metavar="N", help="Only what came up this often."
)
@folder_option
@json_option
def show(least: int, folder: Path, as_json: bool) -> None:
    """List them, the most frequent first."""
    from outrider.researchers.trends.ledger import read_trends

    found = read_trends()
    for problem in found.problems:
        notify(problem)
    shown = found.recurring(least)
    if as_json:
        print_json(shown)
    elif shown:
        print_lines(
            f"{trend.recurrence:4}  {trend.source:16}  {shorten(trend.summary, 120)}  ({trend.evidence_ref})"
            for trend in shown
        )
    elif found.latest:
        print_lines(["Nothing has come up that often."])
    else:
        print_lines(["There are no trends yet: run `outrider trends harvest`."])
