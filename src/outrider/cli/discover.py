"""`outrider discover`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outrider.base.errors import UsageError
from outrider.cli.arguments import text_argument
from outrider.cli.options import folder_option, json_option, unconfined_option
from outrider.cli.output import notify, print_json, print_lines, progress_bar, status_line
from outrider.cli.research import research_options
from outrider.cli.signals import interruptible
from outrider.cli.specialists import confirmed
from outrider.discover.order import STAGES, Order, names_in
from outrider.discover.records import SEVERITIES
from outrider.discover.tuning import setting

if TYPE_CHECKING:
    from outrider.discover.records import Discovery
    from outrider.discover.render import Line

_STYLES = {"title": "bold", "place": "cyan", "aside": "dim", "silent-wrong": "red", "correctness": "red"}
_STYLES |= {"stability": "yellow", "operability": "yellow", "feature": "blue", "nicety": "blue"}


@click.command()
@click.argument("words", nargs=-1, metavar="[PROMPT]")
@research_options
@click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    help="Exit 1 if a finding is this severe, or a researcher fails.",
)
@click.option(
    "--budget-tokens", type=click.IntRange(min=1), metavar="N", help="Stop asking agents at this many tokens."
)
@click.option("--file", is_flag=True, help="File what is shown on the tracker.")
@click.option("--allow-unverified", is_flag=True, help="Let --file take what no skeptic has seen.")
@click.option("--explain", is_flag=True, help="List each dropped proposal, with the filter and the reason.")
@click.option(
    "--stage", type=click.Choice(STAGES, case_sensitive=False), default="full", help="Run a part of the cycle."
)
@click.option("--deduped-in", type=click.Path(path_type=Path), metavar="FILE", help="What --stage dedup printed.")
@click.option("--sarif", "as_sarif", is_flag=True, help="Print SARIF 2.1.0.")
@unconfined_option
@folder_option
@json_option
def discover(
    words: tuple[str, ...],
    research_sources: str,
    no_internet: bool,
    fail_on: str | None,
    explain: bool,
    as_json: bool,
    as_sarif: bool,
    **options: Any,
) -> None:
    """Find work worth doing: researchers propose, and filters drop what is not true or not worth it.

    It changes no tracked file and runs none of the repository's code. PROMPT steers the agent that reads source.
    """
    from outrider.discover.cycle import Cycle
    from outrider.researchers.table import RESEARCHERS

    if as_sarif and (as_json or options["stage"] == "dedup"):
        raise UsageError("--sarif can't go with --json or --stage dedup: choose one.")
    if options["stage"] == "finalize" and not options["deduped_in"] and setting("DEDUPED_IN"):
        options["deduped_in"] = Path(setting("DEDUPED_IN"))
    order = Order(text_argument(words), sources=names_in(research_sources), internet=not no_internet, **options)
    interruptible()
    cycle = Cycle(order, RESEARCHERS)  # it checks the input, before anyone is asked anything
    if not order.deduped_in and (reach := confirmed(order.reach, order.folder)) != order.reach:
        order = order._replace(reach=reach)
        cycle = Cycle(order, RESEARCHERS)
    with progress_bar() as progress:
        cycle.index(progress)
    with status_line() as show:
        found = cycle.run(show)
    try:
        found = cycle.file(found) if order.file else found
    finally:
        for warning in found.warnings:
            notify(warning)
        _present(found, order, "sarif" if as_sarif else "json" if as_json else "text", explain)
    too_severe = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on else ()
    failed = [name for name, research in found.researchers.items() if research.status == "failed"]
    if fail_on and failed:
        notify(f"--fail-on does not pass, since findings may be missing: {', '.join(failed)} failed.")
        raise click.exceptions.Exit(1)
    if found.all_failed or found.highest_severity in too_severe:
        raise click.exceptions.Exit(1)


def _present(found: "Discovery", order: Order, form: str, explain: bool) -> None:
    from outrider.base.repository import Repository
    from outrider.discover.render import filed_line
    from outrider.discover.sarif import sarif
    from outrider.discover.wire import discovery_json
    from outrider.index.disk_files import Files

    if order.stage == "dedup":
        whole = discovery_json(found, explain)
        print_json({key: whole[key] for key in ("proposals", "dropped") if key in whole})
    elif form == "json":
        print_json(discovery_json(found, explain))
    elif form == "sarif":
        print_json(sarif(found, Files(Repository.at(order.folder).root)))
        dropped = [f"{drop.filter}: {drop.title}: {drop.reason}" for drop in found.dropped if explain]
        for line in (*dropped, *map(filed_line, found.filed)):
            notify(line)
    else:
        _print_text(found, order, explain)


def _print_text(found: "Discovery", order: Order, explain: bool) -> None:
    from outrider.base.repository import Repository
    from outrider.discover.render import Line, filed_line, render
    from outrider.index.disk_files import Files

    lines = [
        *render(found, Files(Repository.at(order.folder).root), explain),
        *(Line(filed_line(filing)) for filing in found.filed),
    ]
    if found.proposals and not order.file:
        lines += map(Line, _advice(found))
    print_styled(lines)


def _advice(found: "Discovery") -> list[str]:
    unverified = [proposal for proposal in found.proposals if proposal.verdict != "survived"]
    advice, flags = [], "--file"
    if unverified:
        which = "These" if len(unverified) == len(found.proposals) else "Some"
        advice.append(f"{which} are unverified: no agent was there to try to refute them.")
        flags += " --allow-unverified"
    advice.append(f"File them with {flags}, or one with `outrider findings file ID`.")
    advice.append("Hide one for good with `outrider dismiss ID`.")
    return advice


def print_styled(lines: "Iterable[Line]") -> None:
    if sys.stdout.isatty():
        from outrider.cli.terminal import print_coloured

        print_coloured((line.text, _STYLES.get(line.kind, "")) for line in lines)
    else:
        print_lines(line.text for line in lines)
