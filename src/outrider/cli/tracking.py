"""What the commands that deal with issues share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.cli.output import notify
from outrider.tracker.kinds import WORK_KINDS

if TYPE_CHECKING:
    from outrider.tracker.base import Tracker

kind_option = click.option(
    "--kind",
    type=click.Choice(WORK_KINDS, case_sensitive=False),
    help="The kind of work, which chooses its proof. Unless a label says otherwise, it is a defect.",
)


def issue_number(typed: str) -> int:
    if not re.fullmatch(r"#?0*[1-9][0-9]{0,8}", typed.strip()):
        raise UsageError(f"{shorten(typed, 40)!r} is no issue's number: `outrider issues list` shows them.")
    return int(typed.strip().lstrip("#"))


def open_tracker(folder: Path, refresh: bool = True, on_github: str = "") -> "Tracker":
    """`on_github` names a repository there, in place of the config's tracker."""
    from msgspec.structs import replace

    from outrider.base.config import settings_for
    from outrider.base.repository import Repository
    from outrider.tracker.choice import tracker_for

    repository = Repository.at(folder)
    settings = settings_for(repository, notify).tracker
    settings = replace(settings, kind="github", repository=on_github) if on_github else settings
    tracker = tracker_for(repository, settings, notify)
    if refresh:
        tracker.refresh()
    return tracker
