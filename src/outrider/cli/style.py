"""`outrider style`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from outrider.base.text import shorten
from outrider.cli.options import folder_option, json_option
from outrider.cli.output import print_json, print_lines, progress_bar

if TYPE_CHECKING:
    from outrider.researchers.style.records import StyleInventory

_SHOWN = 6


@click.command()
@folder_option
@json_option
def style(folder: Path, as_json: bool) -> None:
    """Take stock of a front end's colours, spacing, type and components, and list where they drift. It runs nothing."""
    from outrider.base.repository import Repository
    from outrider.discover.inquiry import Code
    from outrider.index.store import read_own_index
    from outrider.researchers.style.inventory import take_stock

    with progress_bar() as progress:
        inventories = read_own_index(Repository.at(folder).root, lambda index: take_stock(Code(index)), progress)
    packages = list(map(_summary, inventories))
    if as_json:
        print_json({"packages": packages})
    else:
        print_lines(
            [line for package in packages for line in _lines(package)] or ["No stylesheet or component was found."]
        )
    if not packages:
        raise click.exceptions.Exit(1)


def _summary(inventory: "StyleInventory") -> dict[str, Any]:
    from outrider.researchers.style.drift import drift_in
    from outrider.researchers.style.records import Kind

    literals = {
        kind: Counter(use.value for use in inventory.uses if use.kind == kind and not use.token)
        for kind in get_args(Kind)
    }
    return {
        "folder": inventory.folder or ".",
        "tokens": {use.token: use.written for use in reversed(inventory.uses) if use.token},
        "values": {kind: dict(counts.most_common()) for kind, counts in literals.items()},
        "inline_styles": len(inventory.inline_styles),
        "elements": dict(
            Counter(f"{element.role} ({element.origin or 'bare'})" for element in inventory.elements).most_common()
        ),
        "drift": [
            {"rule": proposal.rule, "title": proposal.title, "evidence": proposal.evidence}
            for proposal in drift_in(inventory)
        ],
    }


def _lines(package: dict[str, Any]) -> Iterator[str]:
    yield f"{package['folder']}: {len(package['tokens'])} tokens, {package['inline_styles']} inline styles"
    for kind, counts in {**package["values"], "elements": package["elements"]}.items():
        if counts:
            commonest = ", ".join(f"{shorten(value, 32)} ×{count}" for value, count in list(counts.items())[:_SHOWN])
            more = ", …" if len(counts) > _SHOWN else ""
            yield f"  {kind:9} {len(counts):3}  {commonest}{more}"
    for drift in package["drift"]:
        yield from ("", f"  {drift['title']}", f"    {drift['evidence']}")
    yield ""
