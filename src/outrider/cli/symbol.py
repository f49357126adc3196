"""`outrider symbol`."""

from pathlib import Path

import click

from outrider.cli.options import folder_option, json_option
from outrider.cli.output import print_json, print_lines, progress_bar
from outrider.find.symbol import checked_name, describe_symbol
from outrider.find.symbol_text import symbol_lines
from outrider.index.store import read_index


@click.command()
@click.argument("name")
@folder_option
@json_option
def symbol(name: str, folder: Path, as_json: bool) -> None:
    """Show a name's definition, implementations, callers, callees and tests.

    NAME may be qualified: charge, Service.charge, pay.service.charge or pay/service.py:charge.
    """
    name = checked_name(name)
    with progress_bar() as progress:
        report = read_index(folder, lambda index: describe_symbol(index, name), progress)
    if as_json:
        print_json(report)
    else:
        print_lines(symbol_lines(report))
    if not report.definitions:
        raise click.exceptions.Exit(1)
