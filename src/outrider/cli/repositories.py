"""`outrider repositories`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from outrider.base.errors import UsageError
from outrider.cli.options import folder_option, json_option
from outrider.cli.output import print_json, print_lines

if TYPE_CHECKING:
    from outrider.discover.organisation.records import Routing


@click.command()
@click.option(
    "--input", "file", required=True, type=click.Path(path_type=Path), metavar="FILE", help="JSON; - is standard input."
)
@folder_option
@json_option
def repositories(file: Path, folder: Path, as_json: bool) -> None:
    """Group an organisation's repositories into families, and route findings to each family's live one.

    Outside a terminal it prints JSON.
    """
    from outrider.discover.organisation.records import read_organisation
    from outrider.discover.organisation.routing import route

    if str(file) == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("There is no list to read: name a file, or pipe it in.")
    found = route(read_organisation(file if str(file) == "-" else folder / file))
    print_json(found) if as_json or not sys.stdout.isatty() else print_lines(_routing_lines(found))


def _routing_lines(found: "Routing") -> Iterator[str]:
    from outrider.discover.organisation.routing import family_lines

    yield from family_lines(found)
    yield from (
        f"→ {finding.target_repository}: {finding.title} (found {len(finding.sources)}×)"
        for finding in found.routed_findings
    )
    yield from (
        f"Not routed ({unrouted.reason}): {unrouted.repository}: {unrouted.title}"
        for unrouted in found.unrouted_findings
    )
    yield f"{len(found.canonical_targets)} targets; {len(found.do_not_file_by_default)} archived. --json lists them."
