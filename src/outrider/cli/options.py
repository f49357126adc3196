"""Options that every command has."""

from pathlib import Path

import click

folder_option = click.option(
    "-C",
    "folder",
    type=click.Path(file_okay=False, exists=True, path_type=Path),
    default=".",
    metavar="DIR",
    help="Work on the repository that holds DIR.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
