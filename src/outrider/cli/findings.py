"""`outrider findings`."""

from pathlib import Path

import click

from outrider.cli.options import folder_option, json_option, unconfined_option
from outrider.cli.output import narrate, notify, print_json, print_lines
from outrider.cli.signals import interruptible


@click.group()
def findings() -> None:
    """What `hunt`, `discover` and the loop have found, kept until it is fixed, dismissed or stale."""


@findings.command("list")
@click.option("--all", "with_all", is_flag=True, help="Also those that are filed, dismissed, refuted or stale.")
@folder_option
@json_option
def list_findings(with_all: bool, folder: Path, as_json: bool) -> None:
    """List those that hold in the present files: reproduced bugs first, and then by severity."""
    from outrider.cli.discover import print_styled
    from outrider.discover.store.shelf import Shelf
    from outrider.discover.store.views import list_lines, listed_json
    from outrider.researchers.table import RESEARCHERS

    found = Shelf(folder, RESEARCHERS, notify).findings()
    if as_json:
        print_json(listed_json(found, with_all))
    else:
        print_styled(list_lines(found, with_all))


@findings.command()
@click.argument("typed", metavar="ID")
@folder_option
@json_option
def show(typed: str, folder: Path, as_json: bool) -> None:
    """Show one with its code. ID is the start of its fingerprint, as `findings list` shows it."""
    from outrider.cli.discover import print_styled
    from outrider.discover.store.shelf import Shelf
    from outrider.discover.store.views import finding_json, show_lines
    from outrider.researchers.table import RESEARCHERS

    shelf = Shelf(folder, RESEARCHERS, notify)
    (named,) = shelf.named([typed])
    if as_json:
        print_json(finding_json(named))
    else:
        print_styled(show_lines(named, shelf.files))


@findings.command("run")
@click.argument("typed", metavar="ID")
@click.option("--no-internet", is_flag=True, help="Install only what the project's set-up does.")
@unconfined_option
@folder_option
@json_option
def run_finding(typed: str, no_internet: bool, unconfined: bool, folder: Path, as_json: bool) -> None:
    """Run its reproduction on your files as they are. As a test does, it exits 1 while the bug is there."""
    from outrider.discover.memory import ID_LENGTH
    from outrider.discover.store.shelf import Shelf
    from outrider.loop import hunting
    from outrider.loop.assembly import Parts
    from outrider.researchers.table import RESEARCHERS

    interruptible()
    (named,) = Shelf(folder, RESEARCHERS, notify, internet=False).named([typed])
    parts = Parts(folder, narrate, internet=False)
    rerun = hunting.run_finding(parts, named.proposal, unconfined, not no_internet)
    if as_json:
        print_json({"id": named.fingerprint[:ID_LENGTH], **rerun._asdict()})
    else:
        verdicts = {"fails": "It still fails", "passes": "It passes now", "unknown": "It can't be run"}
        print_lines([*rerun.output.splitlines(), f"{verdicts[rerun.outcome]}: {named.proposal.title}"])
    raise click.exceptions.Exit({"passes": 0, "fails": 1, "unknown": 2}[rerun.outcome])


@findings.command("file")
@click.argument("typed", nargs=-1, required=True, metavar="ID…")
@click.option("--allow-unverified", is_flag=True, help="Also take what no skeptic has seen.")
@click.option("--no-internet", is_flag=True, help="Contact no forge: with the tracker on GitHub, exit 2.")
@folder_option
@json_option
def file_findings(
    typed: tuple[str, ...], allow_unverified: bool, no_internet: bool, folder: Path, as_json: bool
) -> None:
    """File these on the tracker, each as one issue. No agent is asked."""
    from outrider.discover.render import filed_line
    from outrider.discover.store.shelf import Shelf
    from outrider.researchers.table import RESEARCHERS

    filed = Shelf(folder, RESEARCHERS, notify, not no_internet).file(typed, allow_unverified)
    if as_json:
        print_json(filed)
    else:
        print_lines(filed_line(result) for result in filed)
    if any(result.issue is None for result in filed):
        raise click.exceptions.Exit(1)
