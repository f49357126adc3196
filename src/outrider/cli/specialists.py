"""`outrider specialists`, and choosing them at a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from outrider.base.config import load_config, settings_for
from outrider.base.config.settings import MOST_SPECIALISTS, Settings
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.cli.options import folder_option, json_option
from outrider.cli.output import notify, print_json, print_lines
from outrider.cli.research import specialist_options
from outrider.cli.signals import interruptible
from outrider.discover.lineup import Lineup, Specialist, named_in
from outrider.discover.order import Reach
from outrider.researchers.specialists.records import SPECIALISTS_FILE, Suggestions

if TYPE_CHECKING:
    from outrider.agents.panel import Panel


@click.command()
@click.option("--refresh", is_flag=True, help="Scan again, and ask an agent again.")
@specialist_options
@folder_option
@json_option
def specialists(refresh: bool, lineup: Lineup, folder: Path, as_json: bool) -> None:
    """Name the repository's domains, and the specialists that `discover` would send in, each with its evidence."""
    from outrider.researchers.specialists.suggesting import lined_up, read_suggestions, suggestions

    interruptible()
    repository = Repository.at(folder)
    settings = settings_for(repository, notify)
    mode = lineup.mode_under(settings.discover)
    with _panel(repository, settings) as panel:
        if mode in ("explicit", "off"):
            found = Suggestions((), tuple(lined_up(lineup, settings.discover, repository, panel)), "lexicon")
        else:
            if not refresh:
                read_suggestions(repository.named(SPECIALISTS_FILE))  # here a broken one is an error
            found = suggestions(repository, panel, refresh)
    found = replace(found, suggested_specialists=found.suggested_specialists[: lineup.count])
    if as_json:
        print_json(found)
    elif mode == "off":
        print_lines(["Specialists are turned off."])
    else:
        seats = settings.discover.num_specialists if lineup.count is None and mode != "explicit" else None
        print_lines(_lines(found, seats))


def confirmed(reach: Reach, folder: Path) -> Reach:
    """At a terminal, the modes `discover` and `ask` become a choice. Anywhere else nothing is asked."""
    settings = load_config(repository := Repository.at(folder)).settings
    mode, count = reach.lineup.mode_under(settings.discover), reach.lineup.count_under(settings.discover)
    if mode not in ("discover", "ask") or not count:
        return reach
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        if mode == "ask":
            notify("There is no terminal to ask at, so the suggested specialists take part.")
        return reach
    from outrider.researchers.specialists.suggesting import suggestions

    with _panel(repository, settings) as panel:
        if mode == "discover" and not panel.agents:
            return reach
        offered = suggestions(repository, panel).suggested_specialists
    for specialist in offered[: None if mode == "ask" else count]:
        notify(f"  {specialist.slug}: {specialist.persona} ({specialist.evidence})")
    if mode == "ask":
        chosen = _asked_for(offered, count)
    else:
        chosen = offered[:count] if offered and click.confirm("Send these specialists in?", True, err=True) else ()
    return replace(reach, lineup=Lineup("explicit" if chosen else "off", given=chosen))


def _asked_for(offered: tuple[Specialist, ...], count: int) -> tuple[Specialist, ...]:
    if not (count := click.prompt("How many specialists", count, type=click.IntRange(0, MOST_SPECIALISTS), err=True)):
        return ()
    usual, known = (
        ",".join(specialist.slug for specialist in offered[:count]),
        {specialist.slug: specialist for specialist in offered},
    )
    while True:
        try:
            named = named_in(click.prompt("Which, as slug or slug:persona", usual, err=True))
            return tuple(
                specialist if specialist.persona else known.get(specialist.slug, specialist)
                for specialist in named[:count]
            )
        except UsageError as error:
            notify(str(error))


@contextmanager
def _panel(repository: Repository, settings: Settings) -> "Iterator[Panel]":
    from outrider.agents.workspace import Workspace
    from outrider.discover.convening import convene

    with Workspace(settings.confinement) as workspace:
        yield convene(repository, settings, workspace, "specialists", notify)


def _lines(found: Suggestions, seats: int | None) -> Iterator[str]:
    if not found.suggested_specialists and not found.domains:
        yield "No domain of the lexicon was found, so there are no specialists. --specialists names your own."
    for domain in found.domains:
        yield f"{domain.name} (score {domain.score:g})"
        yield from (f"    {line}" for line in domain.evidence)
    for at, specialist in enumerate(found.suggested_specialists):
        if at == seats:
            yield from ("", f"These take part only with --num-specialists above {seats}:")
        yield from ("", f"{specialist.slug}: {specialist.persona}")
        facts = {"Looks at": specialist.lens, "Why": specialist.why, "Evidence": specialist.evidence}
        yield from (f"    {label}: {text}" for label, text in facts.items() if text)
