"""Options and arguments that commands share."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outrider.base.errors import UsageError
from outrider.base.text import shorten

if TYPE_CHECKING:
    from outrider.tracker.base import Tracker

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
unconfined_option = click.option("--unconfined", is_flag=True, help="Let agents and tests run with all your rights.")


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


def issue_number(typed: str) -> int:
    if not re.fullmatch(r"#?0*[1-9][0-9]{0,8}", typed.strip()):
        raise UsageError(f"{shorten(typed, 40)!r} is no issue's number: `outrider issues list` shows them.")
    return int(typed.strip().lstrip("#"))


def open_tracker(folder: Path, refresh: bool = True, on_github: str = "") -> "Tracker":
    """`on_github` names a repository there, in place of the config's tracker."""
    from msgspec.structs import replace

    from outrider.base.config import load_config
    from outrider.base.repository import Repository
    from outrider.cli.output import notify
    from outrider.tracker.choice import tracker_for

    config = load_config(repository := Repository.at(folder))
    for warning in config.warnings:
        notify(warning)
    settings = config.settings.tracker
    settings = replace(settings, kind="github", repository=on_github) if on_github else settings
    tracker = tracker_for(repository, settings, notify)
    if refresh:
        tracker.refresh()
    return tracker
