"""`outrider status`."""

from pathlib import Path

import click

from outrider.cli.options import folder_option, json_option, sandbox_option
from outrider.cli.output import notify, print_json, print_lines


@click.command()
@sandbox_option
@folder_option
@json_option
def status(name: str, folder: Path, as_json: bool) -> None:
    """Show the loop, its sandbox and its issues. Git says which changes wait, and which the base has."""
    from outrider.loop.assembly import Parts
    from outrider.loop.choosing import named_or_latest
    from outrider.loop.summary import status_lines
    from outrider.loop.views import renew_summary

    parts = Parts(folder, notify)
    found = parts.reporter.report(named_or_latest(parts.sandboxes, name))
    renew_summary(parts.bench.repository, found)
    print_json(found) if as_json else print_lines(status_lines(found))
