"""`outrider explorations` and `plan`."""

from pathlib import Path

import click

from outrider.base.errors import OutriderError
from outrider.base.text import shorten
from outrider.cli.options import folder_option, json_option
from outrider.cli.output import notify, print_json, print_lines


@click.group()
def explorations() -> None:
    """List, show and archive explorations."""


@explorations.command("list")
@click.option("--all", "with_archive", is_flag=True, help="Also those in the archive.")
@folder_option
@json_option
def list_explorations(with_archive: bool, folder: Path, as_json: bool) -> None:
    """List them, oldest first."""
    import msgspec

    from outrider.base.repository import Repository
    from outrider.explore.session import outcome
    from outrider.explore.store import Store

    store, rows = Store(Repository.at(folder)), []
    places = store.places()
    shown = [place for place in places if with_archive or place.shelf != "archive"]
    for place in shown:
        try:
            rows.append(msgspec.to_builtins(outcome(store.read(place), place.folder)) | {"kept_in": place.shelf})
        except OutriderError as error:
            notify(str(error))
    if as_json:
        print_json(rows)
        return
    for row in rows:
        shelf = "" if row["kept_in"] == "active" else f" ({row['kept_in']})"
        day = (row["created_at"] or "")[:10]
        print_lines([f"{row['id']}  {row['status']:12}  {day:10}  {shorten(row['goal'], 80)}{shelf}"])
    if len(places) > len(shown):
        notify(f"{len(places) - len(shown)} more in the archive; --all lists them too.")
    elif not places:
        print_lines(['No explorations yet: start one with `outrider explore "GOAL"`.'])


@explorations.command()
@click.argument("typed", metavar="EXP-NNN")
@folder_option
@json_option
def show(typed: str, folder: Path, as_json: bool) -> None:
    """Show one, with its report."""
    from outrider.base.repository import Repository
    from outrider.explore.report import report_lines
    from outrider.explore.session import outcome
    from outrider.explore.store import Store

    store = Store(Repository.at(folder))
    place = store.find(typed)
    found, report = outcome(store.read(place), place.folder), store.report(place)
    if as_json:
        print_json(found)
    else:
        print_lines(report_lines(found, place.folder, report))


@explorations.command()
@click.argument("typed", nargs=-1, metavar="[EXP-NNN]…")
@click.option("--all", "everything", is_flag=True, help="Every finished one.")
@folder_option
@json_option
def archive(typed: tuple[str, ...], everything: bool, folder: Path, as_json: bool) -> None:
    """Move these to the archive; or else the oldest finished ones past max_active_sessions."""
    from outrider.base.config import load_config
    from outrider.base.repository import Repository
    from outrider.explore.store import Store

    repository = Repository.at(folder)
    most = load_config(repository).settings.explore.max_active_sessions
    moved = Store(repository).archive(typed, 0 if everything else most)
    if as_json:
        print_json({"archived": moved})
    elif moved:
        print_lines([f"Archived {', '.join(moved)}"])
    elif typed or everything:
        print_lines(["Nothing to archive."])
    else:
        print_lines([f"Nothing to archive: none is finished and past the limit of {most}. Name one, or give --all."])


@click.command()
@click.option("--from", "--from-explore", "typed", required=True, metavar="EXP-NNN", help="The exploration.")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="By default in docs/specs/.")
@folder_option
@json_option
def plan(typed: str, output: Path | None, folder: Path, as_json: bool) -> None:
    """Write a spec with checkbox criteria from an exploration's report."""
    from outrider.base.repository import Repository
    from outrider.explore.spec import write_spec

    spec = write_spec(Repository.at(folder), typed, output)
    if as_json:
        print_json(spec._asdict())
    else:
        print_lines([spec.path])
