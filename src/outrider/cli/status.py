"""`outrider status`."""

from pathlib import Path

import click

from outrider.cli.options import folder_option, json_option
from outrider.cli.output import notify, print_json, print_lines


@click.command()
@folder_option
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show the loop, its sandbox and its issues. It changes nothing."""
    from outrider.loop.assembly import Parts
    from outrider.loop.summary import status_lines

    parts = Parts(folder, notify)
    found = parts.reporter.report(parts.sandboxes.latest())
    print_json(found) if as_json else print_lines(status_lines(found))
