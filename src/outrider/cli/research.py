"""The flags of a research cycle, which `discover` and `loop` share."""

from collections.abc import Callable

import click

_OPTIONS = (
    click.option("--research-sources", default="", metavar="A,B", help="Only these researchers."),
    click.option(
        "--max-issues-per-round",
        "most",
        type=click.IntRange(min=0),
        metavar="N",
        help="At most this many; 5 unless set.",
    ),
    click.option("--no-internet", is_flag=True, help="Ask no package index and no advisory database."),
    click.option("--since", metavar="BASE", help="Only what is in the change since BASE, or was caused by it."),
    # Scripts may turn off or narrow what this version has none of.
    click.option(
        "--specialists-mode", type=click.Choice(["off"], case_sensitive=False), hidden=True, expose_value=False
    ),
    click.option("--internet-allowlist", hidden=True, expose_value=False),
    click.option("--no-userspace", is_flag=True, hidden=True, expose_value=False),
)


def research_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
