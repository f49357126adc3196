"""Options and arguments that commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., None]

folder_option = click.option(
    "-C",
    "folder",
    type=click.Path(file_okay=False, exists=True, path_type=Path),
    default=".",
    metavar="DIR",
    help="Work on the repository that holds DIR.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
unconfined_option = click.option(
    "--unconfined", is_flag=True, help="Let agents and the repository's code run with all your rights."
)


class _Duration(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):  # which is outside no range
            self.fail(f"{value} is not a number.", param, ctx)
        return number


HOURS, SECONDS = _Duration(min=0, min_open=True, max=1e6), _Duration(min=0, min_open=True, max=86_400)


def stacked(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


sandbox_option = click.option(
    "--sandbox", "name", default="", metavar="NAME", help="Its slug or branch; by default the one that was used last."
)
