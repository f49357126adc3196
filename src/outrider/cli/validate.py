"""`outrider validate`."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from outrider.cli.options import SECONDS, folder_option, json_option, unconfined_option
from outrider.cli.output import notify, print_json, print_lines
from outrider.cli.signals import interruptible

if TYPE_CHECKING:
    from outrider.workbench.validation.records import Checked


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@click.option("--jobs", type=click.IntRange(1, 64), default=3, metavar="N", help="Checks at once; three at least.")
@click.option("--timeout", type=SECONDS, default=600, metavar="S", show_default=True, help="For each check.")
@click.option("--budget", type=SECONDS, default=3600, metavar="S", show_default=True, help="For all of them.")
@click.option("--fast", is_flag=True, help="Only check Outrider's own config and state against their schemas.")
@unconfined_option
@folder_option
@json_option
def validate(
    paths: tuple[Path, ...],
    jobs: int,
    timeout: float,
    budget: float,
    fast: bool,
    unconfined: bool,
    folder: Path,
    as_json: bool,
) -> None:
    """Run each repository's and module's own check command, confined. It invents none and installs nothing."""
    from outrider.workbench.validation.sweep import sweep
    from outrider.workbench.validation.targets import targets_in

    def show(row: "Checked") -> None:
        if not as_json:
            print_lines(_row_lines(row))
            sys.stdout.flush()

    interruptible()
    folders = [folder / path for path in paths] or [folder]
    if fast:
        from outrider.base.repository import Repository
        from outrider.setup.own_files import check_own_files

        rows = list(
            {
                (check.cwd, check.command): check for path in folders for check in check_own_files(Repository.at(path))
            }.values()
        )
        for row in rows:
            show(row)
    else:
        rows = sweep(targets_in(folders, notify), jobs, timeout, budget, unconfined, show)
    counts = Counter[str](check.status for check in rows)
    summary = ", ".join(f"{count} {status}" for status, count in counts.items()) or "Outrider has no files here yet"
    print_json({"rows": rows, "counts": counts}) if as_json else print_lines([f"{summary}."])
    if counts.keys() & {"fail", "timeout", "dependency-missing"}:
        raise click.exceptions.Exit(1)


def _row_lines(row: "Checked") -> Iterator[str]:
    place = os.path.relpath(row.cwd)
    head = f"{row.status:18}  {row.duration:6.1f} s  {min(place, row.cwd, key=len)}"
    if row.status.startswith("skipped"):
        yield f"{head}  ({row.first_diagnostic_lines[0]})"
    else:
        yield f"{head}  `{row.command}`"
        yield from (f"    {line}" for line in row.first_diagnostic_lines)
