"""`outrider ledger` and `dismiss`: what steers later cycles."""

from collections import Counter
from pathlib import Path

import click

from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.base.text import shorten
from outrider.cli.options import folder_option, json_option
from outrider.cli.output import print_json, print_lines
from outrider.cli.tracking import open_tracker


@click.group()
def ledger() -> None:
    """Each proposal's fate, and the weights that sources have earned."""


@ledger.command("show")
@folder_option
@json_option
def show_ledger(folder: Path, as_json: bool) -> None:
    """List the rows, oldest first."""
    from outrider.discover.ledger import Ledger

    rows = Ledger(open_tracker(folder)).refresh()
    if as_json:
        print_json(rows)
    elif not rows:
        print_lines(["The ledger is empty: it gets a row when `outrider discover` files or refutes a proposal."])
    else:
        width = max(len(row.source) for row in rows)
        print_lines([f"round  issue  {'outcome':12}  {'source':{width}}  title"])
        for row in rows:
            said = shorten(row.title, 80) + (f" ({shorten(row.reason, 80)})" if row.reason else "")
            print_lines([f"{row.round:5}  {row.issue or '':5}  {row.outcome:12}  {row.source:{width}}  {said}"])


@ledger.command("weights")
@folder_option
@json_option
def show_weights(folder: Path, as_json: bool) -> None:
    """Show each source's weight."""
    from outrider.discover.ledger import Ledger, weights
    from outrider.researchers.table import RESEARCHERS

    rows = Ledger(open_tracker(folder)).refresh()
    found = weights(rows, RESEARCHERS)
    if as_json:
        print_json(found)
        return
    for source, weight in found.items():
        outcomes = Counter(row.outcome for row in rows if row.source == source)
        record = "".join(f", {count} {outcome}" for outcome, count in sorted(outcomes.items()))
        print_lines(
            [f"{source:{max(map(len, found))}}  {weight:.3f}  (prior {RESEARCHERS.of(source).prior:g}{record})"]
        )


@ledger.command()
@folder_option
@json_option
def rebuild(folder: Path, as_json: bool) -> None:
    """Restore the rows of filed proposals from the tracker and git."""
    from outrider.discover.ledger import Ledger

    outcomes = Counter(row.outcome for row in Ledger(open_tracker(folder, refresh=False)).refresh(rebuild=True))
    if as_json:
        print_json({"rows": outcomes.total(), "outcomes": outcomes})
    else:
        print_lines([f"Rows: {outcomes.total()}" + "".join(f", {count} {name}" for name, count in outcomes.items())])


@ledger.command()
@folder_option
@json_option
def export(folder: Path, as_json: bool) -> None:
    """Print a line of JSON for each row; with --json, one list."""
    from outrider.discover.ledger import Ledger

    rows = Ledger(open_tracker(folder)).refresh()
    for record in [rows] if as_json else rows:
        print_json(record)


@click.command()
@click.argument("typed", nargs=-1, metavar="[ID]…")
@click.option("--reason", default="", help="Why, for whoever wonders later.")
@click.option("--undo", is_flag=True, help="Let it be found again.")
@click.option("--list", "only_list", is_flag=True, help="List what has been dismissed.")
@folder_option
@json_option
def dismiss(typed: tuple[str, ...], reason: str, undo: bool, only_list: bool, folder: Path, as_json: bool) -> None:
    """Never show a finding again. ID is the start of its fingerprint, as `discover` shows it."""
    from outrider.base.text import well_formed
    from outrider.discover import memory

    if only_list == bool(typed):
        raise UsageError("Give either the id of a finding or --list.")
    repository = Repository.at(folder)
    found = memory.dismissals(repository) if only_list else memory.dismiss(repository, typed, well_formed(reason), undo)
    if as_json:
        print_json([{key: value for key, value in dismissal._asdict().items() if key != "keys"} for dismissal in found])
        return
    verb = ""
    if not only_list:
        verb = "Restored " if undo else "Dismissed "
    for dismissal in found:
        why = f" ({dismissal.reason})" if dismissal.reason else ""
        print_lines([f"{verb}{dismissal.fingerprint[: memory.ID_LENGTH]}: {dismissal.title}{why}"])
    if not found:
        print_lines(["Nothing has been dismissed."])
