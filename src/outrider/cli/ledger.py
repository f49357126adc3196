"""`outrider ledger`, `dismiss` and `constitution`: what steers later cycles."""

import sys
from collections import Counter
from pathlib import Path

import click

from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.base.text import shorten
from outrider.cli.options import folder_option, json_option
from outrider.cli.output import notify, print_json, print_lines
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
    from outrider.discover.researchers import prior

    rows = Ledger(open_tracker(folder)).refresh()
    found = weights(rows)
    if as_json:
        print_json(found)
        return
    for source, weight in found.items():
        outcomes = Counter(row.outcome for row in rows if row.source == source)
        record = "".join(f", {count} {outcome}" for outcome, count in sorted(outcomes.items()))
        print_lines([f"{source:{max(map(len, found))}}  {weight:.3f}  (prior {prior(source):g}{record})"])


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
    for each in [rows] if as_json else rows:
        print_json(each)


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
        print_json([{key: value for key, value in each._asdict().items() if key != "keys"} for each in found])
        return
    verb = "" if only_list else "Restored " if undo else "Dismissed "
    for each in found:
        why = f" ({each.reason})" if each.reason else ""
        print_lines([f"{verb}{each.fingerprint[: memory.ID_LENGTH]}: {each.title}{why}"])
    if not found:
        print_lines(["Nothing has been dismissed."])


@click.group()
def constitution() -> None:
    """The rules that a proposal must meet."""


@constitution.command("show")
@folder_option
@json_option
def show_constitution(folder: Path, as_json: bool) -> None:
    """Print the one in force."""
    from outrider.discover.filters.constitution import constitution_file, constitution_text

    repository = Repository.at(folder)
    if as_json:
        print_json({"path": str(constitution_file(repository)), "text": constitution_text(repository)})
    else:
        print_lines(constitution_text(repository).rstrip().split("\n"))


@constitution.command()
@folder_option
@json_option
def init(folder: Path, as_json: bool) -> None:
    """Write .outrider/explore-constitution.md, to be edited."""
    from outrider.discover.filters.constitution import write_constitution

    path, is_new = write_constitution(Repository.at(folder))
    if as_json:
        print_json({"path": str(path), "written": is_new})
    else:
        print_lines([f"Wrote {path}" if is_new else f"{path} exists already, and was left as it is."])


@constitution.command("filter")
@click.argument("file", type=click.Path(path_type=Path), default="-")
@folder_option
@json_option
def filter_proposals(file: Path, folder: Path, as_json: bool) -> None:
    """Apply the fixed rules to the proposals in FILE or on standard input, and print those that pass, as JSON."""
    from outrider.discover.cleaning import Cleaner
    from outrider.discover.filters.constitution import fixed_objection
    from outrider.discover.order import Tuning
    from outrider.discover.wire import read_answer, read_json

    if str(file) == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("There are no proposals to filter: name a file, or pipe them in.")
    given, least = read_json(file), Tuning.from_environment().min_confidence
    items = given.get("proposals") if isinstance(given, dict) else given
    if not isinstance(items, list):
        raise UsageError('The input must be a list of proposals, or an object with such a list as "proposals".')
    cleaner, kept = Cleaner(folder.resolve()), []
    for number, item in enumerate(items, 1):
        valid, invalid = read_answer({"proposals": [item]}, "unknown", cleaner)
        if reason := fixed_objection(valid[0], least) if valid else invalid[0].reason:
            notify(f"Dropped proposal {number}: {reason}")
        else:
            kept.append(cleaner.value(item))
    print_json(given | {"proposals": kept} if isinstance(given, dict) else kept)
