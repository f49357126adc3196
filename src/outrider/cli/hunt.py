"""`outrider hunt`."""

import signal
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outrider.base.errors import OutriderError, UsageError
from outrider.cli.discover import print_styled
from outrider.cli.loop_options import budgets, prompt_from
from outrider.cli.noticing import noticed_run
from outrider.cli.options import folder_option, json_option, unconfined_option
from outrider.cli.output import narrate, notify, print_json
from outrider.cli.signals import halt_on_signals
from outrider.discover.records import SEVERITIES

if TYPE_CHECKING:
    from outrider.loop.assembly import Parts
    from outrider.researchers.hunt.records import Hunted, Quest

_LEADS_PRINTED, _LEADS_IN_JSON = 20, 200


@click.command()
@click.argument("words", nargs=-1, metavar="[PROMPT]")
@click.option("--path", "globs", multiple=True, metavar="GLOB", help="Only code in these files. May be repeated.")
@click.option("--since", metavar="BASE", help="Only the code that has changed since BASE.")
@budgets("1M", 1)
@click.option("--areas", type=click.IntRange(min=0), metavar="N", help="Send hunters into at most this many areas.")
@click.option("--jobs", type=click.IntRange(1, 64), default=2, metavar="N", show_default=True, help="Hunters at once.")
@click.option("--again", is_flag=True, help="Also what has been hunted as it stands, through another lens.")
@click.option("--leads", "only_leads", is_flag=True, help="Only print where it would hunt. This runs nothing.")
@click.option("--file", is_flag=True, help="File the findings on the tracker.")
@click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    help="Exit 1 if a finding is this severe, or a part of the hunt fails.",
)
@click.option("--explain", is_flag=True, help="List each dropped claim, with the check and the reason.")
@click.option("--no-internet", is_flag=True, help="Ask no forge, and install only what the project's set-up does.")
@click.option("--sarif", "as_sarif", is_flag=True, help="Print SARIF 2.1.0.")
@unconfined_option
@folder_option
@json_option
def hunt(
    words: tuple[str, ...],
    budget_tokens: int,
    budget_hours: float,
    budget_usd: float | None,
    only_leads: bool,
    file: bool,
    fail_on: str | None,
    explain: bool,
    no_internet: bool,
    as_sarif: bool,
    unconfined: bool,
    folder: Path,
    as_json: bool,
    **options: Any,
) -> None:
    """Find real bugs, each with a reproduction that Outrider ran.

    It runs the committed code, confined, and changes none of your files. PROMPT says where to look first.
    """
    from outrider.loop import hunting
    from outrider.loop.assembly import Parts
    from outrider.loop.notices.wording import hunt_ending
    from outrider.researchers.hunt.records import Quest
    from outrider.workbench.running import Halted

    if as_sarif and as_json:
        raise UsageError("--sarif can't go with --json: choose one.")
    if only_leads and (as_sarif or file or fail_on):
        raise UsageError("Leads are no findings, so --leads can't go with --sarif, --file or --fail-on.")
    deadline = time.monotonic() + budget_hours * 3600
    quest = Quest(prompt_from(words), deadline=deadline, internet=not no_internet, **options)
    if only_leads:
        _print_leads(Parts(folder, narrate, internet=quest.internet), quest, as_json)
        return
    with noticed_run("hunt", folder, quest.internet) as notifier:
        parts = Parts(folder, narrate, internet=quest.internet)
        signals = halt_on_signals(parts.bench.halt)
        notifier.begin(quest.internet)
        try:
            found = hunting.hunt(parts, quest, budget_tokens, budget_usd, unconfined, file)
        except (Halted, OutriderError):
            if not signals:
                raise
            if signal.SIGINT not in signals:
                notifier.fail(OutriderError("It was stopped before it had a result."))
            raise KeyboardInterrupt from None
        notifier.end(None if signal.SIGINT in signals else hunt_ending(parts.bench.repository.primary, found))
    _present(found, parts, "sarif" if as_sarif else "json" if as_json else "text", explain)
    if signals:
        raise KeyboardInterrupt
    too_severe = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on else ()
    if fail_on and found.hunters.status == "skipped":
        notify(f"--fail-on judges only the checks that need no agent, since {found.hunters.reason}.")
    if fail_on and found.failed:
        notify(f"--fail-on does not pass, since findings may be missing: {', '.join(found.failed)} failed.")
        raise click.exceptions.Exit(1)
    if fail_on and quest.since is not None and found.definitions_left:
        notify("--fail-on does not pass, since not all of the change was hunted: run it again, or raise its budget.")
        raise click.exceptions.Exit(1)
    if found.all_failed or any(finding.severity in too_severe for finding in (*found.findings, *found.waiting)):
        raise click.exceptions.Exit(1)


def _print_leads(parts: "Parts", quest: "Quest", as_json: bool) -> None:
    from outrider.loop import hunting
    from outrider.researchers.hunt.views import lead_lines

    leads = hunting.leads(parts, quest)
    if as_json:
        print_json({"leads": leads[:_LEADS_IN_JSON], "definitions": len(leads)})
    else:
        print_styled(lead_lines(leads[:_LEADS_PRINTED], len(leads)))


def _present(found: "Hunted", parts: "Parts", form: str, explain: bool) -> None:
    from outrider.discover.render import filed_line
    from outrider.index.disk_files import Files
    from outrider.researchers.hunt.views import hunted_json, hunted_lines, hunted_sarif

    files = Files(parts.bench.repository.root)
    if form == "json":
        print_json(hunted_json(found))
    elif form == "sarif":
        print_json(hunted_sarif(found, files))
        for filed in found.filed:
            notify(filed_line(filed))
    else:
        print_styled(hunted_lines(found, files, explain))
