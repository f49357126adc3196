"""`outrider findings`."""

from pathlib import Path

import click

from outrider.cli.options import folder_option, json_option
from outrider.cli.output import notify, print_json, print_lines


@click.group()
def findings() -> None:
    """What `discover` and the loop have found, kept until it is fixed, dismissed or stale."""


@findings.command("list")
@click.option("--all", "with_all", is_flag=True, help="Also those that are filed, dismissed, refuted or stale.")
@folder_option
@json_option
def list_findings(with_all: bool, folder: Path, as_json: bool) -> None:
    """List those that hold in the present files, the most severe first."""
    from outrider.cli.discover import print_styled
    from outrider.discover.store.shelf import Named, Shelf
    from outrider.discover.store.views import finding_json, list_lines
    from outrider.researchers.table import RESEARCHERS

    found = Shelf(folder, RESEARCHERS, notify).findings()
    if as_json:
        listed = [finding for finding in found if with_all or finding.state == "open"]
        print_json([finding_json(Named(finding.proposal.fingerprint, [finding])) for finding in listed])
    else:
        print_styled(list_lines(found, with_all))


@findings.command()
@click.argument("typed", metavar="ID")
@folder_option
@json_option
def show(typed: str, folder: Path, as_json: bool) -> None:
    """Show one with its code. ID is the start of its fingerprint, as `discover` shows it."""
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
