"""The flags of a research cycle, which `discover` and `loop` share."""

import functools
from typing import Any

import click

from outrider.base.config.settings import MOST_SPECIALISTS
from outrider.cli.options import Command, stacked
from outrider.discover.lineup import Lineup, named_in
from outrider.discover.order import Reach, hosts_in

_specialist_flags = stacked(
    click.option(
        "--specialists-mode",
        type=click.Choice(["discover", "ask", "explicit", "off"], case_sensitive=False),
        help="How domain specialists are chosen; discover unless set.",
    ),
    click.option("--num-specialists", type=click.IntRange(0, MOST_SPECIALISTS), metavar="N", help="3 unless set."),
    click.option("--specialists", default="", metavar="SLUG:PERSONA,…", help="These, with no scan."),
)
_research_flags = stacked(
    click.option("--research-sources", default="", metavar="A,B", help="Only these researchers, and the specialists."),
    click.option(
        "--max-issues-per-round",
        "most",
        type=click.IntRange(min=0),
        metavar="N",
        help="At most this many; 5 unless set.",
    ),
    click.option(
        "--no-internet", is_flag=True, help="Fetch no page; ask no forge, package index or advisory database."
    ),
    click.option("--internet-allowlist", default="", metavar="A,B", help="Fetch pages only from these hosts."),
    click.option("--no-userspace", is_flag=True, help="Use no trend from your own usage, tools or notes."),
    click.option("--since", metavar="BASE", help="Only what is in the change since BASE, or was caused by it."),
)


def specialist_options(command: Command) -> Command:
    """The command gets them as `lineup`."""

    @functools.wraps(command)
    def with_lineup(specialists_mode: Any, num_specialists: int | None, specialists: str, **options: Any) -> None:
        (lineup := Lineup(specialists_mode, num_specialists, named_in(specialists))).check()
        command(lineup=lineup, **options)

    return _specialist_flags(with_lineup)


def research_options(command: Command) -> Command:
    """The command gets the specialists, the allowlist and --no-userspace as `reach`."""

    @functools.wraps(command)
    def with_reach(lineup: Lineup, internet_allowlist: str, no_userspace: bool, **options: Any) -> None:
        command(reach=Reach(lineup, hosts_in([internet_allowlist]), not no_userspace), **options)

    return _research_flags(specialist_options(with_reach))
