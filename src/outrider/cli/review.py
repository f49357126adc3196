"""`outrider review`: the dashboard's decisions, in a terminal."""

import sys
from pathlib import Path

import click

from outrider.cli.options import folder_option, json_option, sandbox_option, unconfined_option
from outrider.cli.output import notify, print_json, print_lines
from outrider.cli.signals import interruptible


@click.command()
@sandbox_option
@unconfined_option
@folder_option
@json_option
def review(name: str, unconfined: bool, folder: Path, as_json: bool) -> None:
    """Go through the agents' questions, the changes that wait, riskiest first, and the open findings, and decide.

    Outside a terminal it only lists them.
    """
    from outrider.cli.reviewing import Agenda, Review, agenda_json, agenda_lines
    from outrider.loop.assembly import Parts

    interruptible()
    parts = Parts(folder, notify)
    agenda = Agenda.of(parts, name)
    if as_json:
        print_json(agenda_json(agenda))
    elif sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        raise click.exceptions.Exit(Review(parts, agenda, unconfined).run())
    else:
        print_lines(agenda_lines(agenda))
